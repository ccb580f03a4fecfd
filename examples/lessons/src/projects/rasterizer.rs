//! The stages of the binned rasterizer.

use anyhow::Result;
use glam::{IVec2, ivec2};
use lanepipe_device::Device;
use lanepipe_first_steps::{Lab, Picture, answer};
use lanepipe_intrinsics::thread;
use lanepipe_raster::{Cull, Options, Outputs, Rasterizer};
use lanepipe_raster_kernels::rules::{Edges, Projection, SUBPIXELS, ScreenVertex, Triangle};
use lanepipe_scenes::Tables;
use lanepipe_shading::heat;

use super::rings::{self, RINGS, TRIANGLES};
use crate::{exercises, solutions};

/// The pixels along the image, a bin and a tile.
pub const SIDE: i32 = 128;
pub const BIN: IVec2 = IVec2::splat(32);
pub const TILE: IVec2 = ivec2(8, 4);

/// A pixel's centre, in 1/256 pixel from the image's centre, as a triangle's corners are.
pub fn sample_of(pixel: IVec2) -> IVec2 {
    (pixel - SIDE / 2) * SUBPIXELS + SUBPIXELS / 2
}

/// Whether the triangle's box reaches the centres of the `size` pixels from `corner` on.
pub fn touches(triangle: &Triangle, corner: IVec2, size: IVec2) -> bool {
    let [a, b, c] = triangle.corners;
    a.min(b).min(c).cmple(sample_of(corner + size - 1)).all()
        && a.max(b).max(c).cmpge(sample_of(corner)).all()
}

/// The first pixel of each bin, or of each tile.
fn corners_of(size: IVec2) -> Vec<IVec2> {
    let count = SIDE / size;
    (0..count.x * count.y).map(|index| ivec2(index % count.x, index / count.x) * size).collect()
}

fn snapped() -> Result<Vec<[ScreenVertex; 3]>> {
    let projection = Projection::new(&rings::view(SIDE as u32)?);
    Ok(TRIANGLES[..RINGS]
        .iter()
        .map(|corners| corners.map(|it| projection.apply(it).snap()))
        .collect())
}

fn queue() -> Result<Vec<Triangle>> {
    Ok((0..)
        .zip(snapped()?)
        .filter_map(|(id, corners)| Triangle::new(id, corners, Cull::Back))
        .collect())
}

fn list(queue: &[Triangle], corner: IVec2, size: IVec2) -> Vec<u32> {
    (0..).zip(queue).filter(|(_, it)| touches(it, corner, size)).map(|(slot, _)| slot).collect()
}

fn outline(picture: &mut Picture, zoom: i32, corners: [IVec2; 3]) {
    let at = corners
        .map(|it| ((it.as_vec2() / SUBPIXELS as f32 + (SIDE / 2) as f32) * zoom as f32).into());
    (0..3).for_each(|edge| picture.line(at[edge], at[(edge + 1) % 3], [30, 40, 60]));
}

pub fn setup(lab: &mut Lab) -> Result<()> {
    let (kernel, snapped) = (answer!(lab, rasterizer::setup), snapped()?);
    let facts = |queue: &[Triangle]| Vec::from_iter(queue.iter().map(|it| (it.id, it.corners)));
    let wireframe = |queue: &[(u32, [IVec2; 3])]| {
        let mut picture = Picture::new(256, 256, |_| [245; 3]);
        queue.iter().for_each(|&(_, corners)| outline(&mut picture, 2, corners));
        Some(picture)
    };
    lab.compare(
        "the queue's triangle, in the order of ids, number",
        &facts(&queue()?),
        wireframe,
        |gpu| {
            let (snapped, mut queue, mut len) =
                (gpu.upload(&snapped)?, gpu.zeroed(RINGS)?, gpu.zeroed(1)?);
            let views = (queue.view_mut(), len.view_mut());
            gpu.sketch(8, 128, |()| kernel(snapped.view(), views.0, views.1))?;
            let mut queue = queue.read()?;
            queue.truncate(len.get(0)? as usize);
            queue.sort_by_key(|it| it.id);
            Ok(facts(&queue))
        },
    )?;
    lab.budget("atomics", "atom.global:lanes", 0..=32);
    lab.budget("collectives", "collective:warps", 0..=2 * 32);
    lab.budget("reads of a lane mask", "lanemask:lanes", 1..=2 * 1024);
    Ok(())
}

pub fn bin(lab: &mut Lab) -> Result<()> {
    let (kernel, queue, bins) = (answer!(lab, rasterizer::bin), queue()?, corners_of(BIN));
    let load = |lists: &[Vec<u32>]| {
        let color = |pixel: usize| {
            rings::to_color(heat(
                0.3 + lists[pixel / 256 / 64 * 4 + pixel % 256 / 64].len() as f32 / 200.0,
            ))
        };
        let mut picture = Picture::new(256, 256, color);
        let listed = lists.iter().flatten().filter_map(|&slot| queue.get(slot as usize));
        listed.for_each(|it| outline(&mut picture, 2, it.corners));
        Some(picture)
    };
    lab.compare(
        "the list of bin",
        &Vec::from_iter(bins.iter().map(|&it| list(&queue, it, BIN))),
        load,
        |gpu| {
            let (queue, mut lists) = (gpu.upload(&queue)?, gpu.zeroed(bins.len() * RINGS)?);
            let all = lists.view_mut();
            let lens = gpu.sketch(bins.len() as u32, 32, |()| {
                let bin = thread::block_index();
                kernel(
                    queue.view(),
                    bins[bin as usize],
                    all.slice(bin * RINGS as u32, RINGS as u32),
                )
            })?;
            let filled =
                |(list, &len): (&[u32], &u32)| list.iter().copied().take(len as usize).collect();
            Ok(lists.read()?.chunks(RINGS).zip(lens.iter().step_by(32)).map(filled).collect())
        },
    )?;
    let rounds = (bins.len() * queue.len().div_ceil(32)) as u64;
    lab.budget("ballots", "vote.ballot:warps", 1..=rounds);
    lab.budget("reads of a lane mask", "lanemask:lanes", 1..=2 * 32 * rounds);
    Ok(())
}

/// Triangles whose edges all run through pixels' centres.
fn fan() -> impl Iterator<Item = Triangle> {
    let vertex = |(x, y)| ScreenVertex { at: sample_of(ivec2(x, y) * 9 + 4), depth: 0 };
    let rim = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1)];
    (0..8).map(move |side| {
        Triangle::unculled(0, [(1, 1), rim[side], rim[(side + 1) % 8]].map(vertex))
    })
}

pub fn coverage(lab: &mut Lab) -> Result<()> {
    let (kernel, triangles) =
        (answer!(lab, rasterizer::coverage), Vec::from_iter(fan().chain(queue()?)));
    let tiles = corners_of(TILE);
    let tiles_of = |triangle| {
        tiles.iter().filter(move |&&it| touches(triangle, it, TILE)).map(move |&it| (triangle, it))
    };
    let pairs = Vec::from_iter(triangles.iter().flat_map(tiles_of));
    let in_tile = |lane: i32| ivec2(lane % TILE.x, lane / TILE.x);
    let real = |&(triangle, corner): &(&Triangle, IVec2)| {
        let edges = Edges::new(triangle.corners, sample_of(corner));
        (0..32)
            .filter(|&lane| Edges::is_inside(edges.at(in_tile(lane).as_uvec2())))
            .map(|lane| 1_u32 << lane)
            .sum()
    };
    let overdraw = |masks: &[u32]| {
        let mut counts = vec![0.0; (SIDE * SIDE) as usize];
        for (mask, (_, corner)) in masks.iter().zip(&pairs) {
            let covered =
                (0..32).filter(|lane| mask >> lane & 1 != 0).map(|lane| corner + in_tile(lane));
            covered.for_each(|pixel| counts[(pixel.y * SIDE + pixel.x) as usize] += 1.0);
        }
        Some(Picture::new(SIDE as u32, SIDE as u32, |pixel| {
            rings::to_color(heat(counts[pixel] / 3.0))
        }))
    };
    lab.compare("mask", &Vec::from_iter(pairs.iter().map(real)), overdraw, |gpu| {
        let masks = gpu.sketch(pairs.len() as u32, 32, |()| {
            let (triangle, corner) = pairs[thread::block_index() as usize];
            kernel(triangle, corner).0
        })?;
        Ok(masks.into_iter().step_by(32).collect())
    })?;
    lab.budget("ballots", "vote.ballot:warps", pairs.len() as u64..=3 * pairs.len() as u64);
    Ok(())
}

pub fn fine(lab: &mut Lab) -> Result<()> {
    let (kernel, queue, tiles) = (answer!(lab, rasterizer::fine), queue()?, corners_of(TILE));
    let scene = rings::scene(&TRIANGLES[..RINGS])?;
    let (tables, options) =
        (Tables::new(&scene)?, Options::default().cull(Cull::Back).outputs(Outputs::IDS));
    let mut real = Rasterizer::new(&Device::Cpu, &tables)?;
    let expected = &real.draw(&rings::view(SIDE as u32)?, &options)?.ids;
    lab.compare(
        "the id of pixel",
        expected,
        |ids| rings::shaded(ids, rings::albedo),
        |gpu| {
            let lists = corners_of(BIN).into_iter().map(|it| gpu.upload(&list(&queue, it, BIN)));
            let lists = lists.collect::<Result<Vec<_>, _>>()?;
            let (queue, mut ids) = (gpu.upload(&queue)?, gpu.zeroed(expected.len())?);
            let out = ids.view_mut();
            gpu.sketch(tiles.len() as u32, 32, |()| {
                let corner = tiles[thread::block_index() as usize];
                let bin = corner / BIN;
                kernel(
                    queue.view(),
                    lists[(bin.y * SIDE / BIN.x + bin.x) as usize].view(),
                    corner,
                    out,
                )
            })?;
            ids.read()
        },
    )?;
    lab.budget("stores", "st.global:lanes", 0..=expected.len() as u64);
    lab.budget("ballots", "vote.ballot:warps", 1..=8000);
    Ok(())
}
