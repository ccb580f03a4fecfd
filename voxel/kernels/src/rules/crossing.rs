//! Where rays through voxel centres cross a triangle, exactly.
//!
//! A ray along one axis is named by its voxel `(u, v)` on the other two, in the order x, y, z. Every
//! centre counts as moved by an infinitesimal step along x, a far smaller one along y and a smaller
//! one still along z (Edelsbrunner and Mücke's simulation of simplicity). No ray then hits an edge
//! or a vertex and no centre lies on a face, so on a closed mesh all three axes agree.

use core::ops::Range;

use glam::IVec3;
use lanepipe_intrinsics::float::floor_to_i32;

use super::lattice::{Lattice, Triangle};
use super::number::{Coordinate, Real, max, min};
use crate::layout::Region;

/// Crossings outside the grid only have to be on the right side of it.
const BEFORE_ANY_GRID: f32 = -2.0;
const AFTER_ANY_GRID: f32 = 8192.0;

/// A direction of rays: 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis(pub u32);

impl Axis {
    pub const ALL: [Self; 3] = [Self(0), Self(1), Self(2)];

    /// From `(x, y, z)` to `(u, v, w)`, where `w` runs along the rays.
    #[inline(always)]
    pub fn turn<T: Copy>(self, [x, y, z]: [T; 3]) -> [T; 3] {
        let (is_x, is_z) = (self.0 == 0, self.0 == 2);
        let y_or_z = if is_z { z } else { y };
        [if is_x { y } else { x }, if is_z { y } else { z }, if is_x { x } else { y_or_z }]
    }

    /// The inverse of [`turn`](Self::turn).
    #[inline(always)]
    pub fn turn_back(self, [u, v, w]: [i32; 3]) -> IVec3 {
        match self.0 {
            0 => IVec3::new(w, u, v),
            1 => IVec3::new(u, w, v),
            _ => IVec3::new(u, v, w),
        }
    }
}

/// The voxels of `window` whose centres lie within a triangle's bounding box, given its `voxel_bounds` for
/// a solid.
#[inline(always)]
pub fn centres(voxel_bounds: Region, window: Region) -> Region {
    Region { last: voxel_bounds.last - 1, ..voxel_bounds }.within(window)
}

/// The `u` and the `v` of the rays along `axis` through `centres`. If there is no `v`, there is no `u`
/// either.
#[inline(always)]
pub fn rays(centres: Region, axis: Axis) -> (Range<i32>, Range<i32>) {
    let [first_u, first_v, _] = axis.turn(centres.first.to_array());
    let [last_u, last_v, _] = axis.turn(centres.last.to_array());
    (first_u..if first_v <= last_v { last_u + 1 } else { first_u }, first_v..last_v + 1)
}

/// Calls `flip(v, w)` for each ray `(u, v)` that crosses a triangle that reaches far out of the
/// grid, as [`Projection::cross_row`] does.
#[inline(always)]
pub fn cross_far_row(
    triangle: &Triangle,
    lattice: &Lattice,
    axis: Axis,
    (u, columns): (i32, Range<i32>),
    flip: impl FnMut(i32, i32),
) {
    Projection::new(triangle.far_corners(lattice), axis, lattice).cross_row(u, columns, flip);
}

/// A triangle as the rays along one axis see it.
pub struct Projection<C: Coordinate> {
    /// Anticlockwise, as `(u, v, w)`.
    corners: [[C; 3]; 3],
    /// Twice its area: the sum of the three edge functions.
    area: C::Product,
    axis: Axis,
    shift: u32,
}

impl<C: Coordinate> Projection<C> {
    #[inline(always)]
    pub fn new([a, b, c]: [[C; 3]; 3], axis: Axis, lattice: &Lattice) -> Self {
        let (a, b, c) = (axis.turn(a), axis.turn(b), axis.turn(c));
        let area = (b[0] - a[0]).times(c[1] - a[1]) - (b[1] - a[1]).times(c[0] - a[0]);
        let zero = C::Product::from(0);
        let (corners, area) =
            if area < zero { ([a, c, b], zero - area) } else { ([a, b, c], area) };
        Self { corners, area, axis, shift: lattice.shift }
    }

    /// Calls `flip(v, w)` for each ray `(u, v)` that crosses the triangle. `w` is the first voxel
    /// whose centre lies past the crossing, and may be outside the grid.
    #[inline(always)]
    pub fn cross_row(&self, u: i32, columns: Range<i32>, mut flip: impl FnMut(i32, i32)) {
        let zero = C::Product::from(0);
        if self.area == zero {
            return;
        }
        let start = [self.centre(u), self.centre(columns.start)];
        let mut edges = [self.edge(0, start), self.edge(1, start), self.edge(2, start)];
        let voxel = C::from(1 << self.shift).to_real();
        let voxels_per_weight = C::Real::from(1.0) / (C::product_to_real(self.area) * voxel);
        for v in columns {
            if (edges[0].value | edges[1].value | edges[2].value) >= zero {
                let weights = [edges[1].exact(), edges[2].exact()];
                flip(v, self.first_voxel_past(weights, voxels_per_weight));
            }
            for edge in &mut edges {
                edge.value = edge.value + edge.step;
            }
        }
    }

    #[inline(always)]
    fn centre(&self, voxel: i32) -> C {
        ((voxel << self.shift) + (1 << (self.shift - 1))).into()
    }

    /// The function of the edge that faces `corner`, at `(u, v)`.
    #[inline(always)]
    fn edge(&self, corner: usize, [u, v]: [C; 2]) -> Edge<C::Product> {
        let (from, to) = (self.corners[(corner + 1) % 3], self.corners[(corner + 2) % 3]);
        let (du, dv, zero) = (to[0] - from[0], to[1] - from[1], C::from(0));
        let owns_ties = if dv == zero { du > zero } else { dv < zero };
        let bias = i32::from(!owns_ties).into();
        let value = du.times(v - from[1]) - dv.times(u - from[0]) - bias;
        Edge { value, bias, step: du.times((1 << self.shift).into()) }
    }

    /// Floats find the nearest centre, and integers its side of the plane.
    #[inline(always)]
    fn first_voxel_past(&self, weights: [C::Product; 2], voxels_per_weight: C::Real) -> i32 {
        let [[.., w], [.., w1], [.., w2]] = self.corners;
        let (rise1, rise2) = (w1 - w, w2 - w);
        let weighted = C::product_to_real(weights[0]).mul_add(
            rise1.to_real(),
            C::product_to_real(weights[1])
                .mul_add(rise2.to_real(), C::product_to_real(self.area) * w.to_real()),
        );
        let estimate = (weighted * voxels_per_weight).to_f32();
        let nearest = floor_to_i32(min(max(estimate, BEFORE_ANY_GRID), AFTER_ANY_GRID));

        // The area times the distance from that centre on to the crossing. Its terms overflow, but
        // the distance is about half a voxel at most, so their wrapping sum is right.
        let zero = C::Product::from(0);
        let ahead = (w - self.centre(nearest)).wrapping_mul_add(self.area, zero);
        let ahead = rise1.wrapping_mul_add(weights[0], rise2.wrapping_mul_add(weights[1], ahead));
        nearest + i32::from(ahead > zero || ahead == zero && self.rises_faster_than_a_centre())
    }

    /// Breaks the tie for a centre that lies on the plane: whether the crossing is past the centre, once
    /// that has taken its infinitesimal steps. The step along `w` outweighs those of later axes.
    #[inline(always)]
    fn rises_faster_than_a_centre(&self) -> bool {
        let [a, b, c] = self.corners;
        let cross = |s: usize, t: usize| {
            (b[s] - a[s]).times(c[t] - a[t]) - (c[s] - a[s]).times(b[t] - a[t])
        };
        let (along_u, along_v, zero) = (cross(2, 1), cross(0, 2), C::Product::from(0));
        match self.axis.0 {
            0 => false,
            1 => along_u > zero,
            _ => along_u > zero || along_u == zero && along_v > zero,
        }
    }
}

/// An edge function along a row.
struct Edge<P> {
    /// Less its bias, so that it is negative just where a ray misses.
    value: P,
    bias: P,
    step: P,
}

impl<P: Copy + core::ops::Add<Output = P>> Edge<P> {
    #[inline(always)]
    fn exact(&self) -> P {
        self.value + self.bias
    }
}
