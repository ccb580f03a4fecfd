//! MTL texture maps, repacked into the channels that glTF's model reads.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use glam::{Affine2, Vec2, Vec3};
use rayon::prelude::*;

use super::statements::uncommented;
use crate::formats::{Folder, Warnings, text};
use crate::{AlphaMode, Material, Result, Texture, TextureRef, Wrap, memory};

/// A `map_` statement.
#[derive(Clone)]
pub(super) struct Map {
    name: String,
    path: Option<PathBuf>,
    transform: Affine2,
    clamp: bool,
    bump_scale: f32,
}

#[derive(Clone, Default)]
pub(super) struct Maps {
    pub diffuse: Option<Map>,
    pub alpha: Option<Map>,
    pub emissive: Option<Map>,
    pub roughness: Option<Map>,
    pub metallic: Option<Map>,
    pub normal: Option<Map>,
}

impl Map {
    /// Options come first. The rest of the line, spaces and all, names a file in one of `folders`.
    pub fn parse(mut arguments: &str, folders: &[Folder]) -> Option<Self> {
        let (mut scale, mut offset, mut clamp, mut bump_scale) =
            (Vec2::ONE, Vec2::ZERO, false, 1.0);
        loop {
            let (option, mut rest) = text::first_word(arguments);
            let mut take_numbers = |values: &mut [f32]| {
                for value in values {
                    let (word, after) = text::first_word(rest);
                    if let Some(number) =
                        word.parse().ok().filter(|number: &f32| number.is_finite())
                    {
                        (*value, rest) = (number, after);
                    }
                }
            };
            match option {
                "-s" | "-o" => {
                    let target = if option == "-s" { &mut scale } else { &mut offset };
                    let mut uvw = [target.x, target.y, 0.0];
                    take_numbers(&mut uvw);
                    *target = Vec2::from_slice(&uvw);
                }
                "-bm" => take_numbers(std::slice::from_mut(&mut bump_scale)),
                "-t" | "-mm" | "-boost" | "-texres" => take_numbers(&mut [0.0; 3]),
                "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => {
                    let (value, after) = text::first_word(rest);
                    clamp |= option == "-clamp" && value == "on";
                    rest = after;
                }
                _ => break,
            }
            arguments = rest;
        }
        // The file's v runs upwards, and ours downwards.
        let transform = Affine2::from_cols(
            Vec2::X * scale,
            Vec2::Y * scale,
            Vec2::new(offset.x, 1.0 - scale.y - offset.y),
        );
        let spellings = [arguments, uncommented(arguments), text::first_word(arguments).0]
            .map(|name| name.trim_matches('"'));
        let path = spellings
            .iter()
            .find_map(|name| folders.iter().find_map(|folder| folder.find(name).ok()));
        (!spellings[1].is_empty()).then(|| Self {
            name: spellings[1].to_owned(),
            path,
            transform,
            clamp,
            bump_scale,
        })
    }
}

/// How a texture is made from one or two images.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Packing {
    Plain,
    ColorAndAlpha,
    RoughnessAndMetallic,
}

/// A decoded image, and what its texels say about its purpose.
struct Image {
    texture: Texture,
    is_grey: bool,
    least_alpha: u8,
    most_alpha: u8,
}

impl Image {
    fn new(texture: Texture) -> Self {
        const JPEG_NOISE: u8 = 8;
        let texels = texture.pixels().iter();
        let is_grey = texels.clone().all(|&[red, _, blue, _]| red.abs_diff(blue) <= JPEG_NOISE);
        let (least_alpha, most_alpha) = texels
            .fold((u8::MAX, 0), |(least, most), &[.., alpha]| (least.min(alpha), most.max(alpha)));
        Self { texture, is_grey, least_alpha, most_alpha }
    }

    /// Whether an alpha test would keep some of it and drop some. An unused alpha channel may be all zeros.
    fn is_cut_out(&self) -> bool {
        self.least_alpha < 128 && self.most_alpha >= 128
    }
}

/// The images that materials use, each decoded once, and the textures made of them.
pub(super) struct Textures {
    images: HashMap<PathBuf, Image>,
    numbers: HashMap<(Packing, [Option<PathBuf>; 2], bool), u32>,
    made: Vec<Texture>,
}

impl Textures {
    pub fn decode<'a>(
        materials: impl Iterator<Item = &'a Maps>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut paths = BTreeSet::new();
        for Maps { diffuse, alpha, emissive, roughness, metallic, normal } in materials {
            for map in [diffuse, alpha, emissive, roughness, metallic, normal].into_iter().flatten()
            {
                if map.path.is_none() {
                    warnings.add(format!(
                        "texture {} is left out: no such file",
                        text::quoted(&map.name)
                    ));
                }
                paths.extend(&map.path);
            }
        }
        let decoded: Vec<_> =
            paths.into_par_iter().map(|path| (path, Texture::load(path).map(Image::new))).collect();
        let mut images = HashMap::new();
        for (path, image) in decoded {
            match image {
                Ok(image) => drop(images.insert(path.clone(), image)),
                Err(cause) => warnings.leave_out("a texture", cause)?,
            }
        }
        Ok(Self { images, numbers: HashMap::new(), made: Vec::new() })
    }

    pub fn attach(&mut self, maps: &Maps, material: &mut Material) -> Result<()> {
        let [diffuse, alpha, emissive, roughness, metallic, normal] = [
            &maps.diffuse,
            &maps.alpha,
            &maps.emissive,
            &maps.roughness,
            &maps.metallic,
            &maps.normal,
        ]
        .map(|map| map.as_ref().filter(|map| self.image(map).is_some()));
        let packing = if alpha.is_some() { Packing::ColorAndAlpha } else { Packing::Plain };
        material.base_color_texture = self.reference(packing, [diffuse, alpha])?;
        material.emissive_texture = self.reference(Packing::Plain, [emissive, None])?;
        material.metallic_roughness_texture =
            self.reference(Packing::RoughnessAndMetallic, [roughness, metallic])?;
        // `bump` names a height map in old files, and a normal map in new ones.
        let normal = normal.filter(|map| self.image(map).is_some_and(|image| !image.is_grey));
        material.normal_texture = self.reference(Packing::Plain, [normal, None])?;
        material.normal_scale = normal.map_or(1.0, |map| map.bump_scale);

        // Exporters leave a factor at zero, or out, when a map replaces it.
        if maps.diffuse.is_some() && material.base_color == Vec3::ZERO {
            material.base_color =
                if diffuse.is_some() { Vec3::ONE } else { Material::default().base_color };
        }
        if emissive.is_some() && material.emissive == Vec3::ZERO {
            material.emissive = Vec3::ONE;
        }
        material.roughness = roughness.map_or(material.roughness, |_| 1.0);
        material.metallic = metallic.map_or(material.metallic, |_| 1.0);
        // Many exporters write no `map_d` for a cut-out that is in the colour image's own alpha.
        let is_cut_out = alpha.is_some()
            || diffuse.and_then(|map| self.image(map)).is_some_and(Image::is_cut_out);
        if is_cut_out && material.alpha_mode == AlphaMode::Opaque {
            material.alpha_mode = AlphaMode::Mask;
        }
        Ok(())
    }

    pub fn into_vec(self) -> Vec<Texture> {
        self.made
    }

    fn image(&self, map: &Map) -> Option<&Image> {
        self.images.get(map.path.as_ref()?)
    }

    /// The texture packed from these maps. The first that is present gives the transform.
    fn reference(
        &mut self,
        packing: Packing,
        maps: [Option<&Map>; 2],
    ) -> Result<Option<TextureRef>> {
        let Some(first) = maps[0].or(maps[1]) else { return Ok(None) };
        let key = (packing, maps.map(|map| map?.path.clone()), first.clamp);
        if !self.numbers.contains_key(&key) {
            let mut texture = pack(packing, maps.map(|map| self.image(map?)))?;
            texture.wrap = [if first.clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
            self.numbers.insert(key.clone(), self.made.len() as u32);
            self.made.push(texture);
        }
        Ok(Some(TextureRef { transform: first.transform, ..TextureRef::new(self.numbers[&key]) }))
    }
}

/// Combines one or two images at the size of the larger. An absent one is white.
fn pack(packing: Packing, images: [Option<&Image>; 2]) -> Result<Texture> {
    // A mask is the alpha of an image that has any, and the grey of one that has none.
    let mask_channel = if images[1].is_some_and(|mask| mask.least_alpha < u8::MAX) { 3 } else { 0 };
    let images = images.map(|image| Some(&image?.texture));
    let largest = images.into_iter().flatten().max_by_key(|image| image.size().pixels());
    let largest = largest.expect("a texture is made of at least one image");
    let is_own_mask = packing == Packing::ColorAndAlpha
        && mask_channel == 3
        && matches!(images, [Some(color), Some(mask)] if std::ptr::eq(color, mask));
    if packing == Packing::Plain || is_own_mask {
        return Ok(largest.clone());
    }
    let size = largest.size();
    let texel = |index: u32| {
        let [first, second] = images.map(|image| {
            image.map_or([u8::MAX; 4], |image| {
                let x = index % size.width() * image.size().width() / size.width();
                let y = index / size.width() * image.size().height() / size.height();
                image.pixels()[(y * image.size().width() + x) as usize]
            })
        });
        match packing {
            Packing::RoughnessAndMetallic => [0, first[1], second[2], u8::MAX],
            _ => [first[0], first[1], first[2], second[mask_channel]],
        }
    };
    Texture::new(size, memory::collect((0..size.pixels() as u32).map(texel))?)
}
