//! Materials, and the images that they use.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Affine2, Vec2, Vec3};
use gltf_json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf_json::validation::Checked;
use gltf_json::{Image, Index};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::MaterialIndex;
use super::document::{Document, describe, extension};
use super::extensions::KTX2;
use crate::error::invalid;
use crate::formats::{Warnings, stand_in_material, text};
use crate::{AlphaMode, Filter, Finish, Material, Result, Texture, TextureRef, Wrap};

/// One material for each of `used`, and only the textures that those need.
pub(super) fn load(
    document: &Document,
    used: &[MaterialIndex],
    has_colors: bool,
    warnings: &mut Warnings,
) -> Result<(Vec<Material>, Vec<Texture>)> {
    let mut materials = Vec::new();
    for index in used {
        let declared = index.and_then(|index| {
            document.root.get(index).or_else(|| {
                warnings.add(format!("material {index} is not defined: a neutral one stands in"));
                None
            })
        });
        materials.push(
            declared
                .map_or_else(|| Ok(stand_in_material(has_colors)), |it| convert(it, warnings))?,
        );
    }

    // So far, references hold the file's texture numbers.
    let wanted: BTreeSet<u32> =
        materials.iter().flat_map(Material::texture_refs).map(|used| used.texture).collect();
    let loaded = load_textures(document, &wanted, warnings)?;
    let numbers: BTreeMap<u32, u32> = loaded.keys().copied().zip(0..).collect();
    for material in &mut materials {
        material.resolve_textures(|used| {
            if used.uv_set > 1 {
                warnings.add(format!(
                    "texture {} is left out: it uses TEXCOORD_{}, and only 0 and 1 are read",
                    used.texture, used.uv_set
                ));
                return None;
            }
            Some(TextureRef { texture: *numbers.get(&used.texture)?, ..used })
        });
        material.clamp();
    }
    Ok((materials, loaded.into_values().collect()))
}

fn convert(declared: &gltf_json::Material, warnings: &mut Warnings) -> Result<Material> {
    let pbr = &declared.pbr_metallic_roughness;
    let [red, green, blue, alpha] = pbr.base_color_factor.0;
    let mut material = Material {
        name: declared.name.clone().unwrap_or_default(),
        alpha,
        base_color_texture: texture_info(&pbr.base_color_texture)?,
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        metallic_roughness_texture: texture_info(&pbr.metallic_roughness_texture)?,
        emissive: declared.emissive_factor.0.into(),
        emissive_texture: texture_info(&declared.emissive_texture)?,
        alpha_mode: match declared.alpha_mode {
            Checked::Valid(gltf_json::material::AlphaMode::Mask) => AlphaMode::Mask,
            Checked::Valid(gltf_json::material::AlphaMode::Blend) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        alpha_cutoff: declared.alpha_cutoff.unwrap_or_default().0,
        double_sided: declared.double_sided,
        ..Material::matte(Vec3::new(red, green, blue))
    };
    if let Some(normal) = &declared.normal_texture {
        material.normal_texture = Some(texture_ref(
            normal.index,
            normal.tex_coord,
            normal.extensions.as_ref().map(|all| &all.others),
        )?);
        material.normal_scale = normal.scale;
    }
    if let Some(occlusion) = &declared.occlusion_texture {
        material.occlusion_texture = Some(texture_ref(
            occlusion.index,
            occlusion.tex_coord,
            occlusion.extensions.as_ref().map(|all| &all.others),
        )?);
        material.occlusion_strength = occlusion.strength.0;
    }

    let Some(extensions) = &declared.extensions else { return Ok(material) };
    material.unlit = extensions.unlit.is_some();
    material.ior = extensions.ior.as_ref().map_or(material.ior, |declared| declared.ior.0);
    material.emissive_strength =
        extensions.emissive_strength.as_ref().map_or(1.0, |declared| declared.emissive_strength.0);
    let thickness = extensions
        .others
        .get("KHR_materials_volume")
        .and_then(|volume| volume["thicknessFactor"].as_f64());
    material.solid = thickness.is_some_and(|thickness| thickness > 0.0);
    match super::finish::read(&extensions.others) {
        Ok(finish) => material.finish = finish,
        Err(cause) => warnings.leave_out(
            format_args!("the finish of material {}", text::quoted(&material.name)),
            cause,
        )?,
    }
    if let Some(transmission) = &extensions.transmission {
        material.transmission = transmission.transmission_factor.0;
        material.transmission_texture = texture_info(&transmission.transmission_texture)?;
    }
    if let Some(glossy) = &extensions.pbr_specular_glossiness {
        // The retired specular/glossiness model is a dielectric whose reflectance is its specular colour.
        let [red, green, blue, alpha] = glossy.diffuse_factor.0;
        let (glossiness, packed) =
            (glossy.glossiness_factor.0, texture_info(&glossy.specular_glossiness_texture)?);
        let finish = Finish {
            specular_color: Vec3::from(glossy.specular_factor.0) / 0.04,
            specular_color_texture: packed,
            glossiness_texture: packed,
            ..Finish::default()
        };
        material = Material {
            base_color: Vec3::new(red, green, blue),
            alpha,
            base_color_texture: texture_info(&glossy.diffuse_texture)?,
            metallic: 0.0,
            roughness: 1.0 - glossiness,
            metallic_roughness_texture: None,
            ior: 1.5,
            finish,
            ..material
        };
    }
    Ok(material)
}

fn texture_info(info: &Option<Info>) -> Result<Option<TextureRef>> {
    info.as_ref()
        .map(|info| {
            texture_ref(info.index, info.tex_coord, info.extensions.as_ref().map(|all| &all.others))
        })
        .transpose()
}

pub(super) fn texture_ref(
    index: Index<gltf_json::Texture>,
    uv_set: u32,
    extensions: Option<&Map<String, Value>>,
) -> Result<TextureRef> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Transform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<u32>,
    }
    let Transform { offset, rotation, scale, tex_coord } =
        extension(extensions, "KHR_texture_transform")?.unwrap_or_default();
    let ((sin, cos), [scale_u, scale_v]) = (libm::sincosf(rotation), scale.unwrap_or([1.0; 2]));
    // Counter-clockwise in the image, where v runs downwards.
    let transform = Affine2::from_cols(
        Vec2::new(cos, -sin) * scale_u,
        Vec2::new(sin, cos) * scale_v,
        offset.into(),
    );
    let transform = if transform.is_finite() { transform } else { Affine2::IDENTITY };
    Ok(TextureRef { texture: index.value() as u32, uv_set: tex_coord.unwrap_or(uv_set), transform })
}

/// Those of the wanted textures that can be read. Each image is decoded once, all in parallel.
fn load_textures(
    document: &Document,
    wanted: &BTreeSet<u32>,
    warnings: &mut Warnings,
) -> Result<BTreeMap<u32, Texture>> {
    let mut sources = Vec::new();
    for &number in wanted {
        let texture = document.get(Index::<gltf_json::Texture>::new(number), "texture");
        match texture.and_then(|texture| Ok((texture, source(document, texture)?))) {
            Ok((texture, image)) => sources.push((number, texture, image)),
            // The warning about the extension covers it.
            Err(_) if is_ktx2(document, number) => {}
            Err(cause) => warnings.add(format!("texture {number} is left out: {cause}")),
        }
    }
    // Several images may name one file or one buffer view. The first stands for them all.
    let mut firsts = BTreeMap::new();
    let first_alike =
        (0..).zip(&document.root.images).map(|(image, Image { uri, buffer_view, .. })| {
            *firsts.entry((uri, buffer_view.map(|view| view.value()))).or_insert(image)
        });
    let first_alike: Vec<u32> = first_alike.collect();
    sources.iter_mut().for_each(|(_, _, image)| *image = first_alike[*image as usize]);
    let images: BTreeSet<u32> = sources.iter().map(|&(_, _, image)| image).collect();
    let uri = |image: u32| document.root.images[image as usize].uri.as_deref().unwrap_or("data:");
    let encoded: BTreeMap<u32, _> = images
        .into_iter()
        .map(|image| {
            (image, (uri(image), image_bytes(document, &document.root.images[image as usize])))
        })
        .collect();
    let results: BTreeMap<u32, Result<Texture>> = encoded
        .into_par_iter()
        .map(|(image, (uri, bytes))| {
            (image, bytes.and_then(|bytes| Texture::decode(&bytes, Path::new(uri))))
        })
        .collect();

    let mut decoded = BTreeMap::new();
    for (image, result) in results {
        let name = describe(uri(image), Index::<Image>::new(image));
        match result {
            Ok(texture) => drop(decoded.insert(image, texture)),
            Err(cause) => warnings.leave_out(format_args!("image {name}"), cause)?,
        }
    }
    let textures = sources.into_iter().filter_map(|(number, declared, image)| {
        let sampler = declared.sampler.and_then(|index| document.root.get(index));
        Some((number, with_sampler(decoded.get(&image)?.clone(), sampler)))
    });
    Ok(textures.collect())
}

fn is_ktx2(document: &Document, number: u32) -> bool {
    let extensions =
        document.root.textures.get(number as usize).and_then(|it| it.extensions.as_ref());
    document.root.extensions_used.iter().any(|it| it == KTX2)
        && extensions.is_some_and(|it| it.others.contains_key(KTX2))
}

/// The number of a texture's image.
fn source(document: &Document, texture: &gltf_json::Texture) -> Result<u32> {
    let webp = texture
        .extensions
        .as_ref()
        .and_then(|all| all.others.get("EXT_texture_webp")?["source"].as_u64());
    let mut candidates = [texture.source.value() as u64].into_iter().chain(webp);
    let image = candidates.find(|&image| image < document.root.images.len() as u64);
    image.map(|image| image as u32).ok_or_else(|| invalid!("it has no PNG, JPEG or WebP image"))
}

fn image_bytes<'a>(document: &'a Document, image: &Image) -> Result<Cow<'a, [u8]>> {
    match (&image.uri, image.buffer_view) {
        (Some(uri), _) => document.read_uri(uri).map(Cow::Owned),
        (None, Some(view)) => document.view(view).map(Cow::Borrowed),
        (None, None) => Err(invalid!("it has no data")),
    }
}

fn with_sampler(mut texture: Texture, sampler: Option<&gltf_json::texture::Sampler>) -> Texture {
    let Some(sampler) = sampler else { return texture };
    texture.wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    if sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) {
        texture.filter = Filter::Nearest;
    }
    if let Some(Checked::Valid(filter)) = sampler.min_filter {
        (texture.min_filter, texture.mip_filter) = match filter {
            MinFilter::Nearest => (Filter::Nearest, None),
            MinFilter::Linear => (Filter::Linear, None),
            MinFilter::NearestMipmapNearest => (Filter::Nearest, Some(Filter::Nearest)),
            MinFilter::LinearMipmapNearest => (Filter::Linear, Some(Filter::Nearest)),
            MinFilter::NearestMipmapLinear => (Filter::Nearest, Some(Filter::Linear)),
            MinFilter::LinearMipmapLinear => (Filter::Linear, Some(Filter::Linear)),
        };
    }
    texture
}
