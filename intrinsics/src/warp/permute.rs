//! The patterns of exchange that other APIs name, built from shuffles.

use bytemuck::Pod;

use super::{shuffle, transpose_bits};
use crate::{LaneMask, WARP_SIZE, lane};

/// The value of lane `source`, which all members name alike.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, lane, warp}};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::broadcast(LaneMask::ALL, 10 + lane::id(), 3));
/// assert_eq!(got.unwrap(), [13; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Pod>(members: LaneMask, value: T, source: u32) -> T {
    shuffle(members, value, source)
}

/// AMD's `ds_swizzle`: the value of lane `(id & and | or) ^ xor`.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, lane, warp}};
/// // Each quad's last lane, to the whole quad.
/// let got = Gpu::emu().sketch(1, 32, |()| warp::swizzle(LaneMask::ALL, lane::id(), 0x1c, 3, 0));
/// assert_eq!(got.unwrap()[..8], [3, 3, 3, 3, 7, 7, 7, 7]);
/// ```
#[inline(always)]
#[track_caller]
pub fn swizzle<T: Pod>(members: LaneMask, value: T, and: u32, or: u32, xor: u32) -> T {
    shuffle(members, value, (lane::id() & and | or) ^ xor)
}

/// AMD's `ds_bpermute`: each lane pulls the value of lane `source % 32`, if that is a member.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, lane, warp}};
/// let got = Gpu::emu().sketch(1, 32, |()| {
///     (lane::id() < 3).then(|| warp::gather(LaneMask(0b111), 10 + lane::id(), lane::id() + 1))?
/// });
/// assert_eq!(got.unwrap()[..3], [Some(11), Some(12), None]);
/// ```
#[inline(always)]
#[track_caller]
pub fn gather<T: Pod>(members: LaneMask, value: T, source: u32) -> Option<T> {
    let pulled = shuffle(members, value, source);
    members.contains(source % WARP_SIZE).then_some(pulled)
}

/// AMD's `ds_permute`: each lane pushes its value to lane `target % 32`, and gets what was pushed
/// to it. Of several values, the highest lane's arrives.
///
/// NVIDIA's shuffles only pull, so a [`transpose_bits`] first tells each lane who pushes to it.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{lane, warp}};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::scatter(lane::id(), lane::id() / 16 * 2));
/// assert_eq!(got.unwrap()[..4], [Some(15), None, Some(31), None]);
/// ```
#[inline(always)]
#[track_caller]
pub fn scatter<T: Pod>(value: T, target: u32) -> Option<T> {
    let pushers = LaneMask(transpose_bits(1 << (target % WARP_SIZE)));
    let pulled = shuffle(LaneMask::ALL, value, pushers.last());
    (!pushers.is_empty()).then_some(pulled)
}
