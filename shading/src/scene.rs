//! A scene, as kernels see it.

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;

use crate::color::Rgba;
use crate::instances::{Instances, Mesh, Transform, unit_or_zero};
use crate::light::Lights;
use crate::material::Material;
use crate::math::{Varying, max, saturate};
use crate::texture::Textures;
use crate::vertex::{Barycentrics, Point, Vertex};
use crate::view::View;

/// The cpu's lanes have a type of their own for it, which serves all the attributes' gathers.
type VertexIndex = u32;

/// The code for instances and for finishes takes many registers, so a kernel that shades has three forms.
pub mod form {
    /// For a scene that has neither.
    pub const FLAT: u32 = 0;
    /// For instances with no finishes.
    pub const INSTANCED: u32 = 1;
    /// For any scene.
    pub const FINISHED: u32 = 2;
}

/// Views of a scene's tables, in host or device memory. `Tables` and `DeviceScene` make one.
///
/// An attribute that the scene lacks is empty; any other has an entry for every vertex.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SceneView<'a> {
    /// The vertices' positions in world space.
    pub positions: ReadOnly<'a, Vec3>,
    /// The vertex indices of each triangle.
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// The vertices' normals.
    pub normals: ReadOnly<'a, Vec3>,
    /// The vertices' tangents, with their handedness.
    pub tangents: ReadOnly<'a, [f32; 4]>,
    /// The two sets of texture coordinates.
    pub uvs: [ReadOnly<'a, Vec2>; 2],
    /// The vertices' linear colours and alpha.
    pub colors: ReadOnly<'a, [f32; 4]>,
    /// Each triangle's material. If this is empty, all have material 0.
    pub material_ids: ReadOnly<'a, u32>,
    /// The materials: at least one.
    pub materials: ReadOnly<'a, Material>,
    /// The materials' textures.
    pub textures: Textures<'a>,
    /// Everything that gives light.
    pub lights: Lights<'a>,
    /// The least and the greatest corner of a box around the scene.
    pub bounds: [Vec3; 2],
}

impl<'a> SceneView<'a> {
    /// Its triangles. If they have instances, its arrays hold the stored meshes, and only the methods
    /// that take a triangle give world space. Users' shaders get such a view only if they ask for it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn mesh(&self) -> Mesh<'a> {
        Mesh {
            positions: self.positions,
            triangles: self.triangles,
            instances: self.textures.instances,
        }
    }

    /// The [`form`] of the kernels that shade it.
    #[doc(hidden)]
    pub fn form(&self) -> u32 {
        if self.has_finishes() {
            form::FINISHED
        } else if self.has_instances() {
            form::INSTANCED
        } else {
            form::FLAT
        }
    }

    /// Whether a kernel of this form can shade it. The kernel works only if so, which lets the compiler
    /// drop the code that its form never runs.
    #[doc(hidden)]
    #[inline(always)]
    pub fn suits(&self, form: u32) -> bool {
        form == form::FINISHED
            || !self.has_finishes() && (form == form::INSTANCED || !self.has_instances())
    }

    /// Whether it has none of the things that most scenes lack. On the cpu, a loop that has asked this is
    /// compiled without their code.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        let lacks_attributes =
            self.colors.is_empty() && self.tangents.is_empty() && self.uvs[1].is_empty();
        lacks_attributes && !self.has_instances() && !self.has_finishes()
    }

    /// Whether it has instances.
    #[doc(hidden)]
    #[inline(always)]
    pub fn has_instances(&self) -> bool {
        !self.textures.instances.is_empty()
    }

    /// Vertex number `index`, with all its attributes.
    #[inline(always)]
    pub fn vertex(&self, index: VertexIndex) -> Vertex {
        let mut vertex = Vertex::at(self.positions.load(index));
        if !self.normals.is_empty() {
            vertex.normal = self.normals.load(index);
        }
        if !self.tangents.is_empty() {
            let [x, y, z, handedness] = self.tangents.load(index);
            (vertex.tangent, vertex.handedness) = (Vec3::new(x, y, z), handedness);
        }
        let uv = |set: ReadOnly<Vec2>| if set.is_empty() { Vec2::ZERO } else { set.load(index) };
        vertex.uv = [uv(self.uvs[0]), uv(self.uvs[1])];
        if !self.colors.is_empty() {
            vertex.color = Rgba::from(self.colors.load(index));
        }
        vertex
    }

    /// The three vertices of `triangle`.
    #[inline(always)]
    pub fn vertices(&self, triangle: Varying<u32>) -> [Vertex; 3] {
        self.indexed_vertices(triangle).1
    }

    /// The same, after their indices.
    #[doc(hidden)]
    #[inline(always)]
    pub fn indexed_vertices(&self, triangle: Varying<u32>) -> ([u32; 3], [Vertex; 3]) {
        let instances @ Instances { spans, transforms, .. } = self.textures.instances;
        let (mut instance, mut shift) = (0, 0);
        let [a, b, c] = if instances.is_empty() {
            self.triangles.load(triangle)
        } else {
            instance = instances.find(triangle);
            let span = spans.load(instance);
            shift = span.vertex_shift;
            span.wound(self.triangles.load(span.stored(triangle)))
        };
        let mut vertices = [self.vertex(a), self.vertex(b), self.vertex(c)];
        if !instances.is_empty() {
            let (transform, [a, b, c]) = (transforms.load(instance), vertices);
            vertices = [
                self.placed(a, &transform),
                self.placed(b, &transform),
                self.placed(c, &transform),
            ];
        }
        ([a.wrapping_add(shift), b.wrapping_add(shift), c.wrapping_add(shift)], vertices)
    }

    /// A stored vertex, taken to the world.
    #[doc(hidden)]
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn placed(&self, mut vertex: Vertex, transform: &Transform) -> Vertex {
        vertex.position = transform.point(vertex.position);
        if !self.normals.is_empty() {
            vertex.normal = unit_or_zero(transform.normal(vertex.normal));
        }
        if !self.tangents.is_empty() {
            vertex.tangent = transform.tangent(vertex.tangent);
            vertex.handedness *= if transform.is_mirrored() { -1.0 } else { 1.0 };
        }
        vertex
    }

    /// The positions of the three vertices of `triangle`.
    #[inline]
    pub fn corners(&self, triangle: Varying<u32>) -> [Vec3; 3] {
        self.mesh().corners(triangle)
    }

    /// The point at `barycentrics` of `triangle`, with no vertex shader in between.
    #[inline(always)]
    pub fn point(&self, triangle: Varying<u32>, barycentrics: Barycentrics) -> Point {
        Point::new(&self.vertices(triangle), barycentrics)
    }

    /// The material of `triangle`.
    #[inline]
    pub fn material(&self, triangle: Varying<u32>) -> Material {
        let stored = self.textures.instances.stored(triangle);
        let id = if self.material_ids.is_empty() { 0 } else { self.material_ids.load(stored) };
        let material = self.materials.load(id);
        Material { flags: material.flags | self.textures.twins.flags(stored), ..material }
    }

    /// `work` on the material of `triangle`. The cpu's lanes run it once for each material among them.
    #[doc(hidden)]
    #[inline(always)]
    pub fn with_material<T>(&self, triangle: Varying<u32>, work: impl FnOnce(&Material) -> T) -> T {
        work(&self.material(triangle))
    }

    /// Whether `triangle` is of a face that is listed once for each side.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_twin(&self, triangle: Varying<u32>) -> Varying<bool> {
        let Textures { twins, instances, .. } = self.textures;
        !twins.0.is_empty() && twins.flags(instances.stored(triangle)) != 0
    }

    /// How deep `position` lies in the part of the bounds that is ahead of the eye, from 0 to 1.
    #[inline]
    pub(crate) fn depth_share(&self, view: &View, position: Vec3) -> f32 {
        let [low, high] = self.bounds;
        let centre = view.depth((low + high) * 0.5);
        let reach = ((high - low) * 0.5).dot(view.forward.abs());
        // A flat scene seen head on has no depth, and must not magnify its rounding errors.
        let reach = max(reach, 0.01 * centre);
        let (nearest, farthest) = (max(centre - reach, 0.0), centre + reach);
        saturate((view.depth(position) - nearest) / (farthest - nearest))
    }
}
