//! Voxels on disk. Each function stages a file in [`Outputs`], so it appears whole or not at all.
//!
//! The `colors` of a `.vox` or `.ply` are those of the same voxels or, for a solid, those of its
//! conservative surface.

mod binvox;
mod npy;
mod ply;
mod vox;

use lanepipe_scenes::Result;
#[cfg(doc)]
use lanepipe_scenes::output::Outputs;

pub use self::binvox::{binvox, check_binvox};
pub use self::npy::{npy, npy_colors, npy_fragments, npy_values};
pub use self::ply::ply;
pub use self::vox::vox;
use crate::{Occupancy, Rgba8, Values, refuse};

fn check_colors(voxels: &Occupancy, colors: Option<&Values<Rgba8>>) -> Result<()> {
    if colors.is_some_and(|colors| colors.occupancy().grid() != voxels.grid()) {
        return refuse("the colours are of another grid than the voxels");
    }
    Ok(())
}
