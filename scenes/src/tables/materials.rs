//! Packs materials and the textures that they use.

use std::collections::HashMap;

use lanepipe_shading::Rgba;
use lanepipe_shading::math::{clamp, saturate};
use lanepipe_shading::tables;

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
    Ok(Look::new(Packed { materials, textures, levels, texels, byte_values, ..Packed::default() }))
}

#[derive(Default)]
struct Packer<'a> {
    sources: &'a [Texture],
    textures: Vec<tables::Texture>,
    levels: Vec<tables::Level>,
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
            specular: if ior > 1.0 { 1.0 } else { 0.0 },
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
            padding: [0; 2],
        };
        if material.unlit {
            let emission = glam::Vec3::ZERO;
            Row { emission, metallic: 0.0, specular: 0.0, transmission: 0.0, ..row }
        } else {
            row
        }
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
