//! NumPy arrays, indexed `[x, y, z]`. They are dense, and written a row at a time.

use std::path::Path;

use glam::IVec3;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_scenes::Result;
use lanepipe_scenes::output::{NpyElement, Outputs};
use lanepipe_voxel_kernels::layout::{TILE, rank_of_word};

use crate::{Grid, Occupancy, Rgba8, ShadedFragment, Value, Values};

/// Stages `bool [x, y, z]`.
pub fn npy(outputs: &mut Outputs, path: impl AsRef<Path>, voxels: &Occupancy) -> Result<()> {
    let spread: Vec<[bool; 8]> =
        (0..=u8::MAX).map(|byte| std::array::from_fn(|bit| byte >> bit & 1 != 0)).collect();
    dense(outputs, path.as_ref(), voxels.grid(), None, false, |first, cells| {
        let bytes = voxels.word_at(first).to_le_bytes();
        for (byte, cells) in bytes.into_iter().zip(cells.as_chunks_mut().0) {
            *cells = spread[usize::from(byte)];
        }
    })
}

/// Stages `uint32 [x, y, z]` or `float32 [x, y, z]`, with `empty` where no voxel is set.
pub fn npy_values<T: Value + NpyElement>(
    outputs: &mut Outputs,
    path: impl AsRef<Path>,
    values: &Values<T>,
    empty: T,
) -> Result<()> {
    dense(outputs, path.as_ref(), values.occupancy().grid(), None, empty, |first, cells| {
        expand(values, first, empty, cells);
    })
}

/// Stages `uint8 [x, y, z, 4]`, with zeros where no voxel is set.
pub fn npy_colors(
    outputs: &mut Outputs,
    path: impl AsRef<Path>,
    colors: &Values<Rgba8>,
) -> Result<()> {
    dense::<u8>(outputs, path.as_ref(), colors.occupancy().grid(), Some(4), 0, |first, cells| {
        let mut texels = [Rgba8(0); TILE as usize];
        expand(colors, first, Rgba8(0), &mut texels);
        cells.copy_from_slice(bytemuck::cast_slice(&texels));
    })
}

/// Stages an A-buffer as `uint32 [n, 5]`: x, y, z, the triangle's id and the bits of the value.
pub fn npy_fragments<T: Value>(
    outputs: &mut Outputs,
    path: impl AsRef<Path>,
    fragments: &[ShadedFragment<T>],
) -> Result<()> {
    outputs.npy_streamed(path, &[fragments.len(), 5], |array| {
        fragments.iter().try_for_each(|&ShadedFragment { voxel, triangle, value }| {
            array.write(&[voxel.x, voxel.y, voxel.z, triangle, bytemuck::cast(value)])
        })
    })
}

/// The values of the 32 voxels from `first` on.
fn expand<T: Value>(values: &Values<T>, first: IVec3, empty: T, cells: &mut [T]) {
    cells.fill(empty);
    let voxels = values.occupancy();
    let word = voxels.word_at(first);
    if word != 0 {
        let (words, starts) =
            (ReadOnly::from_slice(&voxels.words), ReadOnly::from_slice(&values.starts));
        let rank = rank_of_word(words, starts, voxels.grid().slab().word_index(first));
        for (z, value) in set_bits(word).zip(&values.values()[rank as usize..]) {
            cells[z as usize] = *value;
        }
    }
}

/// `fill` gives the elements of the 32 voxels of the word that starts at a voxel.
fn dense<T: NpyElement>(
    outputs: &mut Outputs,
    path: &Path,
    grid: &Grid,
    channels: Option<usize>,
    empty: T,
    fill: impl Fn(IVec3, &mut [T]),
) -> Result<()> {
    let size = grid.size().to_array().map(|side| side as usize);
    let shape: Vec<usize> = size.into_iter().chain(channels).collect();
    let (per_word, per_row) =
        (TILE as usize * channels.unwrap_or(1), size[2] * channels.unwrap_or(1));
    let mut row = vec![empty; per_row.next_multiple_of(per_word)];
    outputs.npy_streamed(path, &shape, |array| {
        for x in 0..size[0] as i32 {
            for y in 0..size[1] as i32 {
                for (word, cells) in (0..).zip(row.chunks_mut(per_word)) {
                    fill(IVec3::new(x, y, word * TILE as i32), cells);
                }
                array.write(&row[..per_row])?;
            }
        }
        Ok(())
    })
}
