//! Passes that do one chunk faster than pixel by pixel: in SIMD lanes, or by leaving out empty pixels.

use lanepipe_gradients_kernels::antialias::{Analyse, Mix};
use lanepipe_gradients_kernels::mesh::decode;
use lanepipe_gradients_kernels::pixels::{Gather, Pixel};
use lanepipe_gradients_kernels::sum::Scatter;
use lanepipe_gradients_kernels::{interpolate, rasterize};
use lanepipe_intrinsics::float::canonical;
use lanepipe_lanes::{at_width, dispatch, prefetch};

#[cfg(target_arch = "x86_64")]
use super::x16;
use super::{CHUNK, Lists, covered, gather_each, own_part, scatter_each, x8};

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

pub fn interpolate(job: &interpolate::Forward, chunk: usize) {
    let channels = job.inputs.channels;
    // SAFETY: no other thread has this chunk.
    unsafe {
        own_part(job.out, channels, chunk).fill(0.0);
        own_part(job.out_da, 2 * channels, chunk).fill(0.0);
    }
    let own = *job;
    each_covered(
        &job.inputs,
        chunk,
        #[inline(always)]
        move |pixel| own.gather(pixel),
    );
}

pub fn interpolate_backward(job: &interpolate::Backward, chunk: usize) {
    for output in [job.d_rast, job.d_rast_db] {
        // SAFETY: no other thread has this chunk.
        unsafe { own_part(output, 1, chunk) }.fill(glam::Vec4::ZERO);
    }
    let own = *job;
    each_covered(
        &job.inputs,
        chunk,
        #[inline(always)]
        move |pixel| own.gather(pixel),
    );
}

pub fn interpolate_attributes(job: &interpolate::Backward, chunk: usize, lists: &mut Lists) {
    let own = *job;
    each_covered(
        &job.inputs,
        chunk,
        #[inline(always)]
        move |pixel| own.scatter(pixel, lists),
    );
}

/// Visits the pixels that show a triangle, and fetches the triangles and attributes of those to come.
#[inline(always)]
fn each_covered(inputs: &interpolate::Inputs, chunk: usize, mut visit: impl FnMut(Pixel)) {
    /// In pixels.
    const AHEAD: usize = 8;
    /// Fewer triangles than this stay in the cache.
    const MANY: u32 = 100_000;
    let interpolate::Inputs { images, indexer, attributes, channels, rast, .. } = *inputs;
    let pixels = covered(images, rast, chunk);
    dispatch(
        #[inline(always)]
        move || {
            let row = |pixel: &Pixel| decode(rast.load(pixel.index).w);
            for (place, &pixel) in pixels.iter().enumerate() {
                if let Some(later) =
                    pixels.get(place + 2 * AHEAD).filter(|_| indexer.triangles.len() >= MANY)
                {
                    prefetch(indexer.triangles.as_ptr().wrapping_add(row(later) as usize));
                    let soon = &pixels[place + AHEAD];
                    for corner in indexer.corners(soon.image, row(soon)).unwrap_or_default() {
                        prefetch(
                            attributes.as_ptr().wrapping_add(corner as usize * channels as usize),
                        );
                    }
                }
                visit(pixel);
            }
        },
    )
}
