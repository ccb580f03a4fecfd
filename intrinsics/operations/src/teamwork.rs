//! Barriers and queues against plain loops.

use lanepipe_device::Gpu;
use lanepipe_device::conformance::{Effort, Failure, require, same};
use lanepipe_intrinsics::Atomic;
use lanepipe_intrinsics::queue::{AppendQueue, Arena, ConsumeQueue, Counter};
use lanepipe_operations_kernels::teamwork::{
    self, Draining, Filling, Meeting, ROUNDS, THREADS, TILES, Together, WORKERS,
};

use crate::testing_word;

pub fn barriers(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let threads = effort.pick(4, 2048) * THREADS;
    // No thread of block 1 votes, and every thread of block 2 does.
    let value = |thread| match thread / THREADS {
        1 => testing_word(0, thread) & !1,
        2 => testing_word(0, thread) | 1,
        _ => testing_word(0, thread),
    };
    let values: Vec<_> = (0..threads).map(value).collect();
    let (on_device, mut results) = (gpu.upload(&values)?, gpu.alloc(values.len())?);
    let job = Meeting { values: on_device.view(), results: results.view_mut() };
    gpu.launch_for(teamwork::meet_in_blocks(), threads, &job)?;

    let sum = |values: &[u32]| values.iter().copied().fold(0, u32::wrapping_add);
    let mut expected = Vec::new();
    for block in values.chunks(THREADS as usize) {
        let votes: u32 = block.iter().map(|value| value & 1).sum();
        let (any, all) = (u32::from(votes != 0), u32::from(votes == THREADS));
        let greatest = block.iter().copied().fold(0, u32::max);
        for thread in 0..THREADS {
            let tiles = if thread < WORKERS { 0..TILES } else { 0..0 };
            let staged = tiles.map(|tile| values[(WORKERS - 1 - thread + tile) as usize]);
            let staged = staged.fold(0u32, |staged, value| staged.rotate_left(1) ^ value);
            let before = sum(&block[..thread as usize]);
            expected.push([votes, any, all, block[0], greatest, before, sum(block), staged]);
        }
    }
    same("what a block's threads learn", &expected, &results.read()?)
}

/// Two launches append under one counter, sized by a count on the device, and a third consumes.
pub fn queues(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let count = effort.pick(1000, 1_000_000);
    let items = Vec::from_iter((0..count).step_by(3)).repeat(2);
    let mut expected: Vec<u32> =
        items.iter().flat_map(|&item| std::iter::repeat_n(item, item as usize % 4)).collect();
    let (count, mut queued) = (gpu.upload(&[count])?, gpu.alloc(items.len())?);
    let (mut counters, mut used) = (gpu.zeroed(2)?, gpu.zeroed(1)?);
    let mut arena = gpu.alloc(expected.len())?;

    let counters: Atomic<u32> = counters.view_mut();
    let queue = AppendQueue::new(queued.view_mut(), counters.slice(0, 1));
    let (kernel, job) = (teamwork::append_multiples(), Filling { count: count.view(), queue });
    let one_warp = kernel.with_threads(32).ok_or("a block of one warp was refused")?;
    gpu.launch_persistent(gpu.fit_block_size(kernel)?.with_carve_out(100), &job)?;
    gpu.launch_persistent(one_warp.with_carve_out(0), &job)?;
    let job = Draining {
        queue: ConsumeQueue::new(queue, Counter::new(counters.slice(1, 1))),
        arena: Arena::new(arena.view_mut(), used.view_mut()),
    };
    gpu.launch_for(teamwork::consume_into_arena(), items.len() as u32 + THREADS, &job)?;

    let mut found = arena.read()?;
    expected.sort_unstable();
    found.sort_unstable();
    same("the words allocated", &[expected.len() as u64], &used.read()?)?;
    same("the items, sorted", &expected, &found)
}

pub fn across_blocks(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    let kernel = teamwork::pass_across_blocks();
    let blocks = gpu.resident_blocks(kernel)?;
    let threads = (blocks * THREADS) as usize;
    let (mut words, mut is_sent) = (gpu.zeroed(2)?, gpu.zeroed(threads)?);
    let (mut items, mut values) = (gpu.alloc(threads)?, gpu.alloc(threads)?);
    let job = Together {
        words: words.view_mut(),
        is_sent: is_sent.view_mut(),
        items: items.view_mut(),
        values: values.view_mut(),
    };
    require(gpu.launch_together(kernel, blocks + 1, &job).is_err(), "too many blocks were let in")?;
    gpu.launch_together(kernel, blocks, &job)?;

    let mut sent = items.read()?;
    let mut expected: Vec<_> = sent.iter().rev().map(|item| item + ROUNDS).collect();
    expected.rotate_left((ROUNDS * THREADS) as usize % threads);
    same("the values passed on", &expected, &values.read()?)?;
    sent.sort_unstable();
    same("the items sent, sorted", &Vec::from_iter(0..threads as u32), &sent)
}
