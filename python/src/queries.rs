//! Rays, points and voxels, in pieces that Ctrl-C can come between.

use std::ops::Range;

use bytemuck::cast_slice;
use lanepipe::glam::Vec3;
use lanepipe::raytrace::{Hit, PointBvh, Query, Ray};
use lanepipe::voxel::{Grid, Inside, Mode, Voxelizer};
use lanepipe::{Device, Geometry, device};
use pyo3::prelude::*;

use crate::error::{Result, invalid};
use crate::scene::{Engines, In};
use crate::workers::Workers;

/// The cpu answers this many rays or points on one thread.
const TINY: usize = 256;

/// Enough to fill a card, and little enough for a CPU to answer Ctrl-C within a second or so.
fn pieces(device: &Device, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let most = if device.kind() == lanepipe::Choice::Cuda { 1 << 22 } else { 1 << 18 };
    (0..len).step_by(most).map(move |first| first..len.min(first + most))
}

/// Origins, directions, tmin and tmax. Each has an entry for every ray, or one for all.
#[derive(FromPyObject)]
pub struct Rays<'py>(In<'py, f32>, In<'py, f32>, In<'py, f32>, In<'py, f32>);
type RaySlices<'a> = (&'a [Vec3], &'a [Vec3], &'a [f32], &'a [f32]);

impl Rays<'_> {
    pub fn slices(&self) -> Result<RaySlices<'_>> {
        Ok((
            cast_slice(self.0.as_slice()?),
            cast_slice(self.1.as_slice()?),
            self.2.as_slice()?,
            self.3.as_slice()?,
        ))
    }
}

fn trace<A: Query>(
    engines: &mut Engines,
    workers: Workers,
    (origins, directions, tmin, tmax): RaySlices,
    len: usize,
    mut keep: impl FnMut(usize, A) + Send,
) -> Result<()> {
    fn at<T: Copy>(values: &[T], index: usize) -> T {
        values[index.min(values.len() - 1)]
    }
    let ray = |i| Ray {
        origin: at(origins, i),
        tmin: at(tmin, i),
        direction: at(directions, i),
        tmax: at(tmax, i),
    };
    let is_tiny = len <= TINY && engines.geometry.device().gpu().is_none();
    let bvh = engines.renderer()?.bvh();
    pieces(&bvh.device(), len).try_for_each(|piece| {
        workers.run_unless(is_tiny, || {
            let (rays, mut answers) =
                (Vec::from_iter(piece.clone().map(ray)), vec![A::zeroed(); piece.len()]);
            bvh.cast(&rays, &mut answers)?;
            piece.zip(answers).for_each(|(index, answer)| keep(index, answer));
            Ok(())
        })
    })
}

pub fn cast(
    engines: &mut Engines,
    workers: Workers,
    rays: RaySlices,
    (ids, ts, uvs): (&mut [u32], &mut [f32], &mut [[f32; 2]]),
) -> Result<()> {
    trace(engines, workers, rays, ids.len(), |i, Hit { t, id, u, v }| {
        (ids[i], ts[i], uvs[i]) = (id, t, [u, v])
    })
}

pub fn occluded(
    engines: &mut Engines,
    workers: Workers,
    rays: RaySlices,
    answers: &mut [bool],
) -> Result<()> {
    trace(engines, workers, rays, answers.len(), |i, is_hit: u32| answers[i] = is_hit != 0)
}

pub fn ask<A: Send>(
    engines: &mut Engines,
    workers: Workers,
    (points, answers): (&[Vec3], &mut [A]),
    question: impl Fn(&PointBvh, &[Vec3], &mut [A]) -> device::Result<()> + Sync,
) -> Result<()> {
    let is_tiny = points.len() <= TINY && engines.geometry.device().gpu().is_none();
    let bvh = &*engines.points()?;
    pieces(&bvh.device(), points.len()).try_for_each(|piece| {
        workers
            .run_unless(is_tiny, || Ok(question(bvh, &points[piece.clone()], &mut answers[piece])?))
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Voxels {
    size: [u32; 3],
    bounds: Option<[[f64; 3]; 2]>,
    mode: String,
    inside: String,
}

/// The value that has this name.
pub fn choose<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let names = Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
    let chosen = choices.iter().find(|(known, _)| *known == name);
    chosen
        .map(|(_, value)| *value)
        .ok_or_else(|| invalid(format!("`{argument}` is one of {names}, not {name:?}")))
}

/// Sets the cells that are occupied, and gives the grid's corners.
pub fn voxelize(
    geometry: Geometry<'static>,
    Voxels { size, bounds, mode, inside }: Voxels,
    cells: &mut [bool],
) -> Result<[[f64; 3]; 2]> {
    let mode = choose(
        "mode",
        &mode,
        &[("conservative", Mode::Conservative), ("thin", Mode::Thin), ("solid", Mode::Solid)],
    )?;
    let inside = choose(
        "inside",
        &inside,
        &[("winding", Inside::Winding), ("parity", Inside::Parity), ("enclosed", Inside::Enclosed)],
    )?;
    let grid = match bounds {
        Some([min, max]) => Grid::new(min, max, size)?,
        None => Grid::around(geometry.bounds(), size)?,
    };
    let voxels = Workers::apart(move || {
        Ok(Voxelizer::new(geometry.device())?
            .with_inside(inside)
            .occupancy(&geometry, &grid, mode)?)
    })?;
    for voxel in voxels.iter() {
        let ([x, y, z], [_, rows, columns]) =
            (voxel.to_array().map(|it| it as usize), size.map(|it| it as usize));
        cells[(x * rows + y) * columns + z] = true;
    }
    Ok([grid.min().into(), grid.max().into()])
}
