//! Surface descriptions, in glTF's metal/roughness model.

use glam::{Affine2, Vec3};

use crate::Finish;

/// The reflectance of a surface about which nothing is known.
const NEUTRAL_GREY: f32 = 0.6;

/// How a surface looks. Colours are linear. Each texture multiplies its factor.
///
/// Start from [`Material::default`], a matt grey, or [`Material::matte`], and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name in the file, or empty.
    pub name: String,
    /// Diffuse colour, or a metal's reflectance. Vertex colours multiply it.
    pub base_color: Vec3,
    /// Coverage, used as [`Material::alpha_mode`] says.
    pub alpha: f32,
    /// sRGB colour, and linear alpha.
    pub base_color_texture: Option<TextureRef>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// Linear: roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<TextureRef>,
    /// The colour of emitted light.
    pub emissive: Vec3,
    /// Multiplies [`Material::emissive`] to give radiance.
    pub emissive_strength: f32,
    /// sRGB.
    pub emissive_texture: Option<TextureRef>,
    /// Linear tangent-space normals, +Y up in the image.
    pub normal_texture: Option<TextureRef>,
    /// Scales the X and Y of the normal texture.
    pub normal_scale: f32,
    /// Linear, in red.
    pub occlusion_texture: Option<TextureRef>,
    /// How much of the occlusion texture applies, 0 to 1.
    pub occlusion_strength: f32,
    /// The share of light that passes through instead of scattering diffusely.
    pub transmission: f32,
    /// Linear, in red.
    pub transmission_texture: Option<TextureRef>,
    /// Whether the surface encloses a volume, so that transmitted light bends. Otherwise it is a thin sheet.
    pub solid: bool,
    /// The index of refraction.
    pub ior: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Under [`AlphaMode::Mask`], the least alpha that is drawn.
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn. Only a glTF file turns this off.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is, with no lighting.
    pub unlit: bool,
    /// Clearcoat, sheen and the rest.
    pub finish: Finish,
}

impl Default for Material {
    fn default() -> Self {
        Self::matte(Vec3::splat(NEUTRAL_GREY))
    }
}

impl Material {
    /// An opaque, fairly rough dielectric.
    pub fn matte(base_color: Vec3) -> Self {
        Self {
            name: String::new(),
            base_color,
            alpha: 1.0,
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.6,
            metallic_roughness_texture: None,
            emissive: Vec3::ZERO,
            emissive_strength: 1.0,
            emissive_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            transmission: 0.0,
            transmission_texture: None,
            solid: false,
            ior: 1.5,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: true,
            unlit: false,
            finish: Finish::default(),
        }
    }

    pub(crate) fn texture_refs(&self) -> impl Iterator<Item = TextureRef> {
        [
            self.base_color_texture,
            self.metallic_roughness_texture,
            self.emissive_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.transmission_texture,
        ]
        .into_iter()
        .chain(self.finish.clone().textures().map(|it| *it))
        .flatten()
    }

    /// Passes each texture reference through `resolve`. Where one is lost, the factors become neutral.
    pub(crate) fn resolve_textures(
        &mut self,
        mut resolve: impl FnMut(TextureRef) -> Option<TextureRef>,
    ) {
        let mut lost = |slot: &mut Option<TextureRef>| {
            let wanted = slot.is_some();
            *slot = slot.and_then(&mut resolve);
            wanted && slot.is_none()
        };
        if lost(&mut self.base_color_texture) {
            self.base_color *= NEUTRAL_GREY;
        }
        if lost(&mut self.metallic_roughness_texture) {
            self.metallic = 0.0;
        }
        if lost(&mut self.emissive_texture) {
            self.emissive = Vec3::ZERO;
        }
        lost(&mut self.normal_texture);
        lost(&mut self.occlusion_texture);
        lost(&mut self.transmission_texture);
        for texture in self.finish.textures() {
            lost(texture);
        }
    }

    /// Brings a file's numbers into their ranges, so that none can put a NaN or negative light in a picture.
    pub(crate) fn clamp(&mut self) {
        let within = |value: f32, most: f32| if value > 0.0 { value.min(most) } else { 0.0 };
        const BRIGHTEST: f32 = 1e12;
        self.base_color = self.base_color.map(|value| within(value, 1.0));
        self.emissive = self.emissive.map(|value| within(value, BRIGHTEST));
        self.emissive_strength = within(self.emissive_strength, BRIGHTEST);
        for share in [
            &mut self.alpha,
            &mut self.metallic,
            &mut self.roughness,
            &mut self.transmission,
            &mut self.occlusion_strength,
        ] {
            *share = within(*share, 1.0);
        }
        self.alpha_cutoff = within(self.alpha_cutoff, 2.0);
        self.ior = within(self.ior, 100.0).max(1.0);
        self.normal_scale = if self.normal_scale.is_finite() { self.normal_scale } else { 1.0 };
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AlphaMode {
    /// It is ignored.
    #[default]
    Opaque,
    /// The surface is absent where alpha is below the cutoff.
    Mask,
    /// The surface is blended over what lies behind it.
    Blend,
}

/// A material's use of a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureRef {
    /// An index into [`Scene::textures`](crate::Scene::textures).
    pub texture: u32,
    /// Which texture coordinates to use: 0 or 1.
    pub uv_set: u32,
    /// Applied to the coordinates before sampling.
    pub transform: Affine2,
}

impl TextureRef {
    /// Samples `texture` at the first set of coordinates, untransformed.
    pub fn new(texture: u32) -> Self {
        Self { texture, uv_set: 0, transform: Affine2::IDENTITY }
    }
}
