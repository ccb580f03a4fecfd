//! Scenes and rays that are made to break a ray tracer.

use glam::Vec3;
use lanepipe_scenes::Scene;
use lanepipe_shading::math::normalize;
use lanepipe_shading::sampling::{hash, unit_float};

use crate::Ray;

/// A scene, and rays to trace in it.
#[derive(Debug)]
pub struct Trial {
    /// The call that makes it again.
    pub name: String,
    /// The triangles.
    pub scene: Scene,
    /// The rays.
    pub rays: Vec<Ray>,
}

impl Trial {
    fn new(name: String, triangles: &[[Vec3; 3]], rays: Vec<Ray>) -> Self {
        let indices =
            (0..triangles.len() as u32).map(|id| [3 * id, 3 * id + 1, 3 * id + 2]).collect();
        let scene = Scene::new(triangles.concat(), indices).expect("the indices are in range");
        Self { name, scene, rays }
    }
}

/// A seeded stream of numbers.
#[derive(Debug)]
pub struct Random {
    seed: u32,
    drawn: u32,
}

impl Random {
    /// The stream of `seed`.
    pub fn new(seed: u32) -> Self {
        Self { seed: hash(0, seed), drawn: 0 }
    }

    fn bits(&mut self) -> u32 {
        self.drawn += 1;
        hash(self.seed, self.drawn)
    }

    /// A number in `0..1`.
    pub fn unit(&mut self) -> f32 {
        unit_float(self.bits())
    }

    /// A point in the cube from -1 to 1.
    pub fn point(&mut self) -> Vec3 {
        Vec3::new(self.unit(), self.unit(), self.unit()) * 2.0 - 1.0
    }

    fn below(&mut self, count: u32) -> u32 {
        self.bits() % count
    }

    /// One of `octaves` powers of two, from 1 down.
    fn magnitude(&mut self, octaves: u32) -> f32 {
        1.0 / (1u64 << self.below(octaves)) as f32
    }

    fn triangle(&mut self, centre: Vec3, size: f32) -> [Vec3; 3] {
        [(); 3].map(|()| centre + self.point() * size)
    }

    /// A vertex of one of the triangles, or a point of its edge or inside.
    fn target(&mut self, triangles: &[[Vec3; 3]]) -> Vec3 {
        let mut corners = triangles[self.below(triangles.len() as u32) as usize];
        corners.rotate_left(self.below(3) as usize);
        let [a, b, c] = corners;
        let on_edge = a + (b - a) * self.unit();
        [a, on_edge, on_edge + (c - on_edge) * self.unit()][self.below(3) as usize]
    }

    /// Rays that reach their targets at a `t` of 1. Some begin or end just there.
    fn rays_at(
        &mut self,
        triangles: &[[Vec3; 3]],
        count: u32,
        distance: impl Fn(Vec3) -> f32,
    ) -> Vec<Ray> {
        let ray = |_| {
            let target = self.target(triangles);
            let origin = target + self.point() * distance(target) * self.magnitude(8);
            let ray = Ray::new(origin, target - origin);
            match self.below(8) {
                0 => Ray { tmax: 1.0, ..ray },
                1 => Ray { tmin: 1.0, ..ray },
                2 => Ray { tmin: self.unit(), tmax: 2.0 * self.unit(), ..ray },
                3 => Ray::new(target, self.point()),
                _ => ray,
            }
        };
        (0..count).map(ray).collect()
    }
}

/// Triangles of all sizes that cross each other, with some that cannot be hit. The seed also moves
/// them, up to thousands of times their size away from the origin.
pub fn soup(seed: u32, size: u32) -> Trial {
    let mut random = Random::new(seed);
    let place = random.point() * [0.0, 1.0, 30.0, 3000.0][seed as usize % 4];
    let triangle = |_| {
        let (centre, size) = (place + random.point(), random.magnitude(8));
        let [a, b, c] = random.triangle(centre, size);
        match random.below(40) {
            0 => [a, b, a],
            1 => [a, b, Vec3::new(c.x, f32::NAN, c.z)],
            2 => [Vec3::INFINITY, b, c],
            3 => [a, b, (a + b) * 0.5],
            4..8 => [a, a + random.point(), c],
            _ => [a, b, c],
        }
    };
    let triangles: Vec<_> = (0..size).map(triangle).collect();
    let rays = random.rays_at(&triangles, size, |_| 100.0);
    Trial::new(format!("soup({seed}, {size})"), &triangles, rays)
}

/// Triangles that overlap in one plane, as far as floats can, and rays that all but lie in it.
pub fn grazing(seed: u32, size: u32) -> Trial {
    let mut random = Random::new(seed);
    let (u, v) =
        if seed.is_multiple_of(3) { (Vec3::X, Vec3::Z) } else { (random.point(), random.point()) };
    let (place, normal) = (random.point(), u.cross(v));
    let flatten = |point: Vec3| place + u * point.x + v * point.y;
    let triangle = |_| {
        let (centre, size) = (random.point(), random.magnitude(6));
        random.triangle(centre, size).map(flatten)
    };
    let triangles: Vec<_> = (0..size).map(triangle).collect();
    let ray = |_| {
        let origin = flatten(random.point() * 3.0) + normal * random.magnitude(26);
        Ray::new(origin, random.target(&triangles) - origin)
    };
    let rays = (0..size).map(ray).collect();
    Trial::new(format!("grazing({seed}, {size})"), &triangles, rays)
}

/// Unit squares on a lattice about the origin. Rays run along its lines and planes with zeros of
/// both signs, and some are no rays at all.
pub fn lattice() -> Trial {
    let mut random = Random::new(0);
    let node = |random: &mut Random| (random.point() * 2.5).round();
    let mut triangles = Vec::new();
    for square in 0..90 {
        let (corner, u, v) =
            (node(&mut random), Vec3::AXES[square % 3], Vec3::AXES[(square + 1) % 3]);
        triangles
            .extend([[corner, corner + u, corner + v], [corner + u + v, corner + v, corner + u]]);
    }
    let mut rays = invalid_rays().to_vec();
    for _ in 0..600 {
        let origin = node(&mut random) * [1.0, 0.5][random.below(2) as usize];
        let parts = [0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 1e-42, -1e-30];
        let direction = Vec3::from([(); 3].map(|()| parts[random.below(8) as usize]));
        let tmin = [0.0, -0.0, -1.0, 1.0][random.below(4) as usize];
        let tmax = [f32::INFINITY, f32::MAX, 1.0, -0.0][random.below(4) as usize];
        rays.push(Ray { origin, tmin, direction, tmax });
    }
    Trial::new("lattice()".into(), &triangles, rays)
}

/// Rays from near the origin that must miss whatever is there.
pub fn invalid_rays() -> [Ray; 10] {
    let ray = Ray::new(Vec3::splat(0.1), Vec3::ONE);
    [
        Ray { direction: Vec3::ZERO, ..ray },
        Ray { direction: -Vec3::ZERO, ..ray },
        Ray { direction: Vec3::new(1.0, f32::NAN, 1.0), ..ray },
        Ray { direction: Vec3::new(f32::INFINITY, 1.0, 1.0), ..ray },
        Ray { origin: Vec3::new(0.0, 0.0, f32::NAN), ..ray },
        Ray { origin: Vec3::NEG_INFINITY, ..ray },
        Ray { tmin: f32::NAN, ..ray },
        Ray { tmax: f32::NAN, ..ray },
        Ray { tmin: 9.0, tmax: 0.0, ..ray },
        Ray { tmin: -9.0, tmax: -1e-9, ..ray },
    ]
}

/// Trees of a few triangles, of none that can be hit, and of shapes that make a tree deep.
pub fn hostile(size: u32) -> Vec<Trial> {
    let mut trials = Vec::from([0, 1, 2, 3, 5, 17].map(few));
    let from_origin = vec![Ray::new(Vec3::ZERO, Vec3::ONE); 40];
    trials.push(Trial::new(
        "no usable triangle".into(),
        &[[Vec3::NAN; 3], [Vec3::ZERO; 3]].repeat(30),
        from_origin,
    ));
    trials.extend([duplicates(size), exponential(size), nested(size)]);
    trials
}

fn few(count: u32) -> Trial {
    let mut random = Random::new(count);
    let triangles: Vec<_> = (0..count + 1).map(|_| random.triangle(Vec3::ZERO, 1.0)).collect();
    let rays = random.rays_at(&triangles, 40, |_| 4.0);
    Trial::new(format!("few({count})"), &triangles[1..], rays)
}

/// Three triangles, each many times over.
pub fn duplicates(size: u32) -> Trial {
    let mut random = Random::new(size);
    let originals = Vec3::AXES.map(|centre| random.triangle(centre, 0.4));
    let rays = random.rays_at(&originals, 40, |_| 4.0);
    Trial::new(format!("duplicates({size})"), &originals.repeat(size as usize / 3), rays)
}

/// Triangles at distances, and of sizes, that grow by one factor from 2^-50 to 2^50.
pub fn exponential(size: u32) -> Trial {
    growing("exponential", size, |random, scale| random.triangle(Vec3::splat(scale), scale * 0.2))
}

/// Ever larger triangles with a corner at the origin, so that each box holds all before it.
pub fn nested(size: u32) -> Trial {
    growing("nested", size, |_, scale| Vec3::AXES.map(|axis| axis * scale))
}

fn growing(name: &str, size: u32, make: impl Fn(&mut Random, f32) -> [Vec3; 3]) -> Trial {
    let mut random = Random::new(size);
    let scale = |i: u32| f32::from_bits(((127 - 50) << 23) + (100 << 23) / size * i);
    let triangles: Vec<_> = (0..size).map(|i| make(&mut random, scale(i))).collect();
    let mut rays = random.rays_at(&triangles, 60, |target| target.max_element());
    rays.push(Ray::new(Vec3::ZERO, Vec3::ONE));
    Trial::new(format!("{name}({size})"), &triangles, rays)
}

/// A lumpy closed ball, and rays from inside it that aim at its vertices and edges.
pub fn closed(seed: u32, scale: f32, rays: u32) -> Trial {
    let mut random = Random::new(seed);
    let centre = random.point() * [0.0, 2.0, 50.0][random.below(3) as usize];
    let mut faces = Vec::new();
    for octant in 0..8 {
        let sign = |axis: usize| if octant >> axis & 1 == 0 { 1.0 } else { -1.0 };
        faces.push([0, 1, 2].map(|axis| Vec3::AXES[axis] * sign(axis) + 0.0));
    }
    // The corners stay whole numbers, so neighbours share theirs exactly.
    let quarter = |[a, b, c]: [Vec3; 3]| {
        [[a + a, a + b, c + a], [b + b, b + c, a + b], [c + c, c + a, b + c], [a + b, b + c, c + a]]
    };
    for _ in 0..3 {
        faces = faces.into_iter().flat_map(quarter).collect();
    }
    let place = |corner: Vec3| {
        let lump = unit_float(corner.to_array().into_iter().map(f32::to_bits).fold(seed, hash));
        (centre + normalize(corner) * (1.0 + 0.4 * lump)) * scale
    };
    let triangles: Vec<_> = faces.into_iter().map(|face| face.map(place)).collect();
    let ray = |_| {
        let origin = (centre + random.point() * [0.0, 0.5][random.below(2) as usize]) * scale;
        Ray::new(origin, random.target(&triangles) - origin)
    };
    Trial::new(format!("closed({seed}, {scale}, {rays})"), &triangles, (0..rays).map(ray).collect())
}
