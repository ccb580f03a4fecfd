//! Spawning rays from a hit, so that they miss the surface that they leave and nothing else.

use glam::Vec3;
use lanepipe_shading::math::{Varying, max, min, varying};
use lanepipe_shading::offset::{clearance, leave_surface, point_error};

use lanepipe_shading::{Point, SceneView};

use super::Arrival;
use crate::render::{Job, Path, Segment};
use crate::triangle::{Search, rows};
use crate::{Opaque, Ray};

/// The most that rays may start away from their triangle, in pixels. More would hide contact shadows.
const MOST_CLEARANCE: f32 = 0.125;

/// Where rays leave a triangle.
pub struct Spawn {
    pub position: Vec3,
    triangle: Varying<u32>,
    /// On the side that the path has come from.
    face_normal: Vec3,
    clearance: f32,
    /// Whether the clearance is less than the triangle test's error.
    is_tight: Varying<bool>,
    smooth: Option<Smooth>,
}

/// The convex surface that a triangle's vertex normals stand for. Light that reaches it from below
/// the triangle's plane must not be blocked, or a coarse mesh gets a jagged shadow line.
#[derive(Clone, Copy)]
struct Smooth {
    normal: Vec3,
    /// From the triangle up to that surface (Hanika, "Hacking the Shadow Terminator", 2021).
    lift: Vec3,
}

impl Spawn {
    /// Rays that treat the triangle as flat.
    #[inline(always)]
    pub fn new(job: &Job, Arrival { ray, hit, .. }: &Arrival, point: &Point) -> Self {
        let is_front = point.face_normal.dot(ray.direction) <= 0.0;
        let face_normal = if is_front { point.face_normal } else { -point.face_normal };
        let safe = clearance(job.scene.corners(hit.id), face_normal);
        let most = point_error(point.position, face_normal)
            + MOST_CLEARANCE * job.view.pixel_size(point.position);
        // On so large a triangle, the ray gives the point more exactly than the corners do.
        let is_tight = safe > most;
        let position = if is_tight { ray.origin + ray.direction * hit.t } else { point.position };
        let clearance = min(safe, most);
        Self { position, triangle: hit.id, face_normal, clearance, is_tight, smooth: None }
    }

    /// Lets rays leave below the triangle's plane, if its vertex normals spread outwards.
    #[inline(always)]
    pub fn smoothed(self, scene: &SceneView, point: &Point) -> Self {
        if scene.normals.is_empty() {
            return self;
        }
        let outwards =
            |normal: Vec3| if normal.dot(self.face_normal) < 0.0 { -normal } else { normal };
        let [a, b, c] = scene.vertices(self.triangle);
        let [a, b, c] = [
            (a.position, outwards(a.normal)),
            (b.position, outwards(b.normal)),
            (c.position, outwards(c.normal)),
        ];
        let spread = |from: (Vec3, Vec3), to: (Vec3, Vec3)| (to.0 - from.0).dot(to.1 - from.1);
        let spreads = Vec3::new(spread(a, b), spread(b, c), spread(c, a));
        // A cylinder's straight edges have a spread of zero, give or take.
        let least = min(min(spreads.x, spreads.y), spreads.z);
        let is_convex = spreads.element_sum() > max(-10.0 * least, 0.0);
        let up_to_tangent_plane = |(corner, normal): (Vec3, Vec3)| {
            normal * max((corner - point.position).dot(normal), 0.0)
        };
        let lifts = [up_to_tangent_plane(a), up_to_tangent_plane(b), up_to_tangent_plane(c)];
        let lift = point.barycentrics.interpolate(lifts);
        Self {
            smooth: is_convex.then_some(Smooth { normal: outwards(point.normal), lift }),
            ..self
        }
    }

    /// The normal of the plane that divides reflected from transmitted rays.
    #[inline(always)]
    pub fn horizon(&self) -> Vec3 {
        self.smooth.map_or(self.face_normal, |smooth| smooth.normal)
    }

    /// A ray along `direction`, or to `end` if there is one, that carries `path` on.
    #[inline(always)]
    pub fn segment(
        &self,
        scene: &SceneView,
        (direction, end): (Vec3, Option<Vec3>),
        path: Path,
    ) -> Segment {
        let origin = if let Some(Smooth { lift, .. }) =
            self.smooth.filter(|_| direction.dot(self.face_normal) < 0.0)
        {
            self.position + lift + self.face_normal * self.clearance
        } else {
            leave_surface(self.position, self.face_normal, self.clearance, direction)
        };
        let mut ray = end.map_or(Ray::new(origin, direction), |end| Ray {
            tmax: 1.0,
            ..Ray::new(origin, end - origin)
        });
        if self.is_tight {
            ray.tmin = just_past(&ray, scene.corners(self.triangle));
        }
        let is_twin = scene.is_twin(self.triangle);
        let passed = if is_twin { self.triangle } else { varying(Path::NONE) };
        Segment { ray, path: Path { passed, scatterings: path.scatterings + 1, ..path } }
    }
}

/// The least `tmin` with which `ray` misses a triangle, by the traversal's own test.
#[inline(always)]
pub fn just_past(ray: &Ray, corners: [Vec3; 3]) -> f32 {
    let (mut search, [xs, ys, zs]) = (Search::new(ray, 0), rows(corners));
    // Not an index, which would put the rows in local memory on the GPU.
    let row = |axis: u32| match axis {
        0 => xs,
        1 => ys,
        _ => zs,
    };
    let [x, y, z] = search.ray.axes;
    if search.offer(0, [row(x), row(y), row(z)], &Opaque) { search.best.t.next_up() } else { 0.0 }
}
