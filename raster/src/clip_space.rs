//! Visibility alone, of triangles that are given in clip space. Differentiable rendering starts here.

use std::ops::Range;

use glam::{UVec2, Vec4};
use lanepipe_device::{Device, Result};
use lanepipe_intrinsics::{Global, ReadOnly};
use lanepipe_raster_kernels::rules::{ClipMesh, Projection, SUBPIXELS, SamplePattern, Strip};
use lanepipe_raster_kernels::stages::target::Visibility;

use crate::cpu::CpuClipRasterizer;
use crate::gpu::GpuClipRasterizer;

/// One image. Its views lie on the rasterizer's device, and its first row is at `y = -w`.
pub struct ClipView<'a> {
    pub size: UVec2,
    pub positions: ReadOnly<'a, Vec4>,
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// The `distances` of the layer that is peeled off, or none.
    pub last: ReadOnly<'a, f32>,
    /// The visible triangles, counted from the last one.
    pub ids: Global<'a, u32>,
    /// They grow with `z / w`, and are infinite at a miss. It is empty if they are not wanted.
    pub distances: Global<'a, f32>,
}

impl<'a> ClipView<'a> {
    pub(crate) fn mesh(&self) -> ClipMesh<'a> {
        let scale = (self.size * (SUBPIXELS as u32 / 2)).as_vec2();
        ClipMesh { positions: self.positions, triangles: self.triangles, scale }
    }

    pub(crate) fn images(&self) -> Visibility<'a> {
        Visibility { ids: self.ids, depth: self.distances, projection: Projection::CLIP_SPACE }
    }

    pub(crate) fn strips(&self) -> impl ExactSizeIterator<Item = Strip> + use<> {
        Strip::split(self.size, SamplePattern::standard(1))
    }

    /// With no triangles there is one empty batch, which clears the image.
    pub(crate) fn batches(&self, len: u32) -> impl ExactSizeIterator<Item = Range<u32>> + use<> {
        let count = self.triangles.len();
        (0..count.max(1)).step_by(len as usize).map(move |first| first..count.min(first + len))
    }
}

pub enum ClipRasterizer {
    Cpu(CpuClipRasterizer),
    Gpu(Box<GpuClipRasterizer>),
}

impl ClipRasterizer {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(match device.gpu() {
            None => Self::Cpu(CpuClipRasterizer::default()),
            Some(gpu) => Self::Gpu(GpuClipRasterizer::new(gpu)?.into()),
        })
    }

    /// On a GPU whose queues have grown to fit, the host waits once for all views.
    pub fn draw(&mut self, views: &[ClipView]) -> Result<()> {
        match self {
            Self::Cpu(rasterizer) => views.iter().try_for_each(|view| rasterizer.draw(view)),
            Self::Gpu(rasterizer) => rasterizer.draw(views),
        }
    }
}
