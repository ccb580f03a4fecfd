//! Conservative and thin surfaces.

use std::collections::HashSet;

use glam::{DVec3, IVec3, Quat, UVec3, Vec3};
use lanepipe_device::Device;
use lanepipe_scenes::{Scene, Tables};
use lanepipe_voxel::conformance::soup;
use lanepipe_voxel::{Grid, Mode, Occupancy, TriangleId, Voxelizer};

use crate::reference::{assert_conservative, touched};
use crate::shapes::{Corners, all_voxels, ball, corners_of, cuboid, scene_of, unit_voxels};
use crate::{voxelize, voxelize_on};

#[test]
fn each_triangle_sets_just_the_voxels_that_it_touches() {
    for (seed, size) in [(1, [64; 3]), (2, [70, 33, 100]), (3, [1, 5, 1]), (4, [16; 3])] {
        let (scene, grid) =
            (soup(seed, 640).unwrap(), Grid::new([0.0; 3], [1.0; 3], size).unwrap());
        let mut voxelizer = Voxelizer::new(&Device::Cpu).unwrap();
        let tables = Tables::new(&scene).unwrap();
        let fragments =
            voxelizer.fragments(&tables, &grid, Mode::Conservative, &TriangleId).unwrap();
        let mut voxels_of = vec![Vec::new(); scene.triangles().len()];
        fragments.iter().for_each(|it| voxels_of[it.triangle as usize].push(it.voxel));
        for (corners, voxels) in corners_of(&scene).into_iter().zip(voxels_of) {
            assert_conservative(voxels.into_iter(), &[corners], &grid);
        }
    }
}

#[test]
fn rounding_stays_in_its_bounds_along_the_longest_side() {
    for (seed, size) in
        [(5, [4096, 9, 7]), (6, [6, 4096, 5]), (7, [8, 6, 4096]), (8, [4095, 4096, 1])]
    {
        let grid = Grid::new([0.0; 3], [1.0; 3], size).unwrap();
        let is_flat = size[2] == 1;
        let triangles = corners_of(&soup(seed, 320).unwrap());
        // In the flat grid only slivers have few enough voxels to check quickly.
        let chosen = triangles
            .into_iter()
            .enumerate()
            .filter(|(id, _)| id % 64 < 8 && (!is_flat || id % 5 == 0 && id % 7 != 0));
        for (_, corners) in chosen {
            let voxels =
                voxelize_on(&Device::Cpu, &scene_of(&[corners]), &grid, Mode::Conservative);
            assert_conservative(voxels.iter(), &[corners], &grid);
        }
    }
}

fn is_in(voxel: UVec3, first: u32, last: u32) -> bool {
    voxel.min_element() >= first && voxel.max_element() <= last
}

#[test]
fn a_face_on_a_voxel_plane_sets_both_sides_or_if_thin_the_upper() {
    let (scene, grid) = (scene_of(&cuboid([8.0; 3], [32.0; 3])), unit_voxels([40; 3]));
    let (conservative, thin) =
        (voxelize(&scene, &grid, Mode::Conservative), voxelize(&scene, &grid, Mode::Thin));
    for voxel in all_voxels(&grid) {
        assert_eq!(conservative.get(voxel), is_in(voxel, 7, 32) && !is_in(voxel, 9, 30), "{voxel}");
        assert_eq!(thin.get(voxel), is_in(voxel, 8, 32) && !is_in(voxel, 9, 31), "{voxel}");
    }
}

#[test]
fn a_cube_that_fills_its_grid_is_one_voxel_thick_wherever_it_lies() {
    for (min, side) in [(0.0, 1.0), (-0.3, 0.7), (1e6, 3.0), (-4e-9, 1e-9), (1e20, 1e19)] {
        let scene = scene_of(&cuboid([min; 3], [min + side; 3]));
        for size in [1, 2, 7, 33] {
            let grid = Grid::around(scene.bounds(), [size; 3]).unwrap();
            let shell = u64::from(size.pow(3) - size.saturating_sub(2).pow(3));
            assert_eq!(voxelize(&scene, &grid, Mode::Conservative).count(), shell, "{grid:?}");
            assert_eq!(voxelize(&scene, &grid, Mode::Thin).count(), shell, "{grid:?}");
            assert_eq!(
                voxelize(&scene, &grid, Mode::Solid).count(),
                u64::from(size.pow(3)),
                "{grid:?}"
            );
        }
    }
}

#[test]
fn a_flat_scene_lies_in_the_middle_of_its_grid() {
    let floor = scene_of(&cuboid([0.1, 5000.3, 0.1], [0.4, 6000.0, 0.4])[4..6]);
    for (size, mode, layers) in
        [(16, Mode::Conservative, 7..9), (16, Mode::Thin, 8..9), (15, Mode::Conservative, 7..8)]
    {
        let grid = Grid::around(floor.bounds(), [size; 3]).unwrap();
        let voxels = voxelize(&floor, &grid, mode);
        assert!(
            all_voxels(&grid).all(|voxel| voxels.get(voxel) == layers.contains(&voxel.y)),
            "{size} {mode:?}"
        );
    }
}

#[test]
fn a_mesh_far_from_the_origin_keeps_its_precision() {
    for offset in [Vec3::new(1e3, -2e4, 7e2), Vec3::new(-3e5, 1e6, 2e5)] {
        let triangles: Vec<Corners> =
            ball(2).iter().map(|it| it.map(|at| at * Vec3::new(3.0, 1.1, 2.3) + offset)).collect();
        let scene = scene_of(&triangles);
        let grid = Grid::around(scene.bounds(), [90; 3]).unwrap();
        assert_conservative(voxelize(&scene, &grid, Mode::Conservative).iter(), &triangles, &grid);
    }
}

#[test]
fn a_triangle_a_million_times_the_grid_is_as_exact() {
    let huge = [
        Vec3::new(-3e7, -1e7, -2e7),
        Vec3::new(3e7, 1e7 + 9.0, 2e7 + 30.0),
        Vec3::new(4e6, -2e7, 1e7),
    ];
    let grid = unit_voxels([48, 40, 44]);
    let voxels = voxelize(&scene_of(&[huge]), &grid, Mode::Conservative);
    assert!(voxels.count() > 100);
    assert_conservative(voxels.iter(), &[huge], &grid);
}

#[test]
fn collinear_corners_draw_a_line_but_a_repeated_one_draws_nothing() {
    let (a, step, grid) =
        (Vec3::new(1.25, 2.5, 3.75), Vec3::new(8.0, 5.0, 11.0), unit_voxels([40; 3]));
    let line = [a, a + step, a + 3.0 * step];
    let voxels = voxelize(&scene_of(&[line]), &grid, Mode::Conservative);
    assert_eq!(
        voxels.iter().collect::<HashSet<_>>(),
        touched(line, &grid, 0.0).into_iter().collect()
    );
    assert_eq!(voxelize(&scene_of(&[[a, a + step, a]]), &grid, Mode::Conservative).count(), 0);
}

/// The voxels that a flood through faces reaches from `start`.
fn flood(walls: &Occupancy, start: UVec3) -> HashSet<UVec3> {
    let (mut reached, mut front) = (HashSet::from([start]), vec![start]);
    while let Some(voxel) = front.pop() {
        for step in IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let next = voxel.wrapping_add_signed(step);
            if next.cmplt(walls.grid().size()).all() && !walls.get(next) && reached.insert(next) {
                front.push(next);
            }
        }
    }
    reached
}

#[test]
fn a_thin_surface_stops_a_flood_and_is_thinner() {
    let turned = |triangles: Vec<Corners>, angle: f32| -> Vec<Corners> {
        let turn = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), angle);
        triangles.iter().map(|corners| corners.map(|at| turn * at)).collect()
    };
    let cube = || cuboid([-0.5; 3], [0.5; 3]);
    // The octahedron and the plain cube pass exactly through voxels' centres and corners.
    for triangles in [ball(0), ball(2), ball(6), cube(), turned(cube(), 0.01), turned(cube(), 1.0)]
    {
        for size in [24, 25, 36] {
            let (scene, grid) =
                (scene_of(&triangles), Grid::new([-1.5; 3], [1.5; 3], [size; 3]).unwrap());
            let [thin, conservative] = [Mode::Thin, Mode::Conservative]
                .map(|mode| voxelize_on(&Device::Cpu, &scene, &grid, mode));
            assert!(!thin.get([size / 2; 3]));
            assert!(
                !flood(&thin, UVec3::splat(size / 2)).contains(&UVec3::ZERO),
                "{} triangles",
                triangles.len()
            );
            assert!(thin.iter().all(|voxel| conservative.get(voxel)));
        }
    }

    // A slanted plane has one voxel in each column along its dominant axis.
    let slope = [
        Vec3::new(-90.0, -3.1, -90.0),
        Vec3::new(200.0, 43.7, -90.0),
        Vec3::new(-90.0, 22.3, 200.0),
    ];
    assert_eq!(voxelize(&scene_of(&[slope]), &unit_voxels([40; 3]), Mode::Thin).count(), 40 * 40);
}

#[test]
fn impossible_grids_are_refused_with_the_limit() {
    let cause = |result: lanepipe_scenes::Result<Grid>| result.unwrap_err().to_string();
    assert!(cause(Grid::new([0.0; 3], [1.0; 3], [4097, 1, 1])).contains("4096"));
    assert!(cause(Grid::new([0.0; 3], [1.0; 3], [8, 0, 8])).contains("1x1x1"));
    assert!(cause(Grid::new([0.0; 3], [1.0, 0.0, 1.0], [8; 3])).contains("empty: y"));
    assert!(cause(Grid::new([0.0; 3], DVec3::NAN, [8; 3])).contains("finite"));
    assert!(cause(Grid::new([0.0; 3], [1e-40; 3], [8; 3])).contains("1e-36"));
    let nothing = Scene::new(Vec::new(), Vec::new()).unwrap();
    assert!(cause(Grid::around(nothing.bounds(), [8; 3])).contains("empty"));
    for mode in [Mode::Conservative, Mode::Solid] {
        assert_eq!(voxelize(&nothing, &unit_voxels([8; 3]), mode).count(), 0);
    }

    let vast = scene_of(&cuboid([-1e12; 3], [1e12; 3]));
    let refusal = Voxelizer::new(&Device::Cpu).unwrap().occupancy(
        &Tables::new(&vast).unwrap(),
        &unit_voxels([8; 3]),
        Mode::Thin,
    );
    assert!(refusal.unwrap_err().to_string().contains("2^30"));
}
