//! The rayon path. It shares what each pixel computes, and has its own way to add the terms up.

mod ahead;
pub(crate) mod interpolate;
pub(crate) mod passes;
mod sums;
// For rustfmt, which does not look into macros.
#[cfg(false)]
mod wide;

use std::ops::Range;

use bytemuck::Pod;
use glam::Vec4;
use lanepipe_device::cpu::dispatch;
use lanepipe_device::{Error, Result};
use lanepipe_gradients_kernels::pixels::{Gather, Images, Pixel};
use lanepipe_gradients_kernels::sum::Scatter;
use lanepipe_intrinsics::{Global, ReadOnly};
use rayon::prelude::*;

pub(crate) use self::sums::Lists;

lanepipe_lanes::for_each_width! {
    [crate::widened as widened]
    pub mod wide;
}

/// The pixels of one task.
const CHUNK: usize = 4096;

#[derive(Default)]
pub(crate) struct Engine {
    pub ids: Vec<u32>,
    pub sums: sums::Sums,
}

/// Makes the length at least `len`.
pub(crate) fn grow<T: Default>(values: &mut Vec<T>, len: usize) -> Result<()> {
    let shortage =
        |_| Error::TooBig(format!("the host has no room for {} MiB", (len * size_of::<T>()) >> 20));
    values.try_reserve_exact(len.saturating_sub(values.len())).map_err(shortage)?;
    values.resize_with(len.max(values.len()), T::default);
    Ok(())
}

#[inline(always)]
fn for_each_pixel(images: Images, chunk: usize, mut visit: impl FnMut(Pixel)) {
    let (mut index, end) =
        ((chunk * CHUNK) as u32, images.pixels().min((chunk + 1) * CHUNK) as u32);
    while index < end {
        let first = images.pixel(index);
        let run = (images.width - first.x).min(end - index);
        for step in 0..run {
            visit(Pixel { index: index + step, x: first.x + step, ..first });
        }
        index += run;
    }
}

/// The pixels of a chunk that have work. It writes them all, since a branch here could not be predicted.
#[inline(always)]
fn select(images: Images, chunk: usize, has_work: impl Fn(Pixel) -> bool) -> Vec<Pixel> {
    let (mut pixels, mut len) = (Vec::with_capacity(CHUNK), 0);
    let room = &mut pixels.spare_capacity_mut()[..CHUNK];
    for_each_pixel(images, chunk, |pixel| {
        room[len % CHUNK].write(pixel);
        len += usize::from(has_work(pixel));
    });
    // SAFETY: a place is written before `len` passes it, and a chunk has no more pixels than fit.
    unsafe { pixels.set_len(len) };
    pixels
}

fn covered(images: Images, rast: ReadOnly<Vec4>, chunk: usize) -> Vec<Pixel> {
    let rast = rast.on_host();
    select(images, chunk, |pixel| rast[pixel.index as usize].w.to_bits() != 0)
}

/// A chunk's part of an output with `each` elements for a pixel, or none if that is not wanted.
///
/// # Safety
/// Nothing else touches it meanwhile.
unsafe fn own_part<T: Pod>(output: Global<'_, T>, each: u32, chunk: usize) -> &mut [T] {
    let len = CHUNK * each as usize;
    // SAFETY: the caller vouches for it.
    unsafe { part(output, chunk * len..(chunk + 1) * len) }
}

/// The elements of `range` that a view of host memory has.
///
/// # Safety
/// Nothing else touches them meanwhile.
unsafe fn part<T: Pod>(view: Global<'_, T>, range: Range<usize>) -> &mut [T] {
    let end = range.end.min(view.len() as usize);
    let start = range.start.min(end);
    // SAFETY: they are in bounds, the cpu's views are of host memory, and the caller has them alone.
    unsafe { std::slice::from_raw_parts_mut(view.as_ptr().add(start), end - start) }
}

/// Shares the chunks of a job among the threads.
pub(crate) fn gather<J: Gather>(job: J, each: fn(&J, usize)) {
    (0..job.images().pixels().div_ceil(CHUNK)).into_par_iter().for_each(|chunk| each(&job, chunk));
}

/// One chunk, pixel by pixel.
pub(crate) fn gather_each<J: Gather>(job: &J, chunk: usize) {
    dispatch(
        #[inline(always)]
        || {
            // A copy that no store can reach stays in registers.
            let own = *job;
            for_each_pixel(
                own.images(),
                chunk,
                #[inline(always)]
                |pixel| own.gather(pixel),
            )
        },
    )
}

pub(crate) fn scatter_each<J: Scatter>(job: &J, chunk: usize, lists: &mut Lists) {
    dispatch(
        #[inline(always)]
        || {
            let own = *job;
            for_each_pixel(
                own.images(),
                chunk,
                #[inline(always)]
                |pixel| own.scatter(pixel, lists),
            )
        },
    )
}
