//! The rasterizer against independent references, and its devices against each other.

mod arrays;
mod color;
mod coverage;
mod devices;
mod library;
mod perspective;

use glam::Vec3;
use lanepipe_device::{Device, Gpu};
use lanepipe_raster::{Images, Options, Rasterizer};
use lanepipe_scenes::{Camera, Projection, Scene, Size, Tables};
use lanepipe_shading::View;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2011), failure_persistence: None, ..Config::default() }
}

fn devices() -> [Device; 2] {
    [Device::Cpu, Gpu::emu().into()]
}

fn draw(device: &Device, scene: &Scene, view: &View, options: Options) -> Images {
    Rasterizer::new(device, &Tables::new(scene).unwrap())
        .unwrap()
        .draw(view, &options)
        .unwrap()
        .clone()
}

/// A view in which the world's `(x, -y, -z)` is pixels from the top left corner, and distance.
fn pixel_view(width: u32, height: u32) -> View {
    let eye = Vec3::new(width as f32, -(height as f32), 0.0) / 2.0;
    let projection = Projection::Orthographic { height: height as f32 };
    Camera::new(eye, eye - Vec3::Z, Vec3::Y, projection, 0.0, 16.0)
        .unwrap()
        .view(Size::new(width, height).unwrap())
}

/// The place of an image position and a distance in a [`pixel_view`].
fn at(x: f32, y: f32, distance: f32) -> Vec3 {
    Vec3::new(x, -y, -distance)
}
