//! A material, as a row of a table.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::color::Rgba;

/// glTF's metal/roughness material. Each factor multiplies its texture, if it has one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Material {
    /// The diffuse colour, a metal's reflectance or glass's tint; and the opacity.
    pub base_color: Rgba,
    /// A combination of the flags of this type.
    pub flags: u32,
    /// With [`MASK`](Self::MASK), the least alpha that is drawn.
    pub alpha_cutoff: f32,
    /// Like every texture here, an index into the scene's textures or [`NONE`](Self::NONE).
    pub base_color_texture: u32,
    /// Its green is roughness and its blue is metalness.
    pub metallic_roughness_texture: u32,
    /// The radiance that it gives off.
    pub emission: Vec3,
    /// The texture on `emission`.
    pub emission_texture: u32,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// 0 is a mirror and 1 is matte.
    pub roughness: f32,
    /// The dielectric's index of refraction, at least 1.
    pub ior: f32,
    /// A factor on the dielectric's reflection; 0 leaves a purely diffuse surface.
    pub specular: f32,
    /// A tangent-space normal map.
    pub normal_texture: u32,
    /// A factor on the normal map's x and y.
    pub normal_scale: f32,
    /// Its red is how much ambient light reaches the surface.
    pub occlusion_texture: u32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// The share of the dielectric that is glass rather than diffuse.
    pub transmission: f32,
    /// Its red multiplies `transmission`.
    pub transmission_texture: u32,
    /// Fills the last 16 bytes.
    pub padding: [u32; 2],
}

impl Material {
    /// The index of no texture.
    pub const NONE: u32 = u32::MAX;

    /// Alpha is compared with `alpha_cutoff`: a point is either drawn or not.
    pub const MASK: u32 = 1;
    /// Alpha is opacity. With neither this nor `MASK`, alpha is ignored.
    pub const BLEND: u32 = 1 << 1;
    /// The rasterizer culls its back faces, and they give off no light.
    pub const SINGLE_SIDED: u32 = 1 << 2;
    /// Its surface bounds a volume, so its glass refracts. Otherwise it is a thin sheet.
    pub const SOLID: u32 = 1 << 3;
    /// It shows its base colour whatever the light.
    pub const UNLIT: u32 = 1 << 4;

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether a rasterizer must blend it over what lies behind: it is translucent, or glass.
    #[inline]
    pub fn blends(&self) -> bool {
        self.has(Self::BLEND) || self.transmission > 0.0
    }

    /// The opacity that a base colour's `alpha` stands for under this material's alpha mode.
    #[inline]
    pub(crate) fn opacity(&self, alpha: f32) -> f32 {
        if self.has(Self::BLEND) {
            crate::math::saturate(alpha)
        } else if self.has(Self::MASK) && alpha < self.alpha_cutoff {
            0.0
        } else {
            1.0
        }
    }
}
