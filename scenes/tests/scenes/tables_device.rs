//! Tables on the emulator, whose memory the host can read.

use glam::{Vec3, vec3};
use lanepipe_device::Gpu;
use lanepipe_scenes::{Camera, DeviceScene, Scene, Size, Tables};
use lanepipe_shading::{Barycentrics, SceneView, ShadeMode, shade};

use crate::fixtures::assert_says;

#[test]
fn an_uploaded_scene_shades_as_the_hosts_does() {
    let scene = Scene::load("builtin:showcase").unwrap();
    let view = Camera::framing(&scene, 1.0).view(Size::new(8, 8).unwrap());
    let tables = Tables::new(&scene).unwrap();
    let mut uploaded = DeviceScene::new(&Gpu::emu(), &tables).unwrap();
    uploaded.set_exposure(-1.0).unwrap();
    let colors = |scene: SceneView| -> Vec<_> {
        let place = Barycentrics::at([0.2, 0.3].into());
        let color = |id| shade(ShadeMode::Lit, &scene, &view, id, &scene.point(id, place));
        (0..scene.triangles.len()).step_by(97).map(color).collect()
    };
    assert_eq!(colors(uploaded.view()), colors(tables.with_exposure(-1.0).unwrap().view()));
}

#[test]
fn geometry_is_replaced_in_place_or_not_at_all() {
    let positions = [Vec3::ZERO, Vec3::X, Vec3::Y, vec3(5.0, 6.0, 7.0)];
    let (one, two) = ([[0, 1, 2]], [[0, 1, 2], [1, 2, 3]]);
    let tables = Tables::from_slices(&positions[..3], &one).unwrap();
    let mut scene = DeviceScene::new(&Gpu::emu(), &tables).unwrap();
    let addresses =
        |scene: &DeviceScene| format!("{:?}", (scene.view().positions, scene.view().triangles));

    scene.set_geometry(&positions, &two).unwrap();
    let grown = addresses(&scene);
    scene.set_geometry(&positions[..3], &one).unwrap();
    assert_eq!((scene.view().triangles.len(), scene.bounds().max), (1, vec3(1.0, 1.0, 0.0)));
    scene.set_geometry(&positions, &two).unwrap();
    assert_eq!(addresses(&scene), grown);

    assert_says(scene.set_geometry(&positions[..3], &two), &["index out of range"]);
    assert_eq!((scene.view().corners(1)[2], scene.bounds().max), (positions[3], positions[3]));
}
