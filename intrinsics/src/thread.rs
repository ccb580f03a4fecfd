//! Where the running thread stands in its launch. Blocks and grids have one dimension.

#[cfg(not(target_arch = "nvptx64"))]
use crate::host;
use crate::lane::WARP_SIZE;

/// `%tid.x`: this thread's index in its block.
#[inline(always)]
pub fn index() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %tid.x;"), host: host::place().thread }
}

/// This warp's index in its block.
#[inline(always)]
pub fn warp_index() -> u32 {
    index() / WARP_SIZE
}

/// `%ctaid.x`: this block's index in the launch.
#[inline(always)]
pub fn block_index() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %ctaid.x;"), host: host::place().block }
}

/// `%ntid.x`: the threads in each block.
#[inline(always)]
pub fn block_size() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %ntid.x;"), host: host::place().block_size }
}

/// `%nctaid.x`: the blocks in the launch.
#[inline(always)]
pub fn block_count() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %nctaid.x;"), host: host::place().block_count }
}

/// This thread's index in the launch.
#[inline(always)]
pub fn global_index() -> u32 {
    block_index() * block_size() + index()
}

/// This thread's share of `0..count` when all the launch's threads take turns, so that a launch of
/// any size covers a count that only the device knows.
#[inline(always)]
pub fn grid_stride(count: u32) -> impl Iterator<Item = u32> {
    strided(global_index(), count, block_count() * block_size())
}

/// `(start..end).step_by(step)` without the division that `step_by` begins with.
#[inline(always)]
pub fn strided(start: u32, end: u32, step: u32) -> impl Iterator<Item = u32> {
    let mut next = start;
    core::iter::from_fn(move || {
        let current = next;
        next = next.saturating_add(step);
        (current < end).then_some(current)
    })
}

/// `nanosleep`: lets other threads run. Every loop that waits for another thread must call it,
/// since that is where the emulator switches threads and detects a wait that never ends.
#[inline(always)]
#[track_caller]
pub fn spin() {
    either! {
        gpu: core::arch::asm!("nanosleep.u32 20;", options(nostack)),
        host: host::spin(),
    }
}
