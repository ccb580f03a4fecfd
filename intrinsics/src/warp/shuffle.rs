//! Shuffles: each lane reads another lane's register.
//!
//! A value of any plain type moves as 32-bit words, one instruction each. What a lane reads from
//! one that is not a member is undefined; the emulator gives `0xCD` bytes.

use bytemuck::Pod;

use crate::LaneMask;

#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shfl_idx(members: u32, value: u32, lane: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shfl_up(members: u32, value: u32, distance: u32, first_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    fn shfl_down(members: u32, value: u32, distance: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn shfl_bfly(members: u32, value: u32, flip: u32, last_lane: u32) -> u32;
}

/// `shfl.idx`: the value of lane `source % 32`.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::shuffle(LaneMask::ALL, 10 + lane::id(), 2 * lane::id()));
/// assert_eq!(got.unwrap()[..4], [10, 12, 14, 16]);
/// ```
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Pod>(members: LaneMask, value: T, source: u32) -> T {
    either! {
        gpu: by_words(value, |word| shfl_idx(members.0, word, source, 31)),
        host: model::read_lane(members, value, source % 32),
    }
}

/// `shfl.up`: the value of the lane `distance % 32` below, or this lane's own if there is none.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::shuffle_up(LaneMask::ALL, 10 + lane::id(), 1));
/// assert_eq!(got.unwrap()[..4], [10, 10, 11, 12]);
/// ```
#[inline(always)]
#[track_caller]
pub fn shuffle_up<T: Pod>(members: LaneMask, value: T, distance: u32) -> T {
    either! {
        gpu: by_words(value, |word| shfl_up(members.0, word, distance, 0)),
        host: model::read_lane(members, value, crate::lane::id().wrapping_sub(distance % 32)),
    }
}

/// `shfl.down`: the value of the lane `distance % 32` above, or this lane's own if there is none.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::shuffle_down(LaneMask::ALL, 10 + lane::id(), 1));
/// assert_eq!(got.unwrap()[28..], [39, 40, 41, 41]);
/// ```
#[inline(always)]
#[track_caller]
pub fn shuffle_down<T: Pod>(members: LaneMask, value: T, distance: u32) -> T {
    either! {
        gpu: by_words(value, |word| shfl_down(members.0, word, distance, 31)),
        host: model::read_lane(members, value, crate::lane::id() + distance % 32),
    }
}

/// `shfl.bfly`: the value of the lane whose id differs in the bits of `flip % 32`.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::shuffle_xor(LaneMask::ALL, 10 + lane::id(), 1));
/// assert_eq!(got.unwrap()[..4], [11, 10, 13, 12]);
/// ```
#[inline(always)]
#[track_caller]
pub fn shuffle_xor<T: Pod>(members: LaneMask, value: T, flip: u32) -> T {
    either! {
        gpu: by_words(value, |word| shfl_bfly(members.0, word, flip, 31)),
        host: model::read_lane(members, value, crate::lane::id() ^ (flip % 32)),
    }
}

#[inline(always)]
fn words_of<T: Pod>(value: &mut T) -> &mut [u32] {
    const { assert!(align_of::<T>() >= 4, "shuffles move whole 32-bit words") };
    bytemuck::cast_slice_mut(core::slice::from_mut(value))
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn by_words<T: Pod>(mut value: T, exchange: impl Fn(u32) -> u32) -> T {
    for word in words_of(&mut value) {
        *word = exchange(*word);
    }
    value
}

#[cfg(not(target_arch = "nvptx64"))]
mod model {
    use super::{LaneMask, Pod, words_of};
    use crate::host::{Collective, POISON, meet};

    /// An operand is `source << 32 | word`.
    static SHUFFLE: Collective = Collective {
        name: "shfl",
        model: |members, operands, results| {
            for lane in members.lanes() {
                results[lane as usize] = match (operands[lane as usize] >> 32) as u32 {
                    32.. => operands[lane as usize],
                    source if members.contains(source) => operands[source as usize],
                    _ => u64::from_le_bytes([POISON; 8]),
                };
            }
        },
    };

    #[inline(always)]
    #[track_caller]
    pub fn read_lane<T: Pod>(members: LaneMask, mut value: T, source: u32) -> T {
        for word in words_of(&mut value) {
            *word = meet(&SHUFFLE, members, u64::from(source) << 32 | u64::from(*word)) as u32;
        }
        value
    }
}
