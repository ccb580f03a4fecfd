//! Seeded scenes that each isolate one regime of a pipeline, for benchmarks and regression tests.
//!
//! Their output is hashed by people's regression suites, so their geometry must never change.

use glam::{DAffine3, DVec3, Vec2, Vec3, dvec3, vec2, vec3};

use super::Stage;
use super::shapes::{self, place};
use crate::{Camera, Material, Result, Scene};

/// Half the width and height of a 16:9 view of 90 degrees, at depth 1.
const HALF_VIEW: Vec2 = vec2(16.0 / 9.0, 1.0);
/// The side of a pixel at depth 1, in an image 1080 pixels high.
const PIXEL: f32 = 2.0 / 1080.0;
const FAR: f32 = 100.0;
/// Neighbours in the list differ in colour, so that a picture shows their order.
const PALETTE: [Vec3; 5] = [
    vec3(0.7, 0.16, 0.1),
    vec3(0.8, 0.55, 0.1),
    vec3(0.14, 0.5, 0.2),
    vec3(0.1, 0.3, 0.7),
    vec3(0.7, 0.7, 0.7),
];

pub(super) fn subpixel(count: u32) -> Result<Scene> {
    soup(count, |random, _| {
        let (center, depth) = (random.vec2() * HALF_VIEW, 3.0 + random.signed());
        [(); 3].map(|()| unproject(center + random.vec2() * PIXEL / 2.0, depth))
    })
}

pub(super) fn huge(count: u32) -> Result<Scene> {
    soup(count, |random, _| {
        let center = random.vec2() * HALF_VIEW / 2.0;
        let spoke = random.direction() * 2.5;
        let across = spoke.perp() * 0.9;
        [spoke, across - spoke / 2.0, -across - spoke / 2.0]
            .map(|offset| unproject(center + offset, 3.0 + random.signed()))
    })
}

pub(super) fn slivers(count: u32) -> Result<Scene> {
    soup(count, |random, _| {
        let (center, along, depth) =
            (random.vec2() * HALF_VIEW, random.direction(), 3.0 + random.signed());
        [-along, along, along + along.perp() * 2.0 * PIXEL]
            .map(|offset| unproject(center + offset, depth))
    })
}

pub(super) fn front_to_back(count: u32) -> Result<Scene> {
    soup(count, |_, id| layer(id, count))
}

pub(super) fn back_to_front(count: u32) -> Result<Scene> {
    soup(count, |_, id| layer(count - 1 - id, count))
}

/// One triangle that covers the view. Rank 0 is the nearest.
fn layer(rank: u32, count: u32) -> [Vec3; 3] {
    let depth = 2.0 + 8.0 * rank as f32 / count as f32;
    [vec2(-1.1, -1.1), vec2(3.3, -1.1), vec2(-1.1, 3.3)]
        .map(|corner| unproject(corner * HALF_VIEW, depth))
}

/// The tile just right of the centre of a 1920x1080 image. At 640x360 it lies within one tile too.
pub(super) fn crowded_tile(count: u32) -> Result<Scene> {
    soup(count, |random, _| {
        [(); 3].map(|()| {
            unproject((vec2(4.0, 0.0) + random.vec2() * 3.9) * PIXEL, 3.0 + random.signed())
        })
    })
}

/// Spears that pass the eye on every side, from behind it to as far as beyond the far plane.
pub(super) fn clipping(count: u32) -> Result<Scene> {
    soup(count, |random, _| {
        let side = random.direction() * (2.0 + random.signed());
        let tip = unproject(side * 0.1, FAR * (0.75 + 0.7 * random.signed()));
        let base = |sign: f32, random: &mut Random| {
            (side + side.perp() * sign * 0.03).extend(2.0 + random.signed())
        };
        [base(-1.0, random), base(1.0, random), tip]
    })
}

pub(super) fn incoherent(count: u32) -> Result<Scene> {
    const ROOM: f32 = 5.0;
    // The total area stays the same at any count, so a ray goes about as far.
    let size = 24.0 / (count as f32).sqrt();
    let room = shapes::cube();
    soup(count, |random, id| match room.triangles.get(id as usize) {
        Some(&[a, b, c]) => [a, c, b].map(|corner| room.positions[corner as usize] * ROOM),
        None => {
            let center = random.vec3() * ROOM * 0.95;
            [(); 3].map(|()| center + random.vec3() * size.min(ROOM * 0.05))
        }
    })
}

/// The count is met as nearly as a closed knot and the room's 12 triangles allow.
pub(super) fn stadium(count: u32) -> Result<Scene> {
    let around = ((count / 32).isqrt()).max(3);
    let along = (count.saturating_sub(12) / (2 * around)).max(12);
    let mut stage = Stage::default();
    let mut room = shapes::cube();
    room.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    stage.add(&room, place(dvec3(200.0, 50.0, 200.0), 30.0, DVec3::Y * 48.0), &Material::default());
    stage.add(
        &shapes::torus_knot(2.0, 3.0, 0.26, along, around),
        DAffine3::IDENTITY,
        &Material::matte(PALETTE[0]),
    );
    stage.seen_from(vec3(4.0, 3.0, 14.0), Vec3::ZERO, 45.0)
}

/// Separate triangles, before an eye at the origin that looks along -Z.
fn soup(count: u32, mut triangle: impl FnMut(&mut Random, u32) -> [Vec3; 3]) -> Result<Scene> {
    let mut random = Random(0);
    let positions = (0..count).flat_map(|id| triangle(&mut random, id)).collect();
    let triangles = (0..count).map(|id| [3 * id, 3 * id + 1, 3 * id + 2]).collect();
    let material_ids = (0..count).map(|id| id % PALETTE.len() as u32).collect();
    let scene = Scene::new(positions, triangles)?
        .with_materials(PALETTE.map(Material::matte).into(), material_ids)?;
    Ok(scene.with_camera(Camera::perspective(Vec3::ZERO, Vec3::NEG_Z, 90.0, 0.1, FAR)?))
}

/// The point at `depth` that the eye sees at `view`.
fn unproject(view: Vec2, depth: f32) -> Vec3 {
    view.extend(-1.0) * depth
}

/// SplitMix64, written out because no library promises the same sequence in every version.
struct Random(u64);

impl Random {
    /// Uniform in -1..1.
    fn signed(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits >> 40) as f32 / (1 << 23) as f32 - 1.0
    }

    fn vec2(&mut self) -> Vec2 {
        vec2(self.signed(), self.signed())
    }

    fn vec3(&mut self) -> Vec3 {
        self.vec2().extend(self.signed())
    }

    fn direction(&mut self) -> Vec2 {
        let (sin, cos) = libm::sincosf(self.signed() * std::f32::consts::PI);
        vec2(cos, sin)
    }
}
