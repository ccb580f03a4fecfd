//! Draws `cartoon.png` and `altitude.png`.
//!
//!     cargo run --release -- cpu      or emu
//!     lanepipe ptx .                  again after each change to the library
//!     cargo run --release -- cuda

use custom_shader::{Altitude, Cartoon};
use lanepipe::glam::vec3;
use lanepipe::raster::{Options, Rasterizer, Samples};
use lanepipe::scenes::output::Outputs;
use lanepipe::voxel::{Grid, Mode, RayMarcher};
use lanepipe::{Camera, Device, Scene, Size, Tables};

fn main() -> Result<(), String> {
    draw().map_err(|error| error.to_string())
}

fn draw() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let device = Device::open(arguments.next().as_deref().unwrap_or("cpu").parse()?)?;
    let size: Size = arguments.next().as_deref().unwrap_or("640x480").parse()?;
    let scene = Scene::load("builtin:knot")?;
    let (tables, bounds) = (Tables::new(&scene)?, scene.bounds());
    let camera = Camera::framing(&scene, size.aspect());

    let cartoon = Cartoon { ripple: 0.06, paint: vec3(1.0, 0.35, 0.1) };
    let options = Options::default().samples(Samples::Four);
    let mut rasterizer = Rasterizer::new(&device, &tables)?;
    rasterizer.draw_with(&cartoon, &camera.view(size), &options)?.save_png("cartoon.png")?;

    let altitude = Altitude { range: [bounds.min.y, bounds.max.y] };
    let grid = Grid::around(bounds, [64; 3])?;
    let mut marcher = RayMarcher::shaded(&device, &tables, &grid, Mode::Thin, &altitude)?;
    let mut files = Outputs::new();
    files.png("altitude.png", size, marcher.draw(&camera, size)?)?;
    files.commit()?;
    println!("wrote cartoon.png and altitude.png on {device}");
    Ok(())
}
