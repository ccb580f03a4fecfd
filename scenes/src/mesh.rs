//! Unchecked triangles and their attributes: what loaders and built-in scenes assemble.

use glam::{DAffine3, Vec2, Vec3};
use lanepipe_shading::tables::Transform;

use crate::error::ensure;
use crate::memory::{self, Grow};
use crate::{Result, Scene};

/// Each attribute is empty, or has one entry for every vertex (`material_ids`: every triangle).
#[derive(Clone, Default)]
pub(crate) struct Mesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<[f32; 4]>,
    pub uvs: [Vec<Vec2>; 2],
    pub colors: Vec<[f32; 4]>,
    pub triangles: Vec<[u32; 3]>,
    pub material_ids: Vec<u32>,
    /// See [`Scene::twins`].
    pub twins: Vec<u32>,
}

pub(crate) const WHITE: [f32; 4] = [1.0; 4];

pub(crate) fn check_counts(vertices: u64, triangles: u64) -> Result<()> {
    ensure!(triangles <= Scene::MAX_TRIANGLES, "{triangles} triangles are past the limit of 2^31");
    ensure!(vertices <= u32::MAX.into(), "{vertices} vertices are past the limit of 2^32 - 1");
    Ok(())
}

impl Mesh {
    /// Replaces the vertices by copies of those at `sources`, which must be in range.
    pub fn gather_vertices(&mut self, sources: &[u32]) -> Result<()> {
        fn gather<T: Copy>(values: &mut Vec<T>, sources: &[u32]) -> Result<()> {
            if !values.is_empty() {
                *values = memory::collect(sources.iter().map(|&source| values[source as usize]))?;
            }
            Ok(())
        }
        gather(&mut self.positions, sources)?;
        gather(&mut self.normals, sources)?;
        gather(&mut self.tangents, sources)?;
        self.uvs.iter_mut().try_for_each(|uvs| gather(uvs, sources))?;
        gather(&mut self.colors, sources)
    }

    /// Makes room for this many vertices and triangles, with each attribute that any of `parts` has.
    pub fn make_room<'a>(
        &mut self,
        vertices: usize,
        triangles: usize,
        parts: impl Iterator<Item = &'a Mesh> + Clone,
    ) -> Result<()> {
        let room = |len: &dyn Fn(&Mesh) -> usize| {
            if parts.clone().any(|part| len(part) > 0) { vertices } else { 0 }
        };
        self.positions.make_room(vertices)?;
        self.normals.make_room(room(&|part| part.normals.len()))?;
        self.tangents.make_room(room(&|part| part.tangents.len()))?;
        for (set, uvs) in self.uvs.iter_mut().enumerate() {
            uvs.make_room(room(&|part| part.uvs[set].len()))?;
        }
        self.colors.make_room(room(&|part| part.colors.len()))?;
        self.triangles.make_room(triangles)?;
        self.material_ids.make_room(triangles)
    }

    /// Adds a copy of `part`, moved by `placement` if there is one. A mirrored copy keeps its front faces outside.
    pub fn append(&mut self, part: &Mesh, placement: Option<&DAffine3>, material: u32) {
        let (base, added) = (self.positions.len(), part.positions.len());
        let placement = placement.copied().map(Transform);
        let mirrored = placement.is_some_and(|it| it.is_mirrored());
        let handedness = if mirrored { -1.0 } else { 1.0 };

        self.positions.extend(
            part.positions
                .iter()
                .map(|&position| placement.map_or(position, |it| it.point(position))),
        );
        let normals =
            part.normals.iter().map(|&normal| placement.map_or(normal, |it| it.normal(normal)));
        extend_attribute(&mut self.normals, base, added, normals, Vec3::ZERO);
        let tangents = part.tangents.iter().map(|&[x, y, z, w]| {
            let tangent = Vec3::new(x, y, z);
            let tangent = placement.map_or(tangent, |it| it.tangent(tangent));
            [tangent.x, tangent.y, tangent.z, w * handedness]
        });
        extend_attribute(&mut self.tangents, base, added, tangents, [0.0; 4]);
        for (ours, theirs) in self.uvs.iter_mut().zip(&part.uvs) {
            extend_attribute(ours, base, added, theirs.iter().copied(), Vec2::ZERO);
        }
        extend_attribute(&mut self.colors, base, added, part.colors.iter().copied(), WHITE);

        self.triangles.extend(part.triangles.iter().map(|&[a, b, c]| {
            (if mirrored { [a, c, b] } else { [a, b, c] }).map(|index| index + base as u32)
        }));
        self.material_ids.resize(self.triangles.len(), material);
    }
}

/// Joins two meshes' values of one attribute. If only one mesh has it, the other gets `neutral`.
fn extend_attribute<T: Copy>(
    values: &mut Vec<T>,
    base: usize,
    added: usize,
    new: impl ExactSizeIterator<Item = T>,
    neutral: T,
) {
    if !values.is_empty() || new.len() > 0 {
        values.resize(base, neutral);
        values.extend(new);
        values.resize(base + added, neutral);
    }
}
