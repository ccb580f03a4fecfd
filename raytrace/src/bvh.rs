//! A tree on any device.

use lanepipe_device::{Array, ArrayMut, Device, Error, Result};
use lanepipe_scenes::{Geometry, Scene};

use crate::{Builder, CpuBvh, GpuBvh, Hit, Query, Ray, Steps};

/// A scene's triangles, arranged for tracing on one device.
///
/// Instances get two levels: a tree for each mesh, and one of the instances. The variants offer what
/// is particular to a device: rays with a filter on one of the CPU's threads, and launches on a GPU.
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
        Self::for_device(device, &Geometry::bare(scene), builder)
    }

    /// Builds the tree of `geometry`, on its device.
    pub fn new(geometry: &Geometry, builder: Builder) -> Result<Self> {
        Self::for_device(geometry.device(), geometry, builder)
    }

    fn for_device(device: &Device, geometry: &Geometry, builder: Builder) -> Result<Self> {
        match device.gpu() {
            None => CpuBvh::new(geometry, builder).map(Self::Cpu),
            Some(gpu) => GpuBvh::new(gpu, geometry, builder).map(Self::Gpu),
        }
    }

    /// The device that holds it.
    pub fn device(&self) -> Device {
        match self {
            Self::Cpu(_) => Device::Cpu,
            Self::Gpu(bvh) => bvh.gpu().clone().into(),
        }
    }

    pub(crate) fn triangle_count(&self) -> usize {
        match self {
            Self::Cpu(bvh) => bvh.triangle_count(),
            Self::Gpu(bvh) => bvh.triangle_count(),
        }
    }

    /// Fits the tree to `moved`, a scene with as many triangles. This is much quicker than a build.
    /// Hits stay exact, but tracing slows as neighbouring triangles drift apart.
    pub fn refit(&mut self, moved: &Scene) -> Result<()> {
        self.fit(&Geometry::bare(moved))
    }

    /// The same for a geometry, on the tree's device or on the host. If only instances have moved, the
    /// time goes by their number.
    pub fn fit(&mut self, moved: &Geometry) -> Result<()> {
        if moved.device().gpu().is_some() {
            moved.check_device(&self.device(), "BVH").map_err(crate::of_scenes)?;
        }
        let (built, given) = (self.triangle_count(), moved.triangle_count());
        if given != built {
            return Err(Error::Invalid(format!(
                "a BVH of {built} triangles cannot be refitted to {given}"
            )));
        }
        match self {
            Self::Cpu(bvh) => bvh.fit(moved),
            Self::Gpu(bvh) => bvh.fit(moved),
        }
    }

    /// Traces each ray into its place in `answers`: a [`Hit`] for the closest hit, a `u32` that is 1 if
    /// there is any, or [`Steps`]. If both arrays lie on a GPU, the host does not wait.
    pub fn cast<'a, A: Query>(
        &self,
        rays: impl Into<Array<'a, Ray>>,
        answers: impl Into<ArrayMut<'a, A>>,
    ) -> Result<()> {
        let (rays, answers, device) = (rays.into(), answers.into(), self.device());
        rays.check_device("rays", &device)?;
        answers.check("answers", &device, rays.len())?;
        match (self, rays, answers) {
            (Self::Cpu(bvh), Array::Host(rays), ArrayMut::Host(answers)) => {
                bvh.answer(rays, answers)
            }
            (Self::Gpu(bvh), Array::Host(rays), ArrayMut::Host(answers)) => {
                bvh.answer(rays, answers)?
            }
            (Self::Gpu(bvh), rays, answers) => bvh.cast(rays, answers)?,
            (Self::Cpu(_), ..) => unreachable!("the arrays' device has been checked"),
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
        self.cast(rays, &mut answers).map(|()| answers)
    }
}
