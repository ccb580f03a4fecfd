//! Sums of floats that do not depend on the order of their terms.
//!
//! Float atomics round after each term, so their result depends on the schedule. Integer atomics do
//! not. So a scatter runs twice:
//!
//! 1. `measure` finds each element's largest exponent.
//! 2. `accumulate` rounds each term to 31 bits below that, and adds it to a 64-bit integer.
//! 3. [`Finish`] turns the integers into floats, and leaves zeros for the next sum.
//!
//! Each element has its own scale, so one huge gradient does not flush the others.

use lanepipe_intrinsics::{Atomic, Global, Shared, block, kernel, shared, thread};

use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, own_pixel, put};

/// A pixel adds at most eight terms to one element, so with fewer pixels than this no sum overflows.
pub const MAX_PIXELS: usize = 1 << 29;

/// The exponents of infinity and of NaN.
pub const INFINITE: u32 = 255;
const NOT_A_NUMBER: u32 = 256;
/// An element whose exponent is `INFINITE` counts its infinities, by sign, in its sum's two halves.
const MINUS_INFINITY: i64 = 1 << 32;

/// A pass in which pixels add terms to elements that they share. It must give the same terms twice.
pub trait Scatter: PerPixel {
    /// The most calls of the sink for one pixel.
    fn calls(&self) -> u32;
    fn scatter(&self, pixel: Pixel, sink: &mut impl Sink);
}

pub trait Sink {
    /// Adds to four elements from `first` on. Those whose terms are zero need not exist.
    fn add(&mut self, first: u32, terms: [f32; 4]);
}

/// Four channels from `first` on, with zeros past the last.
#[inline(always)]
pub(crate) fn four<T: Default>(first: u32, channels: u32, value: impl Fn(u32) -> T) -> [T; 4] {
    let at = |channel| if channel < channels { value(channel) } else { T::default() };
    [value(first), at(first + 1), at(first + 2), at(first + 3)]
}

#[inline(always)]
fn each_term(first: u32, terms: [f32; 4], add: impl Fn(u32, f32)) {
    let add = |lane: u32, term: f32| {
        if term != 0.0 {
            add(first + lane, term)
        }
    };
    add(0, terms[0]);
    add(1, terms[1]);
    add(2, terms[2]);
    add(3, terms[3]);
}

/// The biased exponent. Subnormal numbers have the scale of the smallest normal ones.
#[inline(always)]
pub fn exponent(term: f32) -> u32 {
    if term.is_nan() { NOT_A_NUMBER } else { (term.to_bits() >> 23 & 0xff).max(1) }
}

/// `term` in units of `2^(largest - 157)`, rounded. A finite one is below 2^31.
#[inline(always)]
pub fn to_fixed(term: f32, largest: u32) -> i64 {
    if largest >= INFINITE {
        return i64::from(term == f32::INFINITY)
            + i64::from(term == f32::NEG_INFINITY) * MINUS_INFINITY;
    }
    let unit = f32::from_bits((254 - largest).max(1) << 23);
    // Both factors are powers of two, and they are apart so that neither overflows.
    let factor = if largest == 254 { 1 << 29 } else { 1 << 30 } as f32;
    lanepipe_intrinsics::float::round_to_i32(term * unit * factor).into()
}

#[inline(always)]
pub fn to_float(sum: i64, largest: u32) -> f32 {
    match largest {
        0..INFINITE => (sum as f64 * f64::from_bits(u64::from(largest + 1023 - 157) << 52)) as f32,
        INFINITE if sum / MINUS_INFINITY == 0 && sum > 0 => f32::INFINITY,
        INFINITE if sum % MINUS_INFINITY == 0 => f32::NEG_INFINITY,
        _ => f32::NAN,
    }
}

/// Each element's largest exponent and its sum. Both are zeros before and after a scatter.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sums<'a> {
    pub exponents: Atomic<'a, u32>,
    pub totals: Atomic<'a, i64>,
}

#[repr(C)]
pub struct Pass<'a, J> {
    pub sums: Sums<'a>,
    pub job: J,
}

#[inline(always)]
pub(crate) fn measure(Pass { sums, job }: &Pass<impl Scatter>) {
    if let Some(pixel) = own_pixel(job.images()) {
        job.scatter(pixel, &mut Largest(sums.exponents));
    }
}

struct Largest<'a>(Atomic<'a, u32>);

impl Sink for Largest<'_> {
    /// Most terms do not raise the exponent, and a load is cheaper than an atomic.
    #[inline(always)]
    fn add(&mut self, first: u32, terms: [f32; 4]) {
        each_term(
            first,
            terms,
            #[inline(always)]
            |element, term| {
                if exponent(term) > self.0.load(element) {
                    self.0.fetch_max(element, exponent(term));
                }
            },
        )
    }
}

/// The slots of a block's cache of sums.
const SLOTS: u32 = 4 * THREADS;
const VACANT: u32 = u32::MAX;

shared! {
    /// Neighbouring pixels mostly add to the same elements. So a block adds in shared memory first,
    /// in a direct-mapped cache. Atomics there are 32 bits wide, so a term is split at bit 16.
    pub struct Cache {
        elements: [u32; SLOTS],
        highs: [i32; SLOTS],
        lows: [i32; SLOTS],
    }
}

#[inline(always)]
pub(crate) fn accumulate(Pass { sums, job }: &Pass<impl Scatter>, cache: Cache) {
    let Cache { elements, highs, lows } = cache;
    for slot in thread::strided(thread::index(), SLOTS, THREADS) {
        elements.store(slot, VACANT);
        highs.store(slot, 0);
        lows.store(slot, 0);
    }
    block::sync();
    if let Some(pixel) = own_pixel(job.images()) {
        job.scatter(pixel, &mut Cached { sums: *sums, elements, highs, lows });
    }
    block::sync();
    for slot in thread::strided(thread::index(), SLOTS, THREADS) {
        let element = elements.load(slot);
        if element != VACANT {
            let sum = (i64::from(highs.load(slot)) << 16) + i64::from(lows.load(slot));
            sums.totals.fetch_add(element, sum);
        }
    }
}

struct Cached<'a> {
    sums: Sums<'a>,
    elements: Shared<u32>,
    highs: Shared<i32>,
    lows: Shared<i32>,
}

impl Sink for Cached<'_> {
    #[inline(always)]
    fn add(&mut self, first: u32, terms: [f32; 4]) {
        each_term(
            first,
            terms,
            #[inline(always)]
            |element, term| self.add_one(element, term),
        )
    }
}

impl Cached<'_> {
    #[inline(always)]
    fn add_one(&self, element: u32, term: f32) {
        // SAFETY: only the launch before this one wrote the exponents.
        let fixed = to_fixed(term, unsafe { self.sums.exponents.assume_read_only() }.load(element));
        // Adding the high bits keeps rows of a texture, whose width is a power of two, from colliding.
        let slot = element.wrapping_add(element / SLOTS * 100) % SLOTS;
        let holder = self.elements.compare_and_swap(slot, VACANT, element);
        if holder == VACANT || holder == element {
            self.highs.fetch_add(slot, (fixed >> 16) as i32);
            self.lows.fetch_add(slot, fixed as i32 & 0xffff);
        } else {
            self.sums.totals.fetch_add(element, fixed);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Finish<'a> {
    pub exponents: Global<'a, u32>,
    pub totals: Global<'a, i64>,
    pub results: Global<'a, f32>,
}

kernel! { pub fn sum_finish(Finish<'a>) = gather, threads = THREADS }

impl PerPixel for Finish<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        Images { count: 1, height: 1, width: self.results.len() }
    }
}

impl Gather for Finish<'_> {
    #[inline(always)]
    fn gather(&self, Pixel { index, .. }: Pixel) {
        let (largest, mut result) = (self.exponents.load(index), 0.0);
        if largest != 0 {
            result = to_float(self.totals.load(index), largest);
            self.exponents.store(index, 0);
            self.totals.store(index, 0);
        }
        put(self.results, index, result);
    }
}

/// The two kernels of a [`Scatter`].
pub type Kernels<'a, J> = [lanepipe_intrinsics::Kernel<Pass<'a, J>>; 2];

/// Defines a function that gives the [`Kernels`] of a job, whose entries begin with its name.
macro_rules! scatter_kernels {
    (pub fn $name:ident($job:ty)) => {
        pub fn $name<'a>() -> $crate::sum::Kernels<'a, $job> {
            use $crate::sum::{Cache, Pass, accumulate, measure};
            lanepipe_intrinsics::kernel! {
                fn first(Pass<'a, $job>) = measure,
                name = concat!(stringify!($name), "_measure"), threads = THREADS
            }
            lanepipe_intrinsics::kernel! {
                fn second(Pass<'a, $job>) = accumulate,
                name = concat!(stringify!($name), "_accumulate"), threads = THREADS, shared = Cache
            }
            [first(), second()]
        }
    };
}

pub(crate) use scatter_kernels;
