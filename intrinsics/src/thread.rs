//! Where the running thread stands in its launch. Blocks and grids have one dimension.
//!
//! ```
//! # use {lanepipe_device::Gpu, lanepipe_intrinsics::thread::*};
//! let place = |()| [index(), warp_index(), block_index(), block_size(), block_count(), global_index()];
//! assert_eq!(Gpu::emu().sketch(3, 64, place).unwrap()[100], [36, 1, 1, 64, 3, 100]);
//! ```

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
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{thread}};
/// let shares = Gpu::emu().sketch(2, 32, |()| Vec::from_iter(thread::grid_stride(130))).unwrap();
/// assert_eq!([&shares[1][..], &shares[40]], [&[1, 65, 129][..], &[40, 104]]);
/// ```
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

/// This block's share of `0..count` when the launch's blocks take turns. With a count from the
/// device's memory, it stands in for an indirect dispatch.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::thread};
/// let shares = Gpu::emu().sketch(2, 32, |()| Vec::from_iter(thread::block_stride(5))).unwrap();
/// assert_eq!([&shares[0][..], &shares[32]], [&[0, 2, 4][..], &[1, 3]]);
/// ```
#[inline(always)]
pub fn block_stride(count: u32) -> impl Iterator<Item = u32> {
    strided(block_index(), count, block_count())
}

/// `%smid`: the SM that runs this thread, below [`sm_id_bound`]. It may change while it runs.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::thread};
/// let is_below = Gpu::emu().sketch(20, 32, |()| thread::sm_id() < thread::sm_id_bound());
/// assert!(!is_below.unwrap().contains(&false));
/// ```
#[inline(always)]
pub fn sm_id() -> u32 {
    either! { gpu: read!(reg32, "mov.u32 {}, %smid;"), host: block_index() % host::SMS }
}

/// `%nsmid`: more than any [`sm_id`]. The ids may have gaps.
#[inline(always)]
pub fn sm_id_bound() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %nsmid;"), host: host::SMS }
}

/// `%warpid`: this warp's slot on its SM, below [`warp_slot_bound`]. It may change while the warp
/// runs, so divide work by [`warp_index`].
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::thread};
/// let is_below = Gpu::emu().sketch(1, 96, |()| thread::warp_slot() < thread::warp_slot_bound());
/// assert!(!is_below.unwrap().contains(&false));
/// ```
#[inline(always)]
pub fn warp_slot() -> u32 {
    either! { gpu: read!(reg32, "mov.u32 {}, %warpid;"), host: warp_index() }
}

/// `%nwarpid`: more than any [`warp_slot`].
#[inline(always)]
pub fn warp_slot_bound() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %nwarpid;"), host: 32 }
}
