//! `lanepipe info`

use anyhow::Result;
use glam::{DVec3, Vec3};
use lanepipe_scenes::{AlphaMode, Animation, Camera, CameraFile, Material, Scene};
use serde_json::{Value, json};

use crate::options::{DEFAULT_SIZE, SceneArgs};
use lanepipe_console::printable;

/// A longer list of materials is cut short, except in JSON.
const MATERIALS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let scene = args.scene.load()?;
    let camera = scene.camera().unwrap_or_else(|| Camera::framing(&scene, DEFAULT_SIZE.aspect()));
    let camera = CameraFile::new(camera, None).to_json_relative(scene.origin());
    if args.json { say_json!("{}", as_json(&scene, &camera)?) } else { describe(&scene, &camera) }
}

fn as_json(scene: &Scene, camera: &str) -> Result<Value> {
    let names: Vec<&str> = scene.materials().iter().map(|it| it.name.as_str()).collect();
    let animation = |it: &Animation| json!({ "name": it.name(), "seconds": it.duration() });
    let animations: Vec<_> = scene.animations().iter().map(animation).collect();
    Ok(json!({
        "triangles": scene.triangle_count(),
        "vertices": scene.vertex_count(),
        "instances": scene.instance_count(),
        "animations": animations,
        "bounds": bounds_in_file(scene).map(|end| end.to_array()),
        "origin": scene.origin().to_array(),
        "two_sided_triangles": scene.twin_count(),
        "area": scene.area(),
        "attributes": attributes(scene),
        "materials": names.len(),
        "material_names": names,
        "textures": scene.textures().len(),
        "lights": scene.lights().len(),
        "has_camera": scene.camera().is_some(),
        "camera": serde_json::from_str::<Value>(camera)?,
        "warnings": scene.warnings(),
    }))
}

fn describe(scene: &Scene, camera: &str) -> Result<()> {
    let (bounds, [min, max]) = (scene.bounds(), bounds_in_file(scene));
    say!("triangles   {}", scene.triangle_count())?;
    if scene.twin_count() > 0 {
        say!("            {} are of faces that are listed for both sides", scene.twin_count())?;
    }
    if scene.instance_count() > 0 {
        say!(
            "instances   {}, of {} stored triangles",
            scene.instance_count(),
            scene.stored().triangle_count()
        )?;
    }
    say!("vertices    {}, with {}", scene.vertex_count(), attributes(scene).join(", "))?;
    if scene.origin() == DVec3::ZERO {
        say!("bounds      {} to {}", bounds.min, bounds.max)?;
    } else {
        say!("bounds      {min} to {max}")?;
    }
    say!("area        {}", scene.area() as f32)?;
    say!("textures    {}", scene.textures().len())?;
    say!("lights      {}", scene.lights().len())?;
    say!("materials   {}", scene.materials().len())?;
    for material in scene.materials().iter().take(MATERIALS_SHOWN) {
        let name = if material.name.is_empty() { "(no name)" } else { &material.name };
        say!("            {}: {}", printable(name), traits(material).join(", "))?;
    }
    if scene.materials().len() > MATERIALS_SHOWN {
        say!("            and {} more", scene.materials().len() - MATERIALS_SHOWN)?;
    }
    if !scene.animations().is_empty() {
        say!("animations  {}", scene.animations().len())?;
    }
    for (number, animation) in scene.animations().iter().enumerate() {
        let name = if animation.name().is_empty() { "(no name)" } else { animation.name() };
        say!("            {number}: {}, {} s", printable(name), animation.duration())?;
    }
    say!("camera      {}", if scene.camera().is_some() { "its own" } else { "automatic" })?;
    say!("            {camera}")
}

fn bounds_in_file(scene: &Scene) -> [DVec3; 2] {
    [scene.bounds().min, scene.bounds().max].map(|end| end.as_dvec3() + scene.origin())
}

fn attributes(scene: &Scene) -> Vec<&'static str> {
    let scene = scene.stored();
    those_that_hold([
        ("positions", true),
        ("normals", !scene.normals().is_empty()),
        ("tangents", !scene.tangents().is_empty()),
        ("uv0", !scene.uvs(0).is_empty()),
        ("uv1", !scene.uvs(1).is_empty()),
        ("colors", !scene.colors().is_empty()),
    ])
}

fn traits(material: &Material) -> Vec<&'static str> {
    let is_glass = material.transmission > 0.0;
    those_that_hold([
        ("opaque", material.alpha_mode == AlphaMode::Opaque && !is_glass),
        ("alpha tested", material.alpha_mode == AlphaMode::Mask),
        ("blended", material.alpha_mode == AlphaMode::Blend),
        ("glass", is_glass),
        ("textured", material.base_color_texture.is_some()),
        ("normal mapped", material.normal_texture.is_some()),
        ("emissive", material.emissive * material.emissive_strength != Vec3::ZERO),
        ("unlit", material.unlit),
        ("single-sided", !material.double_sided),
    ])
}

fn those_that_hold<const N: usize>(facts: [(&'static str, bool); N]) -> Vec<&'static str> {
    facts.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect()
}
