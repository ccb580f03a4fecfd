//! What glTF's material extensions add: specular colour, volume colour, anisotropy, iridescence, sheen
//! and clearcoat. Together they are a material's *finish*.
//!
//! Their code takes many registers. So they have their own table, and the kernels for a scene that has
//! no finish are compiled without them.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::color::Rgba;
use crate::material::Material;
use crate::math::{exp2, mix, normalize_or};
use crate::scene::SceneView;
use crate::vertex::Point;

/// A row of the table. [`SceneView::surface`] gives one with its textures applied.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Finish {
    /// A factor on the dielectric's head-on reflectance.
    pub specular_color: Vec3,
    /// A factor on [`Material::specular`].
    pub specular: f32,
    /// A volume's absorption: how often each channel halves in a unit of length.
    pub absorption: Vec3,
    /// The length of the way through it, for a renderer that cannot measure that.
    pub thickness: f32,
    /// Black for no sheen.
    pub sheen_color: Vec3,
    /// The sheen's own.
    pub sheen_roughness: f32,
    /// The clearcoat's share.
    pub clearcoat: f32,
    /// The clearcoat's own.
    pub clearcoat_roughness: f32,
    /// The factor on its normal map.
    pub clearcoat_normal_scale: f32,
    /// A factor on one minus the roughness.
    pub glossiness: f32,
    /// The direction in tangent space along which highlights stretch: a unit vector.
    pub grain: Vec2,
    /// How much they stretch, from 0 to 1.
    pub anisotropy: f32,
    /// The thin film's share.
    pub iridescence: f32,
    /// Its index of refraction.
    pub film_ior: f32,
    /// In nanometres, where its texture is 0.
    pub least_film_thickness: f32,
    /// In nanometres.
    pub film_thickness: f32,
    /// The texture whose coordinates give the tangent of a mesh that has none.
    pub tangent_texture: u32,
    /// The first of its maps, and the end of them.
    pub maps: [u32; 2],
    /// Fills the last 16 bytes.
    pub padding: [u32; 2],
}

/// What a texture of a [`Finish`] changes. A map is one of these, and the texture's index.
#[allow(missing_docs)]
pub mod slot {
    pub const SPECULAR: u32 = 0;
    pub const SPECULAR_COLOR: u32 = 1;
    pub const GLOSSINESS: u32 = 2;
    pub const THICKNESS: u32 = 3;
    pub const SHEEN_COLOR: u32 = 4;
    pub const SHEEN_ROUGHNESS: u32 = 5;
    pub const CLEARCOAT: u32 = 6;
    pub const CLEARCOAT_ROUGHNESS: u32 = 7;
    pub const CLEARCOAT_NORMAL: u32 = 8;
    pub const ANISOTROPY: u32 = 9;
    pub const IRIDESCENCE: u32 = 10;
    pub const FILM_THICKNESS: u32 = 11;
}

/// A finish at one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finished {
    pub finish: Finish,
    /// On the triangle's front.
    pub clearcoat_normal: Vec3,
    /// The finish's grain in world space.
    pub grain: Vec3,
}

impl Finish {
    /// The share of the light that goes `distance` through its volume.
    #[inline(always)]
    pub fn transmittance(&self, distance: f32) -> Vec3 {
        let halvings = self.absorption * distance;
        Vec3::new(exp2(-halvings.x), exp2(-halvings.y), exp2(-halvings.z))
    }
}

impl SceneView<'_> {
    /// Whether any material has a finish.
    #[doc(hidden)]
    #[inline(always)]
    pub fn has_finishes(&self) -> bool {
        !self.textures.finishes.is_empty()
    }

    /// A loop over the maps, so that a kernel holds the code of one lookup and not of twelve.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn finished(&self, material: &Material, point: &Point) -> Finished {
        let mut it = self.textures.finishes.load(material.finish);
        let (mut clearcoat_tilt, mut clearcoat_texture) = (Vec3::Z, Material::NONE);
        for map in it.maps[0]..it.maps[1] {
            let [slot, texture] = self.textures.finish_maps.load(map);
            let Rgba { rgb, alpha } = self.textures.sample(texture, &point.uv);
            match slot {
                slot::SPECULAR => it.specular *= alpha,
                slot::SPECULAR_COLOR => it.specular_color *= rgb,
                slot::GLOSSINESS => it.glossiness *= alpha,
                slot::THICKNESS => it.thickness *= rgb.y,
                slot::SHEEN_COLOR => it.sheen_color *= rgb,
                slot::SHEEN_ROUGHNESS => it.sheen_roughness *= alpha,
                slot::CLEARCOAT => it.clearcoat *= rgb.x,
                slot::CLEARCOAT_ROUGHNESS => it.clearcoat_roughness *= rgb.y,
                slot::CLEARCOAT_NORMAL => {
                    (clearcoat_tilt, clearcoat_texture) = (rgb * 2.0 - 1.0, texture)
                }
                slot::ANISOTROPY => {
                    it.grain = it.grain.rotate(rgb.truncate() * 2.0 - 1.0);
                    it.anisotropy *= rgb.z;
                }
                slot::IRIDESCENCE => it.iridescence *= rgb.x,
                _ => it.film_thickness = mix(it.least_film_thickness, it.film_thickness, rgb.y),
            }
        }
        let (mut clearcoat_normal, mut grain) = (point.normal, Vec3::ZERO);
        if clearcoat_texture != Material::NONE {
            let [x, y] = self.tangent_axes(clearcoat_texture, point);
            let sideways =
                (x * clearcoat_tilt.x + y * clearcoat_tilt.y) * it.clearcoat_normal_scale;
            clearcoat_normal =
                normalize_or(sideways + point.normal * clearcoat_tilt.z, point.normal);
        }
        if it.anisotropy > 0.0 {
            let [x, y] = self.tangent_axes(it.tangent_texture, point);
            grain = x * it.grain.x + y * it.grain.y;
        }
        Finished { finish: it, clearcoat_normal, grain }
    }
}
