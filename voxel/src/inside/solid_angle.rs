//! The solid angle of a mesh, with distant clusters of triangles taken as dipoles (Barill and others,
//! "Fast Winding Numbers for Soups and Clouds", 2018). The sum's order depends on the mesh alone.

use std::f64::consts::PI;

use glam::{DVec3, Vec3};

const LEAF_TRIANGLES: usize = 4;
/// A cluster counts as a dipole from this many of its radii away.
const FAR: f64 = 2.5;

type Triangle = [Vec3; 3];

pub struct Hierarchy {
    triangles: Vec<Triangle>,
    root: Cluster,
}

/// Some consecutive triangles. Its children have their two halves.
struct Cluster {
    centre: DVec3,
    /// The sum of their normals times their areas.
    dipole: DVec3,
    far_squared: f64,
    children: Option<Box<[Cluster; 2]>>,
}

impl Hierarchy {
    pub fn new(mut triangles: Vec<Triangle>) -> Self {
        Self { root: Cluster::new(&mut triangles), triangles }
    }

    pub fn winding_number(&self, point: DVec3) -> f64 {
        self.root.solid_angle(&self.triangles, point) / (4.0 * PI)
    }
}

impl Cluster {
    fn new(triangles: &mut [Triangle]) -> Self {
        let (mut dipole, mut moment, mut area) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for [a, b, c] in triangles.iter().map(|corners| corners.map(DVec3::from)) {
            let (normal, centroid) = ((b - a).cross(c - a) / 2.0, (a + b + c) / 3.0);
            let own_area = normal.length();
            (dipole, moment, area) =
                (dipole + normal, moment + centroid * own_area, area + own_area);
            (low, high) = (low.min(centroid), high.max(centroid));
        }
        let centre = if area > 0.0 { moment / area } else { low };
        let distances =
            triangles.as_flattened().iter().map(|it| it.as_dvec3().distance_squared(centre));
        let far_squared = FAR * FAR * distances.fold(0.0, f64::max);

        let children = (triangles.len() > LEAF_TRIANGLES).then(|| {
            let (axis, half) = ((high - low).max_position(), triangles.len() / 2);
            let place = |[a, b, c]: &Triangle| a[axis] + b[axis] + c[axis];
            triangles.select_nth_unstable_by(half, |a, b| place(a).total_cmp(&place(b)));
            let (lower, upper) = triangles.split_at_mut(half);
            Box::new(rayon::join(|| Self::new(lower), || Self::new(upper)).into())
        });
        Self { centre, dipole, far_squared, children }
    }

    fn solid_angle(&self, triangles: &[Triangle], point: DVec3) -> f64 {
        let offset = self.centre - point;
        let squared = offset.length_squared();
        if squared > self.far_squared {
            return self.dipole.dot(offset) / (squared * squared.sqrt());
        }
        let Some([lower, upper]) = self.children.as_deref() else {
            return triangles.iter().map(|triangle| of_triangle(triangle, point)).sum();
        };
        let (first, second) = triangles.split_at(triangles.len() / 2);
        lower.solid_angle(first, point) + upper.solid_angle(second, point)
    }
}

/// Van Oosterom and Strackee's formula (1983).
fn of_triangle(triangle: &Triangle, point: DVec3) -> f64 {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3() - point);
    let [to_a, to_b, to_c] = [a, b, c].map(|corner| corner.length_squared().sqrt());
    let along = to_a * to_b * to_c + a.dot(b) * to_c + b.dot(c) * to_a + c.dot(a) * to_b;
    2.0 * libm::atan2(a.dot(b.cross(c)), along)
}
