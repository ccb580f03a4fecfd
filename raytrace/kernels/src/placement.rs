//! The boxes of an instance's tree, taken to world space.
//!
//! Most tracers take the ray into the mesh's space instead. That needs an inverse, which a flattened
//! instance lacks, and rounds `t` in another way than a triangle in the world does. A world box around
//! the turned box is looser, but it holds the world box of every triangle below. So it passes every
//! hit that a tree of the expanded scene would.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use lanepipe_intrinsics::float::fma;
use lanepipe_shading::tables::Transform;

use crate::bounds::{Aabb, T_MARGIN, greatest};

/// An instance's transform in `f32`, with the margin that makes up for that.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Placement {
    /// The rows of the linear part.
    pub rows: [Vec3; 3],
    /// The translation.
    pub shift: Vec3,
    /// How much every box grows, each way.
    pub margin: Vec3,
    /// Which tree the instance's mesh has.
    pub tree: u32,
}

impl Placement {
    /// For boxes that are in the world already.
    pub const WORLD: Self =
        Self { rows: Vec3::AXES, shift: Vec3::ZERO, margin: Vec3::ZERO, tree: 0 };

    /// For a mesh whose coordinates are within `max_coordinate`, and which fills the box `world`.
    pub fn new(
        Transform(transform): &Transform,
        max_coordinate: Vec3,
        world: Aabb,
        tree: u32,
    ) -> Self {
        // Rounding the matrix, three sums and the world's vertices costs under 4 ulps, and a flat
        // tree's boxes are widened by 4 more.
        const ROUNDING: f32 = 12.0 * f32::EPSILON;
        let (linear, shift): (Mat3, _) =
            (transform.matrix3.as_mat3(), transform.translation.as_vec3());
        let margin = (linear.abs() * max_coordinate + shift.abs()) * ROUNDING
            + greatest(world.high - world.low) * T_MARGIN;
        Self { rows: [linear.row(0), linear.row(1), linear.row(2)], shift, margin, tree }
    }

    /// The centre and the half size of a world box around one of the mesh's.
    #[inline(always)]
    pub fn around(&self, centre: Vec3, half_size: Vec3) -> (Vec3, Vec3) {
        let along = |row: Vec3, v: Vec3, start: f32| {
            fma(row.x, v.x, fma(row.y, v.y, fma(row.z, v.z, start)))
        };
        let apply = |[x, y, z]: [Vec3; 3], v: Vec3, start: Vec3| {
            Vec3::new(along(x, v, start.x), along(y, v, start.y), along(z, v, start.z))
        };
        let [x, y, z] = self.rows;
        (
            apply(self.rows, centre, self.shift),
            apply([x.abs(), y.abs(), z.abs()], half_size, self.margin),
        )
    }
}
