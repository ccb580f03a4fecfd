//! Validates triangles where they lie, and measures them.

use glam::Vec3;
use lanepipe_device::{Array, Buffer};
use lanepipe_primitives_kernels::mesh::{Check, Findings, check_mesh};
use rayon::prelude::*;

use crate::error::invalid;
use crate::mesh::check_counts;
use crate::{Bounds, Error, Result};

/// Triangles handled by one task. It is fixed so that sums do not depend on the number of threads.
pub(crate) const CHUNK: usize = 1 << 16;

/// Checks the counts and every index, and gives the bounds of the finite triangles. If either array
/// is on a GPU, a kernel does that.
pub(crate) fn check(positions: Array<Vec3>, triangles: Array<[u32; 3]>) -> Result<Bounds> {
    let gpu = match (positions, triangles) {
        (Array::Host(positions), Array::Host(triangles)) => {
            return Ok(on_host(positions, triangles)?.0);
        }
        (Array::Device(buffer), _) => buffer.gpu(),
        (_, Array::Device(buffer)) => buffer.gpu(),
    };
    on_gpu(positions.staged(&mut gpu.alloc(0)?)?, triangles.staged(&mut gpu.alloc(0)?)?)
}

fn on_gpu(positions: &Buffer<Vec3>, triangles: &Buffer<[u32; 3]>) -> Result<Bounds> {
    check_counts(positions.len() as u64, triangles.len() as u64)?;
    let gpu = positions.gpu();
    let mut words = gpu.zeroed(Findings::WORDS)?;
    let job = Check {
        positions: positions.view(),
        triangles: triangles.view(),
        findings: words.view_mut(),
    };
    let blocks = job.triangles.len().div_ceil(check_mesh().threads());
    gpu.launch(check_mesh(), blocks.min(gpu.resident_blocks(check_mesh())?), &job)?;
    let findings: Findings = bytemuck::cast_slice(&words.read()?)[0];
    if let Some(id) = findings.first_bad_triangle() {
        return Err(out_of_range(id as usize, triangles.get(id as usize)?, positions.len()));
    }
    Ok(findings.bounds().map_or(Bounds::EMPTY, |[min, max]| Bounds { min, max }).tidied())
}

/// Also gives the number of triangles that are not finite.
pub(crate) fn on_host(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<(Bounds, usize)> {
    check_counts(positions.len() as u64, triangles.len() as u64)?;
    if let Some(id) = triangles.iter().position(|&triangle| highest(triangle) >= positions.len()) {
        return Err(out_of_range(id, triangles[id], positions.len()));
    }
    let nothing = (Bounds::EMPTY, 0);
    let join = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
    let one = |[a, b, c]: [Vec3; 3]| (Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }, 1);
    let (bounds, finite) = triangles
        .par_chunks(CHUNK)
        .map(|chunk| finite_triangles(positions, chunk).map(one).fold(nothing, join))
        .reduce(|| nothing, join);
    Ok((bounds.tidied(), triangles.len() - finite))
}

fn highest([a, b, c]: [u32; 3]) -> usize {
    a.max(b).max(c) as usize
}

fn out_of_range(id: usize, triangle: [u32; 3], vertices: usize) -> Error {
    invalid!(
        "index out of range: triangle {id} uses vertex {}, but there are {vertices} vertices",
        highest(triangle)
    )
}

pub(crate) fn finite_triangles(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
) -> impl Iterator<Item = [Vec3; 3]> {
    let corners = triangles.iter().map(|triangle| triangle.map(|index| positions[index as usize]));
    corners.filter(|[a, b, c]| a.is_finite() && b.is_finite() && c.is_finite())
}
