//! Differentiable rasterization, with the same bits on every run and device, gradients included.
//!
//! There are four operations: [`Rasterize`], [`Interpolate`], [`Texture`] and [`Antialias`]. Each is a
//! struct of inputs, with a `forward` and a `backward` that fill the caller's arrays. `d_x` is the
//! gradient of the loss by `x`. An empty result is not computed, and an empty gradient counts as zeros.
//!
//! ```
//! use glam::{Vec4, vec4};
//! use lanepipe_device::Device;
//! use lanepipe_gradients::{Context, Images, Mesh, Rasterize, none};
//!
//! let mut context = Context::new(&Device::auto())?;
//! let positions = [vec4(-1.0, -1.0, 0.0, 1.0), vec4(3.0, -1.0, 0.0, 1.0), vec4(-1.0, 3.0, 0.0, 1.0)];
//! let mesh = Mesh { positions: (&positions).into(), vertices: 3, triangles: (&[[0, 1, 2]]).into() };
//! let rasterize = Rasterize { images: Images { count: 1, height: 1, width: 1 }, mesh, ranges: &[] };
//!
//! let mut rast = vec![Vec4::ZERO];
//! rasterize.forward(&mut context, (&mut rast).into(), none())?;
//! assert_eq!(rast, [vec4(0.5, 0.25, 0.0, 1.0)]);
//!
//! // Moving the first corner to the right brings it nearer to the pixel, and raises its weight.
//! let (d_rast, mut d_positions) = ([Vec4::X], vec![Vec4::ZERO; 3]);
//! rasterize.backward(&mut context, (&rast).into(), [(&d_rast).into(), none()], (&mut d_positions).into())?;
//! assert_eq!(d_positions[0].x, 0.125);
//! # Ok::<(), lanepipe_device::Error>(())
//! ```

mod antialias;
mod call;
#[doc(hidden)]
pub mod conformance;
mod context;
mod cpu;
mod gpu;
mod interpolate;
mod rasterize;
mod texture;
mod widened;

pub use antialias::{Antialias, build_topology, topology_len};
pub use context::Context;
pub use interpolate::Interpolate;
pub use lanepipe_gradients_kernels::pixels::Images;
pub use lanepipe_gradients_kernels::texture::{Boundary, Filter};
pub use rasterize::{Mesh, Rasterize};
pub use texture::{Texels, Texture};

/// An empty array: a result that is not wanted, or an input that is absent.
pub fn none<A: Default>() -> A {
    A::default()
}
