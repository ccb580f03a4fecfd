use std::f64::consts::PI;

use glam::{DVec3, Vec3};
use lanepipe_device::Device;
use lanepipe_raytrace::conformance::{points_around, trials};
use lanepipe_raytrace::{Nearest, PointBvh};
use lanepipe_scenes::{Geometry, Scene, hostile_instances};

use crate::devices;

fn tree(scene: &Scene) -> PointBvh {
    PointBvh::new(&Geometry::bare(scene)).unwrap()
}

fn closest(scene: &Scene, points: &[Vec3], radius: f32) -> Vec<Nearest> {
    let mut answers = vec![Nearest::NONE; points.len()];
    tree(scene).closest(points, radius, &mut answers).unwrap();
    answers
}

fn winding(scene: &Scene, points: &[Vec3]) -> Vec<f32> {
    let mut answers = vec![0.0; points.len()];
    tree(scene).winding_numbers(points, &mut answers).unwrap();
    answers
}

fn triangles(scene: &Scene) -> impl Iterator<Item = [DVec3; 3]> {
    let all = (0..scene.triangle_count() as u32)
        .map(|id| scene.mesh().corners(id).map(|it| it.as_dvec3()));
    all.filter(|&[a, b, c]| (a + b + c).is_finite() && a != b && b != c && c != a)
}

fn exact_distance([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize()).abs();
    }
    let to_edge = |(from, to): (DVec3, DVec3)| {
        let along = (point - from).dot(to - from) / from.distance_squared(to);
        from.lerp(to, along.clamp(0.0, 1.0)).distance(point)
    };
    edges.map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
}

/// By the spherical excess, which the product does not use.
fn exact_winding(scene: &Scene, point: Vec3) -> f64 {
    let angle = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| (corner - point.as_dvec3()).normalize());
        let volume = a.dot(b.cross(c));
        let at = |a: DVec3, b, c| volume.abs().atan2(a.cross(b).dot(a.cross(c)));
        if volume.abs() < 1e-12 {
            0.0
        } else {
            (at(a, b, c) + at(b, c, a) + at(c, a, b) - PI).copysign(volume)
        }
    };
    triangles(scene).map(angle).sum::<f64>() / (4.0 * PI)
}

fn scenes() -> Vec<Scene> {
    let balls = [1e-12, 1.0, 1e12].map(|scale| trials::closed(2, scale, 0).scene);
    let others = [
        Scene::load("builtin:sphere").unwrap(),
        Scene::load("builtin:slivers:200").unwrap(),
        Scene::load("builtin:cornell").unwrap(),
        hostile_instances(2, 12).unwrap(),
    ];
    balls.into_iter().chain(others).collect()
}

#[test]
fn closest_points_are_those_of_brute_force_in_f64() {
    for scene in scenes() {
        let points = &points_around(&scene, 200)[..200];
        let tolerance =
            1e-6 * f64::from(scene.bounds().min.abs().max(scene.bounds().max.abs()).max_element());
        for (&point, found) in points.iter().zip(closest(&scene, points, f32::INFINITY)) {
            let least = triangles(&scene)
                .map(|it| exact_distance(it, point.as_dvec3()))
                .fold(f64::INFINITY, f64::min);
            let [a, b, c] = scene.mesh().corners(found.id).map(|it| it.as_dvec3());
            let at = a + (b - a) * f64::from(found.u) + (c - a) * f64::from(found.v);
            let errors = [
                f64::from(found.distance) - least,
                at.distance(point.as_dvec3()) - least,
                at.distance(found.point.as_dvec3()),
            ];
            assert!(
                errors.iter().all(|error| error.abs() < tolerance),
                "{found:?} for {point}: {errors:?}"
            );
        }
    }
}

#[test]
fn the_closest_point_does_not_depend_on_the_tree() {
    for scene in
        [trials::lattice().scene, trials::duplicates(30).scene, trials::closed(1, 1.0, 0).scene]
    {
        let points = points_around(&scene, 100);
        let mut expected = vec![Nearest::NONE; points.len()];
        // A tree of each triangle alone. Rounding a root may tie what its square does not.
        for (id, &triangle) in (0..).zip(scene.triangles()) {
            let alone = Scene::new(scene.positions().to_vec(), vec![triangle]).unwrap();
            for (best, found) in expected.iter_mut().zip(closest(&alone, &points, f32::INFINITY)) {
                *best =
                    if found.distance < best.distance { Nearest { id, ..found } } else { *best };
            }
        }
        assert_eq!(closest(&scene, &points, f32::INFINITY), expected);
    }
}

#[test]
fn instances_give_the_closest_points_of_their_expansion() {
    for seed in 0..4 {
        let scene = hostile_instances(seed, 60).unwrap();
        let (points, flat) = (points_around(&scene, 2000), scene.clone().expanded().unwrap());
        assert!(closest(&scene, &points, f32::INFINITY) == closest(&flat, &points, f32::INFINITY));
    }
}

#[test]
fn a_radius_keeps_exactly_the_points_within_it() {
    let scene = trials::soup(1, 100).scene;
    let points = points_around(&scene, 300);
    let all = closest(&scene, &points, f32::INFINITY);
    assert_eq!(all[300..], [Nearest::NONE; 3]);
    for radius in all[..12].iter().map(|it| it.distance) {
        let within = all.iter().map(|&it| if it.distance <= radius { it } else { Nearest::NONE });
        assert_eq!(closest(&scene, &points, radius), Vec::from_iter(within));
    }
}

#[test]
fn winding_numbers_are_near_the_exact_sum() {
    for scene in scenes() {
        let points =
            Vec::from_iter(points_around(&scene, 400).into_iter().take(400).skip(3).step_by(2));
        for (&point, found) in points.iter().zip(winding(&scene, &points)) {
            let exact = exact_winding(&scene, point);
            assert!((f64::from(found) - exact).abs() < 0.02, "{found} is not {exact} at {point}");
        }
    }
}

#[test]
fn overlaps_holes_and_inward_faces_have_an_inside() {
    let ball = Scene::load("builtin:sphere").unwrap();
    let (positions, faces) = (ball.positions(), ball.triangles());
    let shifted = positions.iter().map(|&it| it + Vec3::X * 0.5);
    let both = faces
        .iter()
        .copied()
        .chain(faces.iter().map(|it| it.map(|index| index + positions.len() as u32)));
    let overlapping =
        Scene::new(positions.iter().copied().chain(shifted).collect(), both.collect()).unwrap();
    let holed = faces.iter().copied().filter(|it| positions[it[0] as usize].y < 0.8);
    let holed = Scene::new(positions.to_vec(), holed.collect()).unwrap();
    let inward =
        Scene::new(positions.to_vec(), faces.iter().map(|&[a, b, c]| [a, c, b]).collect()).unwrap();
    let points = [Vec3::NEG_Y * 0.25, Vec3::Y * 2.0];
    for (scene, expected) in [(overlapping, 2.0), (holed, 0.93), (inward, -1.0)] {
        let found = winding(&scene, &points)[0];
        assert!((found - expected).abs() < 0.03, "{found} is not {expected}");
        for device in devices() {
            let bvh = PointBvh::on(&device, &Geometry::bare(&scene)).unwrap();
            let (mut inside, mut distances) = (vec![9; 2], vec![0.0; 2]);
            bvh.contains(&points, &mut inside).unwrap();
            bvh.signed_distances(&points, &mut distances).unwrap();
            let near = closest(&scene, &points, f32::INFINITY);
            assert_eq!(
                (inside, distances),
                (vec![1, 0], vec![-near[0].distance, near[1].distance])
            );
        }
    }
}

#[test]
fn buffers_work_and_wrong_arguments_are_named() {
    let [_, emu] = devices();
    let (gpu, scene) = (emu.gpu().unwrap(), Scene::load("builtin:cornell").unwrap());
    let bvh =
        PointBvh::new(&Geometry::new(&emu, scene.positions(), scene.triangles()).unwrap()).unwrap();
    let (points, mut answers) = (gpu.upload(&[Vec3::Y]).unwrap(), gpu.alloc(1).unwrap());
    bvh.closest(&points, 9.0, &mut answers).unwrap();
    assert_eq!(answers.read().unwrap(), closest(&scene, &[Vec3::Y], 9.0));
    bvh.contains(&[], &mut Vec::new()).unwrap();

    let on_cpu = PointBvh::on(&Device::Cpu, &Geometry::bare(&scene)).unwrap();
    for (result, cause) in [
        (bvh.closest(&points, f32::NAN, &mut answers), "`radius` must be 0 or more"),
        (bvh.contains(&points, &mut vec![0; 2]), "`answers` has 2 elements, and needs 1"),
        (on_cpu.contains(&points, &mut vec![0]), "`points` lies on another device"),
    ] {
        assert!(result.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
