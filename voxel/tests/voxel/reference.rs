//! Brute force that shares nothing with the voxelizer.

use std::collections::HashSet;

use glam::{DVec3, UVec3};
use lanepipe_voxel::Grid;

use crate::shapes::Corners;

/// The 13 separating axes of a triangle and a cube, in `f64`.
fn overlaps(corners: [DVec3; 3], centre: DVec3, half_side: f64) -> bool {
    let [a, b, c] = corners.map(|corner| corner - centre);
    let edges = [b - a, c - b, a - c];
    let crosses = edges.into_iter().flat_map(|edge| DVec3::AXES.map(|axis| axis.cross(edge)));
    DVec3::AXES.into_iter().chain([edges[0].cross(edges[1])]).chain(crosses).all(|axis| {
        let along = DVec3::new(a.dot(axis), b.dot(axis), c.dot(axis));
        let radius = half_side * axis.abs().element_sum();
        along.min_element() <= radius && along.max_element() >= -radius
    })
}

/// The voxels that a triangle overlaps when they are grown by `margin` on every side.
pub fn touched(corners: Corners, grid: &Grid, margin: f64) -> Vec<UVec3> {
    let [a, b, c] = corners;
    if a == b || b == c || c == a || corners.iter().any(|corner| !corner.is_finite()) {
        return Vec::new();
    }
    let corners = corners.map(|corner| (corner.as_dvec3() - grid.min()) / grid.voxel_size());
    let mut found = Vec::new();
    let mut cubes = vec![(UVec3::ZERO, grid.size().max_element().next_power_of_two())];
    while let Some((first, side)) = cubes.pop() {
        let half = f64::from(side) / 2.0;
        let slack = if side == 1 { 0.0 } else { 0.1 };
        if first.cmpge(grid.size()).any()
            || !overlaps(corners, first.as_dvec3() + half, half + margin + slack)
        {
            continue;
        }
        if side == 1 {
            found.push(first);
        } else {
            let octant = |i: u32| UVec3::new(i & 1, i >> 1 & 1, i >> 2);
            cubes.extend((0..8).map(|i| (first + octant(i) * (side / 2), side / 2)));
        }
    }
    found
}

/// Asserts that `voxels` has every voxel that is touched, and none over 1/100 voxel from a triangle.
#[track_caller]
pub fn assert_conservative(
    voxels: impl Iterator<Item = UVec3>,
    triangles: &[Corners],
    grid: &Grid,
) {
    let within = |margin: f64| -> HashSet<UVec3> {
        triangles.iter().flat_map(|&corners| touched(corners, grid, margin)).collect()
    };
    let voxels: HashSet<UVec3> = voxels.collect();
    assert_eq!(within(0.0).difference(&voxels).next(), None, "missed in {grid:?}");
    assert_eq!(voxels.difference(&within(0.01 / 3f64.sqrt())).next(), None, "added in {grid:?}");
}

/// Whether a tetrahedron with corners at multiples of 1/2 holds a voxel's centre, once that has
/// taken a tiny step along x, a far smaller one along y and a smaller one still along z.
pub fn tetrahedron_holds(corners: [glam::Vec3; 4], voxel: UVec3) -> bool {
    let doubled = corners.map(|corner| (corner * 2.0).to_array().map(|at| at as i128));
    let centre = (voxel * 2 + 1).to_array().map(i128::from);
    let minus = |a: [i128; 3], b: [i128; 3]| [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    (0..4).all(|apex| {
        let [a, b, c] = [1, 2, 3].map(|step| doubled[(apex + step) % 4]);
        let (u, v) = (minus(b, a), minus(c, a));
        let normal =
            [0, 1, 2].map(|i| u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
        let height = |point| (0..3).map(|i| normal[i] * minus(point, a)[i]).sum::<i128>();
        let side = [height(centre)].into_iter().chain(normal).find(|&term| term != 0);
        side.map(i128::signum) == Some(height(doubled[apex]).signum())
    })
}
