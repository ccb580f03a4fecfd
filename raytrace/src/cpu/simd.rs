//! The steps that take several boxes, triangles or rays at once, for each kind of processor.
//!
//! The tests only cull. Distances are compared as the integers of their bits, which order as the floats
//! do unless both are negative, and then the box is missed either way.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, __m256i};

use glam::Vec3;
use lanepipe_raytrace_kernels::bounds::{T_MARGIN, finite_inverse, max, min};
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::ShearedRay;

use super::layout::{NO_CHILD, Node, Pack};
use super::traverse::LANES;
use crate::Ray;

/// Adding this to a float's bits multiplies it by at least `1 + T_MARGIN`.
pub(super) const MARGIN_ULPS: i32 = (T_MARGIN * (1 << f32::MANTISSA_DIGITS) as f32) as i32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Processor {
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    Plain,
}

impl Processor {
    pub(super) fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return Self::Avx2(avx2);
        }
        Self::Plain
    }
}

/// A ray, ready for boxes: it crosses the plane at `x` when `t` is `x * inverse - offset`.
pub(super) struct Slabs {
    inverse: Vec3,
    offset: Vec3,
    /// For each axis, the planes through which it enters, and those through which it leaves.
    sides: [[Side; 2]; 3],
}

/// Where one side's planes begin among an axis's.
#[derive(Clone, Copy)]
enum Side {
    Low = 0,
    High = WIDTH as isize,
}

impl Slabs {
    #[inline(always)]
    pub(super) fn new(ray: &Ray, max_coordinate: f32) -> Self {
        let inverse = finite_inverse(ray, max_coordinate);
        let side = |is_high: bool| if is_high { Side::High } else { Side::Low };
        let sides = |along: f32| [side(along.is_sign_negative()), side(along.is_sign_positive())];
        Self { inverse, offset: ray.origin * inverse, sides: inverse.to_array().map(sides) }
    }

    /// The planes through which the ray enters the children along `axis`, and leaves them.
    #[inline(always)]
    fn planes(&self, node: &Node, axis: usize) -> ([f32; WIDTH], [f32; WIDTH]) {
        let planes = node.planes[axis].as_flattened();
        let row = |side: Side| std::array::from_fn(|slot| planes[side as usize + slot]);
        (row(self.sides[axis][0]), row(self.sides[axis][1]))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn cross(&self, simd: pulp::x86::V3, axis: usize, planes: [f32; WIDTH]) -> __m256 {
        use bytemuck::cast;
        simd.fma._mm256_fmsub_ps(
            cast(planes),
            cast([self.inverse[axis]; WIDTH]),
            cast([self.offset[axis]; WIDTH]),
        )
    }
}

/// The children that a ray meets. If they are sorted, the farthest is first.
pub(super) struct Entered {
    pub(super) count: u32,
    pub(super) links: [u32; WIDTH],
    /// The bits of the `t` at which the ray enters each, with its slot in place of the lowest three.
    pub(super) distances: [u32; WIDTH],
}

const SLOT: i32 = WIDTH as i32 - 1;

pub(super) trait Simd: Copy {
    /// With two `slabs` of one origin and octant, it serves every ray whose direction lies between theirs.
    fn intersect<const N: usize>(
        self,
        node: &Node,
        slabs: [&Slabs; N],
        tmin: f32,
        tmax: f32,
        sorted: bool,
    ) -> Entered;

    /// A bit for each triangle that the ray's line may pass through.
    fn candidates(self, pack: &Pack, ray: &ShearedRay) -> u32;

    /// A bit for each word whose top bit is set.
    #[inline(always)]
    fn signs<const N: usize>(self, words: &[u32; N]) -> u32 {
        (0..N).fold(0, |bits, lane| bits | words[lane] >> 31 << lane)
    }

    /// A bit for each link that is a leaf, and one for each that is [`NO_CHILD`].
    #[inline(always)]
    fn ballots(self, links: &[u32; LANES]) -> (u32, u32) {
        let ballot = |holds: fn(u32) -> bool| {
            (0..LANES).fold(0, |bits, lane| bits | u32::from(holds(links[lane])) << lane)
        };
        (ballot(|link| link & LEAF != 0), ballot(|link| link == NO_CHILD))
    }

    /// Asks for a cache line, which need not exist.
    fn prefetch(self, _: *const u8) {}
}

/// Loops that the compiler turns into whatever SIMD the target always has.
#[derive(Clone, Copy)]
pub(super) struct Plain;

impl Simd for Plain {
    #[inline(always)]
    fn intersect<const N: usize>(
        self,
        node: &Node,
        slabs: [&Slabs; N],
        tmin: f32,
        tmax: f32,
        sorted: bool,
    ) -> Entered {
        let (mut from, mut until) =
            ([tmin.to_bits() as i32; WIDTH], [tmax.to_bits() as i32; WIDTH]);
        for axis in 0..3 {
            let cross = |plane: f32, pick: fn(f32, f32) -> f32| {
                let t = |it: &Slabs| {
                    lanepipe_intrinsics::float::fma(plane, it.inverse[axis], -it.offset[axis])
                };
                pick(t(slabs[0]), t(slabs[N - 1])).to_bits() as i32
            };
            let (entries, exits) = slabs[0].planes(node, axis);
            for slot in 0..WIDTH {
                from[slot] = from[slot].max(cross(entries[slot], min));
                until[slot] = until[slot].min(cross(exits[slot], max));
            }
        }
        let (mut count, mut distances) = (0, [0; WIDTH]);
        for slot in 0..WIDTH {
            distances[count % WIDTH] = (from[slot] & !SLOT) as u32 | slot as u32;
            count += usize::from(from[slot] <= until[slot].wrapping_add(MARGIN_ULPS));
        }
        if sorted {
            distances[..count].sort_unstable_by_key(|&distance| std::cmp::Reverse(distance));
        }
        let links = distances.map(|key| node.links[key as usize % WIDTH]);
        Entered { count: count as u32, links, distances }
    }

    #[inline(always)]
    fn candidates(self, pack: &Pack, _: &ShearedRay) -> u32 {
        let is_present = |(lane, x): (usize, &f32)| u32::from(!x.is_nan()) << lane;
        pack.coordinates[0][0].iter().enumerate().map(is_present).sum()
    }
}

#[cfg(target_arch = "x86_64")]
impl Simd for pulp::x86::V3 {
    #[inline(always)]
    fn intersect<const N: usize>(
        self,
        node: &Node,
        slabs: [&Slabs; N],
        tmin: f32,
        tmax: f32,
        sorted: bool,
    ) -> Entered {
        use bytemuck::cast;
        let Self { avx, avx2, .. } = self;
        let (mut from, mut until) = (cast([tmin; WIDTH]), cast([tmax; WIDTH]));
        for axis in 0..3 {
            let (entries, exits) = slabs[0].planes(node, axis);
            let (mut entry, mut exit) =
                (slabs[0].cross(self, axis, entries), slabs[0].cross(self, axis, exits));
            for other in &slabs[1..] {
                entry = avx._mm256_min_ps(entry, other.cross(self, axis, entries));
                exit = avx._mm256_max_ps(exit, other.cross(self, axis, exits));
            }
            from = avx2._mm256_max_epi32(from, cast(entry));
            until = avx2._mm256_min_epi32(until, cast(exit));
        }
        let missed =
            avx2._mm256_cmpgt_epi32(from, avx2._mm256_add_epi32(until, cast([MARGIN_ULPS; WIDTH])));
        let entered = !(avx._mm256_movemask_ps(cast(missed)) as u8);
        let keys = if sorted {
            let slots = cast(std::array::from_fn::<_, WIDTH, _>(|slot| slot as i32));
            let keys = avx2._mm256_and_si256(from, cast([!SLOT; WIDTH]));
            // A child that is missed gets the key -1, and goes to the end.
            let keys = avx2._mm256_or_si256(avx2._mm256_or_si256(keys, slots), missed);
            sort_descending(self, keys)
        } else {
            avx2._mm256_cvtepu8_epi32(cast([SLOTS_OF[usize::from(entered)], [0; WIDTH]]))
        };
        Entered {
            count: entered.count_ones(),
            links: cast(avx2._mm256_permutevar8x32_epi32(cast(node.links), keys)),
            distances: cast(keys),
        }
    }

    #[inline(always)]
    fn ballots(self, links: &[u32; LANES]) -> (u32, u32) {
        use bytemuck::cast;
        let (mut leaves, mut ends) = (0, 0);
        for (row, &links) in links.as_chunks::<WIDTH>().0.iter().enumerate() {
            let is_end = self.avx2._mm256_cmpeq_epi32(cast(links), cast([NO_CHILD; WIDTH]));
            leaves |= (self.avx._mm256_movemask_ps(cast(links)) as u32) << (WIDTH * row);
            ends |= (self.avx._mm256_movemask_ps(cast(is_end)) as u32) << (WIDTH * row);
        }
        (leaves, ends)
    }

    #[inline(always)]
    fn signs<const N: usize>(self, words: &[u32; N]) -> u32 {
        let mut bits = 0;
        for (row, &words) in words.as_chunks::<WIDTH>().0.iter().enumerate() {
            bits |= (self.avx._mm256_movemask_ps(bytemuck::cast(words)) as u32) << (WIDTH * row);
        }
        bits
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    /// The first half of the triangle test, operation for operation, so it rejects nothing else.
    #[inline(always)]
    fn candidates(self, pack: &Pack, ray: &ShearedRay) -> u32 {
        use bytemuck::cast;
        use glam::Vec4;
        let [mut xs, mut ys] = [[Vec4::ZERO; 3]; 2];
        for vertex in 0..3 {
            let relative = |axis: usize| {
                Vec4::from(pack.coordinates[ray.axes[axis] as usize][vertex]) - ray.origin[axis]
            };
            let (x, y, z) = (cast(relative(0)), cast(relative(1)), cast(relative(2)));
            xs[vertex] = cast(self.fma._mm_fnmadd_ps(cast([ray.slope.x; 4]), z, x));
            ys[vertex] = cast(self.fma._mm_fnmadd_ps(cast([ray.slope.y; 4]), z, y));
        }
        let edge = |from: usize, to: usize| xs[from] * ys[to] - ys[from] * xs[to];
        let (u, v, w) = (edge(1, 2), edge(2, 0), edge(0, 1));
        (u.min(v).min(w).cmpge(Vec4::ZERO) | u.max(v).max(w).cmple(Vec4::ZERO)).bitmask()
    }
}

/// For each ballot of children, the slots whose bits are set.
#[cfg(target_arch = "x86_64")]
static SLOTS_OF: [[u8; WIDTH]; 1 << WIDTH] = {
    let (mut table, mut ballot) = ([[0; WIDTH]; 1 << WIDTH], 1usize);
    while ballot < table.len() {
        let highest = ballot.ilog2();
        table[ballot] = table[ballot - (1 << highest)];
        table[ballot][ballot.count_ones() as usize - 1] = highest as u8;
        ballot += 1;
    }
    table
};

/// A bitonic network. In each step every key meets a partner, and those in `LESSER` keep the lesser.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn sort_descending(simd: pulp::x86::V3, mut keys: __m256i) -> __m256i {
    #[inline(always)]
    fn step<const LESSER: i32>(simd: pulp::x86::V3, keys: __m256i, partners: __m256i) -> __m256i {
        let avx2 = simd.avx2;
        let (greater, lesser) =
            (avx2._mm256_max_epi32(keys, partners), avx2._mm256_min_epi32(keys, partners));
        avx2._mm256_blend_epi32::<LESSER>(greater, lesser)
    }
    const NEIGHBOURS: i32 = 0b10_11_00_01;
    const PAIRS: i32 = 0b01_00_11_10;
    const REVERSED: i32 = 0b00_01_10_11;
    let avx2 = simd.avx2;
    keys = step::<0b0101_1010>(simd, keys, avx2._mm256_shuffle_epi32::<NEIGHBOURS>(keys));
    keys = step::<0b0011_1100>(simd, keys, avx2._mm256_shuffle_epi32::<REVERSED>(keys));
    keys = step::<0b0101_1010>(simd, keys, avx2._mm256_shuffle_epi32::<NEIGHBOURS>(keys));
    keys = step::<0b1111_0000>(simd, keys, avx2._mm256_permute2x128_si256::<1>(keys, keys));
    keys = step::<0b1100_1100>(simd, keys, avx2._mm256_shuffle_epi32::<PAIRS>(keys));
    step::<0b1010_1010>(simd, keys, avx2._mm256_shuffle_epi32::<NEIGHBOURS>(keys))
}
