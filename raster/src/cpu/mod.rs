//! The rayon rasterizer. It shares the rules with the kernels, and nothing of their scheduling.
//!
//! Vertices are snapped once. Runs of triangles are then sorted into bins in parallel ([`binning`]),
//! and each bin is drawn ([`layer`]) and finished ([`resolve`]) by one thread, within its cache.

mod binning;
mod block;
mod canvas;
mod clip;
mod clip_space;
mod colors;
mod layer;
mod resolve;
mod setup;
mod shade;
mod source;
mod spans;

use glam::{UVec2, Vec3};

use lanepipe_device::{Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::rules::{Classes, Painter, ScreenVertex};
use lanepipe_raster_kernels::stages::resolve::Mesh;
use lanepipe_scenes::Instancing;
use lanepipe_shading::tables;
use rayon::prelude::*;

use self::binning::Bins;
pub use self::canvas::Canvases;
pub use self::clip_space::CpuClipRasterizer;
use self::resolve::Scenery;
use self::source::{Source, Vertices, snap_all};
use crate::Shader;
use crate::culling::visible_instances;
use crate::images::resize;
use crate::plan::Plan;

/// Enough to outweigh the cost of a task.
const VERTICES_PER_TASK: usize = 4096;

#[derive(Default)]
pub struct CpuRasterizer {
    moved: Vec<Vec3>,
    snapped: Vec<ScreenVertex>,
    /// Each visible instance, after the number of the triangles of those before it.
    visible: Vec<(usize, u32)>,
    /// Opaque, alpha-tested and blended triangles.
    bins: [Bins; 3],
}

impl CpuRasterizer {
    pub fn draw<S: Shader>(
        &mut self,
        plan: &Plan,
        painter: &Painter<S>,
        (positions, triangles): (&[Vec3], &[[u32; 3]]),
        instancing: Option<&Instancing>,
        canvases: &Canvases,
    ) -> Result<()> {
        profile::stage("vertex");
        let mut positions = positions;
        if S::MOVES_VERTICES {
            resize(&mut self.moved, positions.len())?;
            self.moved.par_iter_mut().enumerate().with_min_len(VERTICES_PER_TASK).for_each(
                |(index, position)| {
                    *position = painter
                        .shader
                        .vertex(index as u32, painter.scene.vertex(index as u32))
                        .position;
                },
            );
            positions = &self.moved;
        }
        let (vertices, count) = match instancing {
            None => {
                resize(&mut self.snapped, positions.len())?;
                let tasks = self
                    .snapped
                    .par_chunks_mut(VERTICES_PER_TASK)
                    .zip(positions.par_chunks(VERTICES_PER_TASK));
                tasks.for_each(|(snapped, positions)| {
                    let projection = plan.projection;
                    snap_all(positions.iter().map(move |&it| projection.apply(it)), snapped)
                });
                (Vertices::Snapped(&self.snapped), triangles.len())
            }
            Some(instancing) => {
                let mut count = 0;
                self.visible.clear();
                for instance in visible_instances(instancing, plan) {
                    self.visible.push((count, instance));
                    count += instancing.mesh(instance as usize).triangles.len();
                }
                (Vertices::Instanced(instancing, &self.visible), count)
            }
        };

        let triangles_in_world =
            tables::Mesh { positions: ReadOnly::from_slice(positions), ..painter.scene.mesh() };
        let mesh = Mesh { triangles: triangles_in_world, view: painter.view, shift: painter.shift };
        let sources = [Classes::OPAQUE, plan.tested, plan.blended].map(|classes| {
            let selection = plan.select(&painter.scene, classes)?;
            Some(Source {
                mesh: mesh.triangles,
                positions,
                triangles,
                vertices,
                count,
                projection: plan.projection,
                selection,
            })
        });

        for strip in plan.strips() {
            profile::stage("bin");
            let mut sorted = self
                .bins
                .iter_mut()
                .zip(&sources)
                .map(|(bins, source)| Some(bins.sort(source.as_ref()?, &strip)));
            let [opaque, tested, blended] = std::array::from_fn(|_| sorted.next().flatten());

            profile::stage("fine");
            let scenery = Scenery { plan, painter, mesh, strip, opaque, tested, blended, canvases };
            (0..strip.bins.element_product()).into_par_iter().with_max_len(4).for_each(|bin| {
                // SAFETY: each bin comes up once.
                unsafe { scenery.draw_bin(UVec2::new(bin % strip.bins.x, bin / strip.bins.x)) }
            });
        }
        Ok(())
    }
}
