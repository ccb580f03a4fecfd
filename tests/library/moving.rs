use lanepipe::glam::{DAffine3, Mat3, Vec3};
use lanepipe::raster::{Options, Outputs};
use lanepipe::raytrace::render::{Mode, Renderer, Settings};
use lanepipe::raytrace::{Builder, Bvh};
use lanepipe::scenes::hostile_instances;
use lanepipe::{Instance, Tables};

use crate::*;

fn twist(at: Vec3) -> Vec3 {
    Mat3::from_rotation_y(0.8 * at.y) * at
}

#[test]
fn normals_follow_a_twist_and_come_back() {
    let scene = Scene::load("builtin:sphere").unwrap();
    let (tables, view) = (Tables::new(&scene).unwrap(), own_view(&scene));
    // A twist slides a sphere over itself, so each normal must be its new position.
    let twisted: Vec<_> = scene.positions().iter().copied().map(twist).collect();
    let moved = tables.with_geometry(&twisted, scene.triangles()).unwrap();
    let normals = moved.view().normals;
    let error = |(index, at): (u32, &Vec3)| normals.load(index).angle_between(*at).to_degrees();
    let worst = (0..).zip(&twisted).map(error).fold(0.0, f32::max);
    assert!(worst < 1.5, "{worst} degrees");

    let options = Options::default().outputs(Outputs::all());
    for device in devices() {
        let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
        for (positions, expected) in [(&twisted[..], &moved), (scene.positions(), &tables)] {
            rasterizer.set_geometry(positions, scene.triangles()).unwrap();
            assert_same_images(
                rasterizer.draw(&view, &options).unwrap(),
                &rasterized(expected.geometry(), &view),
            );
        }
    }
}

#[test]
fn tangents_turn_about_their_normals() {
    let flat = Scene::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]]).unwrap();
    let scene = flat.with_tangents(vec![[1.0, 0.0, 0.0, -1.0]; 3]).unwrap();
    let (tables, turned) = (Tables::new(&scene).unwrap(), [Vec3::ZERO, Vec3::Y, Vec3::NEG_X]);
    let vertex = tables.with_geometry(&turned, scene.triangles()).unwrap().view().vertex(1);
    assert!(vertex.tangent.abs_diff_eq(Vec3::Y, 1e-6) && vertex.handedness == -1.0);
}

#[test]
fn sorting_or_dropping_triangles_turns_no_normal() {
    let scene = Scene::load("builtin:sphere").unwrap();
    let tables = Tables::new(&scene).unwrap();
    let some = Vec::from_iter(scene.triangles().iter().rev().step_by(2).copied());
    let sorted = tables.with_geometry(scene.positions(), &some).unwrap();
    let normals = sorted.view().normals;
    assert!((0..).zip(scene.normals()).all(|(index, &normal)| normals.load(index) == normal));
}

fn traced(renderer: &mut Renderer, view: View) -> Vec<u32> {
    let mut pixels = vec![0; (view.width * view.height) as usize];
    renderer.draw_views(&[view], &Settings::new(Mode::Primary), 1, &mut pixels).unwrap();
    pixels
}

fn renderer<'a>(geometry: &Geometry<'a>) -> Renderer<'a> {
    Renderer::of(geometry, Bvh::new(geometry, Builder::Sah).unwrap()).unwrap()
}

#[test]
fn a_renderer_follows_a_deforming_mesh_with_or_without_instances() {
    let ball = Scene::load("builtin:sphere").unwrap();
    let squashed: Vec<_> =
        ball.positions().iter().map(|&at| twist(at) * Vec3::new(1.2, 0.5, 1.0)).collect();
    let copies = [-1.0, 0.5].map(|x| {
        Instance::new(
            0..ball.triangle_count() as u32,
            DAffine3::from_translation([x, 0.0, 0.0].into()),
        )
    });
    let fresh = Scene::new(squashed.clone(), ball.triangles().into())
        .unwrap()
        .with_normals(ball.normals().into())
        .unwrap();
    let fresh = fresh.with_materials(ball.materials().into(), vec![]).unwrap();
    for (count, device) in (0..3).flat_map(|count| devices().map(|device| (count, device))) {
        let place = |scene: &Scene| {
            if count == 0 {
                scene.clone()
            } else {
                scene.clone().with_instances(&copies[..count]).unwrap()
            }
        };
        let (before, after, view) = (place(&ball), place(&fresh), own_view(&ball));
        let mut geometry = Tables::new(&before).unwrap().geometry().on(&device).unwrap();
        let mut following = renderer(&geometry);
        let at_rest = traced(&mut following, view);
        geometry.set_vertices(&squashed, fresh.normals()).unwrap();
        assert_eq!(geometry.bounds(), after.bounds());
        assert_eq!(traced(&mut following, view), at_rest, "the change has reached a clone");
        following.set_geometry(&geometry).unwrap();
        assert_eq!(
            traced(&mut following, view),
            traced(&mut renderer(Tables::new(&after).unwrap().geometry()), view)
        );
    }
}

#[test]
fn moved_instances_are_drawn_where_they_now_are() {
    for (copies, device) in
        [1, 30].into_iter().flat_map(|copies| devices().map(|device| (copies, device)))
    {
        let [before, after] = [1, 2].map(|seed| hostile_instances(seed, copies).unwrap());
        let transforms: Vec<_> = after.instances().map(|it| it.transform).collect();
        let mut geometry = Tables::new(&before).unwrap().geometry().on(&device).unwrap();
        geometry.set_transforms(&transforms).unwrap();
        let view = own_view(&after);
        assert_same_images(
            &rasterized(&geometry, &view),
            &rasterized(Tables::new(&after).unwrap().geometry(), &view),
        );
    }
}
