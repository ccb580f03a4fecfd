//! Small meshes with known voxels.

use glam::{DVec3, UVec3, Vec3};
use lanepipe_scenes::Scene;
use lanepipe_voxel::Grid;

pub type Corners = [Vec3; 3];

pub fn scene_of(triangles: &[Corners]) -> Scene {
    let indices = (0..triangles.len() as u32).map(|id| [3 * id, 3 * id + 1, 3 * id + 2]);
    Scene::new(triangles.as_flattened().to_vec(), indices.collect()).unwrap()
}

pub fn corners_of(scene: &Scene) -> Vec<Corners> {
    scene.triangles().iter().map(|ids| ids.map(|id| scene.positions()[id as usize])).collect()
}

/// Two triangles for each side, in the order -x, +x, -y, +y, -z, +z. Their winding is mixed.
pub fn cuboid(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Vec<Corners> {
    let ends = [min.into(), max.into()];
    let side = move |index: usize| {
        let corner = |u: usize, v: usize| {
            let mut picks = [index % 2, u, v];
            picks.rotate_right(index / 2);
            Vec3::new(ends[picks[0]].x, ends[picks[1]].y, ends[picks[2]].z)
        };
        [[corner(0, 0), corner(1, 0), corner(1, 1)], [corner(0, 0), corner(1, 1), corner(0, 1)]]
    };
    (0..6).flat_map(side).collect()
}

pub fn tetrahedron([a, b, c, d]: [Vec3; 4]) -> Vec<Corners> {
    vec![[a, b, c], [a, b, d], [a, c, d], [b, c, d]]
}

/// A sphere of radius 1 about the origin: an octahedron, divided `levels` times.
pub fn ball(levels: u32) -> Vec<Corners> {
    let sign = |bits: u32| if bits & 1 == 0 { 1.0 } else { -1.0 };
    let octant = |i: u32| [Vec3::X * sign(i), Vec3::Y * sign(i >> 1), Vec3::Z * sign(i >> 2)];
    (0..levels).fold((0..8).map(octant).collect(), |triangles: Vec<Corners>, _| {
        let divide = |[a, b, c]: Corners| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        triangles.into_iter().flat_map(divide).collect()
    })
}

/// A grid whose voxel coordinates are world coordinates.
pub fn unit_voxels(size: [u32; 3]) -> Grid {
    Grid::new(DVec3::ZERO, UVec3::from(size).as_dvec3(), size).unwrap()
}

pub fn all_voxels(grid: &Grid) -> impl Iterator<Item = UVec3> + use<> {
    let size = grid.size();
    (0..size.x).flat_map(move |x| {
        (0..size.y).flat_map(move |y| (0..size.z).map(move |z| UVec3::new(x, y, z)))
    })
}
