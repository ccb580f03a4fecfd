use glam::{Vec2, Vec3, vec3};
use lanepipe_scenes::{Bounds, Light, LightKind, Material, Scene, TextureRef, UpAxis};

use crate::fixtures::*;

fn triangle() -> Scene {
    Scene::new(TRIANGLE.into(), vec![[0, 1, 2]]).unwrap()
}

#[test]
fn non_finite_triangles_keep_their_ids_but_are_not_measured() {
    let positions =
        [TRIANGLE.as_slice(), &[Vec3::NAN, Vec3::splat(9.0), Vec3::splat(-9.0)]].concat();
    let scene = Scene::new(positions, vec![[0, 3, 4], [0, 1, 2]]).unwrap();
    assert_eq!((scene.triangles().len(), scene.area()), (2, 0.5));
    assert_eq!(scene.bounds(), Bounds { min: Vec3::ZERO, max: vec3(1.0, 1.0, 0.0) });
    assert!(scene.warnings()[0].ends_with("1 of 2"));
}

#[test]
fn every_index_and_length_is_checked() {
    assert_says(
        Scene::new(TRIANGLE.into(), vec![[0, 1, 2], [0, 3, 1]]),
        &["triangle 1 uses vertex 3"],
    );
    assert_says(triangle().with_normals(vec![Vec3::Z]), &["1 normals for 3 vertices"]);
    assert_says(triangle().with_uvs(2, vec![Vec2::ZERO; 3]), &["uv set 2"]);
    assert_says(triangle().with_materials(vec![Material::default()], vec![1]), &["material id 1"]);
    let mut textured = Material::default();
    textured.normal_texture = Some(TextureRef::new(0));
    assert_says(triangle().with_materials(vec![textured], vec![]), &["texture 0"]);
}

#[test]
fn a_z_up_scene_is_turned_with_its_lights_and_camera() {
    let lamp = Light::new(LightKind::Point { position: Vec3::Z }, Vec3::ONE, 1.0);
    let camera = lanepipe_scenes::Camera::perspective(Vec3::Z, Vec3::ZERO, 40.0, 0.1, 9.0).unwrap();
    let scene = triangle()
        .with_normals(vec![Vec3::Z; 3])
        .unwrap()
        .with_lights(vec![lamp])
        .with_camera(camera)
        .upright(UpAxis::Z);
    assert_eq!(
        (face_normals(&scene)[0], scene.normals()[0], scene.camera().unwrap().eye()),
        (Vec3::Y, Vec3::Y, Vec3::Y)
    );
    assert_eq!(scene.lights()[0].kind, LightKind::Point { position: Vec3::Y });
    assert_eq!(scene.bounds(), Bounds { min: Vec3::NEG_Z, max: Vec3::X });
}

#[test]
fn what_is_not_a_model_is_named_for_what_it_is() {
    let files = Files::new();
    assert_says(Scene::load(files.path("gone.obj")), &["gone.obj"]);
    assert_says(Scene::load(files.path("")), &["folder"]);
    assert_refused("model.fbx", "x", ".gltf, .glb, .obj, .ply or .stl");
    assert_refused("model.glb", "version https://git-lfs.github.com/spec/v1\n", "Git LFS");
}
