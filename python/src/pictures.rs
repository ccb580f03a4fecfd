//! Rasterized and traced pictures.

use std::io::Cursor;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice_mut};
use image::{ColorType, ImageFormat};
use lanepipe::glam::Vec3;
use lanepipe::raster::{Options, Samples, StandardShader, Targets};
use lanepipe::raytrace::render::{Mode, Renderer, Settings};
use lanepipe::scenes::{SurfaceTargets, parse_backdrop};
use lanepipe::shading::{BACKDROP, Lens, Rgba, ShadeMode, ToneMap, View};
use numpy::Element;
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
pub struct Arrays<'py> {
    color: Option<Out<'py, u8>>,
    linear: Option<Out<'py, f32>>,
    depth: Option<Out<'py, f32>>,
    id: Option<Out<'py, u32>>,
    uv: Option<Out<'py, f32>>,
    normals: Option<Out<'py, f32>>,
    positions: Option<Out<'py, f32>>,
    albedo: Option<Out<'py, f32>>,
    objects: Option<Out<'py, u32>>,
}

/// One that is not wanted is empty. The last four need the ids.
pub struct Images<'a> {
    color: &'a mut [u32],
    linear: &'a mut [Rgba],
    depth: &'a mut [f32],
    id: &'a mut [u32],
    uv: &'a mut [[f32; 2]],
    normals: &'a mut [Vec3],
    positions: &'a mut [Vec3],
    albedo: &'a mut [Vec3],
    objects: &'a mut [u32],
}

impl Arrays<'_> {
    pub fn images(&mut self) -> Result<Images<'_>> {
        fn slice<'a, A: Element + Pod, B: Pod>(
            array: &'a mut Option<Out<A>>,
        ) -> Result<&'a mut [B]> {
            array.as_mut().map_or(Ok(&mut []), |it| Ok(cast_slice_mut(it.as_slice_mut()?)))
        }
        Ok(Images {
            color: slice(&mut self.color)?,
            linear: slice(&mut self.linear)?,
            depth: slice(&mut self.depth)?,
            id: slice(&mut self.id)?,
            uv: slice(&mut self.uv)?,
            normals: slice(&mut self.normals)?,
            positions: slice(&mut self.positions)?,
            albedo: slice(&mut self.albedo)?,
            objects: slice(&mut self.objects)?,
        })
    }
}

impl Images<'_> {
    fn derive_from_ids(self, state: &State, (view, lens): (View, Lens)) -> Result<()> {
        self.objects
            .iter_mut()
            .zip(&*self.id)
            .for_each(|(object, &id)| *object = state.scene.object_of(id));
        if self.normals.is_empty() && self.positions.is_empty() && self.albedo.is_empty() {
            return Ok(());
        }
        let targets = SurfaceTargets::default()
            .normals(self.normals)
            .positions(self.positions)
            .albedo(self.albedo);
        Ok(state.engines.geometry.surfaces(&view, &lens, &*self.id, targets)?)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Look {
    background: Option<String>,
    tone_map: String,
}

impl Look {
    fn backdrop(&self) -> Result<Rgba> {
        self.background
            .as_deref()
            .map_or(Ok(BACKDROP), parse_backdrop)
            .map_err(|hint| invalid(format!("`background`: {hint}")))
    }

    fn tone_map(&self) -> Result<ToneMap> {
        choose(
            "tone_map",
            &self.tone_map,
            &[("neutral", ToneMap::Neutral), ("none", ToneMap::None)],
        )
    }
}

pub fn rasterize(
    state: &mut State,
    camera: &Camera,
    look: &Look,
    samples: u32,
    images: Images,
) -> Result<()> {
    let choices =
        [("1", Samples::One), ("2", Samples::Two), ("4", Samples::Four), ("8", Samples::Eight)];
    let (view, lens) = camera.view(&state.scene)?;
    let options =
        Options::default().samples(choose("msaa", &samples.to_string(), &choices)?).lens(lens);
    let (rasterizer, geometry) = state.engines.rasterizer()?;
    let shader = |backdrop| {
        StandardShader::new(ShadeMode::Lit, backdrop).hides_environment(look.background.is_some())
    };
    let mut targets = Targets::default();
    macro_rules! want {
        ($($image:ident as $target:ident),*) => {$(
            if !images.$image.is_empty() {
                targets = targets.$target(&mut *images.$image);
            }
        )*};
    }
    want!(color as color, depth as depth, id as ids, uv as barycentrics);
    rasterizer.draw(
        geometry,
        &shader(look.backdrop()?).tone_map(look.tone_map()?),
        &[view],
        &options,
        targets,
    )?;
    if !images.linear.is_empty() {
        let targets = Targets::default().linear(&mut *images.linear);
        rasterizer.draw(geometry, &shader(Rgba::default()).raw(), &[view], &options, targets)?;
        images.linear.iter_mut().for_each(|pixel| pixel.rgb *= pixel.alpha);
    }
    images.derive_from_ids(state, (view, lens))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Trace {
    mode: String,
    spp: u32,
    bounces: u32,
    seed: u32,
    ground: bool,
    /// It is called with the samples so far.
    report: Py<PyAny>,
}

pub fn trace(
    state: &mut State,
    workers: Workers,
    (camera, look): (&Camera, &Look),
    wishes: &Trace,
    images: Images,
) -> Result<()> {
    let &Trace { ref mode, spp, bounces, seed, ground, ref report } = wishes;
    let modes = [("path", Mode::Path), ("ao", Mode::AmbientOcclusion), ("primary", Mode::Primary)];
    let (mut settings, (view, lens)) =
        (Settings::new(choose("mode", mode, &modes)?), workers.run(|| camera.view(&state.scene))?);
    (settings.bounces, settings.seed, settings.ground, settings.lens) =
        (bounces, seed, ground, lens);
    (settings.tone_map, settings.hides_environment) = (look.tone_map()?, look.background.is_some());
    settings.backdrop = if images.color.is_empty() { Rgba::default() } else { look.backdrop()? };
    if !(1..=Renderer::MAX_SAMPLES).contains(&spp) {
        return Err(invalid(format!("`spp` is from 1 to {}, not {spp}", Renderer::MAX_SAMPLES)));
    }
    let renderer = state.engines.renderer()?;
    workers.run(|| Ok(renderer.start(&view, &settings)?))?;
    let (mut step, spp) =
        (1, if images.color.is_empty() && images.linear.is_empty() { 0 } else { spp });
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
        let renderer = state.engines.renderer()?;
        if !images.color.is_empty() {
            images.color.copy_from_slice(&renderer.read_srgba8()?);
        }
        if !images.linear.is_empty() {
            images.linear.copy_from_slice(&renderer.read_linear()?);
        }
        if !(images.id.is_empty() && images.depth.is_empty() && images.uv.is_empty()) {
            let hits = renderer.primary_hits()?;
            images.id.iter_mut().zip(&hits).for_each(|(id, hit)| *id = hit.id);
            images.depth.iter_mut().zip(&hits).for_each(|(depth, hit)| *depth = hit.t);
            images.uv.iter_mut().zip(&hits).for_each(|(uv, hit)| *uv = [hit.u, hit.v]);
        }
        images.derive_from_ids(state, (view, lens))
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
