//! The voxelizer, on any device.

use std::fmt;

use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_scenes::{Geometry, Result};
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::stages::Input;

use crate::gpu::Driver;
use crate::{
    BitView, Cutouts, Grid, Inside, Mode, Occupancy, ShadedFragment, ShaderKernels, Source, Value,
    ValueView, Values, cpu, inside, refuse,
};

/// Voxelizes scenes on one device, and keeps its buffers from one run to the next.
///
/// The methods that return a result to the host work through slabs when a GPU's memory is short.
/// Those that leave it on the device need room for the whole grid.
pub struct Voxelizer {
    backend: Backend,
    inside: Inside,
    tests_alpha: bool,
    /// Whether the bits on the device are the solid of a mesh that is not closed.
    pub(crate) holds_open_solid: bool,
}

enum Backend {
    Cpu(Box<Held>),
    Gpu(Box<Driver>),
}

/// What the cpu leaves "on the device".
#[derive(Default)]
struct Held {
    occupancy: Option<Occupancy>,
    starts: Vec<u32>,
    values: Vec<u32>,
}

impl Voxelizer {
    /// A voxelizer that has allocated nothing yet.
    pub fn new(device: &Device) -> Result<Self> {
        let backend = match device {
            Device::Cpu => Backend::Cpu(Box::default()),
            Device::Gpu(gpu) => Backend::Gpu(Box::new(Driver::new(gpu)?)),
        };
        Ok(Self { backend, inside: Inside::default(), tests_alpha: false, holds_open_solid: false })
    }

    /// Sets what [`Mode::Solid`] takes for the inside. The default is [`Inside::Parity`]. The others
    /// run on the host's threads whatever the device, and need the whole grid's memory there.
    #[must_use]
    pub fn with_inside(self, inside: Inside) -> Self {
        Self { inside, ..self }
    }

    /// Sets whether surfaces leave out the fragments at which their material is wholly clear. By
    /// default alpha is ignored. Solids cannot be tested.
    #[must_use]
    pub fn with_alpha_test(self, tests_alpha: bool) -> Self {
        Self { tests_alpha, ..self }
    }

    /// Another on the same device, with the default settings.
    pub(crate) fn sibling(&self) -> Result<Self> {
        Self::new(&self.device())
    }

    fn device(&self) -> Device {
        self.gpu().cloned().map_or(Device::Cpu, Device::Gpu)
    }

    /// Refuses a scene that lies on another GPU.
    fn check_device(&self, scene: &Geometry) -> Result<()> {
        scene.device().gpu().map_or(Ok(()), |_| scene.check_device(&self.device(), "voxelizer"))
    }

    /// One bit for each voxel.
    pub fn occupancy(&mut self, scene: &impl Source, grid: &Grid, mode: Mode) -> Result<Occupancy> {
        if let Some(solid) = self.solid_from_host(scene, grid, mode)? {
            return Ok(solid);
        }
        self.run(scene, grid, mode, |backend, _, cutouts, input| {
            let mut occupancy = Occupancy::empty(grid)?;
            match backend {
                Backend::Cpu(_) => cpu::draw(input, cutouts, &mut occupancy)?,
                Backend::Gpu(driver) => driver.fetch_occupancy(input, cutouts, &mut occupancy)?,
            }
            Ok(occupancy)
        })
    }

    /// A value for each voxel of a surface: the blend of what `shader` gives its fragments.
    pub fn values<S: ShaderKernels>(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Result<Values<S::Value>> {
        require_surface(mode)?;
        let scene = &as_seen_by(shader, scene)?;
        self.run(scene, grid, mode, |backend, scene, cutouts, input| {
            let occupancy = Occupancy::empty(grid)?;
            match backend {
                Backend::Cpu(_) => cpu::shade(input, scene, cutouts, shader, occupancy),
                Backend::Gpu(driver) => {
                    driver.fetch_values(input, scene, cutouts, shader, occupancy)
                }
            }
        })
    }

    /// The A-buffer: every fragment of a surface, unblended, sorted by x, y, z and triangle.
    pub fn fragments<S: ShaderKernels>(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Result<Vec<ShadedFragment<S::Value>>> {
        require_surface(mode)?;
        let scene = &as_seen_by(shader, scene)?;
        self.run(scene, grid, mode, |backend, scene, cutouts, input| match backend {
            Backend::Cpu(_) => cpu::list(input, scene, cutouts, shader),
            Backend::Gpu(driver) => driver.fetch_fragments(input, scene, cutouts, shader),
        })
    }

    /// Like [`occupancy`](Self::occupancy), but the bits stay on the device for a kernel to read.
    pub fn occupancy_on_device(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
    ) -> Result<BitView<'_>> {
        if let Some(solid) = self.solid_from_host(scene, grid, mode)? {
            match &mut self.backend {
                Backend::Cpu(held) => held.occupancy = Some(solid),
                Backend::Gpu(driver) => driver.words = driver.gpu.upload(&solid.words)?,
            }
            self.holds_open_solid = false;
            return Ok(self.held_bits(grid));
        }
        self.holds_open_solid =
            self.run(scene, grid, mode, |backend, _, cutouts, input| match backend {
                Backend::Cpu(held) => {
                    let occupancy = Occupancy::reusing(held.occupancy.take(), grid)?;
                    let occupancy = held.occupancy.insert(occupancy);
                    cpu::draw(input, cutouts, occupancy).map(|()| occupancy.is_open)
                }
                Backend::Gpu(driver) => Ok(driver.draw(input, cutouts)?),
            })?;
        Ok(self.held_bits(grid))
    }

    /// Like [`values`](Self::values), but they stay on the device for a kernel to read.
    pub fn values_on_device<S: ShaderKernels>(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        shader: &S,
    ) -> Result<ValueView<'_, S::Value>> {
        require_surface(mode)?;
        let scene = &as_seen_by(shader, scene)?;
        self.run(scene, grid, mode, |backend, scene, cutouts, input| match backend {
            Backend::Cpu(held) => {
                let occupancy = Occupancy::reusing(held.occupancy.take(), grid)?;
                let Values { occupancy, starts, bits, .. } =
                    cpu::shade(input, scene, cutouts, shader, occupancy)?;
                **held = Held { occupancy: Some(occupancy), starts, values: bits };
                Ok(())
            }
            Backend::Gpu(driver) => Ok(driver.shade(input, scene, cutouts, shader)?),
        })?;
        Ok(self.held_values(grid))
    }

    /// The solid, if one is wanted by a rule that has no kernels.
    fn solid_from_host(
        &self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
    ) -> Result<Option<Occupancy>> {
        if mode == Mode::Solid && self.tests_alpha {
            return refuse("a solid cannot be alpha-tested: use the conservative or the thin mode");
        }
        if mode != Mode::Solid || self.inside == Inside::Parity {
            return Ok(None);
        }
        self.check_device(scene.as_geometry())?;
        inside::fill(self.inside, &scene.as_geometry().on(&Device::Cpu)?, grid).map(Some)
    }

    fn run<R>(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        work: impl FnOnce(&mut Backend, &SceneView, Cutouts, &Input) -> Result<R>,
    ) -> Result<R> {
        self.check_device(scene.as_geometry())?;
        let geometry = scene.as_geometry().on(&self.device())?;
        let scene = &geometry.view();
        grid.check_reach(scene.bounds)?;
        let input = Input::new(scene, grid.lattice(), grid.slab(), mode);
        work(&mut self.backend, scene, self.tests_alpha.then_some(scene), &input)
    }

    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Cpu(_) => None,
            Backend::Gpu(driver) => Some(&driver.gpu),
        }
    }

    /// Numbers the set voxels that the last run left on the device.
    pub(crate) fn index_held(&mut self) -> Result<()> {
        match &mut self.backend {
            Backend::Cpu(held) => {
                held.starts =
                    held.occupancy.as_ref().map_or(Ok(Vec::new()), Occupancy::slice_starts)?;
            }
            Backend::Gpu(driver) => drop(driver.index()?),
        }
        Ok(())
    }

    /// Frees all but what the last run left on the device.
    pub(crate) fn free_scratch(&mut self) -> Result<()> {
        match &mut self.backend {
            Backend::Cpu(_) => Ok(()),
            Backend::Gpu(driver) => Ok(driver.free_scratch()?),
        }
    }

    pub(crate) fn held_bits(&self, grid: &Grid) -> BitView<'_> {
        BitView::new(self.held()[0], grid.size())
    }

    pub(crate) fn held_starts(&self) -> ReadOnly<'_, u32> {
        self.held()[1]
    }

    pub(crate) fn held_values<T: Value>(&self, grid: &Grid) -> ValueView<'_, T> {
        ValueView::new(self.held_bits(grid), self.held_starts(), self.held()[2])
    }

    /// The words, the slices' starts and the values.
    fn held(&self) -> [ReadOnly<'_, u32>; 3] {
        match &self.backend {
            Backend::Cpu(held) => {
                let words = held.occupancy.as_ref().map_or(&[][..], |occupancy| &occupancy.words);
                [words, &held.starts, &held.values].map(ReadOnly::from_slice)
            }
            Backend::Gpu(driver) => {
                [&driver.words, &driver.starts, &driver.values].map(|it| it.view())
            }
        }
    }
}

impl fmt::Debug for Voxelizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Voxelizer").field("gpu", &self.gpu()).finish_non_exhaustive()
    }
}

fn as_seen_by<'a>(shader: &impl ShaderKernels, scene: &'a impl Source) -> Result<Geometry<'a>> {
    if shader.reads_arrays() {
        scene.as_geometry().expanded()
    } else {
        Ok(scene.as_geometry().clone())
    }
}

fn require_surface(mode: Mode) -> Result<()> {
    if mode == Mode::Solid {
        return refuse("a solid has no fragments to shade: use the conservative or the thin mode");
    }
    Ok(())
}
