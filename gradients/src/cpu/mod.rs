//! The rayon path. It shares what each pixel computes, and has its own way to add the terms up.

mod sums;

use lanepipe_device::cpu::dispatch;
use lanepipe_device::{Error, Result};
use lanepipe_gradients_kernels::pixels::{Gather, Images, Pixel};
use rayon::prelude::*;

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

pub(crate) fn gather(job: impl Gather) {
    (0..job.images().pixels().div_ceil(CHUNK)).into_par_iter().for_each(|chunk| {
        dispatch(
            #[inline(always)]
            || {
                // A copy that no store can reach stays in registers.
                let own = job;
                for_each_pixel(
                    own.images(),
                    chunk,
                    #[inline(always)]
                    |pixel| own.gather(pixel),
                )
            },
        )
    });
}
