//! The fixed-point sums of a scatter, with no atomics.
//!
//! Threads take pixels, and sort their terms into *buckets* of neighbouring elements. Then threads take
//! buckets, and add each one up within their cache. Work whose terms would take much memory goes in
//! rounds, and then computes them twice, as the kernels do.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lanepipe_device::cpu::dispatch;
use lanepipe_gradients_kernels::sum::{INFINITE, Scatter, Sink, exponent, to_fixed, to_float};
use lanepipe_intrinsics::Global;
use lanepipe_intrinsics::float::canonical;
use rayon::prelude::*;

use super::{CHUNK, part};

/// The elements of a bucket.
const BUCKET: usize = 4096;
/// The most records in a round: 160 MB.
const ROUND: usize = if cfg!(test) { 1 << 14 } else { 1 << 23 };

/// Terms for four elements, from a place in a bucket on.
type Record = (u32, [f32; 4]);

/// Each worker's lists.
#[derive(Default)]
pub(crate) struct Sums(Vec<Lists>);

/// The records of each bucket.
#[derive(Default)]
pub(crate) struct Lists(Vec<Vec<Record>>);

impl Sink for Lists {
    #[inline(always)]
    fn add(&mut self, first: u32, terms: [f32; 4]) {
        let (bucket, place) = (first as usize / BUCKET, first as usize % BUCKET);
        if terms.iter().fold(0, |bits, term| bits | term.to_bits()) << 1 != 0 {
            self.0[bucket].push((place as u32, terms));
            if place + 4 > BUCKET {
                let beyond = |lane: usize| terms.get(BUCKET - place + lane).copied().unwrap_or(0.0);
                self.0[bucket + 1].push((0, std::array::from_fn(beyond)));
            }
        }
    }
}

impl Sums {
    /// The job's elements are those of `results`, one array after another.
    pub fn scatter<J: Scatter>(
        &mut self,
        job: J,
        work: fn(&J, usize, &mut Lists),
        results: &[Global<f32>],
    ) {
        let buckets = results.iter().map(|it| it.len() as usize).sum::<usize>().div_ceil(BUCKET);
        let (chunks, each) = (
            job.images().pixels().div_ceil(CHUNK),
            (ROUND / CHUNK / job.calls().max(1) as usize).max(1),
        );
        let job = |chunk, lists: &mut Lists| work(&job, chunk, lists);
        if chunks <= each {
            self.record(&job, 0..chunks, buckets);
            return (0..buckets).into_par_iter().for_each_init(Bucket::new, |bucket, number| {
                bucket.measure(self, number);
                bucket.accumulate(self, number);
                bucket.finish(number, results);
            });
        }
        let mut all = Vec::from_par_iter((0..buckets).into_par_iter().map(|_| Bucket::new()));
        for pass in [Bucket::measure, Bucket::accumulate] {
            for first in (0..chunks).step_by(each) {
                self.record(&job, first..chunks.min(first + each), buckets);
                all.par_iter_mut()
                    .enumerate()
                    .for_each(|(number, bucket)| pass(bucket, self, number));
            }
        }
        all.par_iter_mut().enumerate().for_each(|(number, bucket)| bucket.finish(number, results));
    }

    fn record(
        &mut self,
        job: &(dyn Fn(usize, &mut Lists) + Sync),
        chunks: Range<usize>,
        buckets: usize,
    ) {
        let next = AtomicUsize::new(chunks.start);
        self.0.resize_with(rayon::current_num_threads(), Lists::default);
        self.0.par_iter_mut().for_each(|lists| {
            lists.0.resize_with(lists.0.len().max(buckets + 1), Vec::new);
            // A list keeps its room only while it uses that, or rounds would each leave some behind.
            for list in &mut lists.0[..=buckets] {
                list.shrink_to(if list.capacity() > 1 << 16 { 4 * list.len() } else { usize::MAX });
                list.clear();
            }
            while let Some(chunk) =
                Some(next.fetch_add(1, Relaxed)).filter(|it| chunks.contains(it))
            {
                job(chunk, lists);
            }
        });
    }

    #[inline(always)]
    fn for_each(&self, bucket: usize, mut visit: impl FnMut(usize, [f32; 4])) {
        dispatch(
            #[inline(always)]
            || {
                for lists in &self.0 {
                    for &(place, terms) in &lists.0[bucket] {
                        visit(place as usize % BUCKET, terms);
                    }
                }
            },
        )
    }
}

/// Three elements to spare take what a record reaches past the end.
struct Bucket {
    /// The bits of each element's largest magnitude.
    largest: Box<[u32; BUCKET + 3]>,
    totals: Box<[i64; BUCKET + 3]>,
}

impl Bucket {
    fn new() -> Self {
        Self { largest: bytemuck::zeroed_box(), totals: bytemuck::zeroed_box() }
    }

    fn measure(&mut self, sums: &Sums, number: usize) {
        let all = &mut *self.largest;
        sums.for_each(
            number,
            #[inline(always)]
            |place, terms| {
                let largest: &mut [u32; 4] =
                    all[place..].first_chunk_mut().expect("it has room to spare");
                *largest =
                    std::array::from_fn(|lane| largest[lane].max(terms[lane].abs().to_bits()));
            },
        );
    }

    fn accumulate(&mut self, sums: &Sums, number: usize) {
        /// Adding it to an `f64` rounds that, and leaves the integer in the low bits.
        const WHOLE: f64 = (3_u64 << 51) as f64;
        let (all_largest, all_totals) = (&*self.largest, &mut *self.totals);
        sums.for_each(
            number,
            #[inline(always)]
            |place, terms| {
                let largest: [u32; 4] =
                    *all_largest[place..].first_chunk().expect("it has room to spare");
                let totals: &mut [i64; 4] =
                    all_totals[place..].first_chunk_mut().expect("it has room to spare");
                let mut fixed: [i64; 4] = std::array::from_fn(|lane| {
                    let scale =
                        f64::from_bits(u64::from(1023 + 157 - (largest[lane] >> 23).max(1)) << 52);
                    (f64::from(terms[lane]) * scale + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits())
                        as i64
                });
                if largest.iter().fold(false, |any, bits| any | (bits >> 23 == INFINITE)) {
                    fixed = exactly(terms, largest);
                }
                *totals = std::array::from_fn(|lane| totals[lane].wrapping_add(fixed[lane]));
            },
        );
    }

    /// Writes its part of the results, and leaves zeros.
    fn finish(&mut self, number: usize, results: &[Global<f32>]) {
        /// Most such runs of elements have no terms, since most of a mesh is hidden or between the pixels.
        const RUN: usize = 16;
        let mut start = 0;
        for &array in results {
            let own = (number * BUCKET).saturating_sub(start)
                ..((number + 1) * BUCKET).saturating_sub(start);
            // SAFETY: no other thread has this bucket.
            let (values, first) =
                (unsafe { part(array, own.clone()) }, (start + own.start) % BUCKET);
            let sums = self.largest[first..].chunks(RUN).zip(self.totals[first..].chunks(RUN));
            for (values, (largest, totals)) in values.chunks_mut(RUN).zip(sums) {
                if largest.iter().fold(0, |any, bits| any | bits) == 0 {
                    values.fill(0.0);
                    continue;
                }
                for (value, (&largest, &total)) in values.iter_mut().zip(largest.iter().zip(totals))
                {
                    *value = canonical(to_float(total, exponent(f32::from_bits(largest))));
                }
            }
            start += array.len() as usize;
        }
        self.largest.fill(0);
        self.totals.fill(0);
    }
}

#[cold]
fn exactly(terms: [f32; 4], largest: [u32; 4]) -> [i64; 4] {
    std::array::from_fn(|lane| to_fixed(terms[lane], exponent(f32::from_bits(largest[lane]))))
}

#[test]
fn rounds_and_buckets_change_nothing() {
    use lanepipe_device::conformance::{Effort, assert_on_emu};
    assert_on_emu(crate::conformance::CASES, Effort::Full);
}
