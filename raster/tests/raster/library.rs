//! What the library promises about memory and about its callers' geometry.

use glam::Vec3;
use lanepipe_device::{EmuOptions, Gpu};
use lanepipe_raster::{GpuRasterizer, NO_TRIANGLE, Options, Outputs, Rasterizer, StandardShader};
use lanepipe_scenes::{DeviceScene, Scene, Size, Tables};

use crate::{at, devices, pixel_view};

#[test]
fn geometry_can_change_between_frames() {
    let mut positions = [at(0.0, -1.0, 1.0), at(0.0, 2.0, 1.0), at(1.2, 0.5, 1.0)];
    let (first, triangles) = (positions, [[0, 1, 2]]);
    let tables = Tables::from_slices(&first, &triangles).unwrap();
    positions.iter_mut().for_each(|position| *position += Vec3::X);
    let (view, options) = (pixel_view(2, 1), Options::default().outputs(Outputs::IDS));
    for device in devices() {
        let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
        assert_eq!(rasterizer.draw(&view, &options).unwrap().ids, [0, NO_TRIANGLE]);
        rasterizer.set_geometry(&positions, &triangles).unwrap();
        assert!(rasterizer.set_geometry(&positions, &[[0, 1, 3]]).is_err());
        assert_eq!(rasterizer.draw(&view, &options).unwrap().ids, [NO_TRIANGLE, 0]);
        rasterizer.set_geometry(&[], &[]).unwrap();
        assert_eq!(rasterizer.draw(&view, &options).unwrap().ids, [NO_TRIANGLE; 2]);
    }
}

fn cornell_on(gpu: &Gpu, width: u32) -> (DeviceScene, lanepipe_shading::View) {
    let scene = Scene::load("builtin:cornell").unwrap();
    let view = scene.camera().unwrap().view(Size::new(width, 40).unwrap());
    (DeviceScene::new(gpu, &Tables::new(&scene).unwrap()).unwrap(), view)
}

#[test]
fn a_repeated_frame_needs_no_more_memory_and_can_go_to_the_callers_buffer() {
    let gpu = Gpu::emu_with(EmuOptions::default().memory(1 << 20));
    let ((scene, view), shader) = (cornell_on(&gpu, 50), StandardShader::default());
    let mut rasterizer = GpuRasterizer::new(&gpu).unwrap();
    let first =
        rasterizer.draw(&scene, &shader, &view, &Options::default()).unwrap().read().unwrap();

    let mut target = gpu.alloc(50 * 40).unwrap();
    let _all_the_rest = gpu.alloc::<u8>(gpu.free_memory().unwrap()).unwrap();
    rasterizer.draw_into(&scene, &shader, &view, &Options::default(), target.view_mut()).unwrap();
    assert_eq!(target.read().unwrap(), first.color);
}

#[test]
fn an_image_too_large_for_the_device_is_refused() {
    let gpu = Gpu::emu_with(EmuOptions::default().memory(1 << 20));
    let (scene, view) = cornell_on(&gpu, 16384);
    let refusal = GpuRasterizer::new(&gpu)
        .unwrap()
        .draw(&scene, &StandardShader::default(), &view, &Options::default())
        .unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the device is out of memory: 3 MiB more are needed, and 0 MiB are free"
    );
}
