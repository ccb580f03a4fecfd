//! One interface for all three devices.

use std::fmt;

use glam::Vec3;
use lanepipe_device::Device;
use lanepipe_scenes::{Geometry, Result, Size, Tables};
use lanepipe_shading::View;

use crate::{BatchRasterizer, Images, Options, Shader, StandardShader, Targets};

/// Draws one scene on one device. It keeps its memory, so later frames allocate nothing.
pub struct Rasterizer<'a> {
    geometry: Geometry<'a>,
    batch: BatchRasterizer,
    images: Images,
}

impl<'a> Rasterizer<'a> {
    /// Prepares to draw `tables`, which a GPU gets a copy of.
    pub fn new(device: &Device, tables: &'a Tables) -> Result<Self> {
        Self::of(&tables.geometry().on(device)?)
    }

    /// Prepares to draw `geometry` on its device. It shares its memory.
    pub fn of(geometry: &Geometry<'a>) -> Result<Self> {
        let batch = BatchRasterizer::new(geometry.device())?;
        Ok(Self { geometry: geometry.clone(), batch, images: Images::new() })
    }

    /// Its clone of the geometry, to be moved or posed for the frames to come.
    pub fn geometry_mut(&mut self) -> &mut Geometry<'a> {
        &mut self.geometry
    }

    /// Copies other vertices and triangles over the scene's, for the frames to come. Normals and
    /// tangents turn with the triangles around them, and the scene's other attributes must still fit.
    pub fn set_geometry(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
        self.geometry.replace_mesh(positions, triangles)
    }

    /// Draws a frame with the materials and lights of the scene.
    pub fn draw(&mut self, view: &View, options: &Options) -> Result<&Images> {
        self.draw_with(&StandardShader::default(), view, options)
    }

    /// Draws a frame with `shader`.
    pub fn draw_with<S: Shader>(
        &mut self,
        shader: &S,
        view: &View,
        options: &Options,
    ) -> Result<&Images> {
        self.images.resize(Size::new(view.width, view.height)?, options.outputs)?;
        let targets = Targets::of_images(&mut self.images, options.outputs);
        self.batch.draw(&self.geometry, shader, &[*view], options, targets)?;
        Ok(&self.images)
    }
}

impl fmt::Debug for Rasterizer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rasterizer").finish_non_exhaustive()
    }
}
