//! The CPU's tree as it lies in memory: rows that load straight into SIMD registers.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::{NO_TRIANGLE, ShearedRay};

use crate::Hit;
use crate::build::{NO_ID, PACK};

/// The link of an empty slot. No node has the root as a child.
pub(super) const NO_CHILD: u32 = 0;

/// Eight children in four cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Node {
    /// For each axis, the children's low planes and then their high planes.
    pub(super) planes: [[[f32; WIDTH]; 2]; 3],
    /// For each child, a node's index, or `LEAF` and a pack's.
    pub(super) links: [u32; WIDTH],
    /// The box of all, before any widening.
    pub(super) bounds: Aabb,
    padding: [u32; 2],
}

impl Node {
    pub(super) fn new(boxes: [Aabb; WIDTH], links: [u32; WIDTH]) -> Self {
        let mut node = Self { links, bounds: Aabb::EMPTY, ..Self::zeroed() };
        for (slot, bounds) in boxes.into_iter().enumerate() {
            node.bounds = node.bounds.union(bounds);
            let Aabb { low, high } = bounds.widened();
            for axis in 0..3 {
                node.planes[axis][0][slot] = low[axis];
                node.planes[axis][1][slot] = high[axis];
            }
        }
        node
    }

    /// A child's widened box.
    #[inline(always)]
    pub(super) fn child(&self, slot: usize) -> Aabb {
        let side = |side: usize| Vec3::from(self.planes.each_ref().map(|axis| axis[side][slot]));
        Aabb { low: side(0), high: side(1) }
    }
}

/// The triangles of a leaf.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Pack {
    /// By axis, vertex and triangle. Those of a triangle that is absent or unusable are NaN.
    pub(super) coordinates: [[[f32; PACK]; 3]; 3],
    pub(super) ids: [u32; PACK],
}

impl Pack {
    pub(super) fn new(mesh: &Mesh, ids: [u32; PACK]) -> Self {
        let mut pack = Self { ids, ..Self::zeroed() };
        for (lane, id) in ids.into_iter().enumerate() {
            let corners = if id == NO_ID { None } else { mesh.corners(id) };
            for (vertex, corner) in corners.unwrap_or(NO_TRIANGLE).into_iter().enumerate() {
                for axis in 0..3 {
                    pack.coordinates[axis][vertex][lane] = corner[axis];
                }
            }
        }
        pack
    }

    /// Its triangles, which come first.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.ids.iter().filter(|&&id| id != NO_ID).count()
    }

    /// One triangle's coordinates along one axis.
    #[inline(always)]
    pub(super) fn row(&self, axis: usize, lane: usize) -> Vec3 {
        let [a, b, c] = &self.coordinates[axis];
        Vec3::new(a[lane], b[lane], c[lane])
    }

    /// One vertex of one triangle.
    #[inline(always)]
    pub(super) fn corner(&self, vertex: usize, lane: usize) -> Vec3 {
        let [x, y, z] = &self.coordinates;
        Vec3::new(x[vertex][lane], y[vertex][lane], z[vertex][lane])
    }

    pub(super) fn bounds(&self) -> Aabb {
        // `f32::min` and `f32::max` pass over NaN.
        let fold = |start: f32, pick: fn(f32, f32) -> f32| {
            Vec3::from(
                self.coordinates.map(|rows| rows.as_flattened().iter().copied().fold(start, pick)),
            )
        };
        Aabb { low: fold(Aabb::EMPTY.low.x, f32::min), high: fold(Aabb::EMPTY.high.x, f32::max) }
    }
}

/// A ray's [`Search`](lanepipe_raytrace_kernels::triangle::Search), in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Seeker {
    origin: Vec3,
    slope: Vec2,
    inverse: Vec3,
    pub(super) axes: [u32; 3],
    pub(super) tmin: f32,
    pub(super) best: Hit,
}

impl Seeker {
    #[inline(always)]
    pub(super) fn ray(&self) -> ShearedRay {
        let Self { origin, slope, inverse, axes, .. } = *self;
        ShearedRay { axes, origin, slope, inverse }
    }

    #[inline(always)]
    pub(super) fn hit(&self) -> Hit {
        Hit { t: if self.best.is_hit() { self.best.t } else { Hit::MISS.t }, ..self.best }
    }
}
