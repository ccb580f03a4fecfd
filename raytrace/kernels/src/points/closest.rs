//! The closest point: nearest child first, and no box that is further than the best so far.
//!
//! Everything is measured from the query point. A triangle's offset is clamped to its own box, and
//! rounding keeps order, so no box around it seems further away than it does. That is why the
//! answer does not depend on the tree.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3, Vec4};
use lanepipe_intrinsics::float::sqrt;

use super::tree::{Instance, NONE, Node, Pack, Tree, Vec3x4, each_lane};
use super::walk::{Pending, Stack, Visitor, walk};

/// The closest point of a surface.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Nearest {
    /// Where it is.
    pub point: Vec3,
    /// How far it is from the query point.
    pub distance: f32,
    /// Its triangle. Of those at the same distance, it is the lowest.
    pub id: u32,
    /// The weight of the triangle's second corner.
    pub u: f32,
    /// The weight of its third.
    pub v: f32,
}

impl Nearest {
    /// There is none within the radius.
    pub const NONE: Self =
        Self { point: Vec3::INFINITY, distance: f32::INFINITY, id: NONE, u: 0.0, v: 0.0 };

    /// Whether there is one.
    pub fn is_found(&self) -> bool {
        self.id != NONE
    }
}

#[inline(always)]
pub(super) fn find<const INSTANCED: bool>(
    tree: &Tree,
    point: Vec3,
    radius: f32,
    stack: &mut Stack,
) -> Nearest {
    let scale = tree.root.scale;
    // A little more, so that the distance as it is reported decides.
    let limit = radius * scale * (1.0 + 4.0 * f32::EPSILON);
    let mut search =
        Search { from: Vec3x4::splat(point), scale, squared: limit * limit, best: Nearest::NONE };
    if tree.root.reaches(point) {
        walk::<INSTANCED>(tree, &mut search, stack);
    }
    let Search { squared, best, .. } = search;
    let distance = sqrt(squared) / scale;
    // Adding zero gives every zero the same sign.
    let found = Nearest {
        point: best.point + 0.0,
        distance,
        id: best.id,
        u: best.u + 0.0,
        v: best.v + 0.0,
    };
    if best.is_found() && distance <= radius { found } else { Nearest::NONE }
}

struct Search {
    from: Vec3x4,
    scale: f32,
    /// The square of the best distance, scaled.
    squared: f32,
    best: Nearest,
}

impl Search {
    #[inline(always)]
    fn offset(&self, of: Vec3x4) -> Vec3x4 {
        (of - self.from) * self.scale
    }
}

impl Visitor for Search {
    /// Floats that are not negative have the order of their bits.
    #[inline(always)]
    fn wants(&self, key: u32) -> bool {
        key <= self.squared.to_bits()
    }

    #[inline(always)]
    fn node(&mut self, tree: &Tree, node: u32, within: Option<&Instance>, pending: &mut Pending) {
        let Node { mut low, mut high, links } = tree.nodes.load(node);
        if let Some(Instance { placement, .. }) = within {
            let ([x, y, z], margin) = (placement.rows, Vec3x4::splat(placement.margin));
            let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_cols(x, y, z).transpose();
            let centre = ((low + high) * 0.5).combine([x, y, z]) + Vec3x4::splat(placement.shift);
            let half_size = ((high - low) * 0.5).combine([x.abs(), y.abs(), z.abs()]) + margin;
            (low, high) = (centre - half_size, centre + half_size);
        }
        let gap =
            Vec3x4::zeroed().zip(self.offset(low), Vec4::max).zip(self.offset(high), Vec4::min);
        let keys = gap.dot(gap);

        // A sorting network puts the nearest child on top.
        let entry = |lane: usize| u64::from(keys[lane].to_bits()) << 32 | u64::from(links[lane]);
        let order = |a: u64, b: u64| (a.max(b), a.min(b));
        let ((a, b), (c, d)) = (order(entry(0), entry(1)), order(entry(2), entry(3)));
        let ((a, c), (b, d)) = (order(a, c), order(b, d));
        let (b, c) = order(b, c);
        each_lane(
            #[inline(always)]
            |lane| {
                let (link, key) = ([a, b, c, d][lane] as u32, ([a, b, c, d][lane] >> 32) as u32);
                pending.push_if(self.wants(key), link, key);
            },
        );
    }

    #[inline(always)]
    fn pack(&mut self, &Pack { corners: [a, b, c], ids }: &Pack) {
        let (along_u, along_v) = (b - a, c - a);
        let offsets = [self.offset(a), self.offset(b), self.offset(c)];
        let Candidate { squared, u, v } =
            on_triangles(offsets, along_u * self.scale, along_v * self.scale);
        if !squared.cmple(Vec4::splat(self.squared)).any() {
            return;
        }
        let points = a + (along_u * u + along_v * v);
        each_lane(
            #[inline(always)]
            |lane| {
                let (id, squared) = (ids[lane], squared[lane]);
                let is_better =
                    squared < self.squared || squared == self.squared && id < self.best.id;
                if id != NONE && is_better {
                    let (point, u, v) = (points.get(lane), u[lane], v[lane]);
                    (self.squared, self.best) = (squared, Nearest { point, id, u, v, ..self.best });
                }
            },
        );
    }
}

/// A point on each of four triangles.
#[derive(Clone, Copy)]
struct Candidate {
    squared: Vec4,
    u: Vec4,
    v: Vec4,
}

/// The point of each triangle that is closest to the origin: the best of one on each edge and one
/// on the face. All four lie on the triangle, so a sliver's poor normal can do no harm.
#[inline(always)]
fn on_triangles([a, b, c]: [Vec3x4; 3], along_u: Vec3x4, along_v: Vec3x4) -> Candidate {
    const ZERO: Vec4 = Vec4::ZERO;
    const ONE: Vec4 = Vec4::ONE;
    let (low, high) =
        (a.zip(b, Vec4::min).zip(c, Vec4::min), a.zip(b, Vec4::max).zip(c, Vec4::max));
    let at = |u: Vec4, v: Vec4| {
        let offset = (a + (along_u * u + along_v * v)).zip(low, Vec4::max).zip(high, Vec4::min);
        Candidate { squared: offset.dot(offset), u, v }
    };
    let better = |first: Candidate, second: Candidate| {
        let is_second = second.squared.cmplt(first.squared);
        let pick = |first, second| Vec4::select(is_second, second, first);
        Candidate {
            squared: pick(first.squared, second.squared),
            u: pick(first.u, second.u),
            v: pick(first.v, second.v),
        }
    };
    let square = |it: Vec3x4| it.dot(it).max(Vec4::splat(f32::MIN_POSITIVE));
    let on_edge =
        |start: Vec3x4, edge: Vec3x4| (-start.dot(edge) / square(edge)).max(ZERO).min(ONE);

    let normal = along_u.cross(along_v);
    let across = a.cross(normal);
    let (u, v) = (along_v.dot(across) / square(normal), -along_u.dot(across) / square(normal));
    let is_inside = u.cmpge(ZERO) & v.cmpge(ZERO) & (u + v).cmple(ONE);
    let third = on_edge(b, along_v - along_u);
    let best = at(Vec4::select(is_inside, u, ONE - third), Vec4::select(is_inside, v, third));
    let best = better(best, at(on_edge(a, along_u), ZERO));
    let best = better(best, at(ZERO, on_edge(a, along_v)));
    better(best, at(ONE - third, third))
}
