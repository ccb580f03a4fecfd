//! Pictures of a grid that stays on its device.

use glam::UVec3;
use lanepipe_device::{Buffer, Device, profile};
use lanepipe_intrinsics::{ReadOnly, Streaming};
use lanepipe_scenes::{Camera, Result, Size};
use lanepipe_shading::{BACKDROP, Rgba};
use lanepipe_voxel_kernels::picture::{Picture, Sight, voxel_picture};
use rayon::prelude::*;

use crate::{BitView, Grid, Mode, Rgba8, ShaderKernels, Source, ValueView, Voxelizer, refuse};

/// A voxelized scene, kept on a device and drawn from any camera by ray marching.
#[derive(Debug)]
pub struct RayMarcher {
    voxels: Voxels,
    pixels: Vec<u32>,
    device_pixels: Option<Buffer<u32>>,
}

#[derive(Debug)]
struct Voxels {
    grid: Grid,
    shape: Voxelizer,
    colors: Colors,
    backdrop: Rgba,
}

#[derive(Debug)]
enum Colors {
    None,
    OfShape,
    /// A solid takes the colours of its conservative surface.
    OfSurface(Voxelizer),
}

impl RayMarcher {
    /// Voxelizes `scene`, to be drawn in grey.
    pub fn new(device: &Device, scene: &impl Source, grid: &Grid, mode: Mode) -> Result<Self> {
        Self::with_voxelizer(Voxelizer::new(device)?, scene, grid, mode)
    }

    /// Like [`RayMarcher::new`], on the device and with the settings of a voxelizer.
    pub fn with_voxelizer(
        mut shape: Voxelizer,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
    ) -> Result<Self> {
        shape.occupancy_on_device(scene, grid, mode)?;
        shape.free_scratch()?;
        shape.index_held()?;
        Ok(Self::of(*grid, shape, Colors::None))
    }

    /// Voxelizes `scene`, to be drawn in the sRGB colours that `shader` gives, such as
    /// [`MaterialColor`](crate::MaterialColor).
    pub fn shaded<S: ShaderKernels<Value = Rgba8>>(
        device: &Device,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Result<Self> {
        Self::shaded_with_voxelizer(Voxelizer::new(device)?, scene, grid, mode, shader)
    }

    /// Like [`RayMarcher::shaded`], on the device and with the settings of a voxelizer.
    pub fn shaded_with_voxelizer<S: ShaderKernels<Value = Rgba8>>(
        mut shape: Voxelizer,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Result<Self> {
        let shade = |surface: &mut Voxelizer, mode| {
            surface.values_on_device(scene, grid, mode, shader)?;
            surface.free_scratch()
        };
        if mode != Mode::Solid {
            shade(&mut shape, mode)?;
            return Ok(Self::of(*grid, shape, Colors::OfShape));
        }
        let mut surface = shape.sibling()?;
        shade(&mut surface, Mode::Conservative)?;
        let mut solid = Self::with_voxelizer(shape, scene, grid, mode)?;
        solid.voxels.colors = Colors::OfSurface(surface);
        Ok(solid)
    }

    fn of(grid: Grid, shape: Voxelizer, colors: Colors) -> Self {
        let voxels = Voxels { grid, shape, colors, backdrop: BACKDROP };
        Self { voxels, pixels: Vec::new(), device_pixels: None }
    }

    /// As [`Occupancy::is_from_open_mesh`](crate::Occupancy::is_from_open_mesh).
    pub fn is_from_open_mesh(&self) -> bool {
        self.voxels.shape.holds_open_solid
    }

    /// Sets the colour where rays meet no voxel.
    pub fn with_backdrop(mut self, backdrop: Rgba) -> Self {
        self.voxels.backdrop = backdrop;
        self
    }

    /// The picture's sRGB pixels, row by row, each with red in its lowest byte. Rays ignore the
    /// camera's `near` and `far`.
    pub fn draw(&mut self, camera: &Camera, size: Size) -> Result<&[u32]> {
        let Self { voxels, pixels, device_pixels } = self;
        pixels.resize(size.pixels(), 0);
        if let Some(gpu) = voxels.shape.gpu() {
            let buffer = device_pixels.take().map_or_else(|| gpu.alloc(0), Ok)?;
            let buffer = device_pixels.insert(buffer);
            buffer.resize(size.pixels())?;
            voxels.launch(camera, size, buffer.view_mut())?;
            buffer.read_into(0, pixels)?;
        } else {
            profile::stage("march");
            let sight = voxels.sight(camera, size);
            pixels.par_chunks_mut(size.width() as usize).enumerate().for_each(|(y, row)| {
                lanepipe_device::cpu::dispatch(
                    #[inline(always)]
                    || {
                        for (x, pixel) in row.iter_mut().enumerate() {
                            *pixel = sight.pixel(x as u32, y as u32);
                        }
                    },
                );
            });
        }
        Ok(pixels)
    }

    /// Draws the same picture into memory of the same GPU, and does not wait for it.
    pub fn draw_into(&self, camera: &Camera, size: Size, pixels: Streaming<u32>) -> Result<()> {
        self.voxels.launch(camera, size, pixels)
    }
}

impl Voxels {
    fn launch(&self, camera: &Camera, size: Size, pixels: Streaming<u32>) -> Result<()> {
        let Some(gpu) = self.shape.gpu() else {
            return refuse("voxels on the cpu cannot be drawn into a GPU's memory");
        };
        if (pixels.len() as usize) < size.pixels() {
            return refuse(format!("{} pixels cannot hold a {size} image", pixels.len()));
        }
        profile::stage("march");
        let sight = self.sight(camera, size);
        Ok(gpu.launch_for(
            voxel_picture(),
            Picture::threads(&sight.view),
            &Picture { sight, pixels },
        )?)
    }

    fn sight(&self, camera: &Camera, size: Size) -> Sight<'_> {
        let nothing = ReadOnly::empty();
        Sight {
            shape: self.shape.held_bits(&self.grid),
            starts: self.shape.held_starts(),
            colors: match &self.colors {
                Colors::None => {
                    ValueView::new(BitView::new(nothing, UVec3::ZERO), nothing, nothing)
                }
                Colors::OfShape => self.shape.held_values(&self.grid),
                Colors::OfSurface(surface) => surface.held_values(&self.grid),
            },
            lattice: self.grid.lattice(),
            view: camera.view(size),
            backdrop: self.backdrop.to_srgba8(),
        }
    }
}
