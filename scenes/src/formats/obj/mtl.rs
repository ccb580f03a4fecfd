//! MTL material libraries, translated from Phong to metal/roughness.

use std::collections::{HashMap, HashSet};

use glam::Vec3;

use super::maps::{Map, Maps, Textures};
use super::statements::{each_statement, numbers, uncommented};
use crate::error::ensure;
use crate::formats::{Folder, Warnings, read_file, stand_in_material, text};
use crate::{AlphaMode, Material, Result, Texture};

/// One material for each of `names`, in order. Whatever is missing or broken is a warning.
pub(super) fn load(
    libraries: &[String],
    names: &[String],
    has_colors: bool,
    folder: &Folder,
    warnings: &mut Warnings,
) -> Result<(Vec<Material>, Vec<Texture>)> {
    let mut known = HashMap::new();
    let mut complete = true;
    let mut seen = HashSet::new();
    for file in
        libraries.iter().flat_map(|line| file_names(line, folder)).filter(|file| seen.insert(*file))
    {
        if let Err(cause) = read_library(file, folder, &mut known, warnings) {
            warnings.leave_out(format_args!("material library {}", text::quoted(file)), cause)?;
            complete = false;
        }
    }

    let find = |name: &str| known.get(name).or_else(|| known.get(uncommented(name)));
    let mut textures = Textures::decode(
        names.iter().filter_map(|name| find(name)).map(|phong| &phong.maps),
        warnings,
    )?;
    let material = |name: &String| {
        let Some(phong) = find(name) else {
            if complete && !name.is_empty() {
                warnings.add(format!(
                    "material {} is not defined: a neutral one stands in",
                    text::quoted(name)
                ));
            }
            return Ok(Material { name: name.clone(), ..stand_in_material(has_colors) });
        };
        let mut material = Material { name: name.clone(), ..phong.factors(has_colors) };
        // Scanners and some exporters write `Tr` as they would `d`, and nobody means an invisible model.
        if material.alpha == 0.0 && phong.dissolve.is_none() {
            warnings.add("\"Tr 1\" is ignored, since exporters write it for opaque; \"d 0\" hides a material".into());
            (material.alpha, material.alpha_mode) = (1.0, AlphaMode::Opaque);
        }
        textures.attach(&phong.maps, &mut material)?;
        material.clamp();
        if material.alpha == 0.0 {
            warnings.add(format!("material {} is fully transparent", text::quoted(name)));
        }
        Ok(material)
    };
    Ok((names.iter().map(material).collect::<Result<_>>()?, textures.into_vec()))
}

/// Splits an `mtllib` line. Names may hold spaces, so a name ends with the word that ends in `.mtl`.
fn file_names<'a>(line: &'a str, folder: &Folder) -> Vec<&'a str> {
    if folder.find(line).is_ok() {
        return vec![line];
    }
    let line = uncommented(line);
    let lowercase = line.to_ascii_lowercase();
    let ends = lowercase.match_indices(".mtl").map(|(at, extension)| at + extension.len());
    let ends = ends.filter(|&end| line[end..].starts_with([' ', '\t', '"'])).chain([line.len()]);
    let mut start = 0;
    let names = ends
        .map(|end| line[std::mem::replace(&mut start, end)..end].trim_matches([' ', '\t', '"']));
    names.filter(|name| !name.is_empty()).collect()
}

fn read_library(
    file: &str,
    obj_folder: &Folder,
    known: &mut HashMap<String, Phong>,
    warnings: &mut Warnings,
) -> Result<()> {
    let path = obj_folder.find(file)?;
    let folders = [obj_folder.of_side_file(&path), obj_folder.clone()];
    let mut defined: Vec<(String, Phong)> = Vec::new();
    each_statement(&text::decode(&read_file(&path)?), |line, keyword, arguments| {
        let keyword = keyword.to_ascii_lowercase();
        if keyword == "newmtl" {
            defined.push((arguments.to_owned(), Phong::default()));
        } else if let Some((_, phong)) = defined.last_mut()
            && let Err(cause) = phong.read(&keyword, arguments, &folders)
        {
            warnings.add(format!("line {line} of {} is ignored: {cause}", text::quoted(file)));
        }
        Ok(())
    })?;
    for (name, phong) in defined {
        known.entry(uncommented(&name).to_owned()).or_insert_with(|| phong.clone());
        known.insert(name, phong);
    }
    Ok(())
}

/// A material as the file states it.
#[derive(Clone, Default)]
struct Phong {
    diffuse: Option<Vec3>,
    specular: Option<Vec3>,
    emissive: Vec3,
    exponent: Option<f32>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    ior: Option<f32>,
    illumination: u8,
    roughness: Option<f32>,
    metallic: Option<f32>,
    maps: Maps,
}

impl Phong {
    fn read(&mut self, keyword: &str, arguments: &str, folders: &[Folder]) -> Result<()> {
        let color = || {
            let ([r, g, b], count) = numbers(arguments.trim_start_matches("-halo"))?;
            ensure!(count > 0 && Vec3::new(r, g, b).is_finite(), "it needs a finite number");
            Ok(if count < 3 { Vec3::splat(r) } else { Vec3::new(r, g, b) })
        };
        let scalar = || color().map(|color| Some(color.x));
        let map = || Map::parse(arguments, folders);
        match keyword {
            "kd" => self.diffuse = Some(color()?),
            "ks" => self.specular = Some(color()?),
            "ke" => self.emissive = color()?,
            "ns" => self.exponent = scalar()?,
            "d" => self.dissolve = scalar()?,
            "tr" => self.transparency = scalar()?,
            "ni" => self.ior = scalar()?,
            "illum" => self.illumination = color()?.x as u8,
            "pr" => self.roughness = scalar()?,
            "pm" => self.metallic = scalar()?,
            "map_kd" => self.maps.diffuse = map(),
            "map_d" => self.maps.alpha = map(),
            "map_ke" => self.maps.emissive = map(),
            "map_pr" => self.maps.roughness = map(),
            "map_pm" => self.maps.metallic = map(),
            "norm" | "map_kn" => self.maps.normal = map(),
            "bump" | "map_bump" if self.maps.normal.is_none() => self.maps.normal = map(),
            // These are not read, but they are the model's files, which no output may replace.
            "bump" | "disp" | "decal" | "refl" => drop(map()),
            _ if keyword.starts_with("map_") => drop(map()),
            _ => {}
        }
        Ok(())
    }

    fn factors(&self, has_colors: bool) -> Material {
        let mut material = stand_in_material(has_colors || self.maps.diffuse.is_some());
        material.base_color = self.diffuse.unwrap_or(material.base_color);
        material.emissive = self.emissive;
        material.ior = self.ior.filter(|&ior| ior > 1.0).unwrap_or(material.ior);
        // The GGX lobe about as wide as this Phong lobe has alpha = sqrt(2 / (exponent + 2)), and alpha is roughness squared.
        let from_exponent =
            self.exponent.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt());
        let matte = (self.specular == Some(Vec3::ZERO)).then_some(1.0);
        material.roughness =
            self.roughness.or(matte).or(from_exponent).unwrap_or(material.roughness);
        material.metallic = self.metallic.unwrap_or(0.0);
        material.alpha = self
            .dissolve
            .or(self.transparency.map(|transparency| 1.0 - transparency))
            .unwrap_or(1.0);

        let specular = self.specular.unwrap_or_default();
        let dark = material.base_color.max_element() < 0.1 && self.maps.diffuse.is_none();
        match self.illumination {
            // The models with refraction. Some exporters name them for everything, so the rest must look like glass too.
            6 | 7 if self.ior.is_some_and(|ior| ior > 1.0) && (dark || material.alpha < 1.0) => {
                let base_color = if dark { Vec3::ONE } else { material.base_color };
                let roughness = self.roughness.unwrap_or(0.0);
                material = Material {
                    base_color,
                    roughness,
                    alpha: 1.0,
                    transmission: 1.0,
                    solid: true,
                    ..material
                };
            }
            // The models with mirror reflection.
            3 | 5 if dark && specular.max_element() > 0.5 && self.metallic.is_none() => {
                material = Material { base_color: specular, metallic: 1.0, ..material };
            }
            _ => {}
        }
        if material.alpha < 1.0 {
            material.alpha_mode = AlphaMode::Blend;
        }
        material
    }
}
