//! The rayon path. It has no bins: cores take triangles, share out the rows of large ones, and
//! write with atomics. Only the rules are the kernels'.

mod shade;
mod solid;
mod surface;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use lanepipe_device::cpu::dispatch;
use lanepipe_scenes::Result;
use lanepipe_voxel_kernels::stages::Input;
use rayon::prelude::*;

pub use self::shade::{list, shade};
use crate::{Cutouts, Mode, Occupancy};

/// The triangles in one task.
const BATCH: u32 = 512;
/// The rows of a large triangle in one task.
const ROW_BATCH: u32 = 32;
/// A triangle whose box has a face of more cells than this is large.
const LARGE_FACE: i32 = 128 * 128;

/// Draws into an empty grid.
pub fn draw(input: &Input, cutouts: Cutouts, occupancy: &mut Occupancy) -> Result<()> {
    if input.mode == Mode::Solid {
        return solid::fill(input, occupancy);
    }
    surface::draw(input, cutouts, occupancy);
    Ok(())
}

/// The input with only the instances of these triangles, so that each is found at once.
fn narrowed<'a>(input: &Input<'a>, ids: &Range<u32>) -> Input<'a> {
    let mut input = *input;
    input.mesh.instances = input.mesh.instances.holding(ids.start, ids.end - 1);
    input
}

/// `0..count` in pieces of `size`, for all cores.
fn batches(count: u32, size: u32) -> impl IndexedParallelIterator<Item = Range<u32>> {
    (0..count.div_ceil(size)).into_par_iter().map(move |i| i * size..count.min((i + 1) * size))
}

/// Runs `work` on all of `0..count`, in pieces of `size`, on all cores and with SIMD.
fn in_parallel(count: u32, size: u32, work: impl Fn(Range<u32>) + Sync) {
    batches(count, size).for_each(|batch| {
        dispatch(
            #[inline(always)]
            || work(batch),
        );
    });
}

/// A plain value with an atomic twin.
trait HasAtomic: Sized {
    type Atomic;

    /// Lets many threads update `values`.
    fn atomics(values: &mut [Self]) -> &[Self::Atomic] {
        const { assert!(size_of::<Self>() == size_of::<Self::Atomic>()) };
        const { assert!(align_of::<Self>() == align_of::<Self::Atomic>()) };
        // SAFETY: an atomic has its value's layout and bits, and the exclusive
        // borrow keeps plain accesses away.
        unsafe { std::slice::from_raw_parts(values.as_mut_ptr().cast(), values.len()) }
    }
}

impl HasAtomic for bool {
    type Atomic = AtomicBool;
}

impl HasAtomic for u32 {
    type Atomic = AtomicU32;
}

impl HasAtomic for u64 {
    type Atomic = AtomicU64;
}
