//! A tree on any device, asked with rays from the host.

use lanepipe_device::{Device, Error, Result};
use lanepipe_scenes::Scene;

use crate::{Builder, CpuBvh, GpuBvh, Hit, Query, Ray, Steps};

/// A scene's triangles, arranged for tracing on one device.
///
/// Its methods take rays from the host. The variants offer what is particular to a device: rays
/// with a filter on one of the CPU's threads, and rays in device memory on a GPU.
#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // There is one for a whole scene.
pub enum Bvh {
    /// For [`Device::Cpu`].
    Cpu(CpuBvh),
    /// For cuda and the emulator.
    Gpu(GpuBvh),
}

impl Bvh {
    /// Builds the tree of `scene` for `device`.
    pub fn build(device: &Device, scene: &Scene, builder: Builder) -> Result<Self> {
        match device.gpu() {
            None => CpuBvh::build(scene, builder).map(Self::Cpu),
            Some(gpu) => GpuBvh::build(gpu, scene, builder).map(Self::Gpu),
        }
    }

    /// Fits the tree to `moved`, a scene with as many triangles. This is much quicker than a build.
    /// Hits stay exact, but tracing slows as neighbouring triangles drift apart.
    pub fn refit(&mut self, moved: &Scene) -> Result<()> {
        let built = match self {
            Self::Cpu(bvh) => bvh.triangle_count(),
            Self::Gpu(bvh) => bvh.triangle_count(),
        };
        let given = moved.triangles().len();
        if given != built {
            return Err(Error::Invalid(format!(
                "a BVH of {built} triangles cannot be refitted to {given}"
            )));
        }
        match self {
            Self::Cpu(bvh) => bvh.refit(moved),
            Self::Gpu(bvh) => bvh.write_mesh(moved).and_then(|()| bvh.refit())?,
        }
        Ok(())
    }

    /// Each ray's nearest hit, or [`Hit::MISS`].
    pub fn closest(&self, rays: &[Ray]) -> Result<Vec<Hit>> {
        self.answer(rays)
    }

    /// Whether each ray hits anything, as a shadow ray asks. It is quicker than [`Self::closest`].
    pub fn any(&self, rays: &[Ray]) -> Result<Vec<bool>> {
        Ok(self.answer::<u32>(rays)?.into_iter().map(|hit| hit != 0).collect())
    }

    /// The work that [`Self::closest`] does for each ray.
    pub fn steps(&self, rays: &[Ray]) -> Result<Vec<Steps>> {
        self.answer(rays)
    }

    fn answer<A: Query>(&self, rays: &[Ray]) -> Result<Vec<A>> {
        let mut answers = vec![A::zeroed(); rays.len()];
        match self {
            Self::Cpu(bvh) => bvh.answer(rays, &mut answers),
            Self::Gpu(bvh) => bvh.answer(rays, &mut answers)?,
        }
        Ok(answers)
    }
}
