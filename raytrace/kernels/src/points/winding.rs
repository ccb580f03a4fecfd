//! The generalized winding number: the solid angle of all triangles, over that of a sphere.
//!
//! Near triangles are summed exactly. A cluster that is far away counts as a dipole and its first
//! correction, as in Barill, Dickson, Schmidt, Levin and Jacobson (2018).

use core::f32::consts::PI;

use glam::{Vec3, Vec4};
use lanepipe_shading::math::atan2;

use super::tree::{Clusters, Instance, Pack, Tree, Vec3x4, each_lane};
use super::walk::{Pending, Stack, Visitor, walk};

/// A cluster is far if its radius is under this share of its distance. The error goes by the square.
pub(super) const FINE: f32 = 0.25;
/// The same for a first look, which settles all points but those near a hole.
const ROUGH: f32 = 0.5;

/// Whether the winding number is over a half in magnitude.
#[inline(always)]
pub(super) fn is_inside<const INSTANCED: bool>(
    tree: &Tree,
    point: Vec3,
    stack: &mut Stack,
) -> bool {
    let mut far = ROUGH;
    loop {
        let excess = sum::<INSTANCED>(tree, point, far, stack).abs() - 0.5;
        if far == FINE || excess.abs() > 0.25 {
            return excess > 0.0;
        }
        far = FINE;
    }
}

#[inline(always)]
pub(super) fn sum<const INSTANCED: bool>(
    tree: &Tree,
    point: Vec3,
    far: f32,
    stack: &mut Stack,
) -> f32 {
    let mut sum =
        Sum { from: Vec3x4::splat(point), scale: tree.root.scale, far, angles: Vec4::ZERO };
    if tree.root.reaches(point) {
        walk::<INSTANCED>(tree, &mut sum, stack);
    }
    let [a, b, c, d] = sum.angles.to_array();
    ((a + b) + (c + d)) / (4.0 * PI)
}

struct Sum {
    from: Vec3x4,
    scale: f32,
    far: f32,
    angles: Vec4,
}

impl Visitor for Sum {
    #[inline(always)]
    fn wants(&self, _: u32) -> bool {
        true
    }

    #[inline(always)]
    fn node(&mut self, tree: &Tree, node: u32, within: Option<&Instance>, pending: &mut Pending) {
        let Clusters { mut centre, mut radius, dipole, moments: [x, y, z], links } =
            tree.clusters.load(node);
        if let Some(Instance { placement, stretch, .. }) = within {
            let [x, y, z] = placement.rows;
            let along = |row: Vec3| centre.dot(Vec3x4::splat(row));
            centre =
                Vec3x4 { x: along(x), y: along(y), z: along(z) } + Vec3x4::splat(placement.shift);
            radius *= *stretch;
        }
        let offset = (centre - self.from) * self.scale;
        let inverse = Vec4::ONE / offset.length();
        let (direction, nearness) = (offset * inverse, radius * self.scale * inverse);

        // The direction goes to the mesh's space, which is less work than taking moments to the world.
        let (mut for_places, mut for_normals, mut volume) = (direction, direction, 1.0);
        if let Some(Instance { placement, stretch, span, .. }) = within {
            let ([x, y, z], sign) =
                (placement.rows, if span.is_mirrored != 0 { -1.0 } else { 1.0 });
            let [x, y, z] = [x / *stretch, y / *stretch, z / *stretch];
            for_places = direction.combine([x, y, z]);
            for_normals = direction.combine([y.cross(z), z.cross(x), x.cross(y)]) * sign;
            volume = x.dot(y.cross(z)) * sign;
        }
        let moment = (x * for_places.x + y * for_places.y + z * for_places.z).dot(for_normals);
        let correction = (x.x + y.y + z.z) * volume - 3.0 * moment;
        let angles = (dipole.dot(for_normals) + correction * nearness) * (nearness * nearness);

        let is_far = nearness.cmplt(Vec4::splat(self.far));
        self.angles += Vec4::select(is_far, angles, Vec4::ZERO);
        each_lane(
            #[inline(always)]
            |lane| pending.push_if(is_far.bitmask() >> lane & 1 == 0, links[lane], 0),
        );
    }

    /// The formula of Van Oosterom and Strackee (1983).
    #[inline(always)]
    fn pack(&mut self, &Pack { corners: [a, b, c], .. }: &Pack) {
        let normal = ((b - a) * self.scale).cross((c - a) * self.scale);
        let offset = |corner: Vec3x4| (corner - self.from) * self.scale;
        let (a, b, c) = (offset(a), offset(b), offset(c));
        let (la, lb, lc) = (a.length(), b.length(), c.length());
        let (sine, cosine) =
            (a.dot(normal), la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb);
        let mut halves = Vec4::ZERO;
        each_lane(
            #[inline(always)]
            |lane| halves[lane] = atan2(sine[lane], cosine[lane]),
        );
        // In a triangle's plane it has no angle. On the surface that gives the mean of both sides.
        self.angles += Vec4::select(sine.abs().cmpgt(Vec4::ZERO), 2.0 * halves, Vec4::ZERO);
    }
}
