//! One geometry under all pipelines, as a user of the library sees it.

mod arrays;
mod guest;
mod instances;
mod moving;

use lanepipe::raster::{Images, Options, Outputs, Rasterizer};
use lanepipe::shading::View;
use lanepipe::{Device, Geometry, Gpu, Scene, Size};

fn devices() -> [Device; 2] {
    [Device::Cpu, Gpu::emu().into()]
}

fn own_view(scene: &Scene) -> View {
    scene.camera().unwrap().view(Size::new(48, 36).unwrap())
}

fn rasterized(geometry: &Geometry, view: &View) -> Images {
    let options = Options::default().outputs(Outputs::all());
    Rasterizer::of(geometry).unwrap().draw(view, &options).unwrap().clone()
}

#[track_caller]
fn assert_same_images(a: &Images, b: &Images) {
    assert!(a.ids == b.ids && a.depth == b.depth && a.barycentrics == b.barycentrics);
    assert!(a.color == b.color && a.linear == b.linear && a.overdraw == b.overdraw);
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, impl std::fmt::Display>, part: &str) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(message.contains(part), "{message}");
}
