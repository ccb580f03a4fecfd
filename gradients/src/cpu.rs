//! The rayon path. It shares what each pixel computes, and has its own way to add the terms up.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicUsize};

use lanepipe_device::cpu::dispatch;
use lanepipe_device::{Error, Result};
use lanepipe_gradients_kernels::pixels::{Gather, Images, Pixel};
use lanepipe_gradients_kernels::sum::{Scatter, Sink, exponent, to_fixed, to_float};
use lanepipe_intrinsics::Global;
use lanepipe_intrinsics::float::canonical;
use rayon::prelude::*;

/// The pixels or elements of one task.
const CHUNK: usize = 4096;

#[derive(Default)]
pub(crate) struct Engine {
    pub ids: Vec<u32>,
    /// All are zeros between calls.
    cells: Vec<Cell>,
}

/// One element's sum. Its two parts share a cache line.
#[derive(Default)]
struct Cell {
    exponent: AtomicU32,
    total: AtomicI64,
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
fn for_each_pixel(images: Images, chunk: usize, visit: impl Fn(Pixel)) {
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
                let job = job;
                for_each_pixel(
                    job.images(),
                    chunk,
                    #[inline(always)]
                    |pixel| job.gather(pixel),
                )
            },
        )
    });
}

/// Each of `workers` takes chunks until none are left.
fn scatter_into<S: Sink>(job: impl Scatter, workers: usize, sink: impl Fn(usize) -> S + Sync) {
    let (next, chunks) = (AtomicUsize::new(0), job.images().pixels().div_ceil(CHUNK));
    (0..workers).into_par_iter().for_each(|worker| {
        dispatch(
            #[inline(always)]
            || {
                let (job, sink) = (job, sink(worker));
                while let Some(chunk) = Some(next.fetch_add(1, Relaxed)).filter(|&it| it < chunks) {
                    for_each_pixel(
                        job.images(),
                        chunk,
                        #[inline(always)]
                        |pixel| job.scatter(pixel, &sink),
                    );
                }
            },
        )
    });
}

struct Largest<'a, const SHARED: bool>(&'a [Cell]);
struct Totals<'a, const SHARED: bool>(&'a [Cell]);

impl<const SHARED: bool> Sink for Largest<'_, SHARED> {
    #[inline(always)]
    fn add(&self, element: u32, term: f32) {
        let (largest, own) = (&self.0[element as usize].exponent, exponent(term));
        if !SHARED {
            largest.store(largest.load(Relaxed).max(own), Relaxed);
        } else if own > largest.load(Relaxed) {
            largest.fetch_max(own, Relaxed);
        }
    }
}

impl<const SHARED: bool> Sink for Totals<'_, SHARED> {
    #[inline(always)]
    fn add(&self, element: u32, term: f32) {
        let Cell { exponent, total } = &self.0[element as usize];
        let fixed = to_fixed(term, exponent.load(Relaxed));
        if !SHARED {
            total.store(total.load(Relaxed).wrapping_add(fixed), Relaxed);
        } else if fixed != 0 {
            total.fetch_add(fixed, Relaxed);
        }
    }
}

impl Engine {
    pub fn scatter(&mut self, job: impl Scatter, results: &[Global<f32>]) -> Result<()> {
        let (len, pixels) =
            (results.iter().map(|it| it.len() as usize).sum::<usize>(), job.images().pixels());
        let workers = rayon::current_num_threads().min(pixels.div_ceil(CHUNK)).max(1);
        // Threads would fight over a few elements, so each gets its own copy of those. Over many they
        // seldom meet, and use atomics.
        let copies = if len * (workers - 1) <= 2 * pixels { workers } else { 1 };
        grow(&mut self.cells, len * copies)?;
        let cells = &self.cells[..len * copies];
        let copy = |worker: usize| &cells[worker * len..][..len];
        let all_of = |element: usize| cells[element..].iter().step_by(len);

        if copies < workers {
            scatter_into(job, workers, |_| Largest::<true>(cells));
            scatter_into(job, workers, |_| Totals::<true>(cells));
        } else {
            scatter_into(job, workers, |worker| Largest::<false>(copy(worker)));
            (0..if copies > 1 { len } else { 0 }).into_par_iter().with_min_len(CHUNK).for_each(
                |element| {
                    let largest =
                        all_of(element).fold(0, |most, cell| most.max(cell.exponent.load(Relaxed)));
                    all_of(element).for_each(|cell| cell.exponent.store(largest, Relaxed));
                },
            );
            scatter_into(job, workers, |worker| Totals::<false>(copy(worker)));
        }

        let mut first = 0;
        for &results in results {
            (0..results.len()).into_par_iter().with_min_len(CHUNK).for_each(move |index| {
                let element = first + index as usize;
                let (largest, mut sum) = (cells[element].exponent.load(Relaxed), 0i64);
                for cell in (0..copies).map(|copy| &cells[copy * len + element]) {
                    sum = sum.wrapping_add(cell.total.load(Relaxed));
                    cell.exponent.store(0, Relaxed);
                    cell.total.store(0, Relaxed);
                }
                results.store(index, canonical(to_float(sum, largest)));
            });
            first += results.len() as usize;
        }
        Ok(())
    }
}
