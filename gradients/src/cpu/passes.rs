//! Passes that do one chunk faster than pixel by pixel: in SIMD lanes, or by leaving out pixels with no work.

use lanepipe_gradients_kernels::antialias::{Analyse, Mix};
use lanepipe_gradients_kernels::pixels::Gather;
use lanepipe_gradients_kernels::rasterize;
use lanepipe_intrinsics::float::canonical;
use lanepipe_lanes::{at_width, dispatch};

#[cfg(target_arch = "x86_64")]
use super::x16;
use super::{CHUNK, Lists, gather_each, own_part, scatter_each, x8};

pub fn rasterize(job: &rasterize::Forward, chunk: usize) {
    at_width!(wide::rasterize(job, chunk), else gather_each(job, chunk))
}

pub fn rasterize_backward(job: &rasterize::Backward, chunk: usize, lists: &mut Lists) {
    at_width!(wide::rasterize_backward(job, chunk, lists), else scatter_each(job, chunk, lists))
}

pub fn analyse(job: &Analyse, chunk: usize) {
    at_width!(wide::analyse(job, chunk), else gather_each(job, chunk))
}

/// Nearly all pixels keep their colour.
pub fn mix<const TRANSPOSED: bool>(job: &Mix<TRANSPOSED>, chunk: usize) {
    /// The pixels that are passed over together.
    const RUN: usize = 8;
    let (blends, width) = (job.blends.on_host(), job.images.width as usize);
    let from = &job.from.on_host()[chunk * CHUNK * job.channels as usize..];
    dispatch(
        #[inline(always)]
        || {
            // SAFETY: no other thread has this chunk, and the slice is dropped before the job stores to it.
            let to = unsafe { own_part(job.to, job.channels, chunk) };
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = canonical(from));
            for first in (chunk * CHUNK..blends.len().min((chunk + 1) * CHUNK)).step_by(RUN) {
                let end = blends.len().min(first + RUN);
                let any = |back: usize| {
                    blends[first.saturating_sub(back)..end.saturating_sub(back)]
                        .as_flattened()
                        .iter()
                        .fold(0, |any, it| any | it)
                };
                if any(0) | any(1) | any(width) != 0 {
                    (first..end).for_each(|index| job.gather(job.images.pixel(index as u32)));
                }
            }
        },
    )
}
