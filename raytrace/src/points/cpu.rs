//! The CPU's driver. It takes points along a Morton curve, so that each finds the nodes of the one
//! before in the cache, and its branches already learnt.

use glam::Vec3;
use lanepipe_device::cpu::dispatch;
use lanepipe_raytrace_kernels::build::morton::spread;
use lanepipe_raytrace_kernels::points::tree::{Root, Tree};
use lanepipe_raytrace_kernels::points::{Question, Stack};
use rayon::prelude::*;

/// The points that are sorted together.
const BATCH: usize = 1 << BATCH_BITS;
const BATCH_BITS: u32 = 20;
/// The points of one task.
const CHUNK: usize = 256;

pub(super) fn answer<Q: Question>(
    question: Q,
    tree: &Tree,
    points: &[Vec3],
    answers: &mut [Q::Answer],
) {
    let run = if tree.instances.is_empty() { run::<Q, false> } else { run::<Q, true> };
    if points.len() <= CHUNK {
        return run(question, tree, points, answers);
    }
    for (points, answers) in points.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
        let key = |(index, &point): (usize, &Vec3)| {
            code(&tree.root, point) >> BATCH_BITS << BATCH_BITS | index as u64
        };
        let mut keys: Vec<u64> = points.par_iter().enumerate().map(key).collect();
        keys.par_sort_unstable();
        let places = || keys.iter().map(|&key| key as usize % BATCH);
        let sorted = Vec::from_iter(places().map(|place| points[place]));
        let mut found = answers.to_vec();
        let tasks = sorted.par_chunks(CHUNK).zip(found.par_chunks_mut(CHUNK));
        tasks.for_each(|(points, answers)| run(question, tree, points, answers));
        places().zip(found).for_each(|(place, answer)| answers[place] = answer);
    }
}

/// In a grid of 2^21 cells a side, which is two to four times as large as the scene.
fn code(root: &Root, point: Vec3) -> u64 {
    let cell = ((point - root.centre) * root.scale + 2.0) * (1 << 19) as f32;
    spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)
}

fn run<Q: Question, const INSTANCED: bool>(
    question: Q,
    tree: &Tree,
    points: &[Vec3],
    answers: &mut [Q::Answer],
) {
    dispatch(
        #[inline(always)]
        || {
            let mut stack = Stack::unset();
            for (&point, answer) in points.iter().zip(answers) {
                *answer = question.ask::<INSTANCED>(tree, point, &mut stack);
            }
        },
    )
}
