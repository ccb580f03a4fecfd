//! The special registers, and every operation in which lanes meet.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::warp::{self, Spread};
use lanepipe_intrinsics::{Global, LaneMask, ReadOnly, block, clock, kernel, lane, thread};

pub const THREADS: u32 = 64;
/// The result of an operation that gave `None`.
pub const NOTHING: u32 = 0xdead_0000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Input {
    pub value: u32,
    /// A lane, a distance or a count.
    pub argument: u32,
    /// The same for all of a warp.
    pub members: u32,
}

#[repr(C)]
pub struct Job<'a> {
    pub inputs: ReadOnly<'a, Input>,
    pub registers: Global<'a, [u32; 14]>,
    /// Only members write these.
    pub among_members: Global<'a, [u32; 13]>,
    pub of_warp: Global<'a, [u32; 9]>,
}

kernel! { pub fn exchange_lanes(Job<'a>) = run, threads = THREADS }

#[inline(always)]
fn run(job: &Job) {
    let index = thread::global_index();
    let input = job.inputs.load(index);
    job.registers.store(index, registers());
    if LaneMask(input.members).contains(lane::id()) {
        job.among_members.store(index, among_members(input));
    }
    warp::sync(LaneMask::ALL);
    job.of_warp.store(index, of_warp(input));
}

#[inline(always)]
fn registers() -> [u32; 14] {
    let (cycles, cycles64, nanoseconds) =
        (clock::cycles(), clock::cycles64(), clock::nanoseconds());
    [
        lane::id(),
        lane::mask_eq().0,
        lane::mask_lt().0,
        lane::mask_le().0,
        lane::mask_gt().0,
        lane::mask_ge().0,
        thread::warp_index(),
        thread::block_index(),
        thread::block_count() * thread::block_size(),
        (thread::sm_id() < thread::sm_id_bound()).into(),
        (thread::warp_slot() < thread::warp_slot_bound()).into(),
        (clock::cycles().wrapping_sub(cycles) as i32 >= 0).into(),
        (clock::cycles64() >= cycles64).into(),
        (clock::nanoseconds() >= nanoseconds).into(),
    ]
}

#[inline(always)]
fn among_members(Input { value, argument, members }: Input) -> [u32; 13] {
    let (members, vote) = (LaneMask(members), value & 1 != 0);
    [
        warp::ballot(members, vote).0,
        warp::any(members, vote).into(),
        warp::all(members, vote).into(),
        warp::is_uniform(members, vote).into(),
        warp::match_any(members, value & 3).0,
        warp::match_all(members, value & 1).into(),
        warp::shuffle(members, value, argument),
        warp::shuffle_up(members, value, argument),
        warp::shuffle_down(members, value, argument),
        warp::shuffle_xor(members, value, argument),
        warp::broadcast(members, value, members.last()),
        warp::swizzle(members, value, 0x1c, 1, 4),
        warp::gather(members, value, argument).unwrap_or(NOTHING),
    ]
}

#[inline(always)]
fn of_warp(Input { value, argument, .. }: Input) -> [u32; 9] {
    let wide = warp::shuffle_xor(LaneMask::ALL, u64::from(value) << 32 | u64::from(argument), 5);
    let mut last_share = NOTHING;
    for share in Spread::new(argument % 4) {
        last_share = if share.is_some { share.owner << 8 | share.item } else { last_share };
    }
    [
        warp::scatter(value, argument).unwrap_or(NOTHING),
        warp::inclusive_sum(value),
        warp::exclusive_sum(value),
        warp::inclusive_scan(value, u32::max),
        warp::reduce(value, u32::min),
        warp::sum(value),
        warp::transpose_bits(value),
        (wide >> 32) as u32 ^ wide as u32,
        last_share,
    ]
}

kernel! {
    /// The shape in which LLVM copies inline assembly into both sides of a branch. A test counts
    /// the shuffles and barriers in its PTX.
    pub fn stay_convergent(Global<'a, u32>) = between_branches, threads = THREADS
}

#[inline(always)]
fn between_branches(words: &Global<u32>) {
    let is_first = thread::index() == 0;
    let value = if is_first { words.load(0) } else { 0 };
    let value = warp::shuffle(LaneMask::ALL, value, 0);
    block::sync();
    if is_first {
        words.store(1, value + 1);
    }
}
