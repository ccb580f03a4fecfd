//! Closest points, winding numbers and signed distances, on any device.

mod build;
mod cluster;
pub(crate) mod conformance;
mod cpu;

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_device::{Array, ArrayMut, Buffer, Device, Error, Gpu, Result, profile};
use lanepipe_intrinsics::{Kernel, ReadOnly};
use lanepipe_raytrace_kernels::points::tree::{Clusters, Instance, Node, Pack, Root, Tree};
use lanepipe_raytrace_kernels::points::{
    self as kernels, Batch, Closest, Contains, Nearest, Question, SignedDistance, Winding,
};
use lanepipe_scenes::Geometry;

use self::build::Arrays;

/// The warp instructions that a costly point takes, to size launches under a watchdog.
const POINT_COST: u64 = 20_000;

/// A surface, arranged for questions about points. Every device gives the same bits.
///
/// It has its own copy of the triangles, so build another when they have moved. Triangles that no
/// ray can hit are left out. A point that is not finite, or over 2^30 times the scene's size away,
/// is outside and has no closest point. A call whose arrays both lie on a GPU does not wait.
///
/// ```
/// use glam::Vec3;
/// use lanepipe_device::Device;
/// use lanepipe_raytrace::PointBvh;
/// use lanepipe_scenes::Geometry;
///
/// let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
/// let faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
/// let bvh = PointBvh::new(&Geometry::new(&Device::Cpu, &corners, &faces)?)?;
/// let mut distances = vec![0.0; 2];
/// bvh.signed_distances(&[Vec3::splat(0.125), Vec3::X * 3.0], &mut distances)?;
/// assert_eq!(distances, [-0.125, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct PointBvh {
    root: Root,
    storage: Storage,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // There is one for a whole scene.
enum Storage {
    Cpu(Arrays),
    Gpu(Gpu, Buffer<Node>, Buffer<Clusters>, Buffer<Pack>, Buffer<Instance>),
}

impl PointBvh {
    /// Builds it on the host, for the device of `geometry`.
    pub fn new(geometry: &Geometry) -> Result<Self> {
        Self::on(geometry.device(), geometry)
    }

    /// Builds it on the host, for `device`.
    pub fn on(device: &Device, geometry: &Geometry) -> Result<Self> {
        let (it, root) = build::build(geometry)?;
        let storage = match device.gpu() {
            None => Storage::Cpu(it),
            Some(gpu) => Storage::Gpu(
                gpu.clone(),
                gpu.upload(&it.nodes)?,
                gpu.upload(&it.clusters)?,
                gpu.upload(&it.packs)?,
                gpu.upload(&it.instances)?,
            ),
        };
        Ok(Self { root, storage })
    }

    /// The device that holds it.
    pub fn device(&self) -> Device {
        match &self.storage {
            Storage::Cpu(_) => Device::Cpu,
            Storage::Gpu(gpu, ..) => gpu.clone().into(),
        }
    }

    /// Each point's closest point on the surface, or [`Nearest::NONE`] if that is further than
    /// `radius`. A small radius is quicker than an infinite one.
    pub fn closest<'a>(
        &self,
        points: impl Into<Array<'a, Vec3>>,
        radius: f32,
        answers: impl Into<ArrayMut<'a, Nearest>>,
    ) -> Result<()> {
        if radius.is_nan() || radius < 0.0 {
            return Err(Error::Invalid(format!("`radius` must be 0 or more, not {radius}")));
        }
        self.ask(Closest(radius), points.into(), answers.into())
    }

    /// How often the surface winds around each point: 1 inside a closed mesh, 2 where two overlap, -1
    /// inside one that faces inwards, and a fraction near a hole. Far triangles are approximated.
    pub fn winding_numbers<'a>(
        &self,
        points: impl Into<Array<'a, Vec3>>,
        answers: impl Into<ArrayMut<'a, f32>>,
    ) -> Result<()> {
        self.ask(Winding, points.into(), answers.into())
    }

    /// 1 for each point whose winding number is over a half in magnitude, else 0.
    pub fn contains<'a>(
        &self,
        points: impl Into<Array<'a, Vec3>>,
        answers: impl Into<ArrayMut<'a, u8>>,
    ) -> Result<()> {
        self.ask(Contains, points.into(), answers.into())
    }

    /// Each point's distance to the nearest triangle, negative where the surface [contains](Self::contains) it.
    pub fn signed_distances<'a>(
        &self,
        points: impl Into<Array<'a, Vec3>>,
        answers: impl Into<ArrayMut<'a, f32>>,
    ) -> Result<()> {
        self.ask(SignedDistance, points.into(), answers.into())
    }

    fn tree(&self) -> Tree<'_> {
        fn host<T: Pod>(values: &[T]) -> ReadOnly<'_, T> {
            ReadOnly::from_slice(values)
        }
        let (nodes, clusters, packs, instances) = match &self.storage {
            Storage::Cpu(it) => {
                (host(&it.nodes), host(&it.clusters), host(&it.packs), host(&it.instances))
            }
            Storage::Gpu(_, nodes, clusters, packs, instances) => {
                (nodes.view(), clusters.view(), packs.view(), instances.view())
            }
        };
        Tree { nodes, clusters, packs, instances, root: self.root }
    }

    fn ask<Q: Kernels>(
        &self,
        question: Q,
        points: Array<Vec3>,
        mut answers: ArrayMut<Q::Answer>,
    ) -> Result<()> {
        let (device, tree) = (self.device(), self.tree());
        points.check_device("points", &device)?;
        answers.check("answers", &device, points.len())?;
        profile::stage("points");
        let Some(gpu) = device.gpu() else {
            let Array::Host(points) = points else { unreachable!("its device has been checked") };
            cpu::answer(question, &tree, points, answers.on_host());
            return Ok(());
        };
        let (mut there, mut back) = (gpu.alloc(0)?, gpu.alloc(0)?);
        let (points, all) =
            (points.staged(&mut there)?.view(), answers.staged(&mut back)?.view_mut());
        let (kernel, most) = (
            Q::kernels()[usize::from(!tree.instances.is_empty())],
            gpu.items_per_launch(POINT_COST, 0),
        );
        for first in (0..points.len()).step_by(most as usize) {
            let len = most.min(points.len() - first);
            let batch = Batch {
                tree,
                points: points.slice(first, len),
                answers: all.slice(first, len),
                question,
            };
            gpu.launch(kernel, len.div_ceil(kernel.threads()), &batch)?;
        }
        answers.fetch(&back)
    }
}

trait Kernels: Question {
    /// For a flat scene, and for instances.
    fn kernels<'a>() -> [Kernel<Batch<'a, Self>>; 2];
}

macro_rules! kernels {
    ($($question:ty: $flat:ident, $instanced:ident;)*) => {$(
        impl Kernels for $question {
            fn kernels<'a>() -> [Kernel<Batch<'a, Self>>; 2] {
                [kernels::$flat(), kernels::$instanced()]
            }
        }
    )*};
}

kernels! {
    Closest: points_closest, points_closest_instanced;
    Winding: points_winding, points_winding_instanced;
    Contains: points_contained, points_contained_instanced;
    SignedDistance: points_signed, points_signed_instanced;
}
