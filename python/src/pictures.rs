//! Rasterized and traced pictures.

use std::io::Cursor;
use std::time::{Duration, Instant};

use bytemuck::{cast_slice, cast_slice_mut};
use image::{ColorType, ImageFormat};
use lanepipe::raster::{Options, Samples, StandardShader, Targets};
use lanepipe::raytrace::render::{Mode, Renderer, Settings};
use pyo3::prelude::*;

use crate::camera::Camera;
use crate::error::{Result, invalid};
use crate::queries::choose;
use crate::scene::{In, Out, State};
use crate::workers::Workers;

/// How long to trace before looking for Ctrl-C.
const SLICE: Duration = Duration::from_millis(100);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Images<'py> {
    color: Option<Out<'py, u8>>,
    depth: Option<Out<'py, f32>>,
    id: Option<Out<'py, u32>>,
    uv: Option<Out<'py, f32>>,
}

impl Images<'_> {
    pub fn targets(&mut self) -> Result<Targets<'_>> {
        let mut targets = Targets::default();
        if let Some(color) = &mut self.color {
            targets = targets.color(cast_slice_mut(color.as_slice_mut()?));
        }
        if let Some(depth) = &mut self.depth {
            targets = targets.depth(depth.as_slice_mut()?);
        }
        if let Some(id) = &mut self.id {
            targets = targets.ids(id.as_slice_mut()?);
        }
        if let Some(uv) = &mut self.uv {
            targets = targets.barycentrics(cast_slice_mut(uv.as_slice_mut()?));
        }
        Ok(targets)
    }
}

pub fn rasterize(state: &mut State, camera: &Camera, samples: u32, targets: Targets) -> Result<()> {
    let choices =
        [("1", Samples::One), ("2", Samples::Two), ("4", Samples::Four), ("8", Samples::Eight)];
    let options = Options::default().samples(choose("msaa", &samples.to_string(), &choices)?);
    let (view, (rasterizer, geometry)) = (camera.view(&state.scene)?, state.engines.rasterizer()?);
    Ok(rasterizer.draw(geometry, &StandardShader::default(), &[view], &options, targets)?)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Trace {
    mode: String,
    spp: u32,
    bounces: u32,
    seed: u32,
    /// It is called with the samples so far.
    report: Py<PyAny>,
}

pub fn trace(
    state: &mut State,
    workers: Workers,
    camera: &Camera,
    wishes: &Trace,
    (color, linear): (&mut [u8], &mut [f32]),
) -> Result<()> {
    let &Trace { ref mode, spp, bounces, seed, ref report } = wishes;
    let mut settings = Settings::new(choose(
        "mode",
        mode,
        &[("path", Mode::Path), ("ao", Mode::AmbientOcclusion), ("primary", Mode::Primary)],
    )?);
    (settings.bounces, settings.seed) = (bounces, seed);
    if !(1..=Renderer::MAX_SAMPLES).contains(&spp) {
        return Err(invalid(format!("`spp` is from 1 to {}, not {spp}", Renderer::MAX_SAMPLES)));
    }
    let (view, renderer) = (workers.run(|| camera.view(&state.scene))?, state.engines.renderer()?);
    workers.run(|| Ok(renderer.start(&view, &settings)?))?;
    let mut step = 1;
    while renderer.samples() < spp {
        let start = Instant::now();
        workers.run(|| {
            renderer.add_samples(step.min(spp - renderer.samples()))?;
            Ok(renderer.bvh().device().gpu().map_or(Ok(()), |gpu| gpu.synchronize())?)
        })?;
        step *= if start.elapsed() < SLICE { 2 } else { 1 };
        Python::attach(|py| report.call1(py, (renderer.samples(),)).map(drop))?;
    }
    workers.run(|| {
        color.copy_from_slice(cast_slice(&renderer.read_srgba8()?));
        linear.copy_from_slice(cast_slice(&renderer.read_linear()?));
        Ok(())
    })
}

/// The PNG file of sRGB pixels with alpha.
#[pyfunction]
pub fn png(pixels: In<u8>, width: u32, height: u32) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    image::write_buffer_with_format(
        &mut file,
        pixels.as_slice()?,
        width,
        height,
        ColorType::Rgba8,
        ImageFormat::Png,
    )
    .map_err(invalid)?;
    Ok(file.into_inner())
}
