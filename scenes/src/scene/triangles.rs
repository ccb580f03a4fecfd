//! Reading a scene's triangles: as flat arrays, or as sums that need no expansion.

use glam::{Vec2, Vec3};
use lanepipe_shading::tables::{Mesh, Transform};
use rayon::prelude::*;

use crate::geometry::check::{CHUNK, finite_triangles};
use crate::geometry::expand::{members, within};
use crate::geometry::{Arrays, Shape};
use crate::{Bounds, Instance, Result, Scene};

impl Scene {
    /// The vertices, in world space.
    ///
    /// # Panics
    /// This and the other arrays expand the scene's instances at the first call, and panic if there
    /// is no memory for that. [`Scene::expanded`] gives an error instead.
    pub fn positions(&self) -> &[Vec3] {
        self.flat().positions.on_host()
    }

    /// Three vertex indices for each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.flat().triangles.on_host()
    }

    /// The ascending ids of the triangles of faces that are listed once for each side: with the
    /// same corners, in opposite windings. A picture shows only their fronts.
    pub fn twins(&self) -> &[u32] {
        self.twin_ids.get_or_init(|| members(self.flat().twins.on_host()).collect())
    }

    /// Unit normals by vertex. A zero normal means that the triangle's own is to be used.
    pub fn normals(&self) -> &[Vec3] {
        self.flat().normals.on_host()
    }

    /// Tangents by vertex, as in glTF: the bitangent is `cross(normal, xyz) * w`. Zero means none.
    pub fn tangents(&self) -> &[[f32; 4]] {
        self.flat().tangents.on_host()
    }

    /// Texture coordinates by vertex, of set 0 or 1. (0, 0) is an image's top left corner.
    pub fn uvs(&self, set: usize) -> &[Vec2] {
        [&self.flat().first_uvs, &self.flat().second_uvs].get(set).map_or(&[], |uvs| uvs.on_host())
    }

    /// Linear RGBA colours by vertex.
    pub fn colors(&self) -> &[[f32; 4]] {
        self.flat().colors.on_host()
    }

    /// Each triangle's index in [`Scene::materials`]. If this is empty, all use the first.
    pub fn material_ids(&self) -> &[u32] {
        self.flat().material_ids.on_host()
    }

    fn flat(&self) -> &Arrays<'static> {
        &self.shape.expanded().unwrap_or_else(|error| panic!("{error}")).arrays
    }

    /// The same scene, with a copy of the triangles in place of each instance.
    pub fn expanded(self) -> Result<Self> {
        Ok(Self { shape: self.shape.expanded()?.clone(), ..self })
    }

    /// The stored meshes alone, each in its own space. Without instances that is the whole scene.
    #[doc(hidden)]
    pub fn stored(&self) -> Self {
        let arrays = Arrays {
            spans: Default::default(),
            transforms: Default::default(),
            ..self.shape.arrays.clone()
        };
        Self {
            shape: Shape::new(&self.shape.device, arrays, self.bounds()),
            twin_ids: Default::default(),
            ..self.clone()
        }
    }

    /// Its triangles as kernels read them, with their instances.
    #[doc(hidden)]
    pub fn mesh(&self) -> Mesh<'_> {
        self.shape.drawn().view().mesh()
    }

    /// The number of triangles, with those of every instance.
    pub fn triangle_count(&self) -> usize {
        self.shape.triangle_count()
    }

    /// The number of vertices, with those of every instance.
    pub fn vertex_count(&self) -> usize {
        self.shape.vertex_count()
    }

    /// The number of instances. It is 0 if the triangles are stored in world space.
    pub fn instance_count(&self) -> usize {
        self.shape.arrays.spans.len()
    }

    /// The instances, in the order of their ids.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.shape.instancing.iter().flat_map(|all| {
            let instance = |(number, transform): (usize, &Transform)| {
                Instance::new(all.mesh(number).triangles.clone(), transform.0)
            };
            all.transforms.iter().enumerate().map(instance)
        })
    }

    /// The length of [`Scene::twins`].
    #[doc(hidden)]
    pub fn twin_count(&self) -> usize {
        let stored: Vec<u32> = members(self.shape.arrays.twins.on_host()).collect();
        let instancing = self.shape.instancing.as_ref();
        instancing
            .map_or(stored.len(), |it| it.total(|mesh| within(&stored, &mesh.triangles).len()))
    }

    /// The bounds of the finite triangles. With none, it is the point at the origin.
    pub fn bounds(&self) -> Bounds {
        self.shape.bounds
    }

    /// The total area of the finite triangles.
    pub fn area(&self) -> f64 {
        let (positions, triangles) = self.stored_mesh();
        if let Some(instancing) = &self.shape.instancing {
            return instancing.area(positions, triangles);
        }
        let chunk_area = |chunk| -> f64 {
            finite_triangles(positions, chunk)
                .map(|corners| corners.map(|corner| corner.as_dvec3()))
                .map(|[a, b, c]| (b - a).cross(c - a).length_squared().sqrt() / 2.0)
                .sum()
        };
        let areas: Vec<f64> = triangles.par_chunks(CHUNK).map(chunk_area).collect();
        areas.iter().fold(0.0, |sum, area| sum + area)
    }

    /// The greatest of each of `values` at the corners of the finite triangles. Each must be convex,
    /// so that in a box it is greatest at a corner.
    pub(crate) fn greatest<const N: usize>(
        &self,
        values: impl Fn(Vec3) -> [f64; N] + Sync,
    ) -> [f64; N] {
        let least = [f64::NEG_INFINITY; N];
        let join = |a: [f64; N], b: [f64; N]| std::array::from_fn(|i| a[i].max(b[i]));
        if let Some(instancing) = &self.shape.instancing {
            let most_in =
                |bounds: Bounds| bounds.corners().map(&values).into_iter().fold(least, join);
            return std::array::from_fn(|i| instancing.greatest(|bounds| most_in(bounds)[i]));
        }
        let (positions, triangles) = self.stored_mesh();
        let of_chunk =
            |chunk| finite_triangles(positions, chunk).flatten().map(&values).fold(least, join);
        triangles.par_chunks(CHUNK).map(of_chunk).reduce(|| least, join)
    }

    pub(super) fn stored_mesh(&self) -> (&[Vec3], &[[u32; 3]]) {
        (self.shape.arrays.positions.on_host(), self.shape.arrays.triangles.on_host())
    }
}
