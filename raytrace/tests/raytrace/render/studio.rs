//! Small scenes whose pictures are known, and short ways to draw them.

use glam::{Vec3, vec3};
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Renderer, Settings};
use lanepipe_raytrace::{Builder, Bvh};
use lanepipe_scenes::{Camera, Lighting, Material, Projection, Scene, Size, Tables};
use lanepipe_shading::{Rgba, View};

/// A purely diffuse grey.
pub fn chalk(albedo: f32) -> Material {
    let mut material = Material::matte(Vec3::splat(albedo));
    material.ior = 1.0;
    material
}

/// A level square about the y axis, facing up.
pub fn square(half_side: f32, height: f32) -> [Vec3; 4] {
    [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
        .map(|(x, z)| vec3(x * half_side, height, z * half_side))
}

/// Two triangles for each quadrilateral, in order.
pub fn quads(parts: &[([Vec3; 4], Material)]) -> Scene {
    let count = parts.len() as u32;
    let triangles = (0..count).flat_map(|i| [[0, 1, 2], [0, 2, 3]].map(|it| it.map(|k| 4 * i + k)));
    let materials = parts.iter().map(|(_, material)| material.clone()).collect();
    Scene::new(parts.iter().flat_map(|(corners, _)| *corners).collect(), triangles.collect())
        .and_then(|scene| scene.with_materials(materials, (0..2 * count).map(|i| i / 2).collect()))
        .unwrap()
}

/// `parts`, and then a wide floor of albedo 0.5 at height 0.
pub fn floor_and(parts: &[([Vec3; 4], Material)]) -> Scene {
    quads(&[parts, &[(square(9.0, 0.0), chalk(0.5))]].concat())
}

/// Sees a tiny patch about the y axis.
pub fn looking_down(height: f32) -> Camera {
    let projection = Projection::Orthographic { height: 1e-3 };
    Camera::new(Vec3::Y * height, Vec3::NEG_Y, Vec3::NEG_Z, projection, 0.0, 9.0).unwrap()
}

pub fn view(camera: Camera, side: u32) -> View {
    camera.view(Size::new(side, side).unwrap())
}

pub fn renderer<'a>(device: &Device, scene: &Scene, tables: &'a Tables) -> Renderer<'a> {
    Renderer::new(tables, Bvh::build(device, scene, Builder::Sah).unwrap()).unwrap()
}

/// A square picture in the scene's own light, drawn by the cpu.
pub fn render(
    scene: &Scene,
    camera: Camera,
    side: u32,
    settings: &Settings,
    samples: u32,
) -> Vec<Rgba> {
    let tables = Tables::with_lighting(scene, Lighting::Scene).unwrap();
    let mut renderer = renderer(&Device::Cpu, scene, &tables);
    renderer.start(&view(camera, side), settings).unwrap();
    renderer.add_samples(samples).unwrap();
    renderer.read_linear().unwrap()
}

pub fn mean(pixels: &[Rgba]) -> Vec3 {
    pixels.iter().map(|pixel| pixel.rgb).sum::<Vec3>() / pixels.len() as f32
}
