//! A binary PLY mesh of the faces between set and empty voxels.

use std::io::{self, Write};
use std::path::Path;

use glam::IVec3;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_scenes::Result;
use lanepipe_scenes::output::Outputs;
use lanepipe_voxel_kernels::layout::TILE;
use lanepipe_voxel_kernels::picture::face_color;

use super::check_colors;
use crate::{Occupancy, Rgba8, Values, refuse};

/// Stages a `.ply` file in world space. Each exposed face has four vertices of its own, and two
/// triangles that face outward.
pub fn ply(
    outputs: &mut Outputs,
    path: impl AsRef<Path>,
    voxels: &Occupancy,
    colors: Option<&Values<Rgba8>>,
) -> Result<()> {
    check_colors(voxels, colors)?;
    let faces: u64 = exposed(voxels).map(|(_, _, bits)| u64::from(bits.count_ones())).sum();
    let Ok(vertices) = i32::try_from(4 * faces) else {
        return refuse(format!("{faces} faces are exposed, and a .ply file holds fewer than 2^29"));
    };
    let (grid, colors) = (voxels.grid(), colors.map(Values::view));
    let (min, max, side) =
        (grid.min() + grid.origin(), grid.max() + grid.origin(), grid.voxel_size());
    // Far from the origin, 32 bits could not tell one corner from the next.
    let is_far = (min.abs().max(max.abs()) / side).max_element() > 1e5;
    outputs.file(path, |file| {
        write_header(file, faces, is_far, colors.is_some())?;
        for (first, outward, bits) in exposed(voxels) {
            for voxel in set_bits(bits).map(|z| first + IVec3::Z * z as i32) {
                let color = colors.map(|colors| face_color(&colors, voxel, outward).channels());
                for corner in corners(voxel, outward) {
                    let position = min + corner.as_dvec3() * side;
                    if is_far {
                        file.write_all(bytemuck::bytes_of(&position))?;
                    } else {
                        file.write_all(bytemuck::bytes_of(&position.as_vec3()))?;
                    }
                    color.map_or(Ok(()), |color| file.write_all(&color[..3]))?;
                }
            }
        }
        for first in (0..vertices).step_by(4) {
            for triangle in [[first, first + 1, first + 2], [first, first + 2, first + 3]] {
                file.write_all(&[3])?;
                file.write_all(bytemuck::bytes_of(&triangle))?;
            }
        }
        Ok(())
    })
}

fn write_header(
    file: &mut impl Write,
    faces: u64,
    is_far: bool,
    has_colors: bool,
) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {}", 4 * faces)?;
    for axis in ["x", "y", "z"] {
        writeln!(file, "property {} {axis}", if is_far { "double" } else { "float" })?;
    }
    if has_colors {
        writeln!(file, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
    }
    writeln!(file, "element face {}\nproperty list uchar int vertex_indices\nend_header", 2 * faces)
}

/// For each word and direction: its first voxel, the direction, and the voxels exposed that way.
fn exposed(voxels: &Occupancy) -> impl Iterator<Item = (IVec3, IVec3, u32)> {
    voxels.words().flat_map(move |(first, word)| {
        let beside = |step: IVec3| (step, voxels.word_at(first + step));
        let along_z = |words: i32| voxels.word_at(first + IVec3::Z * (words * TILE as i32));
        let neighbours = [
            beside(IVec3::NEG_X),
            beside(IVec3::X),
            beside(IVec3::NEG_Y),
            beside(IVec3::Y),
            (IVec3::NEG_Z, word << 1 | along_z(-1) >> 31),
            (IVec3::Z, word >> 1 | along_z(1) << 31),
        ];
        neighbours.map(|(outward, covered)| (first, outward, word & !covered))
    })
}

/// A face's corners, anticlockwise from outside.
fn corners(voxel: IVec3, outward: IVec3) -> [IVec3; 4] {
    let next_axis = |axis: IVec3| IVec3::new(axis.z, axis.x, axis.y);
    let (u, v) = (next_axis(outward.abs()), next_axis(next_axis(outward.abs())));
    let (first, u, v) =
        if outward.element_sum() > 0 { (voxel + outward, u, v) } else { (voxel, v, u) };
    [first, first + u, first + u + v, first + v]
}
