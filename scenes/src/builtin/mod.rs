//! Procedural scenes, named `builtin:NAME`.
//!
//! They use `libm` and `f64` transforms, so they have the same bits on every platform.

mod models;
mod shapes;

use glam::{DAffine3, Vec3};

use crate::error::invalid;
use crate::mesh::Mesh;
use crate::{Camera, Material, Result, Scene, Texture};

/// A scene that needs no file.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    name: &'static str,
    description: &'static str,
    make: fn() -> Result<Scene>,
}

impl Builtin {
    /// What follows `builtin:`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it shows or stresses, in one line.
    pub fn description(&self) -> &'static str {
        self.description
    }
}

/// Every built-in scene.
pub fn builtins() -> &'static [Builtin] {
    &[
        Builtin {
            name: "cornell",
            description: "a Cornell box: two blocks under an area light",
            make: models::cornell,
        },
        Builtin { name: "sphere", description: "a closed unit sphere", make: models::sphere },
        Builtin { name: "knot", description: "a closed torus knot", make: models::knot },
        Builtin {
            name: "showcase",
            description: "metal, glass and paint on a textured floor",
            make: models::showcase,
        },
    ]
}

pub(crate) fn make(name: &str) -> Result<Scene> {
    let builtin = builtins().iter().find(|builtin| builtin.name == name).ok_or_else(|| {
        let names: Vec<_> = builtins().iter().map(Builtin::name).collect();
        invalid!("there is no such built-in scene; there are {}", names.join(", "))
    })?;
    (builtin.make)()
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
        self.mesh.append(shape, &placement, id as u32);
    }

    fn seen_from(self, eye: Vec3, target: Vec3, yfov_deg: f32) -> Result<Scene> {
        let camera = Camera::perspective(eye, target, yfov_deg, 0.01, 1000.0)?;
        Ok(Scene::from_mesh(self.mesh, self.materials, self.textures)?.with_camera(camera))
    }
}
