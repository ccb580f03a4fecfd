//! Procedural scenes, named `builtin:NAME`.
//!
//! They use `libm` and `f64` transforms, so they have the same bits on every platform.

mod finishes;
mod hostile;
mod models;
mod shapes;
mod stress;

use glam::{DAffine3, Vec3};

pub use self::finishes::finished_samples;
pub use self::hostile::hostile_instances;
use crate::error::invalid;
use crate::mesh::Mesh;
use crate::{Camera, Material, Result, Scene, Texture};

/// The largest count. A scene of this many separate triangles takes about 5 GB.
const MAX_COUNT: u32 = 100_000_000;

/// Instances take no memory for their triangles.
const MAX_INSTANCED_COUNT: u32 = 2_000_000_000;

/// A scene that needs no file: `builtin:NAME`, or `builtin:NAME:COUNT` for one that scales.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    name: &'static str,
    description: &'static str,
    recipe: Recipe,
}

#[derive(Clone, Copy, Debug)]
enum Recipe {
    Fixed(fn() -> Result<Scene>),
    Scalable { default_count: u32, make: fn(u32) -> Result<Scene> },
}

impl Builtin {
    const fn fixed(
        name: &'static str,
        make: fn() -> Result<Scene>,
        description: &'static str,
    ) -> Self {
        Self { name, description, recipe: Recipe::Fixed(make) }
    }

    const fn scalable(
        name: &'static str,
        default_count: u32,
        make: fn(u32) -> Result<Scene>,
        description: &'static str,
    ) -> Self {
        Self { name, description, recipe: Recipe::Scalable { default_count, make } }
    }

    /// What follows `builtin:`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it shows or stresses, in one line.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// For a scene that scales, its number of triangles when no count is given.
    pub fn default_count(&self) -> Option<u32> {
        match self.recipe {
            Recipe::Fixed(_) => None,
            Recipe::Scalable { default_count, .. } => Some(default_count),
        }
    }
}

#[rustfmt::skip]
static BUILTINS: &[Builtin] = &[
    Builtin::fixed("cornell", models::cornell, "a Cornell box: two blocks under an area light"),
    Builtin::fixed("sphere", models::sphere, "a closed unit sphere"),
    Builtin::fixed("knot", models::knot, "a closed torus knot"),
    Builtin::fixed("showcase", models::showcase, "metal, glass and paint on a textured floor"),
    Builtin::scalable("subpixel", 100_000, stress::subpixel, "triangles smaller than a pixel: fetch, setup and rejection"),
    Builtin::scalable("huge", 64, stress::huge, "crossing triangles as large as the image: bin, coarse and fine raster"),
    Builtin::scalable("slivers", 2_000, stress::slivers, "long thin triangles: boxes that are nearly empty"),
    Builtin::scalable("front-to-back", 64, stress::front_to_back, "full-image layers, nearest first: early depth rejection"),
    Builtin::scalable("back-to-front", 64, stress::back_to_front, "full-image layers, farthest first: every fragment is written"),
    Builtin::scalable("crowded-tile", 20_000, stress::crowded_tile, "every triangle in one 8x8 tile: queue growth, no parallel tiles"),
    Builtin::scalable("clipping", 500, stress::clipping, "triangles through the eye plane, far plane and guard band"),
    Builtin::scalable("incoherent", 20_000, stress::incoherent, "a cloud of triangles in a closed room: rays that diverge"),
    Builtin::scalable("crowd", 2_000_000, models::crowd, "instances of three meshes, turned, stretched and mirrored"),
    Builtin::scalable("stadium", 50_000, stress::stadium, "a small dense knot in a large room: uneven density"),
];

/// Every built-in scene.
pub fn builtins() -> &'static [Builtin] {
    BUILTINS
}

/// Makes `NAME` or `NAME:COUNT`.
pub(crate) fn make(request: &str) -> Result<Scene> {
    let (name, count) =
        request.split_once(':').map_or((request, None), |(name, count)| (name, Some(count)));
    let builtin = BUILTINS
        .iter()
        .find(|builtin| builtin.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| {
            let names: Vec<_> = BUILTINS.iter().map(Builtin::name).collect();
            invalid!("there is no such built-in scene; there are {}", names.join(", "))
        })?;
    match (builtin.recipe, count) {
        (Recipe::Fixed(make), None) => make(),
        (Recipe::Fixed(_), Some(_)) => Err(invalid!("this scene takes no count")),
        (Recipe::Scalable { default_count, make }, None) => make(default_count),
        (Recipe::Scalable { make, .. }, Some(count)) => {
            let most = if builtin.name == "crowd" { MAX_INSTANCED_COUNT } else { MAX_COUNT };
            let count = count.parse().ok().filter(|count| (1..=most).contains(count));
            make(
                count
                    .ok_or_else(|| invalid!("the count must be a whole number from 1 to {most}"))?,
            )
        }
    }
}

/// A scene in the making.
#[derive(Default)]
struct Stage {
    mesh: Mesh,
    materials: Vec<Material>,
    textures: Vec<Texture>,
}

impl Stage {
    fn add(&mut self, shape: &Mesh, placement: DAffine3, material: &Material) {
        let known = self.materials.iter().position(|other| other == material);
        let id = known.unwrap_or_else(|| {
            self.materials.push(material.clone());
            self.materials.len() - 1
        });
        self.mesh.append(shape, Some(&placement), id as u32);
    }

    fn seen_from(self, eye: Vec3, target: Vec3, yfov_deg: f32) -> Result<Scene> {
        let camera = Camera::perspective(eye, target, yfov_deg, 0.01, 1000.0)?;
        Ok(Scene::from_mesh(self.mesh, self.materials, self.textures)?.with_camera(camera))
    }
}
