//! One interface for all three devices.

use std::fmt;

use glam::Vec3;
use lanepipe_device::Device;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::rules::Painter;
use lanepipe_scenes::{Bounds, DeviceScene, Result, Tables};
use lanepipe_shading::View;

use crate::cpu::{CpuRasterizer, Geometry};
use crate::plan::Plan;
use crate::{GpuRasterizer, Images, Options, Shader, StandardShader};

/// Draws one scene on one device. It keeps its memory, so later frames allocate nothing.
pub struct Rasterizer<'a> {
    engine: Engine<'a>,
    images: Images,
}

enum Engine<'a> {
    Cpu { rasterizer: CpuRasterizer, tables: Box<Tables<'a>>, replaced: Option<Replacement> },
    Gpu { rasterizer: Box<GpuRasterizer>, scene: Box<DeviceScene> },
}

#[derive(Default)]
struct Replacement {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    bounds: [Vec3; 2],
}

impl<'a> Rasterizer<'a> {
    /// Prepares to draw `tables`, which a GPU gets a copy of.
    pub fn new(device: &Device, tables: &'a Tables) -> Result<Self> {
        let engine = match device {
            Device::Cpu => Engine::Cpu {
                rasterizer: CpuRasterizer::default(),
                tables: tables.borrowed().into(),
                replaced: None,
            },
            Device::Gpu(gpu) => Engine::Gpu {
                rasterizer: GpuRasterizer::new(gpu)?.into(),
                scene: DeviceScene::new(gpu, tables)?.into(),
            },
        };
        Ok(Self { engine, images: Images::new() })
    }

    /// Copies other vertices and triangles over the scene's, for the frames to come. It allocates
    /// only if there are more than ever before. The scene's other attributes must still fit.
    pub fn set_geometry(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
        match &mut self.engine {
            Engine::Gpu { scene, .. } => scene.set_geometry(positions, triangles),
            Engine::Cpu { tables, replaced, .. } => {
                let Bounds { min, max } = tables.with_geometry(positions, triangles)?.bounds();
                let replaced = replaced.get_or_insert_default();
                positions.clone_into(&mut replaced.positions);
                triangles.clone_into(&mut replaced.triangles);
                replaced.bounds = [min, max];
                Ok(())
            }
        }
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
        match &mut self.engine {
            Engine::Gpu { rasterizer, scene } => {
                rasterizer.draw(scene, shader, view, options)?.read_into(&mut self.images)?;
            }
            Engine::Cpu { rasterizer, tables, replaced } => {
                let mut painter = Painter { scene: tables.view(), view: *view, shader: *shader };
                let mut geometry =
                    Geometry { positions: tables.positions(), triangles: tables.triangles() };
                if let Some(Replacement { positions, triangles, bounds }) = replaced {
                    geometry = Geometry { positions, triangles };
                    (painter.scene.positions, painter.scene.triangles) = geometry.views();
                    painter.scene.bounds = *bounds;
                    if triangles.len() != tables.triangles().len() {
                        painter.scene.textures.twins.0 = ReadOnly::empty();
                    }
                }
                let plan = Plan::new(&painter, options, tables.materials())?;
                self.images.resize(&plan)?;
                rasterizer.draw(&plan, &painter, geometry, &mut self.images)?;
            }
        }
        Ok(&self.images)
    }
}

impl fmt::Debug for Rasterizer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rasterizer").finish_non_exhaustive()
    }
}
