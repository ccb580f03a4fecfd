//! One primitive, as triangles in its mesh's own space.

use std::borrow::Cow;

use glam::Vec3;
use gltf_json::mesh::{Mode, Semantic};
use gltf_json::validation::Checked;

use super::MaterialIndex;
use super::accessor::Accessor;
use super::document::Document;
use super::draco::Draco;
use crate::Result;
use crate::error::{ensure, invalid};
use crate::formats::polygon::strip;
use crate::memory::{self, Grow};
use crate::mesh::Mesh;

pub(super) struct Primitive {
    pub mesh: Mesh,
    pub material: MaterialIndex,
    targets: Vec<Target>,
    /// For each set of skinning attributes, each vertex's four joints and their weights.
    pub influences: Vec<Vec<([f32; 4], [f32; 4])>>,
}

/// A morph target: for positions, normals and tangents, the vertices that it moves and by how much.
type Target = [Vec<(u32, Vec3)>; 3];

impl Primitive {
    /// Its mesh, with each morph target added by its weight.
    pub fn morphed(&self, weights: &[f32]) -> Cow<'_, Mesh> {
        let mut mesh = Cow::Borrowed(&self.mesh);
        let targets = self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
        for ([positions, normals, tangents], &weight) in targets {
            let mesh = mesh.to_mut();
            for (values, offsets) in
                [(&mut mesh.positions, positions), (&mut mesh.normals, normals)]
            {
                offsets
                    .iter()
                    .for_each(|&(vertex, offset)| values[vertex as usize] += offset * weight);
            }
            for &(vertex, offset) in tangents {
                let [x, y, z, _] = &mut mesh.tangents[vertex as usize];
                [*x, *y, *z] = (Vec3::new(*x, *y, *z) + offset * weight).to_array();
            }
        }
        mesh
    }

    /// Reads a primitive, with those of its morph targets that are used. Points and lines give `None`.
    pub fn read(
        document: &Document,
        primitive: &gltf_json::mesh::Primitive,
        is_used: impl Fn(usize) -> bool,
    ) -> Result<Option<Self>> {
        let mode = match primitive.mode {
            Checked::Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) => {
                mode
            }
            Checked::Valid(_) => return Ok(None),
            Checked::Invalid => return Err(invalid!("a primitive's mode is not valid")),
        };
        let draco = Draco::of(document, primitive)?;
        let attribute = |semantic: &Semantic| -> Result<Option<Accessor>> {
            let Some(&index) = primitive.attributes.get(&Checked::Valid(semantic.clone())) else {
                return Ok(None);
            };
            let declared = document.get(index, "accessor")?;
            match draco
                .as_ref()
                .map(|draco| draco.attribute(semantic, declared))
                .transpose()?
                .flatten()
            {
                Some(decoded) => Ok(Some(decoded)),
                None if *semantic == Semantic::Positions => {
                    Accessor::new(document, index).map(Some)
                }
                None => Accessor::alongside(document, index).map(Some),
            }
        };
        let Some(positions) = attribute(&Semantic::Positions)? else { return Ok(None) };
        let count = positions.count();
        let positions = positions.covering(count, 3, "POSITION")?;

        let mut triangles = match (&draco, primitive.indices) {
            (Some(draco), _) => draco.triangles(),
            (None, Some(indices)) => {
                assemble(mode, &read_indices(&Accessor::new(document, indices)?)?)?
            }
            (None, None) => assemble(mode, &memory::collect(0..count as u32)?)?,
        };
        let Some(&highest) = triangles.as_flattened().iter().max() else { return Ok(None) };
        ensure!(
            (highest as usize) < count,
            "index out of range: a triangle uses vertex {highest}, but there are {count} vertices"
        );
        let vertices = Vertices::used_by(&mut triangles, count)?;

        let optional = |semantic: Semantic, width| {
            attribute(&semantic)?
                .map(|found| found.covering(count, width, &semantic.to_string()))
                .transpose()
        };
        let mesh = Mesh {
            positions: vertices.read::<3, _>(Some(positions))?,
            normals: vertices.read::<3, _>(optional(Semantic::Normals, 3)?)?,
            tangents: vertices.read::<4, _>(optional(Semantic::Tangents, 4)?)?,
            uvs: [
                vertices.read::<2, _>(optional(Semantic::TexCoords(0), 2)?)?,
                vertices.read::<2, _>(optional(Semantic::TexCoords(1), 2)?)?,
            ],
            colors: vertices.read::<4, _>(optional(Semantic::Colors(0), 3)?)?,
            triangles,
            ..Mesh::default()
        };

        let mut targets = Vec::new();
        for (number, target) in primitive.targets.iter().flatten().enumerate() {
            let read = |index: Option<_>, len: usize| match index
                .filter(|_| len > 0 && is_used(number))
            {
                Some(index) => vertices.read_offsets(
                    &Accessor::alongside(document, index)?.covering(count, 3, "a morph target")?,
                ),
                None => Ok(Vec::new()),
            };
            targets.push([
                read(target.positions, mesh.positions.len())?,
                read(target.normals, mesh.normals.len())?,
                read(target.tangents, mesh.tangents.len())?,
            ]);
        }

        let mut influences = Vec::new();
        while let set = influences.len() as u32
            && let (joints @ Some(_), weights @ Some(_)) =
                (optional(Semantic::Joints(set), 4)?, optional(Semantic::Weights(set), 4)?)
        {
            let (joints, weights) =
                (vertices.read::<4, _>(joints)?, vertices.read::<4, _>(weights)?);
            influences.push(memory::collect(joints.into_iter().zip(weights))?);
        }
        Ok(Some(Self { mesh, material: primitive.material, targets, influences }))
    }
}

fn read_indices(indices: &Accessor) -> Result<Vec<u32>> {
    let mut all = Vec::new();
    all.make_room(indices.count())?;
    for position in 0..indices.count() {
        let [value] = indices.get(position);
        ensure!(f64::from(value as u32) == value, "index out of range: {value}");
        all.push(value as u32);
    }
    Ok(all)
}

fn assemble(mode: Mode, indices: &[u32]) -> Result<Vec<[u32; 3]>> {
    match mode {
        Mode::TriangleStrip => memory::collect(strip(indices)),
        Mode::TriangleFan => {
            memory::collect((2..indices.len()).map(|i| [indices[i - 1], indices[i], indices[0]]))
        }
        _ => memory::collect(indices.as_chunks().0.iter().copied()),
    }
}

/// The vertices that a primitive takes from its accessors, in ascending order.
struct Vertices(Vec<u32>);

impl Vertices {
    /// Many primitives may share one long accessor. Each then keeps only its own vertices, and is renumbered.
    fn used_by(triangles: &mut [[u32; 3]], count: usize) -> Result<Self> {
        let corners = triangles.as_flattened_mut();
        if count <= corners.len() {
            return memory::collect(0..count as u32).map(Self);
        }
        let mut used = memory::collect(corners.iter().copied())?;
        used.sort_unstable();
        used.dedup();
        corners
            .iter_mut()
            .for_each(|corner| *corner = used.partition_point(|vertex| vertex < corner) as u32);
        Ok(Self(used))
    }

    /// The vertices whose element of `accessor` is not zero, with that element.
    fn read_offsets(&self, accessor: &Accessor) -> Result<Vec<(u32, Vec3)>> {
        let mut offsets = Vec::new();
        let mut add = |vertex: usize| match accessor.get_f32(self.0[vertex] as usize).into() {
            Vec3::ZERO => Ok(()),
            offset => offsets.try_push((vertex as u32, offset)),
        };
        match accessor.sparse_indices() {
            Some(indices) => indices
                .filter_map(|index| self.0.binary_search(&(index as u32)).ok())
                .try_for_each(&mut add),
            None => (0..self.0.len()).try_for_each(&mut add),
        }?;
        Ok(offsets)
    }

    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        accessor: Option<Accessor>,
    ) -> Result<Vec<T>> {
        accessor.map_or(Ok(Vec::new()), |accessor| {
            memory::collect(self.0.iter().map(|&vertex| accessor.get_f32(vertex as usize).into()))
        })
    }
}
