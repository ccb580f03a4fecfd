//! A material, as a row of a table.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::ReadOnly;

use crate::color::Rgba;
use crate::math::Varying;

/// Refraction's density grows without bound as the index nears 1, where it bends nothing.
pub(crate) const LEAST_BENDING_IOR: f32 = 1.01;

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
    /// Its row among the finishes, or [`NONE`](Self::NONE).
    pub finish: u32,
    /// Fills the last 16 bytes.
    pub padding: u32,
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
    /// Its triangle is one of the [`Twins`]. No row of the table has this.
    pub const TWIN: u32 = 1 << 5;

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether a rasterizer must blend it over what lies behind: it is translucent, or glass.
    #[inline]
    pub fn blends(&self) -> Varying<bool> {
        self.has(Self::BLEND) || self.transmission > 0.0
    }

    /// Whether it is glass that bends no light.
    #[inline]
    pub fn is_thin_glass(&self) -> bool {
        self.transmission > 0.0 && !(self.has(Self::SOLID) && self.ior > LEAST_BENDING_IOR)
    }
}

/// The triangles of faces that are listed once for each side: a bit for each triangle, or nothing.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Twins<'a>(pub ReadOnly<'a, u32>);

impl Twins<'_> {
    /// The flags that `triangle` adds to its material's.
    #[inline(always)]
    pub fn flags(self, triangle: u32) -> u32 {
        let is_twin = !self.0.is_empty() && self.0.load(triangle / 32) >> (triangle % 32) & 1 != 0;
        if is_twin { Material::TWIN | Material::SINGLE_SIDED } else { 0 }
    }
}
