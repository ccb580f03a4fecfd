//! Cutting a face into triangles.

use glam::{DVec3, Vec3};

/// Holds working memory between faces.
#[derive(Default)]
pub(super) struct Triangulator {
    earcut: earcut::Earcut<f64>,
    outline: Vec<[f64; 2]>,
    ears: Vec<u32>,
}

impl Triangulator {
    /// Appends a face's `n - 2` triangles, wound as the face is. Its indices must be in range.
    ///
    /// A convex face becomes a fan from its first corner, as in other programs, so ids agree with theirs.
    pub fn triangulate(&mut self, face: &[u32], positions: &[Vec3], triangles: &mut Vec<[u32; 3]>) {
        let count = face.len().saturating_sub(2);
        if count < 2 || !self.flatten_if_concave(face, positions) {
            triangles.extend((0..count).map(|i| [face[0], face[i + 1], face[i + 2]]));
            return;
        }
        self.earcut.earcut(self.outline.iter().copied(), &[], &mut self.ears);
        let end = triangles.len() + count;
        for &[a, b, c] in self.ears.as_chunks().0 {
            let [pa, pb, pc] = [a, b, c].map(|corner| self.outline[corner as usize]);
            let ear = if turn(pa, pb, pc) < 0.0 { [a, c, b] } else { [a, b, c] };
            triangles.push(ear.map(|corner| face[corner as usize]));
        }
        // Ear clipping drops repeated and collinear corners. Empty triangles keep later ids where they belong.
        triangles.resize(end, [face[0]; 3]);
    }

    /// Projects the face to a counter-clockwise outline, and tells whether a fan would spill out of it.
    fn flatten_if_concave(&mut self, face: &[u32], positions: &[Vec3]) -> bool {
        let origin = positions[face[0] as usize].as_dvec3();
        let corner = |&index: &u32| positions[index as usize].as_dvec3() - origin;
        let normal: DVec3 =
            face.windows(2).map(|edge| corner(&edge[0]).cross(corner(&edge[1]))).sum();
        if !normal.is_finite() || normal == DVec3::ZERO {
            return false;
        }
        let axis = normal.abs().max_position();
        let (u, v, sign) = ((axis + 1) % 3, (axis + 2) % 3, normal[axis].signum());
        self.outline.clear();
        self.outline.extend(face.iter().map(corner).map(|point| [point[u] * sign, point[v]]));
        self.outline[1..].windows(2).any(|edge| turn(self.outline[0], edge[0], edge[1]) < 0.0)
    }
}

/// Twice the signed area of a triangle.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The triangles of a strip, all wound as its first is.
pub(super) fn strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices
        .windows(3)
        .enumerate()
        .map(|(i, w)| if i % 2 == 0 { [w[0], w[1], w[2]] } else { [w[0], w[2], w[1]] })
}
