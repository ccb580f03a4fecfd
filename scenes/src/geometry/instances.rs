//! What the host knows of a scene's instances.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DMat3, Vec3};
use lanepipe_shading::tables::{Span, Transform};
use rayon::prelude::*;

use super::check::finite_triangles;
use super::extremes::PointTree;
use crate::error::{ensure, invalid};
use crate::memory::{self, Grow};
use crate::mesh::check_counts;
use crate::{Bounds, Result};

/// One copy of a mesh in the world. It costs about 140 bytes, however large the mesh is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The mesh, as a range of the stored triangles.
    pub triangles: Range<u32>,
    /// From the mesh's space to the world. It may mirror or flatten the mesh.
    pub transform: DAffine3,
}

impl Instance {
    /// The stored `triangles`, moved by `transform`.
    pub fn new(triangles: Range<u32>, transform: DAffine3) -> Self {
        Self { triangles, transform }
    }
}

/// A mesh that instances share.
pub struct StoredMesh {
    /// Its place among the stored triangles.
    pub triangles: Range<u32>,
    /// Its place among the stored vertices.
    pub vertices: Range<u32>,
    /// The corners of its finite triangles.
    points: PointTree,
    pub(crate) non_finite: usize,
}

impl StoredMesh {
    pub(crate) fn new(
        positions: &[Vec3],
        all: &[[u32; 3]],
        triangles: Range<u32>,
        vertices: Range<u32>,
    ) -> Result<Self> {
        let (mut is_used, mut non_finite) = (memory::zeros::<bool>(vertices.len())?, 0);
        for triangle in &all[span(&triangles)] {
            if triangle.iter().all(|&index| positions[index as usize].is_finite()) {
                triangle
                    .iter()
                    .for_each(|&index| is_used[(index - vertices.start) as usize] = true);
            } else {
                non_finite += 1;
            }
        }
        let mut points = memory::collect(positions[span(&vertices)].iter().copied())?;
        let mut is_used = is_used.into_iter();
        points.retain(|_| is_used.next() == Some(true));
        Ok(Self { triangles, vertices, points: PointTree::new(points), non_finite })
    }

    /// The largest magnitude of a coordinate, along each axis.
    pub fn max_coordinate(&self) -> Vec3 {
        let Bounds { min, max } =
            self.points.world_box(&Transform(DAffine3::IDENTITY)).unwrap_or_default();
        min.abs().max(max.abs())
    }
}

pub(crate) fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// The instances of a scene: one entry in each list for each, but for `meshes`.
pub struct Instancing {
    /// It is shared for as long as only the transforms change.
    pub meshes: Arc<[StoredMesh]>,
    /// An index into `meshes`.
    pub mesh_ids: Arc<Vec<u32>>,
    /// As kernels read them.
    pub spans: Arc<Vec<Span>>,
    /// As kernels read them.
    pub transforms: Arc<Vec<Transform>>,
    /// A box around it in the world.
    pub boxes: Vec<Bounds>,
    pub(crate) triangle_count: u32,
    pub(crate) vertex_count: u32,
}

impl std::fmt::Debug for Instancing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Instancing({} of {} meshes)", self.spans.len(), self.meshes.len())
    }
}

impl Instancing {
    /// The users' instances of valid stored triangles.
    pub(crate) fn of(
        positions: &[Vec3],
        triangles: &[[u32; 3]],
        instances: &[Instance],
    ) -> Result<Self> {
        ensure!(!instances.is_empty(), "the list of instances is empty");
        let (mut meshes, mut known, mut mesh_ids) = (Vec::new(), HashMap::new(), Vec::new());
        for (number, Instance { triangles: range, .. }) in instances.iter().enumerate() {
            if !known.contains_key(range) {
                let indices = triangles.get(span(range)).unwrap_or_default().as_flattened();
                let (first, last) = indices.iter().min().zip(indices.iter().max()).ok_or_else(|| {
                    invalid!("instance {number} is of the triangles {range:?}, which are none, or not within the {} that are stored", triangles.len())
                })?;
                known.insert(range, meshes.len() as u32);
                meshes.push(StoredMesh::new(
                    positions,
                    triangles,
                    range.clone(),
                    *first..last + 1,
                )?);
            }
            mesh_ids.try_push(known[range])?;
        }
        Self::new(meshes.into(), mesh_ids.into(), instances.iter().map(|it| it.transform))
    }

    pub(crate) fn new(
        meshes: Arc<[StoredMesh]>,
        mesh_ids: Arc<Vec<u32>>,
        transforms: impl ExactSizeIterator<Item = DAffine3>,
    ) -> Result<Self> {
        ensure!(
            transforms.len() == mesh_ids.len(),
            "{} transforms for {} instances",
            transforms.len(),
            mesh_ids.len()
        );
        let transforms = memory::collect(transforms.map(Transform))?;
        let (mut spans, mut boxes) = (Vec::new(), Vec::new());
        let (mut triangles, mut vertices) = (0, 0);
        for (number, (&mesh, transform)) in mesh_ids.iter().zip(&transforms).enumerate() {
            let mesh = &meshes[mesh as usize];
            let bounds = mesh.points.world_box(transform).unwrap_or_default();
            ensure!(
                transform.0.is_finite() && bounds.min.is_finite() && bounds.max.is_finite(),
                "the transform of instance {number} is not finite, or takes its mesh beyond 3.4e38"
            );
            boxes.try_push(bounds)?;
            spans.try_push(Span {
                first_id: triangles as u32,
                first_stored: mesh.triangles.start,
                vertex_shift: (vertices as u32).wrapping_sub(mesh.vertices.start),
                is_mirrored: transform.is_mirrored().into(),
            })?;
            triangles += mesh.triangles.len() as u64;
            vertices += mesh.vertices.len() as u64;
        }
        check_counts(vertices, triangles)?;
        let (triangle_count, vertex_count) = (triangles as u32, vertices as u32);
        let (spans, transforms) = (spans.into(), transforms.into());
        Ok(Self { meshes, mesh_ids, spans, transforms, boxes, triangle_count, vertex_count })
    }

    /// The same instances of meshes whose vertices have moved.
    pub(crate) fn remeasured(
        &self,
        positions: &[Vec3],
        triangles: &[[u32; 3]],
        transforms: impl ExactSizeIterator<Item = DAffine3>,
    ) -> Result<Self> {
        let again = |old: &StoredMesh| {
            StoredMesh::new(positions, triangles, old.triangles.clone(), old.vertices.clone())
        };
        Self::new(
            self.meshes.iter().map(again).collect::<Result<_>>()?,
            self.mesh_ids.clone(),
            transforms,
        )
    }

    /// The mesh of an instance.
    pub fn mesh(&self, instance: usize) -> &StoredMesh {
        &self.meshes[self.mesh_ids[instance] as usize]
    }

    /// The sum over all instances of what `count` gives for their meshes.
    pub(crate) fn total(&self, count: impl Fn(&StoredMesh) -> usize) -> usize {
        let counts: Vec<usize> = self.meshes.iter().map(count).collect();
        self.mesh_ids.iter().map(|&mesh| counts[mesh as usize]).sum()
    }

    /// The greatest value at a corner of a finite triangle. `most_in` gives the greatest in a box.
    pub(crate) fn greatest(&self, most_in: impl Fn(Bounds) -> f64) -> f64 {
        let mut best = f64::NEG_INFINITY;
        for (instance, transform) in self.transforms.iter().enumerate() {
            if most_in(self.boxes[instance]) > best {
                self.mesh(instance).points.raise(&mut best, transform, &most_in);
            }
        }
        best
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let corner = |end: fn(Bounds) -> Vec3| {
            Vec3::from([0, 1, 2].map(|axis| self.greatest(|it| end(it)[axis].into()) as f32))
        };
        let (min, max) = rayon::join(|| -corner(|it| -it.min), || corner(|it| it.max));
        Bounds { min, max }.tidied()
    }

    /// The area of the finite triangles, before their corners are rounded.
    pub(crate) fn area(&self, positions: &[Vec3], triangles: &[[u32; 3]]) -> f64 {
        let area = |mesh: &StoredMesh, cofactor: DMat3| -> f64 {
            finite_triangles(positions, &triangles[span(&mesh.triangles)])
                .map(|corners| corners.map(|corner| corner.as_dvec3()))
                .map(|[a, b, c]| (cofactor * (b - a).cross(c - a)).length_squared().sqrt() / 2.0)
                .sum()
        };
        let unscaled: Vec<f64> =
            self.meshes.par_iter().map(|mesh| area(mesh, DMat3::IDENTITY)).collect();
        let of_instance = |(instance, transform): (usize, &Transform)| {
            // A transform that keeps angles scales every triangle alike.
            let squares = transform.cofactor().transpose() * transform.cofactor();
            let square = squares.x_axis.x;
            if squares.abs_diff_eq(DMat3::IDENTITY * square, 1e-9 * square) {
                unscaled[self.mesh_ids[instance] as usize] * square.sqrt()
            } else {
                area(self.mesh(instance), transform.cofactor())
            }
        };
        let areas: Vec<f64> = self.transforms.par_iter().enumerate().map(of_instance).collect();
        areas.iter().sum()
    }
}
