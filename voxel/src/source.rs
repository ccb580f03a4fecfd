//! Where the triangles come from.

use std::borrow::Cow;

use glam::Vec3;
use lanepipe_device::Gpu;
use lanepipe_scenes::{DeviceScene, Result, Tables};
use lanepipe_shading::SceneView;

use crate::refuse;

type Geometry<'a> = (Cow<'a, [Vec3]>, Cow<'a, [[u32; 3]]>);

/// A scene to voxelize.
///
/// [`Tables`] suit every device, but a GPU gets a new copy for each call. A [`DeviceScene`] is
/// already there.
pub trait Source {
    /// Calls `work` with the scene in the memory of `gpu`, or of the host.
    #[doc(hidden)]
    fn with_view<R>(
        &self,
        gpu: Option<&Gpu>,
        work: impl FnOnce(&SceneView) -> Result<R>,
    ) -> Result<R>;

    /// The vertices and the triangles, in the host's memory.
    #[doc(hidden)]
    fn geometry(&self) -> Result<Geometry<'_>>;
}

impl Source for Tables<'_> {
    fn with_view<R>(
        &self,
        gpu: Option<&Gpu>,
        work: impl FnOnce(&SceneView) -> Result<R>,
    ) -> Result<R> {
        let uploaded = gpu.map(|gpu| DeviceScene::new(gpu, self)).transpose()?;
        work(&uploaded.as_ref().map_or_else(|| self.view(), DeviceScene::view))
    }

    fn geometry(&self) -> Result<Geometry<'_>> {
        Ok((self.positions().into(), self.triangles().into()))
    }
}

impl Source for DeviceScene {
    fn with_view<R>(
        &self,
        gpu: Option<&Gpu>,
        work: impl FnOnce(&SceneView) -> Result<R>,
    ) -> Result<R> {
        if !gpu.is_some_and(|gpu| gpu.is(self.gpu())) {
            return refuse("the scene lies on another device than the voxelizer");
        }
        work(&self.view())
    }

    fn geometry(&self) -> Result<Geometry<'_>> {
        self.read_geometry().map(|(positions, triangles)| (positions.into(), triangles.into()))
    }
}
