//! A scene's tables in a GPU's memory.

use std::fmt;

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_device::{Buffer, Gpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::SceneView;
use lanepipe_shading::tables::Material;

use super::arrays::{Arrays, Constants, Memory, Transfer};
use super::{Tables, check_replacement};
use crate::{Bounds, Error, Result};

/// [`Tables`], uploaded. It borrows nothing, so the host's scene can be dropped.
pub struct DeviceScene {
    gpu: Gpu,
    arrays: Arrays<OnDevice>,
    constants: Constants,
    materials: Vec<Material>,
    /// The number of triangles that the twins belong to.
    first_len: usize,
}

impl DeviceScene {
    /// Copies `tables` to `gpu`.
    pub fn new(gpu: &Gpu, tables: &Tables) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            arrays: tables.arrays.map(gpu)?,
            constants: tables.constants,
            materials: tables.materials().to_vec(),
            first_len: tables.triangles().len(),
        })
    }

    /// Replaces the geometry, as [`Tables::with_geometry`] does on the host. It allocates only if
    /// there are more vertices or triangles than ever before. After an error the scene is unchanged,
    /// unless the device itself has failed.
    pub fn set_geometry(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
        let bounds = check_replacement(&self.view(), positions, triangles)?;
        let more_positions = self.arrays.positions.room_for(&self.gpu, positions)?;
        let more_triangles = self.arrays.triangles.room_for(&self.gpu, triangles)?;
        self.arrays.positions.replace(more_positions, positions)?;
        self.arrays.triangles.replace(more_triangles, triangles)?;
        self.constants.bounds = bounds;
        let twins = &mut self.arrays.twins;
        twins.len = if triangles.len() == self.first_len { twins.buffer.len() as u32 } else { 0 };
        Ok(())
    }

    /// As [`Tables::with_exposure`].
    pub fn set_exposure(&mut self, stops: f32) -> Result<()> {
        self.constants.set_exposure(stops)
    }

    /// The scene as kernels read it. The host may read its lengths and constants only.
    pub fn view(&self) -> SceneView<'_> {
        self.arrays.view(&self.constants)
    }

    /// The vertices and the triangles, copied back to the host.
    #[doc(hidden)]
    pub fn read_geometry(&self) -> Result<(Vec<Vec3>, Vec<[u32; 3]>)> {
        Ok((self.arrays.positions.read()?, self.arrays.triangles.read()?))
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The bounds of the finite triangles.
    pub fn bounds(&self) -> Bounds {
        self.constants.bounds
    }

    /// A host copy of the packed materials: see [`Tables::materials`].
    #[doc(hidden)]
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }
}

impl fmt::Debug for DeviceScene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triangles = self.arrays.triangles.len;
        f.debug_struct("DeviceScene").field("triangles", &triangles).finish_non_exhaustive()
    }
}

struct OnDevice;

/// A table at the start of a buffer that may be longer.
struct Table<T: Pod> {
    buffer: Buffer<T>,
    len: u32,
}

impl<T: Pod> Table<T> {
    fn read(&self) -> Result<Vec<T>> {
        let mut values = crate::memory::zeros(self.len as usize)?;
        self.buffer.read_into(0, &mut values)?;
        Ok(values)
    }

    /// A larger buffer, if `values` need one.
    fn room_for(&self, gpu: &Gpu, values: &[T]) -> Result<Option<Buffer<T>>> {
        Ok((values.len() > self.buffer.len()).then(|| gpu.alloc(values.len())).transpose()?)
    }

    fn replace(&mut self, larger: Option<Buffer<T>>, values: &[T]) -> Result<()> {
        if let Some(larger) = larger {
            self.buffer = larger;
        }
        self.len = values.len() as u32;
        Ok(self.buffer.write_at(0, values)?)
    }
}

impl Memory for OnDevice {
    type Array<T: Pod> = Table<T>;

    fn view<T: Pod>(table: &Table<T>) -> ReadOnly<'_, T> {
        table.buffer.view().slice(0, table.len)
    }
}

impl<'a> Transfer<'a, OnDevice> for Gpu {
    type Error = Error;

    fn transfer<T: Pod>(&self, table: &'a [T]) -> Result<Table<T>> {
        Ok(Table { buffer: self.upload(table)?, len: table.len() as u32 })
    }
}
