//! Turns triangles into voxels: surfaces and solids, one bit each or with shaded values.
//!
//! ```
//! use lanepipe_device::Device;
//! use lanepipe_scenes::{Scene, Tables};
//! use lanepipe_voxel::{Grid, Mode, Voxelizer};
//!
//! let scene = Scene::load("builtin:sphere")?;
//! let grid = Grid::around(scene.bounds(), [64; 3])?;
//! let ball = Voxelizer::new(&Device::Cpu)?.occupancy(&Tables::new(&scene)?, &grid, Mode::Solid)?;
//! assert!(ball.get([32, 32, 32]) && !ball.get([0, 0, 0]));
//! # Ok::<(), lanepipe_scenes::Error>(())
//! ```

#[doc(hidden)]
pub mod conformance;
mod cpu;
mod gpu;
mod grid;
mod inside;
mod marcher;
pub mod output;
mod results;
mod source;
mod voxelizer;

pub use grid::Grid;
pub use inside::{Inside, parts_overlap};
pub use lanepipe_voxel_kernels::{
    BitView, Blend, Fragment, FragmentCount, MaterialColor, Mode, Normal, Rgba8, ShaderKernels,
    TriangleId, Value, ValueView, VoxelShader,
};
pub use marcher::RayMarcher;
pub use results::{Occupancy, ShadedFragment, Values};
pub use source::Source;
pub use voxelizer::Voxelizer;

/// The scene, if its fragments are alpha-tested.
type Cutouts<'a> = Option<&'a lanepipe_shading::SceneView<'a>>;

/// Refuses a request, for the reason given.
fn refuse<T>(reason: impl Into<String>) -> lanepipe_scenes::Result<T> {
    Err(lanepipe_scenes::Error::Invalid(reason.into()))
}
