//! Packs materials and the textures that they use.

use std::collections::HashMap;

use glam::Vec3;
use lanepipe_shading::Rgba;
use lanepipe_shading::math::{clamp, saturate};
use lanepipe_shading::tables::{self, slot};

use super::mips::{self, Encoding};
use crate::geometry::{Look, Packed};
use crate::{AlphaMode, Filter, Material, Result, Texture, TextureRef, Wrap};

/// Far above any real lamp, and low enough that sums of radiance stay finite.
pub(super) const MAX_RADIANCE: f32 = 1e18;
/// glTF writes an infinite index of refraction as 0. This one reflects 99.6%.
const MAX_IOR: f32 = 1000.0;

/// The tables of materials, textures, levels and texels, with no lights.
pub(crate) fn pack(materials: &[Material], textures: &[Texture]) -> Result<Look> {
    let mut packer = Packer { sources: textures, ..Packer::default() };
    let materials = materials.iter().map(|material| packer.material(material)).collect();
    let byte_values = mips::byte_values();
    let texels = mips::build(&packer.images, &mut packer.levels, &byte_values)?.into();
    let (textures, levels, byte_values) =
        (packer.textures.into(), packer.levels.into(), byte_values.into());
    let (finishes, finish_maps) = (packer.finishes.into(), packer.finish_maps.into());
    Ok(Look::new(Packed {
        materials,
        finishes,
        finish_maps,
        textures,
        levels,
        texels,
        byte_values,
        ..Packed::default()
    }))
}

#[derive(Default)]
struct Packer<'a> {
    sources: &'a [Texture],
    textures: Vec<tables::Texture>,
    levels: Vec<tables::Level>,
    finishes: Vec<tables::Finish>,
    finish_maps: Vec<[u32; 2]>,
    images: Vec<(&'a Texture, Encoding)>,
    /// The first level of each image so far, by its pixels' address and whether it has mip levels:
    /// textures that differ only in their sampler share pixels.
    first_levels: HashMap<(*const [u8; 4], Encoding, bool), u32>,
}

impl Packer<'_> {
    /// Factors are held to their ranges here, so that no NaN or negative light reaches a picture.
    fn material(&mut self, material: &Material) -> tables::Material {
        use tables::Material as Row;
        let ior = if material.ior == 0.0 { MAX_IOR } else { clamp(material.ior, 1.0, MAX_IOR) };
        let packed = self.texture(material.metallic_roughness_texture, Encoding::Linear);
        let shares_occlusion = material.occlusion_texture == material.metallic_roughness_texture;
        let emission = material.emissive * material.emissive_strength;
        let color = if material.alpha_mode == AlphaMode::Opaque {
            Encoding::Srgb
        } else {
            Encoding::SrgbWithOpacity
        };
        let row = Row {
            base_color: Rgba::new(material.base_color.map(saturate), saturate(material.alpha)),
            flags: flags([
                (material.alpha_mode == AlphaMode::Mask, Row::MASK),
                (material.alpha_mode == AlphaMode::Blend, Row::BLEND),
                (!material.double_sided, Row::SINGLE_SIDED),
                (material.solid, Row::SOLID),
                (material.unlit, Row::UNLIT),
            ]),
            alpha_cutoff: material.alpha_cutoff,
            base_color_texture: self.texture(material.base_color_texture, color),
            metallic_roughness_texture: packed,
            emission: emission.map(|x| clamp(x, 0.0, MAX_RADIANCE)),
            emission_texture: self.texture(material.emissive_texture, Encoding::Srgb),
            metallic: saturate(material.metallic),
            roughness: saturate(material.roughness),
            ior,
            // An index of 1 is no interface at all, though Schlick's formula would still reflect.
            specular: if ior > 1.0 { saturate(material.finish.specular) } else { 0.0 },
            normal_texture: self.texture(material.normal_texture, Encoding::Linear),
            normal_scale: material.normal_scale,
            occlusion_texture: if shares_occlusion {
                packed
            } else {
                self.texture(material.occlusion_texture, Encoding::Linear)
            },
            occlusion_strength: saturate(material.occlusion_strength),
            transmission: saturate(material.transmission),
            transmission_texture: self.texture(material.transmission_texture, Encoding::Linear),
            finish: if material.unlit { Row::NONE } else { self.finish(material) },
            padding: 0,
        };
        if material.unlit {
            let emission = Vec3::ZERO;
            Row { emission, metallic: 0.0, specular: 0.0, transmission: 0.0, ..row }
        } else {
            row
        }
    }

    /// Files often name an extension and leave its factors neutral. Those get no row.
    fn finish(&mut self, material: &Material) -> u32 {
        use Encoding::{Linear, Srgb};
        let (it, first_map) = (&material.finish, self.finish_maps.len() as u32);
        let halvings = |kept: f32| {
            clamp(-libm::log2f(clamp(kept, 1e-6, 1.0)) / it.attenuation_distance, 0.0, 1e12)
        };
        let absorption = if material.solid && material.transmission > 0.0 {
            it.attenuation_color.map(halvings)
        } else {
            Vec3::ZERO
        };
        let sheen_color = it.sheen_color.map(saturate);
        let (absorbs, has_sheen) = (absorption != Vec3::ZERO, sheen_color != Vec3::ZERO);
        let (is_coated, is_stretched, has_film) =
            (it.clearcoat > 0.0, it.anisotropy > 0.0, it.iridescence > 0.0);

        for (is_used, slot, used, encoding) in [
            (true, slot::SPECULAR, it.specular_texture, Linear),
            (true, slot::SPECULAR_COLOR, it.specular_color_texture, Srgb),
            (true, slot::GLOSSINESS, it.glossiness_texture, Srgb),
            (absorbs, slot::THICKNESS, it.thickness_texture, Linear),
            (has_sheen, slot::SHEEN_COLOR, it.sheen_color_texture, Srgb),
            (has_sheen, slot::SHEEN_ROUGHNESS, it.sheen_roughness_texture, Srgb),
            (is_coated, slot::CLEARCOAT, it.clearcoat_texture, Linear),
            (is_coated, slot::CLEARCOAT_ROUGHNESS, it.clearcoat_roughness_texture, Linear),
            (is_coated, slot::CLEARCOAT_NORMAL, it.clearcoat_normal_texture, Linear),
            (is_stretched, slot::ANISOTROPY, it.anisotropy_texture, Linear),
            (has_film, slot::IRIDESCENCE, it.iridescence_texture, Linear),
            (has_film, slot::FILM_THICKNESS, it.iridescence_thickness_texture, Linear),
        ] {
            if is_used && used.is_some() {
                let texture = self.texture(used, encoding);
                self.finish_maps.push([slot, texture]);
            }
        }
        let tangent_texture =
            self.texture(material.normal_texture.filter(|_| is_stretched), Linear);
        let maps = [first_map, self.finish_maps.len() as u32];
        let is_tinted = it.specular_color != Vec3::ONE
            || maps[0] < maps[1]
            || it.specular < 1.0 && material.transmission > 0.0;
        if !(is_tinted || absorbs || has_sheen || is_coated || is_stretched || has_film) {
            return tables::Material::NONE;
        }
        let finite = |value: f32, otherwise: f32| if value.is_finite() { value } else { otherwise };
        let (sin, cos) = libm::sincosf(finite(it.anisotropy_rotation, 0.0));
        let [least_film_thickness, film_thickness] =
            it.iridescence_thickness.map(|it| clamp(it, 0.0, 1e5));
        self.finishes.push(tables::Finish {
            specular_color: it.specular_color.map(|it| clamp(it, 0.0, 1e6)),
            specular: 1.0,
            absorption,
            thickness: clamp(it.thickness, 0.0, 1e12),
            sheen_color,
            sheen_roughness: saturate(it.sheen_roughness),
            clearcoat: saturate(it.clearcoat),
            clearcoat_roughness: saturate(it.clearcoat_roughness),
            clearcoat_normal_scale: finite(it.clearcoat_normal_scale, 1.0),
            glossiness: 1.0,
            grain: [cos, sin].into(),
            anisotropy: saturate(it.anisotropy),
            iridescence: saturate(it.iridescence),
            film_ior: clamp(it.iridescence_ior, 1.0, MAX_IOR),
            least_film_thickness,
            film_thickness,
            tangent_texture,
            maps,
            padding: [0; 2],
        });
        self.finishes.len() as u32 - 1
    }

    fn texture(&mut self, used: Option<TextureRef>, encoding: Encoding) -> u32 {
        use tables::Texture as Row;
        let Some(used) = used else { return tables::Material::NONE };
        let source = &self.sources[used.texture as usize];
        let has_mips = source.mip_filter.is_some();
        let key = (source.pixels().as_ptr(), encoding, has_mips);
        let level = *self.first_levels.entry(key).or_insert_with(|| {
            let first = self.levels.len() as u32;
            self.levels.extend(mips::chain(source.size(), has_mips));
            self.images.push((source, encoding));
            first
        });
        let [wrap_u, wrap_v] = source.wrap.map(|wrap| match wrap {
            Wrap::Repeat => tables::Wrap::Repeat as u32,
            Wrap::Mirror => tables::Wrap::Mirror as u32,
            Wrap::Clamp => tables::Wrap::Clamp as u32,
        });
        let options = flags([
            (encoding != Encoding::Linear, Row::SRGB),
            (encoding == Encoding::SrgbWithOpacity, Row::HAS_OPACITY),
            (used.uv_set == 1, Row::SECOND_UV),
            (source.filter == Filter::Nearest, Row::NEAREST),
            (source.min_filter == Filter::Nearest, Row::MIN_NEAREST),
            (source.mip_filter == Some(Filter::Nearest), Row::MIP_NEAREST),
        ]);
        self.textures.push(Row {
            transform: used.transform.to_cols_array_2d().map(Into::into),
            level,
            flags: options | (wrap_u << Row::WRAP_U_SHIFT) | (wrap_v << Row::WRAP_V_SHIFT),
        });
        self.textures.len() as u32 - 1
    }
}

fn flags<const N: usize>(options: [(bool, u32); N]) -> u32 {
    options.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).sum()
}
