//! A frame's results on a device.

use bytemuck::Pod;
use lanepipe_device::{Buffer, Gpu, Result};
use lanepipe_scenes::Size;
use lanepipe_shading::Rgba;

use crate::{Images, Outputs, images};

/// [`Images`] that lie on a GPU, for other kernels to read. The fields are those of that type.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Images` describes each field")]
pub struct DeviceImages {
    pub size: Size,
    pub color: Buffer<u32>,
    pub linear: Buffer<Rgba>,
    pub ids: Buffer<u32>,
    pub depth: Buffer<f32>,
    pub barycentrics: Buffer<[f32; 2]>,
    pub overdraw: Buffer<u32>,
    pub tile_load: Buffer<u32>,
}

impl DeviceImages {
    /// Copies them to the host.
    pub fn read(&self) -> Result<Images> {
        let mut images = Images::new();
        self.read_into(&mut images).map(|()| images)
    }

    /// Copies them over `images`, whose memory is used again.
    pub fn read_into(&self, images: &mut Images) -> Result<()> {
        fn read<T: Pod>(buffer: &Buffer<T>, values: &mut Vec<T>) -> Result<()> {
            images::resize(values, buffer.len())?;
            buffer.read_into(0, values)
        }
        images.size = self.size;
        read(&self.color, &mut images.color)?;
        read(&self.linear, &mut images.linear)?;
        read(&self.ids, &mut images.ids)?;
        read(&self.depth, &mut images.depth)?;
        read(&self.barycentrics, &mut images.barycentrics)?;
        read(&self.overdraw, &mut images.overdraw)?;
        read(&self.tile_load, &mut images.tile_load)
    }

    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            size: Size::FULL_HD,
            color: gpu.alloc(0)?,
            linear: gpu.alloc(0)?,
            ids: gpu.alloc(0)?,
            depth: gpu.alloc(0)?,
            barycentrics: gpu.alloc(0)?,
            overdraw: gpu.alloc(0)?,
            tile_load: gpu.alloc(0)?,
        })
    }

    pub(super) fn resize(
        &mut self,
        size: Size,
        wanted: Outputs,
        color_goes_elsewhere: bool,
    ) -> Result<()> {
        self.size = size;
        self.color.resize(if color_goes_elsewhere {
            0
        } else {
            wanted.len_of(Outputs::COLOR, size)
        })?;
        self.linear.resize(wanted.len_of(Outputs::LINEAR, size))?;
        self.ids.resize(wanted.len_of(Outputs::IDS, size))?;
        self.depth.resize(wanted.len_of(Outputs::DEPTH, size))?;
        self.barycentrics.resize(wanted.len_of(Outputs::BARYCENTRICS, size))?;
        self.overdraw.resize(wanted.len_of(Outputs::OVERDRAW, size))?;
        self.tile_load.resize(wanted.len_of(Outputs::TILE_LOAD, size))
    }
}
