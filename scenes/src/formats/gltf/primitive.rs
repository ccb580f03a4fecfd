//! One primitive, as triangles in its mesh's own space.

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
    /// For each set of skinning attributes, each vertex's four joints and their weights.
    pub influences: Vec<Vec<([f32; 4], [f32; 4])>>,
}

impl Primitive {
    /// Reads a primitive, morphed by `weights`. Points and lines give `None`.
    pub fn read(
        document: &Document,
        primitive: &gltf_json::mesh::Primitive,
        weights: &[f32],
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
        let mut mesh = Mesh {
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

        for (target, &weight) in
            primitive.targets.iter().flatten().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            for (values, index) in
                [(&mut mesh.positions, target.positions), (&mut mesh.normals, target.normals)]
            {
                let offsets = index.map(|index| {
                    Accessor::alongside(document, index)?.covering(count, 3, "a morph target")
                });
                let offsets: Vec<Vec3> = vertices.read::<3, _>(offsets.transpose()?)?;
                values
                    .iter_mut()
                    .zip(offsets)
                    .for_each(|(value, offset)| *value += offset * weight);
            }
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
        Ok(Some(Self { mesh, material: primitive.material, influences }))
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

    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        accessor: Option<Accessor>,
    ) -> Result<Vec<T>> {
        accessor.map_or(Ok(Vec::new()), |accessor| {
            memory::collect(self.0.iter().map(|&vertex| accessor.get_f32(vertex as usize).into()))
        })
    }
}
