//! The three projects: each stage's launch and check, and what the exercises are given. A stage gets
//! right inputs, whatever the earlier stages do. What is expected comes from the real pipelines' code.

pub mod rasterizer;
mod rings;
pub mod tracer;
pub mod voxelizer;

use lanepipe_first_steps::Task;

pub const TASKS: &[Task] = &[
    ("rasterizer-setup", rasterizer::setup),
    ("rasterizer-bin", rasterizer::bin),
    ("rasterizer-coverage", rasterizer::coverage),
    ("rasterizer-fine", rasterizer::fine),
    ("voxelizer-overlap", voxelizer::overlap),
    ("voxelizer-thin", voxelizer::thin),
    ("voxelizer-tiles", voxelizer::tiles),
    ("voxelizer-abuffer", voxelizer::abuffer),
    ("tracer-intersect", tracer::intersect),
    ("tracer-morton", tracer::morton),
    ("tracer-fit", tracer::fit),
    ("tracer-traverse", tracer::traverse),
    ("tracer-wavefront", tracer::wavefront),
];
