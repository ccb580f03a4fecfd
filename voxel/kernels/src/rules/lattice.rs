//! Vertices snap to a lattice of about 2^22 steps across the grid: 1024 steps to a voxel at 4096^3,
//! and more in a smaller grid. Edges, normals and edge functions are then exact integers.

use glam::{DVec3, IVec3, UVec3, Vec3};
use lanepipe_intrinsics::float::fma;

use super::Mode;
use crate::layout::{Region, TILE};

/// How far from the grid a vertex may lie, in voxels, for 64-bit coordinates to be exact enough.
pub const MAX_DISTANCE: f64 = (1u64 << 30) as f64;

/// The map from world space to a grid.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lattice {
    /// The `f32` point nearest the grid's centre. Subtracting it first keeps the precision of a
    /// mesh far from the origin.
    pub anchor: Vec3,
    /// The anchor's place in the grid, in voxels.
    pub offset: Vec3,
    /// Voxels per world unit.
    pub scale: Vec3,
    /// `offset` plus a number so large that all sums with it have one exponent. Rounding such a sum
    /// snaps it, and its bits count lattice steps.
    bias: Vec3,
    /// The bits of that number.
    zero: i32,
    /// A voxel is `1 << shift` steps wide.
    pub shift: u32,
    pub size: IVec3,
    corner: DVec3,
    steps_per_unit: DVec3,
}

impl Lattice {
    /// For a grid of `size` voxels between two corners.
    pub fn new(min: DVec3, max: DVec3, size: UVec3) -> Self {
        let side = size.max_element().max(TILE).next_power_of_two();
        let shift = f32::MANTISSA_DIGITS - 2 - side.ilog2();
        let zero = 2.5 * side as f32;
        let anchor = ((min + max) * 0.5).as_vec3();
        let scale = size.as_dvec3() / (max - min);
        let offset = (anchor.as_dvec3() - min) * scale;
        Self {
            anchor,
            offset: offset.as_vec3(),
            scale: scale.as_vec3(),
            bias: (offset + f64::from(zero)).as_vec3(),
            zero: zero.to_bits() as i32,
            shift,
            size: size.as_ivec3(),
            corner: min,
            steps_per_unit: scale * f64::from(1 << shift),
        }
    }

    /// All voxels of the grid.
    #[inline(always)]
    pub fn voxels(&self) -> Region {
        Region { first: IVec3::ZERO, last: self.size - 1 }
    }

    /// Snaps a triangle's corners. Each moves by at most 1.25 steps along each axis.
    #[inline(always)]
    pub fn snap(&self, corners: [Vec3; 3]) -> Triangle {
        let bits = [self.bits(corners[0]), self.bits(corners[1]), self.bits(corners[2])];
        // Far from the grid the bits no longer count steps, but they still sort.
        let floor = IVec3::splat(self.zero - (2 << self.shift));
        let low = bits[0].min(bits[1]).min(bits[2]).max(floor);
        let high = bits[0].max(bits[1]).max(bits[2]).max(floor);
        Triangle { corners, bits, low, high }
    }

    #[inline(always)]
    fn bits(&self, position: Vec3) -> IVec3 {
        let relative = position - self.anchor;
        IVec3::new(
            fma(relative.x, self.scale.x, self.bias.x).to_bits() as i32,
            fma(relative.y, self.scale.y, self.bias.y).to_bits() as i32,
            fma(relative.z, self.scale.z, self.bias.z).to_bits() as i32,
        )
    }

    /// Lattice coordinates, clamped to within two voxels of the grid.
    #[inline(always)]
    fn held_near(&self, bits: IVec3) -> IVec3 {
        let low = IVec3::splat(self.zero - (2 << self.shift));
        bits.max(low).min(((self.size + 2) << self.shift) + self.zero) - self.zero
    }
}

/// A snapped triangle.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    corners: [Vec3; 3],
    bits: [IVec3; 3],
    /// The bounds of those bits, clamped to no more than two voxels below the grid.
    low: IVec3,
    high: IVec3,
}

impl Triangle {
    /// False if it has a repeated or a non-finite vertex.
    #[inline(always)]
    pub fn is_drawn(&self, lattice: &Lattice) -> bool {
        let [a, b, c] = self.corners;
        let is_distinct = a.cmpne(b).any() & b.cmpne(c).any() & c.cmpne(a).any();
        is_distinct && (self.is_near(lattice) || a.is_finite() && b.is_finite() && c.is_finite())
    }

    /// Whether it lies within a voxel of the grid, where 32 bits are enough.
    #[inline(always)]
    pub fn is_near(&self, lattice: &Lattice) -> bool {
        (self.low.min_element() >= lattice.zero - (1 << lattice.shift))
            & self.high.cmple(((lattice.size + 1) << lattice.shift) + lattice.zero).all()
    }

    /// The corners of a near triangle, in lattice coordinates.
    #[inline(always)]
    pub fn near_corners(&self, lattice: &Lattice) -> [[i32; 3]; 3] {
        let corner = |bits: IVec3| bits.wrapping_sub(IVec3::splat(lattice.zero)).to_array();
        [corner(self.bits[0]), corner(self.bits[1]), corner(self.bits[2])]
    }

    /// The corners of any triangle. A vertex that it shares with a near one gets the same
    /// coordinates, so that a closed mesh stays closed.
    #[inline(always)]
    pub fn far_corners(&self, lattice: &Lattice) -> [[i64; 3]; 3] {
        let mut corners = [[0; 3]; 3];
        for (i, corner) in corners.iter_mut().enumerate() {
            let near = lattice.held_near(self.bits[i]);
            let far = (self.corners[i].as_dvec3() - lattice.corner) * lattice.steps_per_unit;
            for (axis, coordinate) in corner.iter_mut().enumerate() {
                let is_near = near[axis] + lattice.zero == self.bits[i][axis];
                *coordinate = if is_near { near[axis].into() } else { far[axis] as i64 };
            }
        }
        corners
    }

    /// The box of voxels that it can change, which may stick out of the grid.
    ///
    /// For a solid, `last` is the first voxel whose centre lies past the triangle: a crossing can
    /// flip that voxel, but the rays along the other two axes through its centre miss the triangle.
    #[inline(always)]
    pub fn voxel_bounds(&self, lattice: &Lattice, mode: Mode) -> Region {
        let voxel = |bits: IVec3, steps: i32| (bits + (steps - lattice.zero)) >> lattice.shift;
        // Voxels are closed, and snapping may have moved a vertex one whole step off a voxel plane.
        let touched = Region { first: voxel(self.low, -2), last: voxel(self.high, 1) };
        match mode {
            Mode::Conservative => touched,
            // A face on a voxel plane sets only the layer above it, unless the grid ends there.
            Mode::Thin => {
                let first = voxel(self.low, 1).min(lattice.size - 1).max(touched.first);
                Region { first, ..touched }
            }
            Mode::Solid => {
                let to_centre = (1 << (lattice.shift - 1)) - 1;
                Region { first: voxel(self.low, to_centre), last: voxel(self.high, to_centre) }
            }
        }
    }
}
