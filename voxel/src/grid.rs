//! Where the voxels are.

use glam::{DVec3, UVec3};
use lanepipe_scenes::{Bounds, Result};
use lanepipe_voxel_kernels::layout::Slab;
use lanepipe_voxel_kernels::rules::lattice::{Lattice, MAX_DISTANCE};

use crate::refuse;

/// A box in world space, divided evenly into voxels. Voxel `[0, 0, 0]` lies at its least corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    min: DVec3,
    max: DVec3,
    size: UVec3,
    origin: DVec3,
}

impl Grid {
    /// The most voxels along an axis.
    pub const MAX_SIDE: u32 = 4096;

    /// `size` voxels between two corners. They are cubes only if the box has the same proportions.
    pub fn new(
        min: impl Into<DVec3>,
        max: impl Into<DVec3>,
        size: impl Into<UVec3>,
    ) -> Result<Self> {
        let grid =
            Self { min: min.into(), max: max.into(), size: size.into(), origin: DVec3::ZERO };
        let Self { min, max, size, .. } = grid;
        Self::check_size(size.to_array().map(u64::from))?;
        if !min.as_vec3().is_finite() || !max.as_vec3().is_finite() {
            return refuse("the bounds must be finite numbers, below 3.4e38 either way");
        }
        if let Some(axis) = (0..3).find(|&axis| min[axis] >= max[axis]) {
            let (name, from, to) = (["x", "y", "z"][axis], min[axis], max[axis]);
            return refuse(format!("the bounds are empty: {name} runs from {from} to {to}"));
        }
        let sides = grid.voxel_size().to_array();
        if let Some(side) = sides.iter().find(|side| !(1e-36..=1e36).contains(*side)) {
            return refuse(format!("a voxel's side is from 1e-36 to 1e36, not {side:e}"));
        }
        Ok(grid)
    }

    /// The default grid: the cube centred on `bounds` whose side is their longest extent.
    pub fn around(bounds: Bounds, size: impl Into<UVec3>) -> Result<Self> {
        let (min, max) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let side = (max - min).max_element();
        if side <= 0.0 {
            return refuse("the scene's bounds are empty: it has no triangle of any extent");
        }
        let margin = (side - (max - min)) * 0.5;
        Self::new(min - margin, max + margin, size)
    }

    /// The same grid, for a scene with this [origin](lanepipe_scenes::Scene::origin). Files that
    /// hold positions get it added.
    pub fn with_origin(self, origin: DVec3) -> Self {
        Self { origin, ..self }
    }

    /// What [`Grid::with_origin`] has set, or zero.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Checks a number of voxels along each axis against the limits.
    pub fn check_size([x, y, z]: [u64; 3]) -> Result<UVec3> {
        let limit = u64::from(Self::MAX_SIDE);
        if [x, y, z].iter().any(|side| !(1..=limit).contains(side)) {
            return refuse(format!(
                "grid size {x}x{y}x{z} is outside the limits, 1x1x1 to {limit}x{limit}x{limit}"
            ));
        }
        Ok(UVec3::new(x as u32, y as u32, z as u32))
    }

    /// The corner with the least coordinates.
    pub fn min(&self) -> DVec3 {
        self.min
    }

    /// The corner with the greatest coordinates.
    pub fn max(&self) -> DVec3 {
        self.max
    }

    /// The number of voxels along each axis.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// The sides of one voxel.
    pub fn voxel_size(&self) -> DVec3 {
        (self.max - self.min) / self.size.as_dvec3()
    }

    /// The centre of `voxel` in world space.
    pub fn center_of(&self, voxel: impl Into<UVec3>) -> DVec3 {
        self.min + (voxel.into().as_dvec3() + 0.5) * self.voxel_size()
    }

    pub(crate) fn slab(&self) -> Slab {
        Slab::whole(self.size)
    }

    pub(crate) fn lattice(&self) -> Lattice {
        Lattice::new(self.min, self.max, self.size)
    }

    /// Refuses a scene with these bounds if its far vertices could not be placed exactly enough.
    pub(crate) fn check_reach(&self, [low, high]: [glam::Vec3; 2]) -> Result<()> {
        let distance = |corner: glam::Vec3| {
            ((corner.as_dvec3() - self.min) / self.voxel_size()).abs().max_element()
        };
        let farthest = distance(low).max(distance(high));
        if low != high && farthest > MAX_DISTANCE {
            return refuse(format!(
                "the scene reaches {farthest:.2e} voxels from the grid, and the limit is 2^30"
            ));
        }
        Ok(())
    }
}
