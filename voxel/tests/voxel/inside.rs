//! The other rules for a solid's inside, and the alpha test.

use std::f64::consts::PI;

use glam::{DVec3, UVec3, Vec2, Vec3};
use lanepipe_device::Device;
use lanepipe_scenes::{
    AlphaMode, DeviceScene, Filter, Material, Size, Tables, Texture, TextureRef,
};
use lanepipe_voxel::{FragmentCount, Grid, Inside, Mode, Occupancy, Voxelizer, parts_overlap};

use crate::shapes::{Corners, all_voxels, ball, cuboid, scene_of, unit_voxels};
use crate::{emu, voxelize};

fn solid(triangles: &[Corners], grid: &Grid, inside: Inside) -> Occupancy {
    let mut voxelizer = Voxelizer::new(&Device::Cpu).unwrap().with_inside(inside);
    voxelizer.occupancy(&Tables::new(&scene_of(triangles)).unwrap(), grid, Mode::Solid).unwrap()
}

fn reversed(triangles: &[Corners]) -> Vec<Corners> {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// A convex shape's triangles, all turned to face outwards.
fn outwards(triangles: Vec<Corners>) -> Vec<Corners> {
    let centre = triangles.as_flattened().iter().sum::<Vec3>() / (3 * triangles.len()) as f32;
    let turn = |[a, b, c]: Corners| {
        if (b - a).cross(c - a).dot(a - centre) > 0.0 { [a, b, c] } else { [a, c, b] }
    };
    triangles.into_iter().map(turn).collect()
}

fn cube(low: f32, high: f32) -> Vec<Corners> {
    outwards(cuboid([low; 3], [high; 3]))
}

#[test]
fn each_rule_has_its_own_answer_to_overlaps_cavities_and_doubled_faces() {
    let (grid, whole) = (unit_voxels([40; 3]), cube(2.0, 36.0));
    let [big, small, overlap] = [34, 10, 4].map(|side: u64| side.pow(3));
    for (other, counts) in [
        (cube(-30.0, 6.0), [big + 216 - 2 * overlap, big + 216 - overlap, big + 216 - overlap]),
        (reversed(&cube(10.0, 20.0)), [big - small, big - small, big]),
        (reversed(&whole), [0, 0, big]),
    ] {
        let mesh = [whole.clone(), other].concat();
        let rules = [Inside::Parity, Inside::Winding, Inside::Enclosed];
        assert_eq!(rules.map(|rule| solid(&mesh, &grid, rule).count()), counts);
        let overlaps = parts_overlap(&Tables::new(&scene_of(&mesh)).unwrap(), &grid).unwrap();
        assert_eq!(overlaps, counts[0] != counts[1]);
    }
}

#[test]
fn on_a_plain_closed_mesh_all_rules_agree_on_every_device() {
    let grid = Grid::new([-1.1, -0.7, -1.2], [0.8, 1.1, 0.9], [37, 45, 70]).unwrap();
    let (mixed, convex) = (ball(3), outwards(ball(3)));
    let exact = voxelize(&scene_of(&mixed), &grid, Mode::Solid);
    assert_eq!(solid(&mixed, &grid, Inside::Enclosed), exact);
    assert_eq!(solid(&reversed(&convex), &grid, Inside::Winding), exact);

    let (device, scene) = (emu(), scene_of(&convex));
    let uploaded = DeviceScene::new(device.gpu().unwrap(), &Tables::new(&scene).unwrap()).unwrap();
    let mut voxelizer = Voxelizer::new(&device).unwrap().with_inside(Inside::Winding);
    assert_eq!(voxelizer.occupancy(&uploaded, &grid, Mode::Solid).unwrap(), exact);
    // The emulator's memory is the host's.
    let bits = voxelizer.occupancy_on_device(&uploaded, &grid, Mode::Solid).unwrap();
    assert!(all_voxels(&grid).all(|voxel| bits.get(voxel) == exact.get(voxel)));
}

/// The sum of the triangles' solid angles, each as the excess of its spherical angles (Girard).
fn winding_number(triangles: &[Corners], point: DVec3) -> f64 {
    let solid_angle = |corners: &Corners| {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3() - point);
        let angle = |at: DVec3, p: DVec3, q: DVec3| at.cross(p).angle_between(at.cross(q));
        (angle(a, b, c) + angle(b, c, a) + angle(c, a, b) - PI) * a.dot(b.cross(c)).signum()
    };
    triangles.iter().map(solid_angle).sum::<f64>() / (4.0 * PI)
}

#[test]
fn an_open_mesh_follows_its_winding_number() {
    let mut bowl = outwards(ball(2));
    bowl.retain(|corners| corners.iter().any(|corner| corner.y < 0.4));
    let moved = Vec::from_iter(bowl.iter().map(|it| it.map(|corner| corner * 0.7 + 0.5)));
    let (mesh, grid) =
        ([bowl, moved].concat(), Grid::new([-1.31; 3], [1.33; 3], [36, 20, 24]).unwrap());
    let voxels = solid(&mesh, &grid, Inside::Winding);
    assert!(voxels.count() > 3000);
    for voxel in all_voxels(&grid) {
        let exact = winding_number(&mesh, grid.center_of(voxel));
        assert!(
            voxels.get(voxel) == (exact > 0.5) || (exact - 0.5).abs() < 0.03,
            "{voxel}: {exact}"
        );
    }
}

#[test]
fn the_outside_gets_round_corners_and_through_holes() {
    // A cup that is open towards +z, under a lid that floats above it or rests on it.
    let cup = &cuboid([2.0; 3], [8.0; 3])[..10];
    for (lid_at, count) in [(9.0, 100), (8.0, 100 + 216)] {
        let mesh = [cup, &cuboid([0.0, 0.0, lid_at], [10.0, 10.0, lid_at + 1.0])].concat();
        assert_eq!(solid(&mesh, &unit_voxels([12; 3]), Inside::Enclosed).count(), count);
    }
}

#[test]
fn the_alpha_test_leaves_a_cutouts_holes_empty() {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::ZERO, Vec2::ONE, Vec2::Y];
    let card = corners.map(|uv| (uv * 40.0).extend(0.5));
    let texels = [255, 0, 0, 0].map(|alpha| [9, 9, 9, alpha]);
    let mut texture = Texture::new(Size::new(2, 2).unwrap(), texels.into()).unwrap();
    texture.filter = Filter::Nearest;
    let mut leaf = Material::default();
    (leaf.alpha_mode, leaf.base_color_texture) = (AlphaMode::Mask, Some(TextureRef::new(0)));
    let scene = scene_of(card.as_chunks().0)
        .with_uvs(0, corners.into())
        .and_then(|scene| scene.with_textures(vec![texture]))
        .and_then(|scene| scene.with_materials(vec![leaf], Vec::new()))
        .unwrap();
    let (tables, grid) = (Tables::new(&scene).unwrap(), unit_voxels([40, 40, 1]));
    assert_eq!(voxelize(&scene, &grid, Mode::Thin).count(), 1600);
    for device in [Device::Cpu, emu()] {
        let mut voxelizer = Voxelizer::new(&device).unwrap().with_alpha_test(true);
        let voxels = voxelizer.occupancy(&tables, &grid, Mode::Thin).unwrap();
        assert!(voxels.count() == 400 && voxels.iter().all(|it| it.cmplt(UVec3::splat(20)).all()));
        let counts = voxelizer.values(&tables, &grid, Mode::Thin, &FragmentCount).unwrap();
        let fragments = voxelizer.fragments(&tables, &grid, Mode::Thin, &FragmentCount).unwrap();
        assert_eq!(counts.occupancy(), &voxels);
        assert_eq!(counts.values().iter().sum::<u32>() as usize, fragments.len());
        assert!(voxelizer.occupancy(&tables, &grid, Mode::Solid).is_err());
    }
}
