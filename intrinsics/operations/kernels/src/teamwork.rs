//! Barriers, queues, and the other ways in which warps and blocks work together.

use lanepipe_intrinsics::dma::DoubleBuffer;
use lanepipe_intrinsics::grid::GridBarrier;
use lanepipe_intrinsics::queue::{AppendQueue, Arena, Channel, ConsumeQueue, Counter};
use lanepipe_intrinsics::{
    Atomic, Coherent, Global, LaneMask, ReadOnly, WARP_SIZE, block, kernel, shared, thread,
};

pub const THREADS: u32 = 128;
/// The workers of [`meet_in_blocks`]' double buffer: all but one warp.
pub const WORKERS: u32 = THREADS - WARP_SIZE;
/// The tiles that pass through it.
pub const TILES: u32 = 5;

#[repr(C)]
pub struct Meeting<'a> {
    pub values: ReadOnly<'a, u32>,
    pub results: Global<'a, [u32; 8]>,
}

shared! {
    struct Scratch {
        warps: [u32; THREADS / WARP_SIZE],
        tiles: [u32; 2 * WORKERS],
    }
}

kernel! { pub fn meet_in_blocks(Meeting<'a>) = meet, threads = THREADS, shared = Scratch }

#[inline(always)]
fn meet(Meeting { values, results }: &Meeting, scratch: Scratch) {
    let value = values.load(thread::global_index());
    let vote = value & 1 != 0;
    let votes =
        [block::sync_count(vote), block::sync_any(vote).into(), block::sync_all(vote).into()];
    let first = block::broadcast(scratch.warps, || value);
    let greatest = block::reduce(scratch.warps, value, u32::max);
    let prefix = block::exclusive_sum(scratch.warps, value);

    let mut staged = 0u32;
    DoubleBuffer::new(scratch.tiles, 1).run(
        0..TILES,
        |number, tile, loader| {
            loader.share(WORKERS).for_each(|index| tile.store(index, values.load(index + number)));
        },
        |_, tile, worker| staged = staged.rotate_left(1) ^ tile.load(WORKERS - 1 - worker.index),
    );
    let [count, any, all] = votes;
    let result = [count, any, all, first, greatest, prefix.before, prefix.total, staged];
    results.store(thread::global_index(), result);
}

#[repr(C)]
pub struct Filling<'a> {
    /// Its first element is the number of threads' indices to go through.
    pub count: ReadOnly<'a, u32>,
    pub queue: AppendQueue<'a, u32>,
}

kernel! {
    /// Queues the multiples of 3. It works in blocks of any size.
    pub fn append_multiples(Filling<'a>) = append, threads = 256
}

#[inline(always)]
fn append(Filling { count, queue }: &Filling) {
    let count = count.load(0);
    for index in thread::grid_stride(count.next_multiple_of(WARP_SIZE)) {
        queue.push(LaneMask::ALL, (index < count && index.is_multiple_of(3)).then_some(index));
    }
}

#[repr(C)]
pub struct Draining<'a> {
    pub queue: ConsumeQueue<'a, u32>,
    pub arena: Arena<'a, u32>,
}

kernel! {
    /// Takes an item for each thread, and fills `item % 4` newly allocated words with it.
    pub fn consume_into_arena(Draining<'a>) = consume, threads = THREADS
}

#[inline(always)]
fn consume(Draining { queue, arena }: &Draining) {
    let item = queue.pop(LaneMask::ALL, true).unwrap_or(0);
    let len = item % 4;
    let is_even_block = thread::block_index().is_multiple_of(2);
    let first = if is_even_block { arena.allocate_in_warp(len) } else { arena.allocate(len) };
    for index in first.map_or(0..0, |first| first..first + len) {
        arena.items().store(index, item);
    }
}

/// Both arrays and `is_sent` have an element for each thread.
#[repr(C)]
pub struct Together<'a> {
    /// The barrier's word, and the channel's count.
    pub words: Atomic<'a, u32>,
    pub is_sent: Atomic<'a, u32>,
    pub items: Coherent<'a, u32>,
    pub values: Coherent<'a, u32>,
}

pub const ROUNDS: u32 = 4;

kernel! {
    /// Each thread sends its index and receives another's. Then, for some rounds, each takes over
    /// the value of a thread in the next block, plus 1.
    pub fn pass_across_blocks(Together<'a>) = pass, threads = THREADS
}

#[inline(always)]
fn pass(Together { words, is_sent, items, values }: &Together) {
    let (index, threads) = (thread::global_index(), values.len());
    let channel = Channel::new(*items, *is_sent, Counter::new(words.slice(1, 1)));
    channel.send(LaneMask::ALL, Some(index));
    let mut value = channel.receive(threads - 1 - index);

    let barrier = GridBarrier::new(words.slice(0, 1));
    let next = if index + THREADS < threads { index + THREADS } else { thread::index() };
    for _ in 0..ROUNDS {
        values.store(index, value);
        barrier.sync();
        value = values.load(next) + 1;
        barrier.sync();
    }
    values.store(index, value);
}

kernel! {
    /// Triples each word and adds 1.
    pub fn step_words(Global<'a, u32>) = step, threads = THREADS
}

#[inline(always)]
fn step(words: &Global<u32>) {
    for index in thread::grid_stride(words.len()) {
        words.store(index, words.load(index).wrapping_mul(3).wrapping_add(1));
    }
}
