//! Draws a batch of views, and all of them again if a queue was too short.

use glam::Vec3;
use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::Global;
use lanepipe_primitives::Zeros;
use lanepipe_raster_kernels::rules::{Painter, Premultiplied};
use lanepipe_raster_kernels::stages::vertex;
use lanepipe_scenes::Geometry;

use super::canvas::{Buffers, Canvas};
use super::frame::{Frame, Layers, PASSES_PER_STRIP};
use super::groups::{Groups, Part};
use super::passes::Passes;
use crate::Shader;
use crate::plan::Plan;

pub struct Driver {
    pub gpu: Gpu,
    pub passes: Passes,
    groups: Groups,
    moved: Buffer<Vec3>,
    keys: Zeros<u64>,
    colors: Buffer<Premultiplied>,
    layers: Layers,
}

impl Driver {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            passes: Passes::new(gpu)?,
            groups: Groups::new(gpu)?,
            moved: gpu.alloc(0)?,
            keys: Zeros::new(gpu)?,
            colors: gpu.alloc(0)?,
            layers: Layers::new(gpu)?,
        })
    }

    /// `color` takes the place of that buffer, for a single view.
    pub fn draw<S: Shader>(
        &mut self,
        geometry: &Geometry,
        shader: &S,
        plans: &[Plan],
        mut buffers: Buffers,
        color: Option<Global<u32>>,
    ) -> Result<()> {
        let (scene, Self { gpu, passes, groups, moved, keys, colors, layers }) =
            (geometry.view(), self);
        let painter = |plan: &Plan| Painter {
            scene,
            view: plan.view,
            shift: plan.options.lens.shift,
            shader: *shader,
        };
        let parts = groups.list(geometry, plans)?;
        let mut positions = scene.positions;
        if let Some(plan) = plans.first().filter(|_| S::MOVES_VERTICES) {
            profile::stage("vertex");
            moved.resize(positions.len() as usize)?;
            let job = vertex::Job { painter: painter(plan), positions: moved.view_mut() };
            gpu.launch_for(S::vertex_kernel(), positions.len(), &job)?;
            positions = moved.view();
        }

        'attempt: loop {
            passes.begin(scene.mesh().triangle_count(), |batch_len| {
                let batches = |parts: &[Part]| -> usize {
                    parts.iter().map(|part| part.triangles.div_ceil(batch_len) as usize).sum()
                };
                plans
                    .iter()
                    .zip(&parts)
                    .map(|(plan, parts)| plan.strips().len() * PASSES_PER_STRIP * batches(parts))
                    .sum()
            })?;
            buffers.overdraw.clear()?;
            buffers.tile_load.clear()?;
            for (plan, parts) in plans.iter().zip(&parts) {
                let (canvas, painter) = (buffers.canvas(plan), painter(plan));
                let canvas = Canvas { color: color.unwrap_or(canvas.color), ..canvas };
                let (visible, placed) = (groups.visible.view(), groups.placed.view_mut());
                let frame = Frame {
                    gpu,
                    plan,
                    painter,
                    positions,
                    parts,
                    visible,
                    placed,
                    canvas,
                    passes,
                    keys,
                    colors,
                    layers,
                };
                if !frame.draw()? {
                    continue 'attempt;
                }
            }
            if passes.end()? {
                return Ok(());
            }
        }
    }
}
