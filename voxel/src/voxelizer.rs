//! The voxelizer, on any device.

use std::fmt;

use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_scenes::Result;
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::stages::Input;

use crate::gpu::Driver;
use crate::{
    BitView, Grid, Mode, Occupancy, ShadedFragment, ShaderKernels, Source, Value, ValueView,
    Values, cpu, refuse,
};

/// Voxelizes scenes on one device, and keeps its buffers from one run to the next.
///
/// The methods that return a result to the host work through slabs when a GPU's memory is short.
/// Those that leave it on the device need room for the whole grid.
pub struct Voxelizer {
    backend: Backend,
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
        Ok(Self { backend, holds_open_solid: false })
    }

    /// One bit for each voxel.
    pub fn occupancy(&mut self, scene: &impl Source, grid: &Grid, mode: Mode) -> Result<Occupancy> {
        self.run(scene, grid, mode, |backend, _, input| {
            let mut occupancy = Occupancy::empty(grid)?;
            match backend {
                Backend::Cpu(_) => cpu::draw(input, &mut occupancy)?,
                Backend::Gpu(driver) => driver.fetch_occupancy(input, &mut occupancy)?,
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
        self.run(scene, grid, mode, |backend, scene, input| {
            let occupancy = Occupancy::empty(grid)?;
            match backend {
                Backend::Cpu(_) => cpu::shade(input, scene, shader, occupancy),
                Backend::Gpu(driver) => driver.fetch_values(input, scene, shader, occupancy),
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
        self.run(scene, grid, mode, |backend, scene, input| match backend {
            Backend::Cpu(_) => cpu::list(input, scene, shader),
            Backend::Gpu(driver) => driver.fetch_fragments(input, scene, shader),
        })
    }

    /// Like [`occupancy`](Self::occupancy), but the bits stay on the device for a kernel to read.
    pub fn occupancy_on_device(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
    ) -> Result<BitView<'_>> {
        self.holds_open_solid = self.run(scene, grid, mode, |backend, _, input| match backend {
            Backend::Cpu(held) => {
                let occupancy = Occupancy::reusing(held.occupancy.take(), grid)?;
                let occupancy = held.occupancy.insert(occupancy);
                cpu::draw(input, occupancy).map(|()| occupancy.is_open)
            }
            Backend::Gpu(driver) => Ok(driver.draw(input)?),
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
        self.run(scene, grid, mode, |backend, scene, input| match backend {
            Backend::Cpu(held) => {
                let occupancy = Occupancy::reusing(held.occupancy.take(), grid)?;
                let Values { occupancy, starts, bits, .. } =
                    cpu::shade(input, scene, shader, occupancy)?;
                **held = Held { occupancy: Some(occupancy), starts, values: bits };
                Ok(())
            }
            Backend::Gpu(driver) => Ok(driver.shade(input, scene, shader)?),
        })?;
        Ok(self.held_values(grid))
    }

    fn run<R>(
        &mut self,
        scene: &impl Source,
        grid: &Grid,
        mode: Mode,
        work: impl FnOnce(&mut Backend, &SceneView, &Input) -> Result<R>,
    ) -> Result<R> {
        scene.with_view(self.gpu().cloned().as_ref(), |scene| {
            grid.check_reach(scene.bounds)?;
            work(&mut self.backend, scene, &Input::new(scene, grid.lattice(), grid.slab(), mode))
        })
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

fn require_surface(mode: Mode) -> Result<()> {
    if mode == Mode::Solid {
        return refuse("a solid has no fragments to shade: use the conservative or the thin mode");
    }
    Ok(())
}
