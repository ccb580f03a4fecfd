//! The projects' scene: two linked rings and a floor, of 1024 triangles together.

use std::sync::LazyLock;

use anyhow::Result;
use glam::{Vec2, Vec3, vec2, vec3};
use lanepipe_first_steps::{Color, Picture};
use lanepipe_scenes::{Camera, Scene, Size};
use lanepipe_shading::math::sin_cos_turns;
use lanepipe_shading::{Rgba, View};

/// The triangles of the first ring, and of both. The floor's two come last.
const FIRST_RING: u32 = 512;
pub const RINGS: usize = 1022;

pub static TRIANGLES: LazyLock<Vec<[Vec3; 3]>> = LazyLock::new(|| {
    let floor = [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
        .map(|(x, z)| vec3(2.3 * x, -1.4, 2.3 * z));
    let upright = ring([16, 16], |at| at - Vec3::X * 0.513);
    let level = ring([17, 15], |at| vec3(at.x + 0.487, at.z + 0.021, -at.y));
    upright.chain(level).chain(halves(floor)).collect()
});

fn halves([a, b, c, d]: [Vec3; 4]) -> [[Vec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

fn ring([along, around]: [u32; 2], place: fn(Vec3) -> Vec3) -> impl Iterator<Item = [Vec3; 3]> {
    let point = move |i: u32, j: u32| {
        let turns =
            |step: u32, steps: u32| sin_cos_turns(((step % steps) as f32 + 0.3) / steps as f32);
        let ((y, x), (up, out)) = (turns(i, along), turns(j, around));
        place((vec2(x, y) * (1.0 + 0.33 * out)).extend(0.33 * up))
    };
    let quads = (0..along * around).map(move |quad| (quad / around, quad % around));
    quads.flat_map(move |(i, j)| {
        halves([point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)])
    })
}

pub fn scene(triangles: &[[Vec3; 3]]) -> Result<Scene> {
    let indices = (0..triangles.len() as u32).map(|id| [0, 1, 2].map(|corner| 3 * id + corner));
    Ok(Scene::new(triangles.concat(), indices.collect())?)
}

pub fn view(side: u32) -> Result<View> {
    let camera = Camera::perspective(vec3(2.2, 2.9, 5.1), vec3(0.0, -0.1, 0.0), 36.0, 0.5, 20.0)?;
    Ok(camera.view(Size::new(side, side)?))
}

/// A point's place in the picture.
pub fn project(view: &View, point: Vec3) -> Vec2 {
    let offset = point - view.eye;
    let seen = vec2(offset.dot(view.right), -offset.dot(view.up)) * view.scale / view.depth(point);
    (seen + 1.0) * 0.5 * view.width as f32
}

pub fn normal(id: u32) -> Vec3 {
    let [a, b, c] = TRIANGLES[id as usize];
    (b - a).cross(c - a).normalize()
}

pub fn albedo(id: u32) -> Vec3 {
    match id {
        ..FIRST_RING => vec3(0.9, 0.35, 0.08),
        _ if (id as usize) < RINGS => vec3(0.1, 0.4, 0.85),
        _ => Vec3::splat(0.7),
    }
}

pub fn to_color(light: Vec3) -> Color {
    let [red, green, blue, _] = Rgba::opaque(light).to_srgba8().to_le_bytes();
    [red, green, blue]
}

/// A square picture of the triangle in each pixel.
pub fn shaded(ids: &[u32], albedo: impl Fn(u32) -> Vec3) -> Option<Picture> {
    let light = |id| albedo(id) * (0.15 + 0.85 * normal(id).dot(vec3(0.36, 0.8, 0.48)).max(0.0));
    let color =
        |id: u32| if (id as usize) < TRIANGLES.len() { to_color(light(id)) } else { [245; 3] };
    let side = ids.len().isqrt() as u32;
    Some(Picture::new(side, side, |pixel| color(ids[pixel])))
}
