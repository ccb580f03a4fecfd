//! The stages of the voxelizer. Triangles are given in voxels.

use anyhow::Result;
use glam::{UVec3, Vec3, uvec3, vec2};
use lanepipe_device::Device;
use lanepipe_first_steps::{Lab, Picture, answer};
use lanepipe_intrinsics::{Atomic, shared, thread};
use lanepipe_scenes::Tables;
use lanepipe_shading::heat;
use lanepipe_voxel::{Grid, Mode, TriangleId, Voxelizer};

use super::rings::{self, RINGS, TRIANGLES};
use crate::{exercises, solutions};

/// The voxels along the grid, and the columns along a tile.
pub const SIDE: u32 = 32;
pub const TILE: u32 = 8;

shared! {
    struct Scratch { words: [u32; TILE * TILE] }
}

/// The voxels of a triangle's box.
pub fn voxels_near([a, b, c]: [Vec3; 3]) -> impl Iterator<Item = UVec3> {
    let (first, last) = (a.min(b).min(c).as_uvec3(), a.max(b).max(c).as_uvec3());
    let columns = (first.x..=last.x).flat_map(move |x| (first.y..=last.y).map(move |y| (x, y)));
    columns.flat_map(move |(x, y)| (first.z..=last.z).map(move |z| uvec3(x, y, z)))
}

/// A voxel's place among all, with z fastest.
pub fn number_of(voxel: UVec3) -> u32 {
    (voxel.x * SIDE + voxel.y) * SIDE + voxel.z
}

fn triangles() -> Vec<[Vec3; 3]> {
    TRIANGLES[..RINGS].iter().map(|corners| corners.map(|it| it * 8.3 + 16.1)).collect()
}

/// The real voxelizer's list of triangles for each voxel.
fn real_lists(mode: Mode) -> Result<Vec<Vec<u32>>> {
    let (scene, grid) =
        (rings::scene(&triangles())?, Grid::new([0.0; 3], [f64::from(SIDE); 3], [SIDE; 3])?);
    let mut lists = vec![Vec::new(); SIDE.pow(3) as usize];
    for it in
        Voxelizer::new(&Device::Cpu)?.fragments(&Tables::new(&scene)?, &grid, mode, &TriangleId)?
    {
        lists[number_of(it.voxel) as usize].push(it.triangle);
    }
    Ok(lists)
}

fn real_words(mode: Mode) -> Result<Vec<u32>> {
    let word = |column: &[Vec<u32>]| {
        column.iter().rev().fold(0, |word, list| word << 1 | u32::from(!list.is_empty()))
    };
    Ok(real_lists(mode)?.chunks(SIDE as usize).map(word).collect())
}

/// Paints the voxels that have a colour, from back to front.
fn cubes(color: impl Fn(usize) -> Option<Vec3>) -> Option<Picture> {
    let mut picture = Picture::new(256, 256, |_| [245; 3]);
    for (number, color) in
        (0..SIDE.pow(3)).filter_map(|number| Some((number, color(number as usize)?)))
    {
        let voxel = uvec3(number / SIDE / SIDE, number / SIDE % SIDE, number % SIDE).as_vec3();
        for (axis, light) in [(0, 0.35), (1, 1.0), (2, 0.6)] {
            for step in 0..144_u8 {
                let mut at = voxel;
                at[axis] += 1.0;
                at[(axis + 1) % 3] += f32::from(step % 12) / 12.0;
                at[(axis + 2) % 3] += f32::from(step / 12) / 12.0;
                let seen =
                    vec2(7.0 * at.x - 3.0 * at.z + 64.0, at.x + 3.0 * at.z - 7.0 * at.y + 176.0);
                picture.plot(seen.into(), rings::to_color(color * light));
            }
        }
    }
    Some(picture)
}

fn bits(words: &[u32]) -> Option<Picture> {
    cubes(|number| (words[number / 32] >> (number % 32) & 1 != 0).then_some(rings::albedo(0)))
}

/// A thread for each triangle tests the voxels of its box.
fn surface(lab: &mut Lab, mode: Mode, test: fn([Vec3; 3], UVec3) -> bool) -> Result<()> {
    let (triangles, expected) = (triangles(), real_words(mode)?);
    lab.compare("word", &expected, bits, |gpu| {
        let mut words = gpu.zeroed(expected.len())?;
        let grid: Atomic<u32> = words.view_mut();
        gpu.sketch(8, 128, |()| {
            let Some(&triangle) = triangles.get(thread::global_index() as usize) else { return };
            for voxel in voxels_near(triangle).filter(|&voxel| test(triangle, voxel)) {
                grid.fetch_or(voxel.x * SIDE + voxel.y, 1 << voxel.z);
            }
        })?;
        words.read()
    })
}

pub fn overlap(lab: &mut Lab) -> Result<()> {
    surface(lab, Mode::Conservative, answer!(lab, voxelizer::conservative))
}

pub fn thin(lab: &mut Lab) -> Result<()> {
    surface(lab, Mode::Thin, answer!(lab, voxelizer::thin))
}

pub fn tiles(lab: &mut Lab) -> Result<()> {
    let (kernel, triangles, expected) =
        (answer!(lab, voxelizer::tile), triangles(), real_words(Mode::Conservative)?);
    let corner = |tile: u32| uvec3(tile / 4, tile % 4, 0) * TILE;
    let queue = |tile: u32| {
        let is_in = |voxel: UVec3| voxel.with_z(0) / TILE * TILE == corner(tile);
        Vec::from_iter(triangles.iter().copied().filter(|&it| voxels_near(it).any(is_in)))
    };
    lab.compare("word", &expected, bits, |gpu| {
        let queues = (0..16).map(|tile| gpu.upload(&queue(tile))).collect::<Result<Vec<_>, _>>()?;
        let mut words = gpu.zeroed(expected.len())?;
        let grid = words.view_mut();
        gpu.sketch(16, TILE * TILE, |Scratch { words }| {
            let tile = thread::block_index();
            kernel(queues[tile as usize].view(), corner(tile), grid, words)
        })?;
        words.read()
    })?;
    lab.budget("atomics in global memory", "atom.global:lanes", 0..=expected.len() as u64);
    Ok(())
}

pub fn abuffer(lab: &mut Lab) -> Result<()> {
    let (count, scan, fill) = (
        answer!(lab, voxelizer::count),
        answer!(lab, voxelizer::scan),
        answer!(lab, voxelizer::fill),
    );
    let (triangles, expected) = (triangles(), real_lists(Mode::Conservative)?);
    let own = || triangles.get(thread::global_index() as usize).copied();
    let lengths = |lists: &[Vec<u32>]| {
        cubes(|it| (!lists[it].is_empty()).then(|| heat(0.3 + lists[it].len() as f32 / 10.0)))
    };
    lab.compare("the list of voxel", &expected, lengths, |gpu| {
        let (mut counts, mut fragments) =
            (gpu.zeroed(expected.len())?, gpu.zeroed(expected.concat().len())?);
        let (each, out): (Atomic<u32>, _) = (counts.view_mut(), fragments.view_mut());
        gpu.sketch(8, 128, |()| own().map(|triangle| count(triangle, each)))?;
        gpu.sketch(1, 256, |Scratch { words }| scan(each.with_policy(), words.slice(0, 8)))?;
        gpu.sketch(8, 128, |()| {
            own().map(|triangle| fill(thread::global_index(), triangle, each, out))
        })?;
        let (fragments, mut start) = (fragments.read()?, 0);
        let list = |end: u32| {
            let range = std::mem::replace(&mut start, end as usize)..end as usize;
            let mut list = fragments.get(range).unwrap_or_default().to_vec();
            list.sort_unstable();
            list
        };
        Ok(counts.read()?.into_iter().map(list).collect())
    })?;
    lab.budget("loads by warps in the scan", "ld.global:warps", 0..=expected.len() as u64 / 16);
    Ok(())
}
