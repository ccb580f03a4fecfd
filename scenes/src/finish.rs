//! What glTF's material extensions add to the metal/roughness model.

use glam::Vec3;

use crate::TextureRef;

/// Specular colour, volume colour, anisotropy, iridescence, sheen and clearcoat, as glTF's extensions
/// define them. Each texture multiplies its factor. The default changes nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finish {
    /// A factor on the dielectric's reflection, 0 to 1.
    pub specular: f32,
    /// Linear, in alpha.
    pub specular_texture: Option<TextureRef>,
    /// A factor on the dielectric's head-on reflectance. It may exceed 1.
    pub specular_color: Vec3,
    /// sRGB.
    pub specular_color_texture: Option<TextureRef>,
    /// Its alpha multiplies one minus the roughness.
    pub glossiness_texture: Option<TextureRef>,
    /// What white light becomes after [`Self::attenuation_distance`] inside a solid.
    pub attenuation_color: Vec3,
    /// In the world's units.
    pub attenuation_distance: f32,
    /// The length of the way through a solid. The path tracer measures that instead.
    pub thickness: f32,
    /// Linear, in green.
    pub thickness_texture: Option<TextureRef>,
    /// How much highlights stretch, 0 to 1.
    pub anisotropy: f32,
    /// Their direction, in radians from the tangent towards the bitangent.
    pub anisotropy_rotation: f32,
    /// Linear: a direction in red and green, and the strength in blue.
    pub anisotropy_texture: Option<TextureRef>,
    /// The share of the surface that has a thin film, 0 to 1.
    pub iridescence: f32,
    /// Linear, in red.
    pub iridescence_texture: Option<TextureRef>,
    /// The film's index of refraction.
    pub iridescence_ior: f32,
    /// The film's thickness in nanometres, where its texture is 0 and where it is 1 or absent.
    pub iridescence_thickness: [f32; 2],
    /// Linear, in green.
    pub iridescence_thickness_texture: Option<TextureRef>,
    /// The colour of the sheen of cloth. Black is none.
    pub sheen_color: Vec3,
    /// sRGB.
    pub sheen_color_texture: Option<TextureRef>,
    /// 0 to 1.
    pub sheen_roughness: f32,
    /// Linear, in alpha.
    pub sheen_roughness_texture: Option<TextureRef>,
    /// The share of the surface that has a clear varnish, 0 to 1.
    pub clearcoat: f32,
    /// Linear, in red.
    pub clearcoat_texture: Option<TextureRef>,
    /// 0 to 1.
    pub clearcoat_roughness: f32,
    /// Linear, in green.
    pub clearcoat_roughness_texture: Option<TextureRef>,
    /// The varnish's own normal map.
    pub clearcoat_normal_texture: Option<TextureRef>,
    /// Scales its X and Y.
    pub clearcoat_normal_scale: f32,
}

impl Default for Finish {
    fn default() -> Self {
        Self {
            specular: 1.0,
            specular_texture: None,
            specular_color: Vec3::ONE,
            specular_color_texture: None,
            glossiness_texture: None,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            thickness: 0.0,
            thickness_texture: None,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            anisotropy_texture: None,
            iridescence: 0.0,
            iridescence_texture: None,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            iridescence_thickness_texture: None,
            sheen_color: Vec3::ZERO,
            sheen_color_texture: None,
            sheen_roughness: 0.0,
            sheen_roughness_texture: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_texture: None,
            clearcoat_normal_scale: 1.0,
        }
    }
}

impl Finish {
    pub(crate) fn textures(&mut self) -> [&mut Option<TextureRef>; 12] {
        [
            &mut self.specular_texture,
            &mut self.specular_color_texture,
            &mut self.glossiness_texture,
            &mut self.thickness_texture,
            &mut self.anisotropy_texture,
            &mut self.iridescence_texture,
            &mut self.iridescence_thickness_texture,
            &mut self.sheen_color_texture,
            &mut self.sheen_roughness_texture,
            &mut self.clearcoat_texture,
            &mut self.clearcoat_roughness_texture,
            &mut self.clearcoat_normal_texture,
        ]
    }
}
