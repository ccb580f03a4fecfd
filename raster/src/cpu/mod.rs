//! The rayon rasterizer. It shares the rules with the kernels, and nothing of their scheduling.
//!
//! Vertices are snapped once. Runs of triangles are then sorted into bins in parallel ([`binning`]),
//! and each bin is drawn ([`layer`]) and finished ([`resolve`]) by one thread, within its cache.

mod binning;
mod canvas;
mod clip;
mod layer;
mod resolve;
mod spans;

use glam::{UVec2, Vec3};
use lanepipe_device::cpu::dispatch;
use lanepipe_device::{Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::rules::{Classes, Painter, Projection, ScreenVertex};
use lanepipe_raster_kernels::stages::resolve::Mesh;
use rayon::prelude::*;

use self::binning::{Bins, Source};
use self::canvas::Canvases;
use self::resolve::Scenery;
use crate::images::resize;
use crate::plan::Plan;
use crate::{Images, Shader};

/// Enough to outweigh the cost of a task.
const VERTICES_PER_TASK: usize = 4096;

#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub positions: &'a [Vec3],
    pub triangles: &'a [[u32; 3]],
}

impl<'a> Geometry<'a> {
    pub fn views(self) -> (ReadOnly<'a, Vec3>, ReadOnly<'a, [u32; 3]>) {
        (ReadOnly::from_slice(self.positions), ReadOnly::from_slice(self.triangles))
    }
}

#[derive(Default)]
pub struct CpuRasterizer {
    moved: Vec<Vec3>,
    snapped: Vec<ScreenVertex>,
    /// Opaque, alpha-tested and blended triangles.
    bins: [Bins; 3],
}

impl CpuRasterizer {
    pub fn draw<S: Shader>(
        &mut self,
        plan: &Plan,
        painter: &Painter<S>,
        geometry: Geometry,
        images: &mut Images,
    ) -> Result<()> {
        profile::stage("vertex");
        let mut geometry = geometry;
        if S::MOVES_VERTICES {
            resize(&mut self.moved, geometry.positions.len())?;
            self.moved.par_iter_mut().enumerate().with_min_len(VERTICES_PER_TASK).for_each(
                |(index, position)| {
                    *position = painter
                        .shader
                        .vertex(index as u32, painter.scene.vertex(index as u32))
                        .position;
                },
            );
            geometry.positions = &self.moved;
        }
        resize(&mut self.snapped, geometry.positions.len())?;
        snap_all(&plan.projection, geometry.positions, &mut self.snapped);

        let (positions, triangles) = geometry.views();
        let mesh = Mesh { positions, triangles, view: painter.view };
        let sources = [Classes::OPAQUE, plan.tested, plan.blended].map(|classes| {
            let selection = plan.select(&painter.scene, classes)?;
            Some(Source {
                geometry,
                snapped: &self.snapped,
                projection: plan.projection,
                selection,
            })
        });
        let canvases = Canvases::new(images);
        for strip in plan.strips() {
            profile::stage("bin");
            let mut sorted = self
                .bins
                .iter_mut()
                .zip(&sources)
                .map(|(bins, source)| Some(bins.sort(source.as_ref()?, &strip)));
            let [opaque, tested, blended] = std::array::from_fn(|_| sorted.next().flatten());

            profile::stage("fine");
            let scenery = Scenery {
                plan,
                painter,
                mesh,
                strip,
                opaque,
                tested,
                blended,
                canvases: &canvases,
            };
            (0..strip.bins.element_product()).into_par_iter().with_max_len(4).for_each(|bin| {
                // SAFETY: each bin comes up once.
                unsafe { scenery.draw_bin(UVec2::new(bin % strip.bins.x, bin / strip.bins.x)) }
            });
        }
        Ok(())
    }
}

/// A vertex that is not inside gets a negative depth, whose low bits say which planes it is beyond.
fn snap_all(projection: &Projection, positions: &[Vec3], snapped: &mut [ScreenVertex]) {
    let tasks =
        snapped.par_chunks_mut(VERTICES_PER_TASK).zip(positions.par_chunks(VERTICES_PER_TASK));
    tasks.for_each(|(snapped, positions)| {
        dispatch(
            #[inline(always)]
            || {
                let projection = *projection;
                for (snapped, &position) in snapped.iter_mut().zip(positions) {
                    let vertex = projection.apply(position);
                    let ScreenVertex { at, depth } = vertex.snap();
                    let depth =
                        if vertex.is_inside() { depth } else { i32::MIN | vertex.outside() as i32 };
                    *snapped = ScreenVertex { at, depth };
                }
            },
        );
    });
}
