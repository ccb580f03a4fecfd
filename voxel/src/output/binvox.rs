//! The `.binvox` format: runs of bytes, with y fastest, then z, then x.

use std::io::{self, Write};
use std::path::Path;

use glam::{DVec3, UVec3};
use lanepipe_scenes::Result;
use lanepipe_scenes::output::Outputs;
use lanepipe_voxel_kernels::layout::TILE;

use crate::{Grid, Occupancy, refuse};

/// Stages a `.binvox` file.
///
/// The format has one scale, so it describes a cube. A grid of cubic voxels is padded to one, with
/// empty voxels after its own. A cube that is divided unevenly is written with its own three sizes.
pub fn binvox(outputs: &mut Outputs, path: impl AsRef<Path>, voxels: &Occupancy) -> Result<()> {
    let grid = voxels.grid();
    let (size, min) = (size_in_file(grid)?, grid.min() + grid.origin());
    outputs.file(path, |file| {
        writeln!(file, "#binvox 1\ndim {} {} {}", size.x, size.y, size.z)?;
        writeln!(file, "translate {} {} {}", min.x, min.y, min.z)?;
        writeln!(file, "scale {}\ndata", (grid.max() - grid.min()).max_element())?;
        let mut runs = Runs { file, is_set: false, length: 0 };
        for x in 0..size.x {
            for z in 0..size.z {
                for y in (0..size.y).step_by(TILE as usize) {
                    let slice = voxels.slice_at(UVec3::new(x, y, z).as_ivec3()).unwrap_or_default();
                    let bits = (0..)
                        .zip(slice)
                        .fold(0, |bits, (y, word)| bits | (word >> (z % TILE) & 1) << y);
                    runs.push_bits(bits, TILE.min(size.y - y))?;
                }
            }
        }
        runs.flush()
    })
}

/// Tells whether a `.binvox` file can describe `grid`, so that a caller can refuse before its work.
pub fn check_binvox(grid: &Grid) -> Result<()> {
    size_in_file(grid).map(drop)
}

fn size_in_file(grid: &Grid) -> Result<UVec3> {
    // Bounds typed with a few digits are rarely in exact proportion.
    let is_cube = |sides: DVec3| sides.min_element() >= sides.max_element() * (1.0 - 1e-5);
    if is_cube(grid.voxel_size()) {
        Ok(UVec3::splat(grid.size().max_element()))
    } else if is_cube(grid.max() - grid.min()) {
        Ok(grid.size())
    } else {
        refuse("a .binvox file has one scale, so either the grid or its voxels must be cubic")
    }
}

struct Runs<W> {
    file: W,
    is_set: bool,
    length: u64,
}

impl<W: Write> Runs<W> {
    /// Appends the lowest `count` bits.
    fn push_bits(&mut self, bits: u32, mut count: u32) -> io::Result<()> {
        let mut bits = u64::from(bits);
        while count > 0 {
            if (bits & 1 != 0) != self.is_set {
                self.flush()?;
                self.is_set = !self.is_set;
            }
            let same =
                if self.is_set { bits.trailing_ones() } else { bits.trailing_zeros() }.min(count);
            self.length += u64::from(same);
            (bits, count) = (bits >> same, count - same);
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.length > 0 {
            let piece = self.length.min(255);
            self.file.write_all(&[self.is_set.into(), piece as u8])?;
            self.length -= piece;
        }
        Ok(())
    }
}
