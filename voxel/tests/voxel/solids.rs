//! Solids, of closed and of open meshes.

use std::f64::consts::PI;

use glam::{UVec3, Vec3};
use lanepipe_device::Device;
use lanepipe_shading::sampling::hash;
use lanepipe_voxel::{Grid, Mode};

use crate::reference::tetrahedron_holds;
use crate::shapes::{Corners, all_voxels, ball, cuboid, scene_of, tetrahedron, unit_voxels};
use crate::{voxelize, voxelize_on};

#[test]
fn rays_through_edges_and_vertices_count_once() {
    let grid = unit_voxels([34, 12, 35]);
    // Corners on a coarse lattice of centres and corners put many centres on edges and faces. The
    // larger spreads reach out of the grid, and then far out of it.
    for seed in 0..90 {
        let (step, first) = [(1.0, 0.5), (4.0, 0.5), (3.5, 0.0), (12.0, -23.5), (5e5, -2e6 + 0.5)]
            [seed as usize % 5];
        let coordinate = |index: u32| first + step * (hash(seed, index) % 9) as f32;
        let corners =
            [0, 3, 6, 9].map(|i| Vec3::new(coordinate(i), coordinate(i + 1), coordinate(i + 2)));
        let solid = voxelize(&scene_of(&tetrahedron(corners)), &grid, Mode::Solid);
        let wrong =
            all_voxels(&grid).find(|&voxel| solid.get(voxel) != tetrahedron_holds(corners, voxel));
        assert_eq!(wrong, None, "{corners:?}");
        assert!(!solid.is_from_open_mesh(), "{corners:?}");
    }
}

#[test]
fn a_box_through_centres_holds_its_lower_faces_only() {
    let grid = unit_voxels([40; 3]);
    let solid =
        voxelize(&scene_of(&cuboid([2.5, 31.5, 0.5], [32.5, 39.5, 7.5])), &grid, Mode::Solid);
    let holds = |at: UVec3| (2..32).contains(&at.x) && (31..39).contains(&at.y) && at.z < 7;
    assert!(all_voxels(&grid).all(|voxel| solid.get(voxel) == holds(voxel)));
}

#[test]
fn a_balls_volume_converges() {
    let scene = scene_of(&ball(7));
    let errors = [16, 64, 256].map(|size| {
        let grid = Grid::around(scene.bounds(), [size; 3]).unwrap();
        let solid = voxelize_on(&Device::Cpu, &scene, &grid, Mode::Solid);
        assert!(!solid.is_from_open_mesh());
        (solid.count() as f64 * grid.voxel_size().element_product() / (4.0 / 3.0 * PI) - 1.0).abs()
    });
    assert!(errors[0] > errors[1] && errors[1] > errors[2] && errors[2] < 3e-4, "{errors:?}");
}

#[test]
fn a_hollow_stays_empty_and_a_grid_within_a_mesh_is_full() {
    let (outer, inner) = (cuboid([-5.0; 3], [100.0; 3]), cuboid([10.0; 3], [20.0; 3]));
    let grid = unit_voxels([70, 33, 40]);
    assert_eq!(voxelize(&scene_of(&outer), &grid, Mode::Solid).count(), 70 * 33 * 40);
    assert_eq!(
        voxelize(&scene_of(&[outer, inner].concat()), &grid, Mode::Solid).count(),
        70 * 33 * 40 - 1000
    );
}

#[test]
fn holes_leave_no_streaks() {
    let grid = Grid::new([-1.5; 3], [1.5; 3], [72; 3]).unwrap();
    let closed = voxelize(&scene_of(&ball(4)), &grid, Mode::Solid);
    for holes in
        [&[Vec3::NEG_Y][..], &[Vec3::X, Vec3::NEG_X], &[Vec3::X, Vec3::Z], &[Vec3::ONE.normalize()]]
    {
        let is_kept = |corners: &Corners| holes.iter().all(|hole| corners[0].dot(*hole) < 0.96);
        let open = voxelize(
            &scene_of(&ball(4).into_iter().filter(is_kept).collect::<Vec<_>>()),
            &grid,
            Mode::Solid,
        );
        assert!(open.is_from_open_mesh());
        assert!(open.iter().all(|voxel| closed.get(voxel)), "{holes:?}");
        // Only voxels at a hole are in doubt.
        let is_at_hole =
            |voxel| holes.iter().any(|hole| grid.center_of(voxel).as_vec3().dot(*hole) > 0.75);
        assert!(closed.iter().all(|voxel| open.get(voxel) || is_at_hole(voxel)), "{holes:?}");
    }
}

#[test]
fn a_tube_is_filled_and_a_sheet_is_not() {
    let (sides, grid) = (cuboid([4.0; 3], [20.0; 3]), unit_voxels([24; 3]));
    for (triangles, count) in
        [(&sides[..8], 16 * 16 * 16), (&sides[2..], 16 * 16 * 16), (&sides[4..6], 0)]
    {
        let solid = voxelize(&scene_of(triangles), &grid, Mode::Solid);
        assert_eq!((solid.count(), solid.is_from_open_mesh()), (count, true));
    }
}
