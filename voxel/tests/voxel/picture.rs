//! The ray-marched picture.

use glam::Vec3;
use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{Camera, Projection, Size, Tables};
use lanepipe_shading::Rgba;
use lanepipe_voxel::{Mode, RayMarcher};

use crate::shapes::{cuboid, scene_of, unit_voxels};

const CLEAR: Rgba = Rgba::new(Vec3::ZERO, 0.0);

#[test]
fn a_box_covers_the_pixels_whose_rays_meet_it() {
    let (low, high) = (Vec3::new(40.0, 8.0, 70.0), Vec3::new(90.0, 30.0, 81.0));
    let scene = scene_of(&cuboid(low, high));
    let (tables, size) = (Tables::new(&scene).unwrap(), Size::new(61, 47).unwrap());
    let gpu = Gpu::emu();
    let marcher = |device| {
        RayMarcher::new(&device, &tables, &unit_voxels([130, 70, 100]), Mode::Solid)
            .unwrap()
            .with_backdrop(CLEAR)
    };
    let (mut cpu, emu) = (marcher(Device::Cpu), marcher(Device::Gpu(gpu.clone())));
    let mut buffer = gpu.alloc(size.pixels()).unwrap();

    let (wide, flat) =
        (Projection::Perspective { yfov_deg: 70.0 }, Projection::Orthographic { height: 91.3 });
    let target = Vec3::new(60.2, 20.1, 75.0);
    // From outside the grid, from within it, and straight along an axis.
    for (eye, projection) in [
        (Vec3::new(-20.0, 90.0, 130.0), wide),
        (Vec3::new(10.0, 40.0, 20.0), wide),
        (target.with_z(300.0), flat),
    ] {
        let camera = Camera::new(eye, target, Vec3::Y, projection, 0.1, 1e3).unwrap();
        let pixels = cpu.draw(&camera, size).unwrap();
        assert!(pixels.iter().filter(|&&pixel| pixel != 0).count() > 50);
        for (index, &pixel) in (0..).zip(pixels) {
            let (origin, direction) =
                camera.view(size).ray((index % 61) as f32 + 0.5, (index / 61) as f32 + 0.5);
            let (a, b) = ((low - origin) / direction, (high - origin) / direction);
            let length = a.max(b).min_element() - a.min(b).max_element();
            assert!(
                length.abs() < 1e-3 || (pixel != 0) == (length > 0.0),
                "pixel {index} from {eye}"
            );
        }
        emu.draw_into(&camera, size, buffer.view_mut()).unwrap();
        assert_eq!(buffer.read().unwrap(), pixels);
        assert!(emu.draw_into(&camera, Size::new(62, 47).unwrap(), buffer.view_mut()).is_err());
    }
}
