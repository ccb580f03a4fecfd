//! Lights: punctual ones, emissive triangles, an environment, and the studio rig that stands in
//! for all three when a scene has none.

pub(crate) mod distribution;
mod emitters;
mod environment;
mod punctual;
mod sample;
mod studio;

pub use emitters::Emitters;
pub use environment::Environment;
use lanepipe_intrinsics::ReadOnly;
pub use punctual::{Arrival, Punctual};
pub use sample::{LightSample, LightSampler};
pub(crate) use studio::Studio;

/// Everything in a scene that gives light.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lights<'a> {
    /// Point, spot and directional lights.
    pub punctual: ReadOnly<'a, Punctual>,
    /// The triangles that give off light.
    pub emitters: Emitters<'a>,
    /// The light from far away.
    pub environment: Environment<'a>,
    /// The radiance of a white surface in this light, roughly. Punctual lights come in any unit.
    pub white: f32,
    /// The factor on radiance before it is tone mapped.
    pub exposure: f32,
    /// A combination of the flags of this type.
    pub flags: u32,
}

impl Lights<'_> {
    /// The rasterizer lights the scene with the studio rig. Then it has no punctual lights
    /// and no environment.
    pub const RASTER_STUDIO: u32 = 1;
    /// The path tracer does so. It needs the rig less often, since it takes light from emitters.
    pub const PATH_STUDIO: u32 = 1 << 1;
}
