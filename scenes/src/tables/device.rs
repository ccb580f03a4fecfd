//! A scene's tables in a GPU's memory.

use std::fmt;

use glam::Vec3;
use lanepipe_device::Gpu;
use lanepipe_shading::SceneView;

use super::Tables;
use crate::{Bounds, Geometry, Result};

/// [`Tables`], uploaded: a [`Geometry`] on a GPU, with its instances expanded for your own kernels to
/// read. It borrows nothing, so the host's scene can be dropped.
pub struct DeviceScene {
    gpu: Gpu,
    geometry: Geometry<'static>,
}

impl DeviceScene {
    /// Copies `tables` to `gpu`.
    pub fn new(gpu: &Gpu, tables: &Tables) -> Result<Self> {
        let geometry = tables.geometry().on(&gpu.clone().into())?.expanded()?.into_owned()?;
        Ok(Self { gpu: gpu.clone(), geometry })
    }

    /// Replaces the geometry, as [`Tables::with_geometry`] does on the host. It allocates on the
    /// device only if there are more vertices or triangles than ever before. After an error the
    /// scene is unchanged, unless the device itself has failed.
    pub fn set_geometry(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
        self.geometry.replace_mesh(positions, triangles)
    }

    /// As [`Tables::with_exposure`].
    pub fn set_exposure(&mut self, stops: f32) -> Result<()> {
        self.geometry.set_exposure(stops)
    }

    /// The scene as kernels read it. The host may read its lengths and constants only.
    pub fn view(&self) -> SceneView<'_> {
        self.geometry.view()
    }

    /// The geometry that it wraps.
    pub fn geometry(&self) -> &Geometry<'static> {
        &self.geometry
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The bounds of the finite triangles.
    pub fn bounds(&self) -> Bounds {
        self.geometry.bounds()
    }
}

impl fmt::Debug for DeviceScene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceScene")
            .field("triangles", &self.geometry.triangle_count())
            .finish_non_exhaustive()
    }
}
