//! The kernel of `lanepipe-scenes`: a thread turns one pixel's visible triangle into its surface data.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![allow(missing_docs, reason = "only `lanepipe-scenes` uses it")]

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::float::canonical;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};
use lanepipe_shading::{Lens, SceneView, View, data_at};

#[repr(C)]
pub struct Surfaces<'a> {
    pub scene: SceneView<'a>,
    pub view: View,
    pub lens: Lens,
    pub ids: ReadOnly<'a, u32>,
    /// Normals, positions and albedo. One that is empty is not wanted.
    pub images: [Global<'a, Vec3>; 3],
}

kernel! { pub fn scene_surfaces(Surfaces<'a>) = run, threads = 128 }

#[inline(always)]
fn run(job: &Surfaces) {
    if thread::global_index() < job.ids.len() {
        job.fill(thread::global_index());
    }
}

impl Surfaces<'_> {
    #[inline(always)]
    pub fn fill(&self, pixel: u32) {
        let Self { scene, view, lens, ids, images } = self;
        let (id, width) = (ids.load(pixel), view.width.max(1));
        let centre =
            lens.centred(view, Vec2::new((pixel % width) as f32, (pixel / width) as f32) + 0.5);
        let data = if id < scene.mesh().triangle_count() {
            data_at(scene, view, id, centre)
        } else {
            [Vec3::ZERO; 3]
        };
        let store = |image: Global<Vec3>, value: Vec3| {
            if !image.is_empty() {
                image.store(pixel, value.map(canonical));
            }
        };
        store(images[0], data[0]);
        store(images[1], data[1]);
        store(images[2], data[2]);
    }
}

lanepipe_intrinsics::module!(lanepipe_intrinsics, lanepipe_shading);
