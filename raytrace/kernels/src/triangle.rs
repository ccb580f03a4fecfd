//! The ray-triangle test. Every device calls this one function, and nothing else defines a hit.
//!
//! It is the watertight test of Woop, Benthin and Wald (2013): shear space so that the ray becomes
//! the z axis, then ask in 2D whether the triangle covers the origin. A vertex is sheared the same
//! way in every triangle that uses it, and an edge's function only changes sign when the edge is
//! turned round, so a ray cannot slip between neighbours.
//!
//! At a grazing angle the `t` from that test can be far off, even outside the triangle's box. A
//! tree would then find or cull the hit depending on the order of its visits. So `t` is clamped to
//! the ray's interval in the triangle's own box, which every node above it contains.

use glam::{Vec2, Vec3};
use lanepipe_intrinsics::bits::select;
use lanepipe_intrinsics::float::fma;
use lanepipe_shading::math::Varying;

use crate::bounds::{greatest, least, max, min, swap_if};
use crate::{Answer, Hit, HitFilter, Ray, Steps};

/// The largest coordinate of a vertex, origin or direction: 2^60, so that products stay finite.
pub const MAX_COORDINATE: f32 = (1u64 << 60) as f32;

/// How far a ray may pass outside a triangle's box and still hit it, relative to the `t` of the
/// box's far end. The roundings in the shear and the edge functions move a triangle by less than
/// this, 32 half-ulps, so the box never vetoes the one triangle that closes a mesh.
pub const BOX_SLACK: f32 = 1.0 / (1 << 19) as f32;

/// Where all three edge functions are below this share of the products that they subtract, rounding
/// has taken half their digits, and would put the hit anywhere along the ray.
const EDGE_ON: f32 = 1.0 / (1 << 12) as f32;

/// Whether a triangle can be hit at all: its vertices are distinct, and in range.
#[inline(always)]
pub fn is_usable([a, b, c]: [Vec3; 3]) -> bool {
    in_range(a) & in_range(b) & in_range(c) & (a != b) & (b != c) & (c != a)
}

#[inline(always)]
fn in_range(v: Vec3) -> Varying<bool> {
    (v.x.abs() <= MAX_COORDINATE) & (v.y.abs() <= MAX_COORDINATE) & (v.z.abs() <= MAX_COORDINATE)
}

/// A ray in its own axes: those of the scene, with the direction's largest swapped into z.
#[derive(Clone, Copy, Debug)]
pub struct ShearedRay {
    /// Which axis of the scene each of its own is.
    pub axes: [Varying<u32>; 3],
    /// The origin.
    pub origin: Vec3,
    /// The direction's x and y per unit of z.
    pub slope: Vec2,
    /// One over the direction: infinite along an axis that the ray is parallel to.
    pub inverse: Vec3,
}

impl ShearedRay {
    /// `inverse` is one over the ray's direction.
    #[inline(always)]
    fn new(ray: &Ray, inverse: Vec3) -> Self {
        let size = ray.direction.abs();
        let along_x = (size.x > size.y) & (size.x > size.z);
        let along_y = !along_x & (size.y > size.z);
        let swap = |v: Vec3| {
            let (x, z) = swap_if(along_x, v.x, v.z);
            let (y, z) = swap_if(along_y, v.y, z);
            Vec3::new(x, y, z)
        };
        let (x, y) = (select(along_x, 2, 0), select(along_y, 2, 1));
        let inverse = swap(inverse);
        Self {
            axes: [x, y, 3 - x - y],
            origin: swap(ray.origin),
            slope: swap(ray.direction).truncate() * inverse.z,
            inverse,
        }
    }

    /// The first half of [`Search::offer`]: where the ray's line passes through a triangle goes
    /// to `take`. Returning an `Option` would cost the wide traversal two registers that it lacks.
    #[inline(always)]
    pub fn intersect<R: Default>(
        &self,
        id: u32,
        rows: [Vec3; 3],
        take: impl FnOnce(Hit) -> R,
    ) -> R {
        let (rows, vertices, weights) = self.weigh(rows);
        if is_outside(weights) {
            return R::default();
        }
        let (hit, is_valid) = self.locate(id, rows, refined(weights, vertices));
        if is_valid { take(hit) } else { R::default() }
    }

    /// [`Self::intersect`], in the form that suits a processor's SIMD lanes.
    #[inline(always)]
    pub fn intersection(&self, id: Varying<u32>, rows: [Vec3; 3]) -> Option<Hit> {
        let (rows, vertices, weights) = self.weigh(rows);
        if is_outside(weights) {
            return None;
        }
        let (hit, is_valid) = self.locate(id, rows, refined(weights, vertices));
        is_valid.then_some(hit)
    }

    /// The rows from the ray's origin, the projected vertices, and their weights.
    #[inline(always)]
    fn weigh(&self, rows: [Vec3; 3]) -> ([Vec3; 3], [Vec2; 3], Vec3) {
        let rows = self.relative(rows);
        let vertices = self.project(rows);
        (rows, vertices, edge_functions(vertices))
    }

    #[inline(always)]
    fn relative(&self, [xs, ys, zs]: [Vec3; 3]) -> [Vec3; 3] {
        [xs - self.origin.x, ys - self.origin.y, zs - self.origin.z]
    }

    /// A triangle's vertices as the ray sees them: it runs through the origin of their plane.
    #[inline(always)]
    fn project(&self, [xs, ys, zs]: [Vec3; 3]) -> [Vec2; 3] {
        let shear = |x, y, z| Vec2::new(fma(-self.slope.x, z, x), fma(-self.slope.y, z, y));
        [shear(xs.x, ys.x, zs.x), shear(xs.y, ys.y, zs.y), shear(xs.z, ys.z, zs.z)]
    }

    /// The point of a triangle that has these weights, and whether it is a hit after all.
    #[inline(always)]
    fn locate(
        &self,
        id: Varying<u32>,
        [xs, ys, zs]: [Vec3; 3],
        weights: Vec3,
    ) -> (Hit, Varying<bool>) {
        let area = weights.x + weights.y + weights.z;
        let weights = weights * (1.0 / area);
        let ts = zs * self.inverse.z;
        let t = fma(weights.x, ts.x, fma(weights.y, ts.y, weights.z * ts.z));

        let (x, y) = (slab(xs, self.inverse.x), slab(ys, self.inverse.y));
        let enter = max(y.0, max(x.0, least(ts)));
        let leave = min(y.1, min(x.1, greatest(ts)));
        let t = max(min(t, leave), enter);
        let in_box = t <= fma(BOX_SLACK, max(greatest(ts), -least(ts)), leave);
        let has_area = (area.abs() >= f32::MIN_POSITIVE) & (area.abs() <= f32::MAX);
        // Adding zero turns -0 into +0.
        (Hit { t: t + 0.0, id, u: weights.y.abs(), v: weights.z.abs() }, in_box & has_area)
    }
}

/// Each vertex's weight at the origin: the function of the edge that faces it. They are unfused, or
/// the two triangles at an edge would round its function differently.
#[inline(always)]
fn edge_functions([a, b, c]: [Vec2; 3]) -> Vec3 {
    let edge = |from: Vec2, to: Vec2| from.x * to.y - from.y * to.x;
    Vec3::new(edge(b, c), edge(c, a), edge(a, b))
}

#[inline(always)]
fn largest_product([a, b, c]: [Vec2; 3]) -> f32 {
    greatest(Vec3::new(b.x * c.y, c.x * a.y, a.x * b.y).abs())
}

#[inline(always)]
fn refined(weights: Vec3, vertices: [Vec2; 3]) -> Vec3 {
    let noise = EDGE_ON * largest_product(vertices);
    if least(weights.abs()) <= noise {
        refine(weights, vertices, greatest(weights.abs()) < noise)
    } else {
        weights
    }
}

/// Adds back what rounding took from the products: of the weights that are zero, or of `all`.
/// Rounding never flips a sign, but a zero may hide one. If the origin then proves to be outside,
/// all weights become zero.
#[inline(always)]
fn refine(weights: Vec3, [a, b, c]: [Vec2; 3], all: Varying<bool>) -> Vec3 {
    let lost = |x: f32, y: f32| fma(x, y, -(x * y));
    let exact = |weight: f32, from: Vec2, to: Vec2| {
        let error = lost(from.x, to.y) - lost(from.y, to.x);
        if all | (weight == 0.0) { weight + error } else { weight }
    };
    let weights = Vec3::new(exact(weights.x, b, c), exact(weights.y, c, a), exact(weights.z, a, b));
    if is_outside(weights) { Vec3::ZERO } else { weights }
}

#[inline(always)]
fn is_outside(weights: Vec3) -> Varying<bool> {
    (least(weights) < 0.0) & (greatest(weights) > 0.0)
}

/// When a ray enters and leaves the span of three coordinates, given relative to its origin. A ray
/// that runs exactly along an end gives NaN there, which [`min`] and [`max`] pass over.
#[inline(always)]
fn slab(coordinates: Vec3, inverse: f32) -> (f32, f32) {
    let (low, high) = (least(coordinates) * inverse, greatest(coordinates) * inverse);
    swap_if(inverse < 0.0, low, high)
}

/// One ray's search for a hit, whatever offers it the triangles.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The ray, ready for triangles.
    pub ray: ShearedRay,
    /// The least `t` of a hit. It is not negative, not even -0.
    pub tmin: f32,
    /// The best hit so far. Until there is one, its `t` is the ray's `tmax`.
    pub best: Hit,
    /// The work so far.
    pub steps: Steps,
    /// The ray's place in its batch.
    pub index: u32,
}

impl Search {
    /// Begins the search of a batch's ray number `index`. It is valid if [`Self::can_hit`].
    #[inline(always)]
    pub fn new(ray: &Ray, index: u32) -> Self {
        Self {
            ray: ShearedRay::new(ray, 1.0 / ray.direction),
            tmin: max(ray.tmin, 0.0).abs(),
            best: Hit { t: min(ray.tmax, f32::MAX).abs(), ..Hit::MISS },
            steps: Steps::default(),
            index,
        }
    }

    /// Whether the ray is fit to be traced. Any other misses, without a look at the scene.
    #[inline(always)]
    pub fn can_hit(ray: &Ray) -> Varying<bool> {
        let moves = greatest(ray.direction.abs()) >= 1.0 / MAX_COORDINATE;
        let has_length = (ray.tmin <= ray.tmax) & (ray.tmax >= 0.0);
        in_range(ray.origin) & in_range(ray.direction) & moves & has_length
    }

    /// Tests triangle `id`, and says whether it became the best hit. `rows` holds its vertices'
    /// coordinates along each of [`ShearedRay::axes`].
    #[inline(always)]
    pub fn offer(&mut self, id: u32, rows: [Vec3; 3], filter: &impl HitFilter) -> bool {
        let ray = self.ray;
        ray.intersect(
            id,
            rows,
            #[inline(always)]
            |hit| self.consider(hit, filter),
        )
    }

    /// The second half of [`Self::offer`]. Of equal distances the lowest id wins.
    #[inline(always)]
    pub fn consider(&mut self, hit: Hit, filter: &impl HitFilter) -> bool {
        let wins = self.is_nearer(hit) && filter.accept(self.index, hit.id, hit.u, hit.v);
        if wins {
            self.best = hit;
        }
        wins
    }

    /// Whether `hit` is in the ray's range, and before the best one.
    #[inline(always)]
    pub fn is_nearer(&self, hit: Hit) -> Varying<bool> {
        let nearer = (hit.t < self.best.t) | ((hit.t == self.best.t) & (hit.id < self.best.id));
        (hit.t >= self.tmin) & nearer
    }

    /// The result.
    #[inline(always)]
    pub fn answer<A: Answer>(&self) -> A {
        let t = if self.best.is_hit() { self.best.t } else { Hit::MISS.t };
        A::new(Hit { t, ..self.best }, self.steps)
    }
}

/// Stands in for a triangle that is not usable. No ray hits it.
pub const NO_TRIANGLE: [Vec3; 3] = [Vec3::NAN; 3];

/// A triangle's x, y and z coordinates, each for its three vertices.
#[inline(always)]
pub fn rows([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    [Vec3::new(a.x, b.x, c.x), Vec3::new(a.y, b.y, c.y), Vec3::new(a.z, b.z, c.z)]
}
