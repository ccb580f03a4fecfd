//! glTF 2.0 and GLB. `gltf-json` has the schema; these modules follow its indices, checking each.

mod accessor;
mod animations;
mod document;
mod draco;
mod draws;
mod extensions;
mod finish;
mod hierarchy;
mod materials;
mod meshopt;
mod primitive;
mod rig;
mod skin;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use self::document::Document;
use self::draws::{Draws, Pose};
use self::hierarchy::Hierarchy;
use super::{Folder, Warnings};
use crate::animation::{Channel, Property};
use crate::geometry::instances::Instancing;
use crate::mesh::Mesh;
use crate::{Animation, Light, Material, Result, Scene, Texture, twins};

/// A material of the file, or `None` for the stand-in.
type MaterialIndex = Option<gltf_json::Index<gltf_json::Material>>;

/// What it takes to put a file's scene into any pose. Only an animated scene keeps it.
pub(crate) struct Model {
    hierarchy: Hierarchy,
    draws: Draws,
    /// Each with its node.
    lights: Vec<(usize, Light)>,
    camera: Option<(usize, gltf_json::Camera)>,
    /// The triangles at rest.
    rest: Scene,
}

pub(super) fn load(
    bytes: &[u8],
    origin: DVec3,
    folder: &Folder,
    warnings: &mut Warnings,
) -> Result<Scene> {
    let document = Document::parse(bytes, folder)?;
    if let Some(line) = extensions::left_out(&document) {
        warnings.add(line);
    }
    let hierarchy = Hierarchy::new(&document, origin)?;
    let nodes = hierarchy.default_scene(&document)?;
    let animations = animations::read(&document, warnings)?;
    let channels = animations.iter().flat_map(|(_, channels)| channels);
    let morphing =
        channels.filter(|it| it.property == Property::Weights).map(|it| it.node).collect();
    let draws = Draws::read(&document, &nodes, morphing, origin, warnings)?;

    let pose = Pose { to_world: hierarchy.to_world(&hierarchy.rest), weights: BTreeMap::new() };
    let (mesh, instancing) = if draws.has_many_copies() {
        draws.store(&pose).map(|(mesh, instancing)| (mesh, Some(instancing)))?
    } else {
        let mut mesh = draws.expand(&pose)?;
        mesh.twins = twins::find(&mesh.positions, &mesh.triangles, &[])?;
        (mesh, None)
    };
    let (materials, textures) =
        materials::load(&document, &draws.materials, !mesh.colors.is_empty(), warnings)?;
    let mut rest = assemble(mesh, instancing, materials, textures)?;
    rest.objects = draws.first_ids()?.into();
    let lights = rig::lights(&document, &nodes)?;
    let camera = rig::first_camera(&document, &nodes, &pose.to_world, rest.bounds(), warnings);

    let model = Arc::new(Model { hierarchy, draws, lights, camera, rest });
    let mut scene = model.rigged(model.rest.clone(), &pose)?;
    let animation = |(name, channels): (_, Vec<_>)| Animation {
        name,
        channels: channels.into(),
        model: model.clone(),
    };
    scene.animations = animations.into_iter().map(animation).collect();
    Ok(scene)
}

fn assemble(
    mut mesh: Mesh,
    instancing: Option<Instancing>,
    materials: Vec<Material>,
    textures: Vec<Texture>,
) -> Result<Scene> {
    let Some(instancing) = instancing else { return Scene::from_mesh(mesh, materials, textures) };
    // Normals become unit vectors only once they are placed, so they round as an expansion's do.
    let normals = std::mem::take(&mut mesh.normals);
    let mut scene = Scene::from_mesh(mesh, materials, textures)?;
    scene.shape.arrays.normals = normals.into();
    scene.placed_by(instancing)
}

impl Model {
    /// The triangles, lights and camera at a time of `channels`.
    pub fn posed(&self, channels: &[Channel], seconds: f32) -> Result<Scene> {
        let (mut transforms, mut weights) = (self.hierarchy.rest.clone(), BTreeMap::new());
        for Channel { node, property, keyframes } in channels {
            let value = keyframes.at(seconds);
            match property {
                Property::Weights => {
                    drop(weights.insert(*node, value.iter().map(|&it| it as f32).collect()))
                }
                _ => transforms[*node].set(*property, &value),
            }
        }
        let pose = Pose { to_world: self.hierarchy.to_world(&transforms), weights };
        self.rigged(self.triangles_in(&pose)?, &pose)
    }

    fn triangles_in(&self, pose: &Pose) -> Result<Scene> {
        let (rest, draws) = (&self.rest, &self.draws);
        let (mut mesh, instancing) = if rest.instance_count() == 0 {
            let mut mesh = draws.expand(pose)?;
            if rest.shape.has_twins() {
                mesh.twins = twins::find(&mesh.positions, &mesh.triangles, &[])?;
            }
            (mesh, None)
        } else if draws.is_rigid() {
            let mut scene = rest.clone();
            scene.shape = rest.shape.with_transforms(draws.transforms(pose)?.into_iter())?;
            return Ok(scene);
        } else {
            draws.store(pose).map(|(mesh, instancing)| (mesh, Some(instancing)))?
        };
        // Faces that only meet in passing are no twins, and neither are those that have parted.
        let at_rest = rest.shape.twins();
        let word = |id: u32| at_rest.on_host().get(id as usize / 32).copied().unwrap_or(0);
        mesh.twins.retain(|&id| word(id) >> (id % 32) & 1 == 1);
        assemble(mesh, instancing, vec![Material::default(); rest.materials().len()], Vec::new())
    }

    /// `scene` with the lights and the camera.
    fn rigged(&self, scene: Scene, Pose { to_world, .. }: &Pose) -> Result<Scene> {
        let lights =
            self.lights.iter().map(|&(node, light)| rig::place_light(light, &to_world[node]));
        let scene = scene.with_lights(lights.collect::<Result<_>>()?);
        // A pose may shrink the camera's node to nothing, and then there is no camera.
        let camera = self
            .camera
            .as_ref()
            .and_then(|(node, it)| rig::camera(it, &to_world[*node], scene.bounds()).ok());
        Ok(camera.into_iter().fold(scene, Scene::with_camera))
    }
}
