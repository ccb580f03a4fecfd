//! A scene on a device, with the trees and pipelines that it makes when they are first needed.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bytemuck::{cast_slice, cast_slice_mut};
use lanepipe::glam::Vec3;
use lanepipe::raster::BatchRasterizer;
use lanepipe::raytrace::render::Renderer;
use lanepipe::raytrace::{Builder, Bvh, PointBvh};
use lanepipe::scenes::{Environment, UpAxis};
use lanepipe::{Device, Geometry, Gpu, Size, Tables};
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::camera::Camera;
use crate::dlpack::Memory;
use crate::error::{Result, invalid};
use crate::workers::Workers;
use crate::{card, pictures, queries};

pub type In<'py, T> = PyReadonlyArrayDyn<'py, T>;
pub type Out<'py, T> = PyReadwriteArrayDyn<'py, T>;

#[pyclass(frozen, module = "lanepipe._native")]
pub struct Scene(Mutex<State>);

pub struct State {
    /// For cameras. After an update it has only the triangles.
    pub scene: lanepipe::Scene,
    on_host: Geometry<'static>,
    pub engines: Engines,
    process: u32,
}

pub struct Engines {
    pub geometry: Geometry<'static>,
    pub renderer: Option<Renderer<'static>>,
    pub points: Option<PointBvh>,
    rasterizer: Option<BatchRasterizer>,
    pub records: Option<card::Records>,
}

impl Engines {
    fn new(geometry: Geometry<'static>) -> Self {
        Self { geometry, renderer: None, points: None, rasterizer: None, records: None }
    }

    pub fn card(&self) -> Result<Gpu> {
        self.geometry.device().gpu().cloned().ok_or_else(|| invalid("the scene is not on a card"))
    }

    pub fn renderer(&mut self) -> Result<&mut Renderer<'static>> {
        let Self { geometry, renderer, .. } = self;
        made(renderer, || {
            let geometry = geometry.clone();
            Workers::apart(move || Ok(Renderer::of(&geometry, Bvh::new(&geometry, Builder::Sah)?)?))
        })
    }

    pub fn points(&mut self) -> Result<&mut PointBvh> {
        let Self { geometry, points, .. } = self;
        made(points, || {
            let geometry = geometry.clone();
            Workers::apart(move || Ok(PointBvh::new(&geometry)?))
        })
    }

    pub fn rasterizer(&mut self) -> Result<(&mut BatchRasterizer, &Geometry<'static>)> {
        let Self { geometry, rasterizer, .. } = self;
        Ok((made(rasterizer, || Ok(BatchRasterizer::new(geometry.device())?))?, geometry))
    }
}

fn made<T>(place: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match place {
        Some(made) => Ok(made),
        None => Ok(place.insert(make()?)),
    }
}

pub fn open(name: &str) -> Result<Device> {
    let card = name.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok());
    let unknown = |_| invalid(format!("`device` is auto, cpu, emu, cuda or cuda:N, not {name:?}"));
    Ok(match card {
        Some(ordinal) => Gpu::cuda_at(ordinal)?.into(),
        None => Device::open(name.parse().map_err(unknown)?)?,
    })
}

impl Scene {
    fn make(
        py: Python,
        device: &str,
        make: impl FnOnce() -> Result<lanepipe::Scene> + Send + 'static,
    ) -> Result<Self> {
        let device = device.to_owned();
        let state = move || {
            let (device, scene) = (open(&device)?, make()?);
            let on_host = Tables::new(&scene)?.geometry().clone().into_owned()?;
            Ok(State {
                engines: Engines::new(on_host.on(&device)?),
                scene,
                on_host,
                process: std::process::id(),
            })
        };
        py.detach(|| Workers::apart(state)).map(|state| Self(state.into()))
    }

    /// The lock is only ever awaited without the GIL, so its holder may take that.
    fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut State, Workers) -> Result<R> + Send,
    ) -> Result<R> {
        let workers = Workers::get(py)?;
        py.detach(|| {
            let state = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let is_forked =
                std::mem::replace(&mut state.process, std::process::id()) != state.process;
            if is_forked && state.engines.geometry.device().gpu().is_some() {
                // A card's context does not survive a fork, not even to be freed.
                std::mem::forget(std::mem::replace(
                    &mut state.engines,
                    Engines::new(state.on_host.clone()),
                ));
            }
            work(state, workers)
        })
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python, vertices: In<f64>, faces: In<u32>, device: &str) -> Result<Self> {
        let (vertices, faces) =
            (cast_slice(vertices.as_slice()?).to_vec(), cast_slice(faces.as_slice()?).to_vec());
        Self::make(py, device, move || Ok(lanepipe::Scene::new_recentered(&vertices, &faces)?))
    }

    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        up: &str,
        environment: Option<PathBuf>,
        device: &str,
    ) -> Result<Self> {
        let up = queries::choose("up", up, &[("y", UpAxis::Y), ("z", UpAxis::Z)])?;
        Self::make(py, device, move || {
            let environment = environment.map(Environment::load).transpose()?;
            Ok(environment.into_iter().fold(
                lanepipe::Scene::load_recentered(path)?.upright(up),
                lanepipe::Scene::with_environment,
            ))
        })
    }

    /// What to add to its points to get the caller's.
    fn origin(&self, py: Python) -> Result<[f64; 3]> {
        self.with(py, |it, _| Ok(it.scene.origin().into()))
    }

    fn warnings(&self, py: Python) -> Result<Vec<String>> {
        self.with(py, |it, _| Ok(it.scene.warnings().to_vec()))
    }

    fn device(&self, py: Python) -> Result<String> {
        self.with(py, |it, _| {
            let device = it.engines.geometry.device();
            Ok(device
                .gpu()
                .and_then(Gpu::ordinal)
                .map_or(device.kind().to_string(), |card| format!("cuda:{card}")))
        })
    }

    /// The vertices and the triangles.
    fn counts(&self, py: Python) -> Result<(usize, usize)> {
        self.with(py, |it, _| Ok((it.scene.vertex_count(), it.scene.triangle_count())))
    }

    fn bounds(&self, py: Python) -> Result<[[f32; 3]; 2]> {
        self.with(py, |it, _| Ok([it.scene.bounds().min.into(), it.scene.bounds().max.into()]))
    }

    fn read_mesh(&self, py: Python, mut vertices: Out<f32>, mut faces: Out<u32>) -> Result<()> {
        let (vertices, faces) = (vertices.as_slice_mut()?, faces.as_slice_mut()?);
        self.with(py, |it, workers| {
            let flat = workers.run(|| Ok(it.scene.clone().expanded()?))?;
            vertices.copy_from_slice(cast_slice(flat.positions()));
            faces.copy_from_slice(cast_slice(flat.triangles()));
            Ok(())
        })
    }

    fn update(&self, py: Python, vertices: In<f32>) -> Result<()> {
        let vertices: &[Vec3] = cast_slice(vertices.as_slice()?);
        self.with(py, |State { scene, on_host, engines, .. }, workers| {
            workers.run(|| {
                let mut moved = on_host.expanded()?;
                moved.set_positions(vertices)?;
                let bare = moved
                    .with_host_mesh(|_, faces| scene.moved(vertices.to_vec(), faces.to_vec()))??;
                let geometry = moved.on(engines.geometry.device())?;
                // A tree that fails to refit is built again when it is next needed.
                let mut renderer = engines.renderer.take();
                renderer.as_mut().map(|it| it.set_geometry(&geometry)).transpose()?;
                *scene = bare;
                (*on_host, engines.geometry, engines.renderer, engines.points) =
                    (moved, geometry, renderer, None);
                Ok(())
            })
        })
    }

    /// A view that the scene fills, unless its own is wanted and it has one.
    fn camera(&self, py: Python, size: (u32, u32), wants_own: bool) -> Result<Camera> {
        let size = Size::new(size.0, size.1)?;
        self.with(py, |State { scene, .. }, workers| {
            let framing = || lanepipe::Camera::framing(scene, size.aspect());
            workers.run(|| {
                Ok(Camera::new(
                    scene.camera().filter(|_| wants_own).unwrap_or_else(framing),
                    size,
                    scene.origin(),
                ))
            })
        })
    }

    fn cameras_around(
        &self,
        py: Python,
        size: (u32, u32),
        fov: Option<f32>,
        count: u32,
    ) -> Result<Vec<Camera>> {
        let size = Size::new(size.0, size.1)?;
        self.with(py, |State { scene, .. }, workers| {
            let cameras =
                workers.run(|| Ok(lanepipe::Camera::around(scene, size.aspect(), fov, count)?))?;
            Ok(cameras.into_iter().map(|it| Camera::new(it, size, scene.origin())).collect())
        })
    }

    fn cast(
        &self,
        py: Python,
        rays: queries::Rays,
        mut hits: (Out<u32>, Out<f32>, Out<f32>),
    ) -> Result<()> {
        let (rays, ids, ts) = (rays.slices()?, hits.0.as_slice_mut()?, hits.1.as_slice_mut()?);
        let uvs = cast_slice_mut(hits.2.as_slice_mut()?);
        self.with(py, |it, workers| queries::cast(&mut it.engines, workers, rays, (ids, ts, uvs)))
    }

    fn occluded(&self, py: Python, rays: queries::Rays, mut answers: Out<bool>) -> Result<()> {
        let (rays, answers) = (rays.slices()?, answers.as_slice_mut()?);
        self.with(py, |it, workers| queries::occluded(&mut it.engines, workers, rays, answers))
    }

    /// Each answer is the seven words of a `Nearest`.
    fn closest(
        &self,
        py: Python,
        points: In<f32>,
        radius: f32,
        mut answers: Out<f32>,
    ) -> Result<()> {
        let arrays = (cast_slice(points.as_slice()?), cast_slice_mut(answers.as_slice_mut()?));
        self.with(py, |it, workers| {
            queries::ask(&mut it.engines, workers, arrays, |bvh, at, out| {
                bvh.closest(at, radius, out)
            })
        })
    }

    fn contains(&self, py: Python, points: In<f32>, mut answers: Out<u8>) -> Result<()> {
        let arrays = (cast_slice(points.as_slice()?), answers.as_slice_mut()?);
        self.with(py, |it, workers| {
            queries::ask(&mut it.engines, workers, arrays, |bvh, at, out| bvh.contains(at, out))
        })
    }

    fn signed_distance(&self, py: Python, points: In<f32>, mut answers: Out<f32>) -> Result<()> {
        let arrays = (cast_slice(points.as_slice()?), answers.as_slice_mut()?);
        self.with(py, |it, workers| {
            queries::ask(&mut it.engines, workers, arrays, |bvh, at, out| {
                bvh.signed_distances(at, out)
            })
        })
    }

    fn winding_number(&self, py: Python, points: In<f32>, mut answers: Out<f32>) -> Result<()> {
        let arrays = (cast_slice(points.as_slice()?), answers.as_slice_mut()?);
        self.with(py, |it, workers| {
            queries::ask(&mut it.engines, workers, arrays, |bvh, at, out| {
                bvh.winding_numbers(at, out)
            })
        })
    }

    fn ask_card(&self, py: Python, request: card::Request) -> Result<()> {
        self.with(py, |it, _| request.answer(&mut it.engines))
    }

    /// Memory on its card, which begins with `values`.
    fn allocate(&self, py: Python, bytes: usize, values: In<u8>) -> Result<Memory> {
        let values = values.as_slice()?;
        self.with(py, |it, _| {
            let mut buffer = it.engines.card()?.alloc(bytes)?;
            buffer.write(values)?;
            Ok(Memory::new(buffer))
        })
    }

    fn voxelize(
        &self,
        py: Python,
        wishes: queries::Voxels,
        mut cells: Out<bool>,
    ) -> Result<[[f64; 3]; 2]> {
        let cells = cells.as_slice_mut()?;
        self.with(py, |it, _| queries::voxelize(it.engines.geometry.clone(), wishes, cells))
    }

    fn rasterize(
        &self,
        py: Python,
        camera: Camera,
        look: pictures::Look,
        samples: u32,
        mut arrays: pictures::Arrays,
    ) -> Result<()> {
        let images = arrays.images()?;
        self.with(py, |it, workers| {
            workers.run(|| pictures::rasterize(it, &camera, &look, samples, images))
        })
    }

    fn trace(
        &self,
        py: Python,
        camera: Camera,
        look: pictures::Look,
        wishes: pictures::Trace,
        mut arrays: pictures::Arrays,
    ) -> Result<()> {
        let images = arrays.images()?;
        self.with(py, |it, workers| pictures::trace(it, workers, (&camera, &look), &wishes, images))
    }
}
