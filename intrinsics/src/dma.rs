//! Warps that only fetch data, for warps that only compute (Bauer, Cook and Khailany's CudaDMA).

use bytemuck::Pod;

use crate::block::{self, NamedBarrier};
use crate::{Shared, WARP_SIZE, thread};

/// Two tiles of shared memory: the block's last warps fill one while the others use the other.
///
/// Each tile has a barrier that says "full" and one that says "empty". The side that is done only
/// arrives, so neither waits unless it is a whole tile ahead. It takes named barriers 12 to 15.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{dma::DoubleBuffer, shared}};
/// shared! { struct Tiles { words: [u32; 2 * 32] } }
/// let sums = Gpu::emu().sketch(1, 64, |tiles: Tiles| {
///     let mut sum = 0;
///     DoubleBuffer::new(tiles.words, 1).run(
///         0..3,
///         |number, tile, loader| tile.store(loader.index, 100 * number + loader.index),
///         |_, tile, worker| sum += tile.load(31 - worker.index),
///     );
///     sum
/// });
/// assert_eq!(sums.unwrap()[0], 31 + 131 + 231);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DoubleBuffer<T> {
    tiles: Shared<T>,
    loader_warps: u32,
}

/// A thread's place among the loaders, or among the workers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Role {
    /// Its index among them.
    pub index: u32,
    /// How many they are.
    pub threads: u32,
}

impl Role {
    /// This thread's share of `0..count`.
    #[inline(always)]
    pub fn share(self, count: u32) -> impl Iterator<Item = u32> {
        thread::strided(self.index, count, self.threads)
    }
}

const FIRST_BARRIER: u32 = 12;

impl<T: Pod> DoubleBuffer<T> {
    /// Each half of `tiles` is a tile. The block must have more warps than `loader_warps`.
    #[inline(always)]
    pub fn new(tiles: Shared<T>, loader_warps: u32) -> Self {
        Self { tiles, loader_warps }
    }

    /// For each of `numbers`, the loaders call `load` and then the workers call `work`. Every
    /// thread of the block calls this, with the same numbers.
    #[inline(always)]
    #[track_caller]
    pub fn run(
        self,
        numbers: impl Iterator<Item = u32>,
        mut load: impl FnMut(u32, Shared<T>, Role),
        mut work: impl FnMut(u32, Shared<T>, Role),
    ) {
        let (warps, len) = (thread::block_size() / WARP_SIZE, self.tiles.len() / 2);
        assert!((1..warps).contains(&self.loader_warps), "there must be loaders and workers");
        let workers = (warps - self.loader_warps) * WARP_SIZE;
        let full = |side: u32| NamedBarrier::new(FIRST_BARRIER + side, warps);
        let empty = |side: u32| NamedBarrier::new(FIRST_BARRIER + 2 + side, warps);
        let steps = numbers.zip((0..).map(|step: u32| step % 2));

        if thread::index() < workers {
            let role = Role { index: thread::index(), threads: workers };
            empty(0).arrive();
            empty(1).arrive();
            for (number, side) in steps {
                full(side).sync();
                work(number, self.tiles.slice(side * len, len), role);
                empty(side).arrive();
            }
        } else {
            let role =
                Role { index: thread::index() - workers, threads: self.loader_warps * WARP_SIZE };
            for (number, side) in steps {
                empty(side).sync();
                load(number, self.tiles.slice(side * len, len), role);
                full(side).arrive();
            }
            // The workers have arrived once more than the loaders have waited.
            empty(0).sync();
            empty(1).sync();
        }
        block::sync();
    }
}
