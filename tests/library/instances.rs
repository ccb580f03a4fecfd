use lanepipe::glam::{DAffine3, DVec3, Vec3};
use lanepipe::raster::{Options, Outputs};
use lanepipe::raytrace::render::{Mode, Renderer, Settings};
use lanepipe::raytrace::{Builder, Bvh, Ray, conformance};
use lanepipe::scenes::{Projection, UpAxis, hostile_instances};
use lanepipe::voxel::{self, Grid, Inside, MaterialColor, Normal, Voxelizer};
use lanepipe::{Camera, Instance, Tables};

use crate::*;

/// The scene with its instances, and a scene that has never had any.
fn both(seed: u32, copies: u32) -> [Scene; 2] {
    let scene = hostile_instances(seed, copies).unwrap();
    let flat = scene.clone().expanded().unwrap();
    assert_eq!((scene.instance_count(), flat.instance_count()), (copies as usize, 0));
    [scene, flat]
}

#[test]
fn counts_bounds_and_framing_are_those_of_the_expansion() {
    for seed in 0..20 {
        let [scene, flat] = both(seed, 1 + 7 * seed)
            .map(|it| it.upright([UpAxis::Y, UpAxis::Z][seed as usize % 2]));
        let measured = Scene::new(flat.positions().into(), flat.triangles().into()).unwrap();
        assert_eq!((scene.bounds(), scene.warnings()), (measured.bounds(), measured.warnings()));
        assert_eq!(
            (scene.positions().len(), scene.triangles()),
            (scene.vertex_count(), flat.triangles())
        );
        assert_eq!(scene.twin_count(), flat.twins().len());
        assert!((scene.area() / measured.area() - 1.0).abs() < 1e-6);
        assert_eq!(Camera::framing(&scene, 1.5), Camera::framing(&measured, 1.5));
    }
}

#[test]
fn rasterized_instances_have_the_bits_of_the_expansion_from_any_side() {
    for seed in 0..24 {
        let [scene, flat] = both(seed, [1, 60][usize::from(seed > 0)]);
        let lens =
            [Projection::Perspective { yfov_deg: 30.0 }, Projection::Orthographic { height: 1.0 }];
        let camera = Camera::new(
            Vec3::new(0.1, 0.2, 1.2),
            Vec3::ZERO,
            Vec3::Y,
            lens[seed as usize % 2],
            0.5,
            2.0,
        )
        .unwrap();
        let view = camera.orbit(f64::from(seed) / 24.0).unwrap().view(Size::new(48, 36).unwrap());
        let [found, expected] =
            [&scene, &flat].map(|it| rasterized(Tables::new(it).unwrap().geometry(), &view));
        assert_same_images(&found, &expected);
    }
}

#[test]
fn traced_instances_have_the_bits_of_the_expansion() {
    conformance::instances(&Device::Cpu, 150, 4000).unwrap();
    for mode in [Mode::Primary, Mode::AmbientOcclusion, Mode::Path] {
        let [found, expected] = both(5, 60).map(|scene| {
            let (tables, mut pixels) = (Tables::new(&scene).unwrap(), vec![0; 48 * 36]);
            let mut renderer =
                Renderer::new(&tables, Bvh::build(&Device::Cpu, &scene, Builder::Sah).unwrap())
                    .unwrap();
            renderer.draw_views(&[own_view(&scene)], &Settings::new(mode), 3, &mut pixels).unwrap();
            (pixels, renderer.read_linear().unwrap(), renderer.primary_hits().unwrap())
        });
        assert!(found == expected, "{mode:?}");
    }
}

#[test]
fn no_hit_is_lost_on_small_instances_far_from_their_meshes_or_the_origin() {
    let ball = Scene::load("builtin:sphere").unwrap();
    let count = ball.triangle_count() as u32;
    for (stored_at, placed_at) in [(0.0, 3000.0), (3000.0, 0.0), (-500.0, 500.0)] {
        let positions = ball.positions().iter().map(|&it| it + stored_at).collect();
        let turned = |turn: u32| {
            let linear = DAffine3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), turn.into());
            let shift = |by: f64| DAffine3::from_translation(DVec3::splat(by));
            Instance::new(
                0..count,
                shift(placed_at + f64::from(turn)) * linear * shift(-f64::from(stored_at)),
            )
        };
        let scene = Scene::new(positions, ball.triangles().into())
            .unwrap()
            .with_instances(&[0, 1, 2].map(turned))
            .unwrap();
        let flat = scene.clone().expanded().unwrap();
        let directions = [Vec3::X, Vec3::NEG_Y, Vec3::new(0.3, 0.1, -1.0)].into_iter().cycle();
        let rays: Vec<_> = flat
            .positions()
            .iter()
            .zip(directions)
            .map(|(&at, way)| Ray::new(at - way * 0.01, way))
            .collect();
        let expected =
            Bvh::build(&Device::Cpu, &flat, Builder::Sah).unwrap().closest(&rays).unwrap();
        for device in devices() {
            assert!(
                Bvh::build(&device, &scene, Builder::Sah).unwrap().closest(&rays).unwrap()
                    == expected
            );
        }
    }
}

#[test]
fn voxelized_instances_have_the_bits_of_the_expansion() {
    let [found, expected] = both(6, 60).map(|scene| {
        let (tables, grid) =
            (Tables::new(&scene).unwrap(), Grid::around(scene.bounds(), [40; 3]).unwrap());
        let voxelizer = || Voxelizer::new(&Device::Cpu).unwrap();
        let solids = [Inside::Parity, Inside::Winding, Inside::Enclosed].map(|inside| {
            voxelizer().with_inside(inside).occupancy(&tables, &grid, voxel::Mode::Solid).unwrap()
        });
        let colors = voxelizer().with_alpha_test(true).values(
            &tables,
            &grid,
            voxel::Mode::Thin,
            &MaterialColor,
        );
        let normals = voxelizer().fragments(&tables, &grid, voxel::Mode::Conservative, &Normal);
        (solids, colors.unwrap().iter().collect::<Vec<_>>(), normals.unwrap())
    });
    assert!(found == expected && !found.1.is_empty());
}

#[test]
fn the_last_of_two_billion_triangles_has_its_id() {
    const EACH: u32 = 1 << 15;
    const COPIES: u32 = 1 << 16;
    let mut triangles = vec![[0, 0, 0]; EACH as usize];
    triangles[EACH as usize - 1] = [0, 1, 2];
    let corners = [Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
    let place =
        |number: u32| DAffine3::from_translation(DVec3::X * 10.0 * f64::from(COPIES - 1 - number));
    let mut row: Vec<_> = (0..COPIES).map(|number| Instance::new(0..EACH, place(number))).collect();
    let view = Camera::perspective(Vec3::Z, Vec3::ZERO, 20.0, 0.1, 9.0)
        .unwrap()
        .view(Size::new(2, 2).unwrap());
    for device in devices() {
        let geometry = Geometry::instanced(&device, &corners, &triangles, &row).unwrap();
        let mut rasterizer = Rasterizer::of(&geometry).unwrap();
        let images = rasterizer.draw(&view, &Options::default().outputs(Outputs::IDS)).unwrap();
        let hits =
            Bvh::new(&geometry, Builder::Sah).unwrap().closest(&[Ray::new(Vec3::Z, Vec3::NEG_Z)]);
        assert_eq!([images.ids[0], hits.unwrap()[0].id], [(1 << 31) - 1; 2]);
    }
    row.push(Instance::new(0..1, DAffine3::IDENTITY));
    assert_says(Geometry::instanced(&Device::Cpu, &corners, &triangles, &row), "limit of 2^31");
}

#[test]
fn bad_instances_are_refused_by_number() {
    let scene = || Scene::load("builtin:cornell").unwrap();
    let good = Instance::new(0..2, DAffine3::IDENTITY);
    for bad in [
        Instance::new(3..3, DAffine3::IDENTITY),
        Instance::new(0..999, DAffine3::IDENTITY),
        Instance::new(0..2, DAffine3::NAN),
        Instance::new(0..2, DAffine3::from_scale(DVec3::splat(1e300))),
    ] {
        assert_says(scene().with_instances(&[good.clone(), bad]), "instance 1");
    }
    assert_says(scene().with_instances(&[]), "empty");
    let mut geometry = Geometry::bare(&scene().with_instances(&[good.clone(), good]).unwrap());
    assert_says(geometry.set_transforms(&[DAffine3::IDENTITY]), "1 transforms for 2 instances");
    assert_says(Geometry::bare(&scene()).set_transforms(&[]), "no instances");
}
