//! Instances: stored meshes that stand in the world many times.
//!
//! A triangle's id is its place in the list that copying each instance's mesh would give. That list
//! is never made. A search finds the id's instance, and the instance gives the *stored* triangle.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, Vec3};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::float::{sqrt, sqrt64};

use crate::light::distribution::first_where;

/// From a mesh's space to the world. Loaders and pipelines share it, so their bits agree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Transform(pub DAffine3);

impl Transform {
    /// Whether it turns front faces inside out.
    #[inline(always)]
    pub fn is_mirrored(&self) -> bool {
        self.0.matrix3.determinant() < 0.0
    }

    /// Where a vertex goes.
    #[inline(always)]
    pub fn point(&self, position: Vec3) -> Vec3 {
        self.0.transform_point3(position.as_dvec3()).as_vec3()
    }

    /// Where a tangent points: a unit vector, or zero.
    #[inline(always)]
    pub fn tangent(&self, tangent: Vec3) -> Vec3 {
        turn(self.0.matrix3, tangent)
    }

    /// Where a normal points: a unit vector, or zero.
    #[inline(always)]
    pub fn normal(&self, normal: Vec3) -> Vec3 {
        turn(self.cofactor() * if self.is_mirrored() { -1.0 } else { 1.0 }, normal)
    }

    /// The inverse transpose times the determinant, which needs no inverse.
    #[inline(always)]
    pub fn cofactor(&self) -> DMat3 {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = self.0.matrix3;
        DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
    }
}

#[inline(always)]
fn turn(by: DMat3, direction: Vec3) -> Vec3 {
    let turned = by * direction.as_dvec3();
    let scale = 1.0 / sqrt64(turned.dot(turned));
    if scale.is_finite() && scale > 0.0 { (turned * scale).as_vec3() } else { Vec3::ZERO }
}

/// What a scene does to every normal that it is given.
#[inline(always)]
pub fn unit_or_zero(normal: Vec3) -> Vec3 {
    let scale = 1.0 / sqrt(normal.dot(normal));
    if scale.is_finite() && scale > 0.0 { normal * scale } else { Vec3::ZERO }
}

/// The ids that one instance spans, and where its triangles are stored.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Span {
    /// The id of its first triangle.
    pub first_id: u32,
    /// Where that triangle is stored.
    pub first_stored: u32,
    /// Added to a stored vertex's index, with wrapping, it gives the index of the vertex's copy.
    pub vertex_shift: u32,
    /// 1 if its transform mirrors.
    pub is_mirrored: u32,
}

impl Span {
    /// Where its triangle `id` is stored.
    #[inline(always)]
    pub fn stored(&self, id: u32) -> u32 {
        id - self.first_id + self.first_stored
    }

    /// A stored triangle's corners in the order that keeps its front face outside.
    #[inline(always)]
    pub fn wound<T>(&self, [a, b, c]: [T; 3]) -> [T; 3] {
        if self.is_mirrored != 0 { [a, c, b] } else { [a, b, c] }
    }
}

/// A scene's instances. There are none if its triangles are stored in world space.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Instances<'a> {
    /// By ascending id.
    pub spans: ReadOnly<'a, Span>,
    /// One for each span.
    pub transforms: ReadOnly<'a, Transform>,
    /// The triangles of the whole scene, with or without instances.
    pub triangle_count: u32,
}

impl Instances<'_> {
    /// Whether ids are places in the stored triangles.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The instance that holds triangle `id`.
    #[inline(always)]
    pub fn find(&self, id: u32) -> u32 {
        first_where(self.spans.len() - 1, |i| self.spans.load(i + 1).first_id > id)
    }

    /// Where triangle `id` is stored.
    #[inline(always)]
    pub fn stored(&self, id: u32) -> u32 {
        if self.is_empty() { id } else { self.spans.load(self.find(id)).stored(id) }
    }

    /// Only those that hold the ids `first..=last`, which makes searches for those short.
    #[inline]
    pub fn holding(self, first: u32, last: u32) -> Self {
        if self.is_empty() {
            return self;
        }
        let (first, len) = (self.find(first), self.find(last) + 1 - self.find(first));
        Self {
            spans: self.spans.slice(first, len),
            transforms: self.transforms.slice(first, len),
            ..self
        }
    }
}

/// A scene's triangles, without their attributes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mesh<'a> {
    /// The stored vertices.
    pub positions: ReadOnly<'a, Vec3>,
    /// The stored triangles.
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// Where they stand.
    pub instances: Instances<'a>,
}

impl Mesh<'_> {
    /// The number of ids.
    #[inline(always)]
    pub fn triangle_count(&self) -> u32 {
        self.instances.triangle_count
    }

    /// The corners of triangle `id`, in world space.
    #[inline(always)]
    pub fn corners(&self, id: u32) -> [Vec3; 3] {
        if self.instances.is_empty() {
            self.positions_of(self.triangles.load(id))
        } else {
            self.corners_in(self.instances.find(id), id)
        }
    }

    /// The same, for a caller that knows the instance.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn corners_in(&self, instance: u32, id: u32) -> [Vec3; 3] {
        let span = self.instances.spans.load(instance);
        let [a, b, c] = self.positions_of(span.wound(self.triangles.load(span.stored(id))));
        let transform = self.instances.transforms.load(instance);
        [transform.point(a), transform.point(b), transform.point(c)]
    }

    /// Three stored vertices.
    #[inline(always)]
    pub fn positions_of(&self, [a, b, c]: [u32; 3]) -> [Vec3; 3] {
        [self.positions.load(a), self.positions.load(b), self.positions.load(c)]
    }
}
