//! Cutting faces and strips into triangles.

use earcut::Earcut;
use glam::{DVec3, Vec3};

use crate::memory::Grow;
use crate::mesh::Mesh;
use crate::{Result, twins};

/// Collects faces before their vertices are known. A face of `n` corners gives `n - 2` triangles, wound as it is.
///
/// Each starts as a fan from its first corner, as in other programs, so that ids agree with theirs.
/// Where the fan turns out to spill over a concave outline, ear clipping replaces it in place.
#[derive(Default)]
pub(super) struct Faces {
    pub triangles: Vec<[u32; 3]>,
    /// Whether each triangle is of the same face as the one before. It ends with the last that is.
    continues_fan: Vec<bool>,
}

impl Faces {
    #[inline]
    pub fn push(&mut self, face: &[u32]) -> Result<()> {
        let start = self.triangles.len();
        self.triangles.try_extend((2..face.len()).map(|i| [face[0], face[i - 1], face[i]]))?;
        if face.len() > 3 {
            self.continues_fan.try_resize(start + 1, false)?;
            self.continues_fan.try_resize(self.triangles.len(), true)?;
        }
        Ok(())
    }

    /// Replaces each index by its entry in `numbers`.
    pub fn renumber(&mut self, numbers: &[u32]) {
        self.triangles
            .as_flattened_mut()
            .iter_mut()
            .for_each(|index| *index = numbers[*index as usize]);
    }

    /// Gives a mesh that has its positions its triangles and twins.
    pub fn finish(mut self, mesh: &mut Mesh) -> Result<()> {
        mesh.twins = twins::find(&mesh.positions, &self.triangles, &self.continues_fan)?;
        self.clip_ears(&mesh.positions);
        mesh.triangles = self.triangles;
        Ok(())
    }

    fn clip_ears(&mut self, positions: &[Vec3]) {
        let (mut earcut, mut face, mut outline, mut ears) =
            (Earcut::new(), Vec::new(), Vec::new(), Vec::<u32>::new());
        let mut rest = self.triangles.as_mut_slice();
        for flags in self.continues_fan.chunk_by(|_, &continues| continues) {
            let fan;
            (fan, rest) = rest.split_at_mut(flags.len());
            if fan.len() == 1 {
                continue;
            }
            face.clear();
            face.extend(fan[0][..2].iter().chain(fan.iter().map(|triangle| &triangle[2])));
            if !flatten(&face, positions, &mut outline)
                || outline[1..].windows(2).all(|edge| turn(outline[0], edge[0], edge[1]) >= 0.0)
            {
                continue;
            }
            earcut.earcut(outline.iter().copied(), &[], &mut ears);
            // Ear clipping drops repeated and collinear corners. Empty triangles keep later ids where they belong.
            fan.fill([face[0]; 3]);
            for (triangle, &[a, b, c]) in fan.iter_mut().zip(ears.as_chunks().0) {
                let [pa, pb, pc] = [a, b, c].map(|corner| outline[corner as usize]);
                let ear = if turn(pa, pb, pc) < 0.0 { [a, c, b] } else { [a, b, c] };
                *triangle = ear.map(|corner| face[corner as usize]);
            }
        }
    }
}

/// Projects a face along its normal's longest axis, to a counter-clockwise outline. False if it has no normal.
fn flatten(face: &[u32], positions: &[Vec3], outline: &mut Vec<[f64; 2]>) -> bool {
    if face.iter().any(|&index| index as usize >= positions.len()) {
        return false;
    }
    let origin = positions[face[0] as usize].as_dvec3();
    let corner = |&index: &u32| positions[index as usize].as_dvec3() - origin;
    let normal: DVec3 = face.windows(2).map(|edge| corner(&edge[0]).cross(corner(&edge[1]))).sum();
    let axis = normal.abs().max_position();
    let (u, v, sign) = ((axis + 1) % 3, (axis + 2) % 3, normal[axis].signum());
    outline.clear();
    outline.extend(face.iter().map(corner).map(|point| [point[u] * sign, point[v]]));
    normal.is_finite() && normal != DVec3::ZERO
}

/// Twice the signed area of a triangle.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The triangles of a strip, all wound as its first is.
pub(super) fn strip(indices: &[u32]) -> impl ExactSizeIterator<Item = [u32; 3]> {
    indices
        .windows(3)
        .enumerate()
        .map(|(i, w)| if i % 2 == 0 { [w[0], w[1], w[2]] } else { [w[0], w[2], w[1]] })
}
