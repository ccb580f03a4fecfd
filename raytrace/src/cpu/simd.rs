//! The steps that take several boxes, triangles or rays at once: for AVX2 and NEON, and for neither.
//!
//! The tests only cull. Distances are compared as the integers of their bits, which order as the floats
//! do unless both are negative, and then the box is missed either way.

use bytemuck::Zeroable;
use glam::Vec3;
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{self, Isa};
use lanepipe_raytrace_kernels::bounds::{T_MARGIN, finite_inverse, max, min};
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::ShearedRay;

use super::layout::{Node, Pack};
use crate::Ray;
use crate::widened::x8 as widened;

/// Adding this to a float's bits multiplies it by at least `1 + T_MARGIN`.
pub(super) const MARGIN_ULPS: i32 = (T_MARGIN * (1 << f32::MANTISSA_DIGITS) as f32) as i32;

/// A ray, ready for boxes: it crosses the plane at `x` when `t` is `x * inverse - offset`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Slabs {
    inverse: Vec3,
    offset: Vec3,
    /// For each axis, the planes through which it enters, and those through which it leaves.
    sides: [[Side; 2]; 3],
}

/// Where one side's planes begin among an axis's.
#[derive(Clone, Copy, Zeroable)]
#[repr(u8)]
enum Side {
    Low = 0,
    High = WIDTH as u8,
}

impl Slabs {
    #[inline(always)]
    pub(super) fn new(ray: &Ray, max_coordinate: f32) -> Self {
        let inverse = finite_inverse(ray, max_coordinate);
        let side = |is_high: bool| if is_high { Side::High } else { Side::Low };
        let sides = |along: f32| [side(along.is_sign_negative()), side(along.is_sign_positive())];
        Self { inverse, offset: ray.origin * inverse, sides: inverse.to_array().map(sides) }
    }

    /// [`Self::new`], for a ray in each lane.
    #[inline(always)]
    pub(super) fn of_lanes(ray: &widened::Ray, max_coordinate: f32) -> [Self; WIDTH] {
        let inverse = widened::finite_inverse(ray, max_coordinate.into());
        let offset = ray.origin * inverse;
        let [x, y, z] = [inverse.x, inverse.y, inverse.z].map_each(
            #[inline(always)]
            |along| {
                ordered(along)
                    .below(0)
                    .choose(Uint::from(Side::High as u32), Uint::from((Side::High as u32) << 8))
            },
        );
        let (xy, z) = (Float::from_bits(x | y << 16), Float::from_bits(z));
        let rows = [inverse.x, inverse.y, inverse.z, offset.x, offset.y, offset.z, xy, z].to_rows();
        // SAFETY: the words are the fields in order, and each of the six bytes is a `Side`.
        unsafe { std::mem::transmute::<[[f32; 8]; WIDTH], [Self; WIDTH]>(rows) }
    }

    /// The planes through which the ray enters the children along `axis`, and leaves them.
    #[inline(always)]
    fn planes(&self, node: &Node, axis: usize) -> ([f32; WIDTH], [f32; WIDTH]) {
        let planes = node.planes[axis].as_flattened();
        let row = |side: Side| *planes[side as usize..].first_chunk().expect("it has both sides");
        (row(self.sides[axis][0]), row(self.sides[axis][1]))
    }
}

/// A node's children as the rays of one octant see them: along each axis, the planes through which they
/// enter, and those through which they leave.
pub(super) struct Planes([(Float, Float); 3]);

impl Planes {
    #[inline(always)]
    pub(super) fn of(node: &Node, slabs: &Slabs) -> Self {
        let along = x8::inlined(
            #[inline(always)]
            |axis| {
                let (entries, exits) = slabs.planes(node, axis);
                (Float::new(entries), Float::new(exits))
            },
        );
        Self([along(0), along(1), along(2)])
    }

    /// The bits of the `t` at which the first of the rays enters each child, and the children that all miss.
    #[inline(always)]
    pub(super) fn cross<const N: usize>(
        &self,
        rays: [&Slabs; N],
        tmin: f32,
        tmax: f32,
    ) -> (Int, Mask) {
        let [x, y, z] = [self.along(0, rays), self.along(1, rays), self.along(2, rays)];
        let from = x.0.max(y.0).max(z.0.max(ordered(tmin.into())));
        let until = x.1.min(y.1).min(z.1.min(ordered(tmax.into())));
        (from, from.above(until + MARGIN_ULPS))
    }

    #[inline(always)]
    fn along<const N: usize>(&self, axis: usize, rays: [&Slabs; N]) -> (Int, Int) {
        let t = x8::inlined(
            #[inline(always)]
            |planes, ray: &Slabs| {
                x8::fma(planes, ray.inverse[axis].into(), -Float::from(ray.offset[axis]))
            },
        );
        let (entries, exits) = self.0[axis];
        let (mut entry, mut exit) = (t(entries, rays[0]), t(exits, rays[0]));
        for other in &rays[1..] {
            (entry, exit) = (x8::min(entry, t(entries, other)), x8::max(exit, t(exits, other)));
        }
        (ordered(entry), ordered(exit))
    }

    /// The slots whose bits in `missed` are clear, and how many they are. If they are `sorted`, the one whose
    /// centre is farthest along the diagonal of the ray's octant is first.
    #[inline(always)]
    pub(super) fn order(
        &self,
        ray: &Slabs,
        max_coordinate: f32,
        missed: u32,
        sorted: bool,
    ) -> ([u32; WIDTH], usize) {
        let (slots, count) = Uint::LANE.without(missed);
        if !sorted {
            return (slots, count);
        }
        let mut distances = Float::from(8.0 * max_coordinate);
        for (&(entries, exits), inverse) in self.0.iter().zip(ray.inverse.to_array()) {
            distances += (entries + exits) * 1.0_f32.copysign(inverse);
        }
        ((sort(ordered(distances.abs()), Mask::of_ballot(missed)) & SLOT as u32).lanes(), count)
    }
}

/// Puts the children that are not `missed` first, as in [`Entered::distances`].
#[inline(always)]
fn sort(distances: Int, missed: Mask) -> Uint {
    // A child that is missed gets the key -1, and goes to the end.
    Cast::<u32>::cast(sort_descending(
        distances & !SLOT | Cast::<i32>::cast(Uint::LANE) | missed.ones(),
    ))
}

/// The children that a ray meets. If they are sorted, the farthest is first.
pub(super) struct Entered {
    pub(super) count: u32,
    pub(super) links: [u32; WIDTH],
    /// The bits of the `t` at which the ray enters each, with its slot in place of the lowest three.
    pub(super) distances: [u32; WIDTH],
}

/// The greatest of [`Entered::distances`] that may still hold a hit at `t`.
#[inline(always)]
pub(super) fn limit_of(t: f32) -> u32 {
    t.to_bits() + MARGIN_ULPS as u32 + WIDTH as u32
}

const SLOT: i32 = WIDTH as i32 - 1;

pub(super) trait Simd: Copy {
    /// With two `slabs` of one octant, it serves a packet: they bound its origins or its directions.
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

impl Simd for Isa {
    #[inline(always)]
    fn intersect<const N: usize>(
        self,
        node: &Node,
        slabs: [&Slabs; N],
        tmin: f32,
        tmax: f32,
        sorted: bool,
    ) -> Entered {
        let (distances, missed) = Planes::of(node, slabs[0]).cross(slabs, tmin, tmax);
        let (links, count) = Uint::new(node.links).without(missed.ballot());
        if !sorted {
            return Entered { count: count as u32, links, distances: [0; WIDTH] };
        }
        let keys = sort(distances, missed);
        Entered {
            count: count as u32,
            links: Uint::new(node.links).shuffle(keys).lanes(),
            distances: keys.lanes(),
        }
    }

    /// The first half of the triangle test, operation for operation, so it rejects nothing else.
    #[inline(always)]
    fn candidates(self, pack: &Pack, ray: &ShearedRay) -> u32 {
        use fearless_simd::f32x4;
        use fearless_simd::prelude::*;
        let [mut xs, mut ys] = [[f32x4::splat(self, 0.0); 3]; 2];
        for vertex in 0..3 {
            let [x, y, z] = x8::array(
                #[inline(always)]
                |axis| {
                    f32x4::load_array(
                        self,
                        pack.coordinates[(ray.axes[axis] as usize).min(2)][vertex],
                    ) - ray.origin[axis]
                },
            );
            xs[vertex] = (-f32x4::splat(self, ray.slope.x)).mul_add_precise(z, x);
            ys[vertex] = (-f32x4::splat(self, ray.slope.y)).mul_add_precise(z, y);
        }
        let [u, v, w] = [(1, 2), (2, 0), (0, 1)].map_each(
            #[inline(always)]
            |(from, to)| xs[from] * ys[to] - ys[from] * xs[to],
        );
        (u.min(v).min(w).simd_ge(0.0) | u.max(v).max(w).simd_le(0.0)).to_bitmask() as u32
    }
}

#[inline(always)]
fn ordered(t: Float) -> Int {
    Cast::<i32>::cast(t.to_bits())
}

/// A bitonic network. In each step every key meets a partner, whose lane differs from its own by the bits
/// of the first number. The lanes in the second keep the lesser key.
#[inline(always)]
fn sort_descending(keys: Int) -> Int {
    #[inline(always)]
    fn step(keys: Int, difference: u32, lesser: u32) -> Int {
        let partners = Cast::<i32>::cast(Cast::<u32>::cast(keys).shuffle(Uint::LANE ^ difference));
        let keeps_lesser = Uint::from_fn(|lane| lesser >> lane & 1).equals(1);
        keeps_lesser.choose(keys.min(partners), keys.max(partners))
    }
    let keys = step(step(step(keys, 1, 0b0101_1010), 3, 0b0011_1100), 1, 0b0101_1010);
    step(step(step(keys, 4, 0b1111_0000), 2, 0b1100_1100), 1, 0b1010_1010)
}
