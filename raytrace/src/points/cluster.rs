//! A group of triangles as it looks from afar, summed from the leaves up in `f64`.

use glam::{DMat3, DVec3, Vec3};
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::points::tree::{Clusters, Instance};

#[derive(Clone, Copy)]
pub(super) struct Cluster {
    area: f64,
    centre: DVec3,
    radius: f64,
    dipole: DVec3,
    /// Column `i` is the dipole with each triangle weighted by coordinate `i` from the centre.
    moments: DMat3,
}

impl Cluster {
    pub fn of_triangle(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let (centre, dipole) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
        let radius = farthest([a, b, c], centre);
        Self { area: dipole.length(), centre, radius, dipole, moments: DMat3::ZERO }
    }

    /// The sum of `parts`, which lie within `bounds`. `points` span them, if they are known.
    pub fn of_parts(parts: &[Self], bounds: Aabb, points: Option<&[Vec3]>) -> Self {
        let area: f64 = parts.iter().map(|part| part.area).sum();
        let weighted: DVec3 = parts.iter().map(|part| part.centre * part.area).sum();
        // The moments are taken about the centre as kernels will read it.
        let centre =
            if area > 0.0 { (weighted / area).as_vec3() } else { bounds.centre() }.as_dvec3();
        let by_parts =
            parts.iter().map(|part| part.centre.distance(centre) + part.radius).fold(0.0, f64::max);
        let by_corners = match points {
            Some(points) => farthest(points.iter().map(|point| point.as_dvec3()), centre),
            None => (bounds.high.as_dvec3() - centre).max(centre - bounds.low.as_dvec3()).length(),
        };
        let moments = |&Self { centre: own, dipole, moments, .. }: &Self| {
            let DVec3 { x, y, z } = own - centre;
            moments + DMat3::from_cols(dipole * x, dipole * y, dipole * z)
        };
        Self {
            area,
            centre,
            radius: by_parts.min(by_corners),
            dipole: parts.iter().map(|part| part.dipole).sum(),
            moments: parts.iter().map(moments).sum(),
        }
    }

    /// A mesh's cluster, in the world. Its area only weights centres, so a bound on it will do.
    pub fn placed(&self, &Instance { transform, stretch, .. }: &Instance) -> Self {
        let for_normals = transform.cofactor() * if transform.is_mirrored() { -1.0 } else { 1.0 };
        Self {
            area: self.area * f64::from(stretch) * f64::from(stretch),
            centre: transform.0.transform_point3(self.centre),
            radius: self.radius * f64::from(stretch),
            dipole: for_normals * self.dipole,
            moments: for_normals * self.moments * transform.0.matrix3.transpose(),
        }
    }

    pub fn store(&self, clusters: &mut Clusters, lane: usize) {
        let inverse = if self.radius > 0.0 { 1.0 / self.radius } else { 0.0 };
        clusters.centre.set(lane, self.centre.as_vec3());
        clusters.radius[lane] = self.radius as f32;
        clusters.dipole.set(lane, (self.dipole * (inverse * inverse)).as_vec3());
        for (axis, moments) in clusters.moments.iter_mut().enumerate() {
            moments.set(lane, (self.moments.col(axis) * (inverse * inverse * inverse)).as_vec3());
        }
    }
}

fn farthest(points: impl IntoIterator<Item = DVec3>, from: DVec3) -> f64 {
    points.into_iter().map(|point| point.distance_squared(from)).fold(0.0, f64::max).sqrt()
}

/// A bound on how much `matrix` lengthens a vector. It is exact for a scale followed by a rotation.
pub(super) fn stretch(matrix: DMat3) -> f32 {
    let products = (matrix.transpose() * matrix).abs();
    ((products * DVec3::ONE).max_element().sqrt() as f32).max(f32::MIN_POSITIVE)
}
