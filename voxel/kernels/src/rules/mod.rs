//! The scalar functions that define a result. All devices share them, and none of the scheduling.
//!
//! | | |
//! | --- | --- |
//! | [`lattice`] | where a vertex lies in the grid |
//! | [`overlap`] | which voxels a triangle sets in a surface |
//! | [`crossing`] | where a ray through voxel centres crosses a triangle |
//! | [`parity`] | which voxels those crossings enclose |

#![allow(missing_docs)]

pub mod crossing;
pub mod lattice;
mod number;
pub mod overlap;
pub mod parity;

/// Which voxels a mesh sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Mode {
    /// Every voxel that a triangle touches, be it only at a corner.
    #[default]
    Conservative,
    /// A thinner surface, which no path through voxels' faces can cross: it is 6-separating.
    Thin,
    /// Every voxel whose centre is inside the mesh.
    Solid,
}
