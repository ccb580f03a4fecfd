//! Finding twins: faces that are listed once for each side.
//!
//! A face's *fingerprint* is its signed area after each corner has been hashed to a random point
//! of a plane of wrapping integers. Like any area, it does not depend on the first corner or on
//! the triangulation, and it changes sign with the winding. So twins have opposite fingerprints.
//! A table of bits rules out most faces; the rest are sorted, and their outlines compared.

use std::num::Wrapping;
use std::ops::Range;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::Result;
use crate::memory::{self, Grow};

/// With two faces to a triangle, about 1 in 16 that have no twin gets past the table.
const TABLE_BITS_PER_TRIANGLE: usize = 32;
/// The least cosine between two triangles' normals for them to count as a quad. A tetrahedron is
/// also two pairs with opposite outlines, but they are folded.
const FLAT_COSINE: f64 = 0.98;

/// Triangles handled by one task.
const CHUNK: usize = 1 << 14;

/// The bits of a position.
type Point = [u32; 3];

/// The ids of the triangles that belong to twins, ascending.
///
/// `continues_fan[id]` says that a triangle is of the same face as the one before. It may be
/// shorter than `triangles`. Indices may be out of range.
pub(crate) fn find(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
    continues_fan: &[bool],
) -> Result<Vec<u32>> {
    let faces = Faces { positions, triangles, continues_fan };
    let mut suspects = faces.suspects()?;
    suspects.par_sort_unstable_by_key(|(magnitude, face)| (*magnitude, face.start));
    let mut ids: Vec<u32> = suspects
        .par_chunk_by(|a, b| a.0 == b.0)
        .filter(|alike| alike.len() > 1)
        .flat_map_iter(|alike| faces.twins_among(alike.iter().map(|(_, face)| face.clone())))
        .collect();
    ids.par_sort_unstable();
    ids.dedup();
    Ok(ids)
}

/// A face is a range of triangle ids.
struct Faces<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    continues_fan: &'a [bool],
}

impl Faces<'_> {
    /// The faces that may have a twin, each with the magnitude of its fingerprint.
    fn suspects(&self) -> Result<Vec<(u64, Range<u32>)>> {
        // For each triangle, 32 bits of the fingerprints of the faces that start there, or 0.
        let mut keys = memory::zeros::<[u32; 2]>(self.triangles.len())?;
        keys.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(id, keys)| {
            *keys = self.starting_at(id as u32).map(|face| short(self.fingerprint(face)));
        });

        // These two loops have no branches, so that their cache misses overlap.
        let mut seen = BitTable::new(keys.len() * TABLE_BITS_PER_TRIANGLE)?;
        keys.as_flattened().iter().for_each(|&key| seen.set(key));
        keys.as_flattened_mut().par_chunks_mut(CHUNK).for_each(|keys| {
            keys.iter_mut().for_each(|key| *key *= u32::from(seen.get(key.wrapping_neg())));
        });
        drop(seen);

        let mut suspects = Vec::new();
        for (place, _) in keys.as_flattened().iter().enumerate().filter(|(_, key)| **key != 0) {
            suspects.try_push((0, self.starting_at((place / 2) as u32)[place % 2].clone()))?;
        }
        suspects
            .par_iter_mut()
            .for_each(|(key, face)| *key = self.fingerprint(face.clone()).unsigned_abs());
        Ok(suspects)
    }

    /// The faces that start at a triangle, of which either may be empty. The first is as the file
    /// lists it. The second is two lone triangles in a row: they may be a quad that the exporter
    /// cut, along another diagonal on each side.
    #[inline]
    fn starting_at(&self, id: u32) -> [Range<u32>; 2] {
        if self.continues(id) {
            return [id..id, id..id];
        }
        let end = id + 1 + (id + 1..).take_while(|&next| self.continues(next)).count() as u32;
        let is_pair =
            end == id + 1 && (end as usize) < self.triangles.len() && !self.continues(end + 1);
        [id..end, id..if is_pair { id + 2 } else { id }]
    }

    fn continues(&self, id: u32) -> bool {
        self.continues_fan.get(id as usize) == Some(&true)
    }

    fn corners(&self, id: u32) -> [Vec3; 3] {
        // Adding zero turns -0 into +0.
        let position = |index| self.positions.get(index as usize).map_or(Vec3::NAN, |&p| p + 0.0);
        self.triangles[id as usize].map(position)
    }

    #[inline]
    fn fingerprint(&self, face: Range<u32>) -> i64 {
        let area = |id| {
            let [a, b, c] = self.corners(id).map(hash);
            (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        };
        face.map(area).sum::<Wrapping<u64>>().0 as i64
    }

    /// The triangles of those faces that have the first one's outline, if both windings occur.
    fn twins_among(&self, faces: impl Iterator<Item = Range<u32>>) -> Vec<u32> {
        let mut faces = faces.filter(|face| self.is_proper(face)).peekable();
        let Some(front) = faces.peek().map(|first| self.outline(first)) else { return Vec::new() };
        let mut back: Vec<_> = front.iter().map(|&[from, to]| [to, from]).collect();
        back.sort_unstable();
        let (mut ids, mut has_back) = (Vec::new(), false);
        for face in faces {
            let outline = self.outline(&face);
            has_back |= outline == back;
            if outline == front || outline == back {
                ids.extend(face);
            }
        }
        if has_back { ids } else { Vec::new() }
    }

    /// Whether a face has a finite area and, if it is two lone triangles, is flat.
    fn is_proper(&self, face: &Range<u32>) -> bool {
        let normal = |id| {
            let [a, b, c] = self.corners(id).map(|corner| corner.as_dvec3());
            (b - a).cross(c - a)
        };
        if face.len() == 2 && !self.continues(face.start + 1) {
            let [first, second] = [face.start, face.start + 1].map(normal);
            return first.normalize_or_zero().dot(second.normalize_or_zero()) >= FLAT_COSINE;
        }
        face.clone().map(normal).sum::<DVec3>().try_normalize().is_some()
    }

    /// A face's directed edges, sorted, without the inner ones that it has in both directions.
    fn outline(&self, face: &Range<u32>) -> Vec<[Point; 2]> {
        let triangles = face.clone().map(|id| bytemuck::cast::<_, [Point; 3]>(self.corners(id)));
        let mut edges: Vec<_> = triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        edges.sort_unstable();
        let is_outer = |&[from, to]: &[Point; 2]| edges.binary_search(&[to, from]).is_err();
        edges.iter().copied().filter(is_outer).collect()
    }
}

/// A fingerprint's upper half. It still changes sign with the winding, and only 0 gives 0.
fn short(fingerprint: i64) -> u32 {
    (((fingerprint.unsigned_abs() >> 32) | 1) as i64 * fingerprint.signum()) as u32
}

/// Two well-mixed numbers from a position's bits.
fn hash(position: Vec3) -> [Wrapping<u64>; 2] {
    /// 2^64 over the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |value: u64| {
        let product = u128::from(value ^ ODD) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    let [x, y, z] = position.to_array().map(|value| u64::from(value.to_bits()));
    let first = mix(mix(x << 32 | y) ^ z);
    [first, mix(first)].map(Wrapping)
}

/// A set of hashes that may claim to hold one that it does not, but never the reverse.
struct BitTable(Vec<u32>);

impl BitTable {
    fn new(bits: usize) -> Result<Self> {
        memory::zeros(bits.div_ceil(32).min(1 << 27)).map(Self)
    }

    fn bit(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.0.len() as u64) >> 27) as usize
    }

    fn set(&mut self, hash: u32) {
        let bit = self.bit(hash);
        self.0[bit / 32] |= 1 << (bit % 32);
    }

    fn get(&self, hash: u32) -> bool {
        let bit = self.bit(hash);
        self.0[bit / 32] >> (bit % 32) & 1 == 1
    }
}
