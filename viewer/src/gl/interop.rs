//! Checks and times the way from a kernel to a GL texture, with no window.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glow::HasContext;
use lanepipe_device::conformance::{Failure, same_grid};
use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::Global;
use lanepipe_raster::{GpuRasterizer, Options, Rasterizer, StandardShader};
use lanepipe_scenes::{Camera, DeviceScene, Scene, Size, Tables};
use lanepipe_shading::View;

use super::{Canvas, Headless, SharedBuffers};

/// A card, and a GL context on it.
pub struct Interop {
    card: Gpu,
    headless: Headless,
}

/// One scene's frames, and the places that they can go.
struct Route {
    rasterizer: GpuRasterizer,
    scene: DeviceScene,
    view: View,
    shared: SharedBuffers,
    canvas: Canvas,
}

impl Interop {
    pub fn open(card: &Gpu) -> Result<Self> {
        let shares = |gl: &_| SharedBuffers::new(gl, card, Size::new(1, 1)?).map(drop);
        let headless = Headless::open(shares).context("could not get a GL context on the card")?;
        Ok(Self { card: card.clone(), headless })
    }

    /// Reads frames back through GL, from both buffers and at two sizes, and compares them with the cpu's.
    pub fn check(&self) -> Result<(), Failure> {
        let scene = Scene::load("builtin:cornell")?;
        let tables = Tables::new(&scene)?;
        for size in [Size::new(67, 45)?, Size::new(40, 90)?] {
            let camera = Camera::framing(&scene, size.aspect());
            let mut route = self.route(&tables, camera, size)?;
            for turns in [0.0, 0.1, 0.2] {
                route.view = camera.orbit(turns)?.view(size);
                route.draw_shared()?;
                let mut cpu = Rasterizer::new(&Device::Cpu, &tables)?;
                let expected = &cpu.draw(&route.view, &Options::default())?.color;
                let found = route.canvas.read().map(|(_, pixels)| pixels).unwrap_or_default();
                let shape = [size.width() as usize, size.height() as usize, 1];
                same_grid("a frame read back through GL", shape, expected, &found)?;
            }
        }
        Ok(())
    }

    /// The wall times of each way to a texture, until both the card and OpenGL are idle.
    pub fn time(
        &self,
        tables: &Tables,
        camera: Camera,
        size: Size,
        runs: u32,
    ) -> Result<Vec<(&'static str, Vec<Duration>)>> {
        let mut route = self.route(tables, camera, size)?;
        let mut on_host = vec![0; size.pixels()];
        let mut time = |name, step: &mut dyn FnMut(&mut Route) -> Result<()>| {
            let mut once = |_| {
                let start = Instant::now();
                step(&mut route)?;
                self.card.synchronize()?;
                // SAFETY: the context is current.
                unsafe { self.headless.gl.finish() };
                Ok(start.elapsed())
            };
            once(0)?;
            anyhow::Ok((name, (0..runs).map(once).collect::<Result<_>>()?))
        };
        Ok(vec![
            time("draw", &mut |route| route.draw().map(drop))?,
            time("map, draw, unmap, to texture", &mut Route::draw_shared)?,
            time("draw, to host, to texture", &mut |route| {
                route.draw()?.read_into(0, &mut on_host)?;
                route.canvas.upload(size, &on_host);
                Ok(())
            })?,
            time("graphics to compute and back", &mut |route| {
                let buffer = route.shared.map_next()?;
                route.shared.unmap(buffer)?;
                route.shared.copy_to(&mut route.canvas, Size::new(1, 1)?);
                Ok(())
            })?,
        ])
    }

    fn route(&self, tables: &Tables, camera: Camera, size: Size) -> Result<Route> {
        Ok(Route {
            rasterizer: GpuRasterizer::new(&self.card)?,
            scene: DeviceScene::new(&self.card, tables)?,
            view: camera.view(size),
            shared: SharedBuffers::new(&self.headless.gl, &self.card, size)?,
            canvas: Canvas::new(&self.headless.gl)?,
        })
    }
}

impl Route {
    fn draw(&mut self) -> Result<&lanepipe_device::Buffer<u32>> {
        let (shader, options) = (StandardShader::default(), Options::default());
        Ok(&self.rasterizer.draw(&self.scene, &shader, &self.view, &options)?.color)
    }

    fn draw_shared(&mut self) -> Result<()> {
        let (shader, options) = (StandardShader::default(), Options::default());
        let (mut buffer, size) = (self.shared.map_next()?, self.shared.size());
        let target: Global<u32> = buffer.view_mut().slice(0, size.pixels() as u32);
        self.rasterizer.draw_into(&self.scene, &shader, &self.view, &options, target)?;
        self.shared.unmap(buffer)?;
        self.shared.copy_to(&mut self.canvas, size);
        Ok(())
    }
}
