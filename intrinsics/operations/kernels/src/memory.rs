//! Every access policy at every width, and every atomic.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::memory::policy::{self, Writable};
use lanepipe_intrinsics::memory::{self, Integer};
use lanepipe_intrinsics::{Atomic, Global, Shared, WARP_SIZE, block, kernel, lane, shared, thread};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad(pub [u32; 4]);

/// The rows of a [`Relay`]'s arrays: the input, and one for each policy.
pub const ROWS: u32 = 10;

/// Each lane passes its element of row 0 from row to row, under another policy each time.
#[repr(C)]
pub struct Relay<'a> {
    pub bytes: Global<'a, u8>,
    pub halves: Global<'a, u16>,
    pub words: Global<'a, u32>,
    pub triples: Global<'a, [u32; 3]>,
    pub doubles: Global<'a, u64>,
    pub quads: Global<'a, Quad>,
}

kernel! { pub fn relay_values(Relay<'a>) = relay_all, threads = WARP_SIZE }

#[inline(always)]
fn relay_all(job: &Relay) {
    relay(job.bytes);
    relay(job.halves);
    relay(job.words);
    relay(job.triples);
    relay(job.doubles);
    relay(job.quads);
    memory::fence_block();
    memory::fence_system();
    memory::fence_sequential();
}

#[inline(always)]
fn relay<T: Pod>(rows: Global<T>) {
    #[inline(always)]
    fn pass<P: Writable, T: Pod>(rows: Global<T>, row: u32) {
        let (rows, index) = (rows.with_policy::<P>(), row * WARP_SIZE + lane::id());
        rows.store(index + WARP_SIZE, rows.load(index));
    }
    // SAFETY: nothing writes row 0.
    let input = unsafe { rows.slice(0, WARP_SIZE).assume_read_only() };
    rows.store(WARP_SIZE + lane::id(), input.load(lane::id()));
    pass::<policy::Cached, T>(rows, 1);
    pass::<policy::CacheAll, T>(rows, 2);
    pass::<policy::Coherent, T>(rows, 3);
    pass::<policy::Streaming, T>(rows, 4);
    pass::<policy::WriteThrough, T>(rows, 5);
    pass::<policy::Volatile, T>(rows, 6);
    pass::<policy::Atomic, T>(rows, 7);
    pass::<policy::LastUse, T>(rows, 8);
}

/// Add, min, max, and, or, xor, swap, and a compare-and-swap that succeeds and one that may not.
pub const UPDATES: usize = 9;

/// Each thread applies every atomic to cells of its own, in global and in shared memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Updates<'a, T> {
    /// For each thread, the cell's value and the operand.
    pub operands: Global<'a, [T; 2]>,
    pub cells: Atomic<'a, T>,
    /// For each thread and state space, each update's old and new value.
    pub results: Global<'a, [[T; 2]; UPDATES]>,
}

macro_rules! atomics {
    ($($kernel:ident: $integer:ty, $cells:ident;)*) => {$(
        shared! { struct $cells { cells: [$integer; WARP_SIZE] } }
        kernel! {
            pub fn $kernel(Updates<'a, $integer>) = (|job, memory: $cells| update(job, memory.cells)),
            threads = WARP_SIZE, shared = $cells
        }
    )*};
}

atomics! {
    update_u32: u32, CellsU32;
    update_i32: i32, CellsI32;
    update_u64: u64, CellsU64;
    update_i64: i64, CellsI64;
}

#[inline(always)]
fn update<T: Integer>(job: &Updates<T>, shared: Shared<T>) {
    let index = thread::global_index();
    let [start, operand] = job.operands.load(index);
    macro_rules! all_updates {
        ($cells:expr, $at:expr, $store:ident, $load:ident) => {
            all_updates!($cells, $at, $store, $load; fetch_add(operand) fetch_min(operand) fetch_max(operand)
                fetch_and(operand) fetch_or(operand) fetch_xor(operand) swap(operand)
                compare_and_swap(start, operand) compare_and_swap(operand, T::zeroed()))
        };
        ($cells:expr, $at:expr, $store:ident, $load:ident; $($update:ident($($argument:expr),*))*) => {[$({
            $cells.$store($at, start);
            [$cells.$update($at, $($argument),*), $cells.$load($at)]
        }),*]};
    }
    job.results.store(2 * index, all_updates!(job.cells, index, store, load));
    job.results.store(2 * index + 1, all_updates!(shared, lane::id(), store_relaxed, load_relaxed));
}

/// All threads update the same cells. The floats' terms are small whole numbers, so that their
/// sums are exact in any order.
#[repr(C)]
pub struct Contention<'a> {
    /// The sum, the least and the greatest of the threads' keys.
    pub integers: Atomic<'a, u64>,
    /// The sum of the indices, made directly and by way of shared memory.
    pub floats: Atomic<'a, f32>,
    pub double: Atomic<'a, f64>,
}

shared! { struct BlockSum { sum: [f32; 1] } }

kernel! { pub fn contend(Contention<'a>) = contend_all, threads = 128, shared = BlockSum }

#[inline(always)]
pub fn key_of(thread: u32) -> u64 {
    u64::from(thread + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline(always)]
fn contend_all(job: &Contention, memory: BlockSum) {
    let index = thread::global_index();
    job.integers.fetch_add(0, key_of(index));
    job.integers.fetch_min(1, key_of(index));
    job.integers.fetch_max(2, key_of(index));
    job.floats.fetch_add(0, index as f32);
    job.double.fetch_add(0, index.into());

    block::broadcast(memory.sum, || 0.0);
    memory.sum.fetch_add(0, index as f32);
    block::sync();
    if thread::index() == 0 {
        job.floats.fetch_add(1, memory.sum.load(0));
    }
}
