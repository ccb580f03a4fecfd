//! Chains of one operation, each link of which needs the one before, timed with the SM's clock.
//!
//! One warp's time for a link is the operation's latency. With a full block, other warps fill the
//! waits, and the time shows the SM's throughput.

use lanepipe_intrinsics::loops::unrolled;
use lanepipe_intrinsics::memory::policy::{self, Writable};
use lanepipe_intrinsics::{
    Global, LaneMask, ReadOnly, bits, block, clock, float, integer, kernel, shared, simd, thread,
    warp,
};

pub const THREADS: u32 = 1024;
/// The links of a chain.
pub const LINKS: u32 = 1024;

/// The arrays have an element for each thread. Those that are loaded hold their own index.
#[repr(C)]
pub struct Job<'a> {
    /// A place in [`NAMES`].
    pub operation: u32,
    /// Zero, which the compilers cannot know.
    pub zero: u32,
    pub constant: ReadOnly<'a, u32>,
    pub writable: Global<'a, u32>,
    /// The chain's last value, so that it is not compiled away.
    pub ends: Global<'a, u32>,
    /// The clock before and after.
    pub cycles: Global<'a, [u64; 2]>,
}

shared! { struct Row { words: [u32; THREADS] } }

kernel! { pub fn time_chain(Job<'a>) = run, threads = THREADS, shared = Row }

macro_rules! chains {
    (|$x:ident, $zero:ident, $job:ident, $row:ident| $($name:literal => $link:expr,)*) => {
        pub const NAMES: &[&str] = &[$($name),*];

        #[inline(always)]
        fn run($job: &Job, $row: Row) {
            $row.words.store(thread::index(), thread::index());
            let ($zero, mut places) = ($job.zero, 0..);
            $(if places.next() == Some($job.operation) {
                return time($job, #[inline(always)] |$x: u32| $link);
            })*
        }
    };
}

chains! { |x, zero, job, row|
    "fma.f32" => float::fma(f32::from_bits(x), f32::from_bits(zero), 1.0).to_bits(),
    "prmt" => bits::prmt(x, zero, 0x2103),
    "shf" => bits::funnel_shift_left(x, zero, 3),
    "lop3" => bits::lop3::<0x6a>(x, zero, x),
    "bfe" => bits::extract(x, zero, 9),
    "bfi" => bits::insert(zero, x, zero, 9),
    "bfind" => bits::highest_set(x),
    "popc + xor" => bits::popc(x ^ zero),
    "brev + xor" => bits::brev(x ^ zero),
    "mul24" => integer::mul24(x, zero),
    "mad24" => integer::mad24(x, zero, x),
    "sad" => integer::sad(x, zero, x),
    "vadd4" => simd::vadd4(x, zero),
    "vabsdiff4" => simd::vabsdiff4(x, zero),
    "vmin4" => simd::vmin4(x, zero),
    "vmin.min" => simd::vmin3(x as i32, zero as i32, 7) as u32,
    "dp4a" => simd::dp4a(x, zero, x),
    "cvt to f16 and back" => float::from_f16(float::to_f16(f32::from_bits(x))).to_bits(),
    "shfl" => warp::shuffle_xor(LaneMask::ALL, x, 1),
    "setp + vote.ballot" => warp::ballot(LaneMask::ALL, x != zero).0,
    "ballot + rank" => warp::ballot(LaneMask::ALL, x != zero).rank(),
    "match.any" => warp::match_any(LaneMask::ALL, x).0,
    "barrier.red.popc" => block::sync_count(x != zero),
    "ld.shared" => row.words.load(x),
    "atom.shared" => row.words.fetch_add(x, zero),
    "ld.global.nc" => job.constant.load(x),
    "ld.global.ca" => load::<policy::CacheAll>(job, x),
    "ld.global.cg" => load::<policy::Coherent>(job, x),
    "ld.volatile.global" => load::<policy::Volatile>(job, x),
    "atom.global" => job.writable.with_policy::<policy::Atomic>().fetch_add(x, zero),
}

#[inline(always)]
fn load<P: Writable>(job: &Job, index: u32) -> u32 {
    job.writable.with_policy::<P>().load(index)
}

/// The chain starts from the first reading and is stored before the second, so that no link can
/// move out from between them.
#[inline(always)]
fn time(job: &Job, link: impl Fn(u32) -> u32) {
    block::sync();
    let start = clock::cycles64();
    let mut value = thread::index() + (start as u32 & job.zero);
    unrolled::<16>(LINKS, |_| value = link(value));
    job.ends.store(thread::index(), value);
    job.cycles.store(thread::index(), [start, clock::cycles64()]);
}
