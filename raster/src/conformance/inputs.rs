//! Seeded scenes and cameras for the checks.

use std::collections::HashMap;

use glam::{IVec3, Vec2, Vec3};
use lanepipe_scenes::{
    AlphaMode, Camera, Material, Projection, Result, Scene, Size, Texture, TextureRef,
};
use lanepipe_shading::View;
use lanepipe_shading::sampling::hash;

/// The same numbers on every machine.
pub struct Random {
    seed: u32,
    drawn: u32,
}

impl Random {
    pub fn new(seed: u32) -> Self {
        Self { seed, drawn: 0 }
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.drawn += 1;
        hash(self.seed, self.drawn) % end
    }

    /// In `[0, 1)`.
    pub fn unit(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 24) as f32
    }

    pub fn in_cube(&mut self, reach: f32) -> Vec3 {
        (Vec3::new(self.unit(), self.unit(), self.unit()) * 2.0 - 1.0) * reach
    }
}

/// Each three `corners` are a triangle.
pub fn separate(corners: Vec<Vec3>) -> Result<Scene> {
    let triangles = (0..corners.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Scene::new(corners, triangles)
}

/// Triangles about the unit cube, from far below a pixel to far beyond the image. Some are repeated.
pub fn soup(random: &mut Random, triangles: u32) -> Result<Scene> {
    let mut corners = Vec::new();
    for _ in 0..triangles {
        let reach = [0.005, 0.02, 0.05, 0.05, 0.1, 0.2, 0.4, 1.5][random.below(8) as usize];
        let (centre, reach) =
            (random.in_cube(1.0), if random.below(100) == 0 { 300.0 } else { reach });
        corners.extend([(); 3].map(|()| centre + random.in_cube(reach)));
        if random.below(16) == 0 {
            corners.extend_from_within(corners.len() - 3..);
        }
    }
    separate(corners)
}

/// A camera in or near the unit cube, whose near and far planes may cut through it.
pub fn shot(random: &mut Random, longest_side: u32) -> Result<Shot> {
    let size = Size::new(1 + random.below(longest_side), 1 + random.below(longest_side))?;
    let projection = match random.below(4) {
        0 => Projection::Orthographic { height: 0.2 + 3.0 * random.unit() },
        _ => Projection::Perspective { yfov_deg: 5.0 + 120.0 * random.unit() },
    };
    let (near, far) =
        (0.001 + 0.5 * random.unit() * random.unit(), [2.0, 5.0, 1e6][random.below(3) as usize]);
    let camera = Camera::new(
        random.in_cube(2.0),
        random.in_cube(0.3),
        random.in_cube(1.0),
        projection,
        near,
        far,
    )?;
    Ok(Shot { camera, size })
}

/// A camera at the origin that looks along -Z.
pub fn down_z(size: Size) -> Result<Shot> {
    Ok(Shot { camera: Camera::perspective(Vec3::ZERO, Vec3::NEG_Z, 60.0, 0.01, 1000.0)?, size })
}

/// A camera and its image size.
#[derive(Clone, Copy)]
pub struct Shot {
    pub camera: Camera,
    pub size: Size,
}

impl Shot {
    pub fn view(self) -> View {
        self.camera.view(self.size)
    }

    pub fn shape(self) -> [usize; 3] {
        [self.size.width() as usize, self.size.height() as usize, 1]
    }
}

/// A closed mesh around the origin that faces outwards: a cube with `side` squares along each edge,
/// whose vertices are moved far enough for it to fold over itself.
pub fn lumpy_ball(random: &mut Random, side: i32) -> Result<Scene> {
    let (mut positions, mut triangles, mut indices) = (Vec::new(), Vec::new(), HashMap::new());
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1), (axis, -1)]) {
        let [out, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
        for (i, j) in (0..side).flat_map(|i| (0..side).map(move |j| (i, j))) {
            let [a, b, c, d] = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| {
                let point = (out * side + u * (2 * i - side)) * sign + v * (2 * j - side);
                *indices.entry(point).or_insert_with(|| {
                    let on_cube = point.as_vec3() / side as f32;
                    positions.push(on_cube * (1.0 + random.unit()) + random.in_cube(0.2));
                    positions.len() as u32 - 1
                })
            });
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    Scene::new(positions, triangles)
}

pub const HOSTILE_WALL: u32 = 7;
pub const HOSTILE_FLOOR: u32 = 8;

/// Seven triangles that [`down_z`] must not draw, a wall far beyond the guard band, and a floor
/// through the eye plane, just below the eye.
pub fn hostile() -> Result<Scene> {
    let at = Vec3::new;
    let (left, right) = (at(-1.0, -1.0, -0.5), at(1.0, -1.0, -0.5));
    let triangles = [
        [left, right, Vec3::NAN],
        [left, right, at(0.0, f32::INFINITY, -0.5)],
        [left, right, at(0.0, 0.0, f32::NEG_INFINITY)],
        [left, left, at(3.0, 4.0, 5.0)],
        [at(-1.0, 0.0, -0.5), at(0.0, 0.0, -0.5), at(1.0, 0.0, -0.5)],
        [at(-1.0, -1.0, 1.0), at(1.0, -1.0, 1.0), at(0.0, 1.0, 1.0)],
        [at(-1e4, -1e4, -2e3), at(1e4, -1e4, -2e3), at(0.0, 1e4, -2e3)],
        [at(-1e12, -1e12, -900.0), at(1e12, -1e12, -900.0), at(0.0, 1e12, -900.0)],
        [at(-1e5, -1.0, -1e4), at(0.0, -1.0, 1e4), at(1e5, -1.0, -1e4)],
    ];
    separate(triangles.as_flattened().to_vec())
}

/// Gives the triangles textured materials: opaque, masked and blended, one- and two-sided.
pub fn with_every_alpha_mode(scene: Scene, random: &mut Random) -> Result<Scene> {
    let texels = (0..64).map(|_| [(); 4].map(|()| random.below(256) as u8)).collect();
    let material = |number: usize| {
        let mut material = Material::default();
        material.alpha_mode = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend][number % 3];
        material.double_sided = number < 3;
        material.base_color_texture = Some(TextureRef::new(0));
        material
    };
    let uvs = scene.positions().iter().map(|_| Vec2::new(random.unit(), random.unit())).collect();
    let ids = scene.triangles().iter().map(|_| random.below(6)).collect();
    scene
        .with_uvs(0, uvs)?
        .with_textures(vec![Texture::new(Size::new(8, 8)?, texels)?])?
        .with_materials((0..6).map(material).collect(), ids)
}
