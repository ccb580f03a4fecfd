//! Triangles in clip space, through the same bins and spans as a scene's.

use glam::UVec2;
use lanepipe_device::cpu::dispatch;
use lanepipe_device::{Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::rules::{BIN, Projection, ScreenVertex, Selection, Strip};
use lanepipe_shading::tables::{Instances, Mesh};
use rayon::prelude::*;

use super::VERTICES_PER_TASK;
use super::binning::{Bins, Sorted, Window};
use super::layer::Layer;
use super::source::{Source, Vertices, snap_all};
use crate::clip_space::ClipView;
use crate::images::resize;

const NO_SCENE: Mesh = Mesh {
    positions: ReadOnly::empty(),
    triangles: ReadOnly::empty(),
    instances: Instances {
        spans: ReadOnly::empty(),
        transforms: ReadOnly::empty(),
        triangle_count: 0,
    },
};

#[derive(Default)]
pub struct CpuClipRasterizer {
    snapped: Vec<ScreenVertex>,
    bins: Bins,
}

impl CpuClipRasterizer {
    pub fn draw(&mut self, view: &ClipView) -> Result<()> {
        profile::stage("vertex");
        let mesh = view.mesh();
        resize(&mut self.snapped, mesh.positions.len() as usize + 1)?;
        self.snapped.par_chunks_mut(VERTICES_PER_TASK).enumerate().for_each(|(task, snapped)| {
            let first = (task * VERTICES_PER_TASK) as u32;
            snap_all(
                (first..).map(
                    #[inline(always)]
                    move |index| mesh.vertex(index),
                ),
                snapped,
            )
        });
        let source = Source {
            mesh: NO_SCENE,
            positions: &[],
            triangles: &[],
            vertices: Vertices::ClipSpace(&mesh, &self.snapped),
            count: mesh.triangles.len() as usize,
            projection: Projection::CLIP_SPACE,
            selection: Selection::ALL,
        };
        for strip in view.strips() {
            profile::stage("bin");
            let triangles = self.bins.sort(&source, &strip);
            profile::stage("fine");
            let bins = (0..strip.bins.element_product()).into_par_iter().with_max_len(8);
            bins.for_each_init(
                || Box::new(Layer::new()),
                |layer, bin| {
                    let window =
                        Window::new(&strip, UVec2::new(bin % strip.bins.x, bin / strip.bins.x), 0);
                    dispatch(
                        #[inline(always)]
                        || draw_bin(view, triangles, &strip, window, layer),
                    );
                },
            );
        }
        Ok(())
    }
}

#[inline(always)]
fn draw_bin(view: &ClipView, triangles: Sorted, strip: &Strip, window: Window, layer: &mut Layer) {
    let (images, index) = (view.images(), |pixel| strip.image_index(window.bin * BIN + pixel));
    layer.draw_opaque(view.last.is_empty().then_some(triangles), strip, window);
    if !view.last.is_empty() {
        let mut found = Vec::new();
        triangles.for_each(strip, window.bin, |triangle| {
            layer.fragments(triangle, window, &mut found);
            found.retain(|&(pixel, key)| key.is_behind(view.last.load(index(pixel))));
            found.iter().for_each(|&(pixel, key)| layer.set(pixel, key));
        });
    }
    for y in 0..window.size.y {
        for pixel in (0..window.size.x).map(|x| UVec2::new(x, y)) {
            images.store(index(pixel), layer.key(pixel));
        }
    }
}
