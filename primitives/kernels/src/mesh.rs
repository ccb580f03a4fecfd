//! Checks a mesh that lies on a device, before any pipeline follows its indices.
//!
//! In: vertices and triangles. Out: the first triangle with an index out of range, and the bounds of
//! the finite ones. Each is a maximum, so a block needs one atomic for each word.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::float::{from_ordered, to_ordered};
use lanepipe_intrinsics::{Atomic, ReadOnly, WARP_SIZE, block, kernel, shared, thread};

const THREADS: u32 = 256;

/// What has been found so far. It starts as zeros.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Findings {
    /// The negated least corner, and the greatest, as ordered integers.
    extremes: [u32; 6],
    /// The complement of the first bad triangle's id.
    first_bad: u32,
}

impl Findings {
    pub const WORDS: usize = size_of::<Self>() / size_of::<u32>();

    pub fn first_bad_triangle(&self) -> Option<u32> {
        (self.first_bad != 0).then_some(!self.first_bad)
    }

    /// The least and the greatest corner, if any triangle is finite.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let [a, b, c, x, y, z] = self.extremes.map(from_ordered);
        (self.extremes[0] != 0).then_some([-Vec3::new(a, b, c), Vec3::new(x, y, z)])
    }

    #[inline(always)]
    fn of_triangle(positions: ReadOnly<Vec3>, id: u32, [a, b, c]: [u32; 3]) -> Self {
        if a.max(b).max(c) >= positions.len() {
            return Self { first_bad: !id, ..Self::zeroed() };
        }
        let (a, b, c) = (positions.load(a), positions.load(b), positions.load(c));
        if !(a.is_finite() & b.is_finite() & c.is_finite()) {
            return Self::zeroed();
        }
        let (low, high) = (-a.min(b).min(c), a.max(b).max(c));
        Self {
            extremes: [low.x, low.y, low.z, high.x, high.y, high.z].map(to_ordered),
            first_bad: 0,
        }
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            extremes: core::array::from_fn(|i| self.extremes[i].max(other.extremes[i])),
            first_bad: self.first_bad.max(other.first_bad),
        }
    }
}

#[repr(C)]
pub struct Check<'a> {
    pub positions: ReadOnly<'a, Vec3>,
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// The words of the [`Findings`].
    pub findings: Atomic<'a, u32>,
}

shared! {
    struct Scratch {
        of_warps: [Findings; THREADS / WARP_SIZE],
    }
}

kernel! {
    /// A launch of any size covers all triangles.
    pub fn check_mesh(Check<'a>) = check, threads = THREADS, shared = Scratch
}

#[inline(always)]
fn check(&Check { positions, triangles, findings }: &Check, scratch: Scratch) {
    let mut own = Findings::zeroed();
    for id in thread::grid_stride(triangles.len()) {
        own = own.join(Findings::of_triangle(positions, id, triangles.load(id)));
    }
    let all = block::reduce(scratch.of_warps, own, Findings::join);
    if thread::index() == 0 {
        for word in 0..6 {
            findings.fetch_max(word, all.extremes[word as usize]);
        }
        findings.fetch_max(6, all.first_bad);
    }
}
