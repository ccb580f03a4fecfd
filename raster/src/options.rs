//! How a frame is drawn, and what is kept of it.

use lanepipe_scenes::Size;
use lanepipe_shading::Lens;

use crate::Cull;

/// How a frame is drawn. The default is one sample, materials as they are, and a colour image.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) pipeline: Pipeline,
    pub(crate) samples: Samples,
    pub(crate) cull: Cull,
    pub(crate) transparency: Transparency,
    pub(crate) blend: BlendOrder,
    pub(crate) outputs: Outputs,
    pub(crate) lens: Lens,
}

impl Options {
    /// Sets the way of opaque triangles through the kernels.
    pub fn pipeline(self, pipeline: Pipeline) -> Self {
        Self { pipeline, ..self }
    }

    /// Sets the samples in each pixel of the colour images.
    pub fn samples(self, samples: Samples) -> Self {
        Self { samples, ..self }
    }

    /// Sets the faces that are left out.
    pub fn cull(self, cull: Cull) -> Self {
        Self { cull, ..self }
    }

    /// Sets which triangles are alpha-tested or blended.
    pub fn transparency(self, transparency: Transparency) -> Self {
        Self { transparency, ..self }
    }

    /// Sets the order in which translucent triangles are blended.
    pub fn blend(self, blend: BlendOrder) -> Self {
        Self { blend, ..self }
    }

    /// Sets a calibrated camera's lens. One with distortion is refused.
    pub fn lens(self, lens: Lens) -> Self {
        Self { lens, ..self }
    }

    /// Sets the images to make.
    pub fn outputs(self, outputs: Outputs) -> Self {
        Self { outputs, ..self }
    }
}

/// The way of opaque triangles through the kernels. It changes no bit, and nothing on cpu.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipeline {
    /// The faster one: `Hybrid`, which itself chooses for each triangle.
    #[default]
    Auto,
    /// All go through bins and tiles, in the order of submission.
    Binned,
    /// Small ones are drawn straight from setup with atomics, and the rest are binned.
    Hybrid,
}

/// Multisampling, at the standard sample positions. Triangles are shaded at the pixel's centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Samples {
    /// The pixel's centre.
    #[default]
    One = 1,
    /// Two samples.
    Two = 2,
    /// Four samples.
    Four = 4,
    /// Eight samples.
    Eight = 8,
}

/// How triangles cover what lies behind them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transparency {
    /// As each one's material says.
    #[default]
    Material,
    /// All are opaque.
    Opaque,
    /// All go through the shader's alpha test.
    Masked,
    /// All are blended.
    Blended,
}

/// The order in which translucent triangles go over what lies behind them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlendOrder {
    /// That of their ids, as in OpenGL. It is right only if they are listed from back to front.
    #[default]
    Submitted,
    /// From back to front at each sample, however many there are. Of equal depths the lowest id is
    /// on top. On a GPU, the host waits once for every four layers.
    Sorted,
}

bitflags::bitflags! {
    /// A set of the fields of [`Images`](crate::Images).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Outputs: u32 {
        /// `color`.
        const COLOR = 1;
        /// `linear`.
        const LINEAR = 1 << 1;
        /// `ids`.
        const IDS = 1 << 2;
        /// `depth`.
        const DEPTH = 1 << 3;
        /// `barycentrics`.
        const BARYCENTRICS = 1 << 4;
        /// `overdraw`.
        const OVERDRAW = 1 << 5;
        /// `tile_load`.
        const TILE_LOAD = 1 << 6;
    }
}

impl Outputs {
    pub(crate) const PICTURES: Self = Self::COLOR.union(Self::LINEAR);
    pub(crate) const ARRAYS: Self = Self::IDS.union(Self::DEPTH).union(Self::BARYCENTRICS);
    pub(crate) const COUNTS: Self = Self::OVERDRAW.union(Self::TILE_LOAD);

    /// The length of an image of `size`, which is 0 unless it is in this set.
    pub(crate) fn len_of(self, image: Self, size: Size) -> usize {
        if self.contains(image) { size.pixels() } else { 0 }
    }
}

impl Default for Outputs {
    fn default() -> Self {
        Self::COLOR
    }
}
