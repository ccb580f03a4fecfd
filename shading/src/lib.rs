//! Materials, textures, lights and sampling, for kernels and CPU code alike.
//!
//! Every function gives the same bits on every device; [`math`] says how. Colouring a pixel takes
//! four steps, and a user's shader can come between any two:
//!
//! | step | from | to |
//! | --- | --- | --- |
//! | [`SceneView::vertex`] | an index | a [`Vertex`] |
//! | [`Point::new`] | three vertices and [`Barycentrics`] | a [`Point`] |
//! | [`SceneView::surface`] | a point and its triangle's material | a [`Surface`] |
//! | [`lit`], then [`tone_map`] | a surface and the lights | a colour |
//!
//! [`shade`] does the last two at once. A path tracer takes a surface to a [`Bsdf`] instead, and
//! draws light from a [`LightSampler`].

#![no_std]

mod bsdf;
mod color;
mod cull;
mod finish;
mod instances;
mod lens;
mod light;
mod lit;
mod material;
pub mod math;
pub mod offset;
pub mod sampling;
mod scene;
mod shade;
mod surface;
mod texture;
mod vertex;
mod view;

pub use bsdf::{Bsdf, Scattering};
pub use color::{Rgba, ToneMap, linear_to_srgb, luminance, srgb_to_linear, tone_map};
pub use cull::Cull;
pub use lens::{Distortion, Lens};
pub use light::{LightSample, LightSampler};
pub use lit::{coverage, lit};
pub use scene::SceneView;
pub use shade::{BACKDROP, ShadeMode, background, heat, id_color, shade};
#[doc(hidden)]
pub use shade::{Film, background_on, data_at, shade_on};
pub use surface::{Side, Surface};
pub use vertex::{Barycentrics, Point, TexCoord, Vertex};
pub use view::View;

/// The rows of the tables behind a [`SceneView`]. `lanepipe-scenes` packs them, and their layout
/// may change in any release.
#[doc(hidden)]
pub mod tables {
    pub use crate::bsdf::ggx::Ggx;
    pub use crate::finish::{Finish, slot};
    pub use crate::instances::{Instances, Mesh, Span, Transform, unit_or_zero};
    pub use crate::light::distribution::first_where;
    pub use crate::light::{Arrival, Emitters, Environment, Lights, Punctual};
    pub use crate::material::{Material, Twins};
    pub use crate::scene::form;
    pub use crate::texture::{Level, Texture, Textures, Wrap};
}

lanepipe_intrinsics::fingerprint!(lanepipe_intrinsics);
