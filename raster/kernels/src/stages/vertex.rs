//! The vertex stage: a thread runs the vertex shader on one vertex, and keeps its position.
//!
//! The camera's transform is left to setup. Doing it again for each of a vertex's triangles costs
//! less than a round trip through memory, and a shader that moves nothing then needs no launch.

use glam::Vec3;
use lanepipe_intrinsics::{Global, thread};

use crate::VertexShader;
use crate::rules::Painter;

pub const THREADS: u32 = 256;

#[repr(C)]
pub struct Job<'a, S> {
    pub painter: Painter<'a, S>,
    pub positions: Global<'a, Vec3>,
}

#[inline(always)]
pub fn run<S: VertexShader>(Job { painter, positions }: &Job<S>) {
    let index = thread::global_index();
    if index < positions.len() {
        positions.store(index, painter.shader.vertex(index, painter.scene.vertex(index)).position);
    }
}
