//! The cartoon shader as a case of a regression suite.
//!
//!     cargo bench --bench guard -- --device emu -o run.json

use std::process::ExitCode;

use custom_shader::Cartoon;
use lanepipe::glam::Vec3;
use lanepipe::raster::{Options, Rasterizer};
use lanepipe::{Camera, Scene, Size, Tables};
use lanepipe_benches::Suite;

fn main() -> ExitCode {
    let mut suite = Suite::new();
    suite.sweep("cartoon", "ripple", [0.0, 0.06], |bench, &ripple| {
        let (scene, size) = (Scene::load("builtin:knot")?, Size::new(64, 48)?);
        let (tables, view) =
            (Tables::new(&scene)?, Camera::framing(&scene, size.aspect()).view(size));
        let (shader, options) = (Cartoon { ripple, paint: Vec3::X }, Options::default());
        let mut rasterizer = Rasterizer::new(&bench.device(), &tables)?;
        bench.scene(&scene);
        bench.measure(|| rasterizer.draw_with(&shader, &view, &options).map(drop))?;
        bench.picture(size, &rasterizer.draw_with(&shader, &view, &options)?.color)
    });
    suite.main()
}
