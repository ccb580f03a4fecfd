//! The slab test of a ray against the eight boxes of a CWBVH node.
//!
//! A plane is a byte, which one `dp2a` turns into a float. `prmt` could do that too, but it runs on
//! the pipe of an SM that the minima and maxima keep busy.

use glam::Vec3;
use lanepipe_intrinsics::bits::{LOP3_INPUTS, lop3, pack_halves, prmt, select_by_sign};
use lanepipe_intrinsics::float::fma;
use lanepipe_intrinsics::simd::{dp2a_high, dp2a_low};

use super::overlap;
use crate::Ray;
use crate::bounds::{T_MARGIN, finite_inverse};
use crate::layout::{WIDTH, WideNode};
use crate::triangle::Search;

const BIAS: u32 = WideNode::BYTE_BIAS.to_bits();
const NOT_PICKED: u8 = {
    let [mask, if_set, if_clear] = LOP3_INPUTS;
    !(mask & if_set | !mask & if_clear)
};

/// A ray, ready for wide nodes.
pub struct Slabs {
    origin: Vec3,
    inverse: Vec3,
    axes: [Axis; 3],
}

/// What follows from the sign of the ray's direction along one axis.
#[derive(Clone, Copy, Default)]
struct Axis {
    /// The `dp2a` weights that put a slot's entry plane into the second byte of [`BIAS`].
    entry_weights: u32,
    /// The same weights for its exit plane.
    exit_weights: u32,
    /// The nibbles of the slots on the side that the ray comes from.
    near_side: u32,
}

impl Axis {
    const LOW_PLANE: u32 = 256;
    const HIGH_PLANE: u32 = 256 << 16;

    #[inline(always)]
    fn new(inverse: f32, low_side: u32) -> Self {
        let sign = inverse.to_bits() as i32;
        let entry_weights = select_by_sign(sign, Self::HIGH_PLANE, Self::LOW_PLANE);
        let exit_weights = entry_weights ^ Self::LOW_PLANE ^ Self::HIGH_PLANE;
        Self { entry_weights, exit_weights, near_side: low_side ^ (sign >> 31) as u32 }
    }

    /// The planes through which the ray enters and leaves a slot's box, in the node's quantization steps.
    #[inline(always)]
    fn unpack(&self, word: u32, is_odd: bool) -> (f32, f32) {
        let plane = |weights| {
            f32::from_bits(if is_odd {
                dp2a_high(weights, word, BIAS)
            } else {
                dp2a_low(weights, word, BIAS)
            })
        };
        (plane(self.entry_weights), plane(self.exit_weights))
    }
}

impl Slabs {
    #[inline(always)]
    pub fn new(ray: &Ray, max_coordinate: f32) -> Self {
        let inverse = finite_inverse(ray, max_coordinate);
        let axes = [
            Axis::new(inverse.x, 0x0f0f_0f0f),
            Axis::new(inverse.y, 0x00ff_00ff),
            Axis::new(inverse.z, 0x0000_ffff),
        ];
        Self { origin: ray.origin, inverse, axes }
    }

    /// A nibble for each slot: all ones if the ray intersects its box, else zero.
    #[inline(always)]
    pub fn intersect(&self, node: &WideNode, search: &Search) -> u32 {
        let per_step = node.step() * self.inverse;
        let at_origin = (node.origin - self.origin) * self.inverse;
        // A slot's gap is negative if the ray misses its box.
        let mut gaps = [0; WIDTH];
        for_each_slot(
            #[inline(always)]
            |slot| {
                let (mut enter, mut leave) = ([0.0; 3], [0.0; 3]);
                for axis in 0..3 {
                    let (entry, exit) =
                        self.axes[axis].unpack(node.planes[axis][slot / 2], slot % 2 == 1);
                    enter[axis] = fma(entry, per_step[axis], at_origin[axis]);
                    leave[axis] = fma(exit, per_step[axis], at_origin[axis]);
                }
                let (from, until) = overlap(enter, leave, search.tmin, search.best.t);
                gaps[slot] = fma(from, T_MARGIN - 1.0, until).to_bits();
            },
        );
        let [a, b, c, d, e, f, g, h] = gaps;
        lop3::<NOT_PICKED>(0x0f0f_0f0f, signs([a, c, e, g]), signs([b, d, f, h]))
    }

    /// Picks the slot that comes first in the order of the ray's octant. `slots` has one bit in each
    /// candidate's nibble, and the result is one of those bits.
    #[inline(always)]
    pub fn nearest(&self, slots: u32) -> u32 {
        let prefer = |slots: u32, axis: usize| match slots & self.axes[axis].near_side {
            0 => slots,
            near => near,
        };
        prefer(prefer(prefer(slots, 2), 1), 0)
    }
}

/// A byte for each word: all ones if the word is negative. A selector's digit from 8 up makes `prmt`
/// spread a byte's sign, which saves a comparison and a select for each.
#[inline(always)]
fn signs([a, b, c, d]: [u32; 4]) -> u32 {
    pack_halves(prmt(a, b, 0xfb), prmt(c, d, 0xfb))
}

/// A loop would be unrolled too late to keep the node in registers.
#[inline(always)]
fn for_each_slot(mut visit: impl FnMut(usize)) {
    let _: [(); WIDTH] =
        [visit(0), visit(1), visit(2), visit(3), visit(4), visit(5), visit(6), visit(7)];
}
