//! From a point on a triangle to what the surface is like there: factors, textures, normal map.

use glam::Vec3;

use crate::color::Rgba;
use crate::finish::Finished;
use crate::material::Material;
use crate::math::{Varying, mix, normalize, normalize_or, saturate};
use crate::scene::SceneView;
use crate::vertex::Point;

/// A material at one point, with its textures looked up. A fragment shader may change it before it
/// is lit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Surface {
    /// Where it is.
    pub position: Vec3,
    /// The unit normal to shade with, on the triangle's front.
    pub normal: Vec3,
    /// The triangle's own unit normal, on its front.
    pub face_normal: Vec3,
    /// The diffuse colour, a metal's reflectance or glass's tint.
    pub base_color: Vec3,
    /// The opacity after the material's alpha mode: 0 where an alpha test fails.
    pub alpha: f32,
    /// The radiance that it gives off.
    pub emission: Vec3,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// 0 is a mirror and 1 is matte.
    pub roughness: f32,
    /// The dielectric's index of refraction, at least 1.
    pub ior: f32,
    /// A factor on the dielectric's reflection.
    pub specular: f32,
    /// The share of the dielectric that is glass rather than diffuse.
    pub transmission: f32,
    /// The share of ambient light that reaches it. The path tracer finds that out for itself.
    pub occlusion: f32,
    /// Whether it bounds a volume, so that its glass refracts.
    pub solid: Varying<bool>,
    /// Whether only its front gives off light.
    pub single_sided: Varying<bool>,
    pub(crate) finished: Option<Finished>,
}

/// A surface's normals, turned to a viewer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Side {
    /// Whether the viewer sees the triangle's front.
    pub is_front: Varying<bool>,
    /// The triangle's own normal.
    pub face_normal: Vec3,
    /// The normal to shade with.
    pub normal: Vec3,
}

impl Surface {
    /// A purely diffuse surface of this colour at the origin, facing `normal`.
    #[inline]
    pub fn diffuse(base_color: Vec3, normal: Vec3) -> Self {
        Self {
            position: Vec3::ZERO,
            normal,
            face_normal: normal,
            base_color,
            alpha: 1.0,
            emission: Vec3::ZERO,
            metallic: 0.0,
            roughness: 1.0,
            ior: 1.5,
            specular: 0.0,
            transmission: 0.0,
            occlusion: 1.0,
            solid: false,
            single_sided: false,
            finished: None,
        }
    }

    /// The side that is seen from the unit vector `out`.
    #[inline]
    pub fn facing(&self, out: Vec3) -> Side {
        /// A smooth or mapped normal can face away from a viewer whom its triangle faces. It is
        /// then bent until it makes this cosine, since it would otherwise be black.
        const MIN_COS: f32 = 1e-3;
        let is_front = self.face_normal.dot(out) >= 0.0;
        let sign = if is_front { 1.0 } else { -1.0 };
        let normal = self.normal * sign;
        let cos = normal.dot(out);
        let normal = if cos < MIN_COS { normalize(normal + out * (MIN_COS - cos)) } else { normal };
        Side { is_front, face_normal: self.face_normal * sign, normal }
    }

    /// The share of the light that reaches it along `direction`, after `distance` inside its volume. A
    /// ray was inside if it meets a solid's back.
    #[doc(hidden)]
    #[inline(always)]
    pub fn transmittance(&self, direction: Vec3, distance: f32) -> Option<Vec3> {
        let is_inside =
            self.solid && self.transmission > 0.0 && self.face_normal.dot(direction) > 0.0;
        self.finished.filter(|_| is_inside).map(|it| it.finish.transmittance(distance))
    }

    /// The radiance that it gives off towards `out`.
    #[inline]
    pub fn emitted(&self, out: Vec3) -> Vec3 {
        if self.single_sided && self.face_normal.dot(out) < 0.0 {
            Vec3::ZERO
        } else {
            self.emission
        }
    }
}

impl SceneView<'_> {
    /// The surface at a `point` of `triangle`.
    #[inline(always)]
    pub fn surface(&self, triangle: Varying<u32>, point: &Point) -> Surface {
        self.with_material(
            triangle,
            #[inline(always)]
            |material| self.surface_of(material, point),
        )
    }

    #[inline(always)]
    fn surface_of(&self, material: &Material, point: &Point) -> Surface {
        let mut surface = self.unfinished_surface(material, point);
        if self.has_finishes() && material.finish != Material::NONE {
            let finished = self.finished(material, point);
            surface.roughness = 1.0 - (1.0 - surface.roughness) * finished.finish.glossiness;
            surface.finished = Some(finished);
        }
        surface
    }

    /// The same without clearcoat, sheen and the rest of a finish.
    #[doc(hidden)]
    #[inline(always)]
    pub fn unfinished_surface(&self, material: &Material, point: &Point) -> Surface {
        let base = self.base_color(material, point);
        let packed = self.texture_or_white(material.metallic_roughness_texture, point).rgb;
        // Occlusion usually shares its image with roughness and metalness.
        let occlusion = if material.occlusion_texture == material.metallic_roughness_texture {
            packed.x
        } else {
            self.texture_or_white(material.occlusion_texture, point).rgb.x
        };
        let transmission = self.texture_or_white(material.transmission_texture, point).rgb.x;
        let mut surface = Surface {
            position: point.position,
            normal: self.mapped_normal(material, point),
            face_normal: point.face_normal,
            base_color: base.rgb.map(saturate),
            alpha: if material.has(Material::MASK) {
                self.alpha_test(material, point)
            } else if material.has(Material::BLEND) {
                saturate(base.alpha)
            } else {
                1.0
            },
            emission: self.emission(material, point),
            metallic: material.metallic * packed.z,
            roughness: material.roughness * packed.y,
            ior: material.ior,
            specular: material.specular,
            transmission: material.transmission * transmission,
            occlusion: mix(1.0, occlusion, material.occlusion_strength),
            solid: material.has(Material::SOLID),
            single_sided: material.has(Material::SINGLE_SIDED),
            finished: None,
        };
        if material.has(Material::UNLIT) {
            // Its table row reflects nothing; the colour is given off instead.
            surface.emission = surface.base_color * self.lights.white;
            surface.base_color = Vec3::ZERO;
        }
        surface
    }

    /// The `alpha` of [`surface`](Self::surface), for the price of one texture at most.
    #[inline(always)]
    pub fn alpha(&self, triangle: Varying<u32>, point: &Point) -> f32 {
        self.with_material(
            triangle,
            #[inline(always)]
            |material| self.alpha_of(material, point),
        )
    }

    #[inline(always)]
    pub(crate) fn alpha_of(&self, material: &Material, point: &Point) -> f32 {
        if material.has(Material::MASK) {
            self.alpha_test(material, point)
        } else if material.has(Material::BLEND) {
            saturate(self.base_color(material, point).alpha)
        } else {
            1.0
        }
    }

    /// It takes no mip level: a mean of alphas would pass or fail as a whole, and a distant fence
    /// would vanish or close up.
    #[inline(always)]
    fn alpha_test(&self, material: &Material, point: &Point) -> f32 {
        let texture = material.base_color_texture;
        let texel = if texture == Material::NONE {
            1.0
        } else {
            self.textures.alpha_at(texture, &point.uv)
        };
        let alpha = material.base_color.alpha * point.color.alpha * texel;
        if alpha < material.alpha_cutoff { 0.0 } else { 1.0 }
    }

    #[inline(always)]
    pub(crate) fn emission(&self, material: &Material, point: &Point) -> Vec3 {
        material.emission * self.texture_or_white(material.emission_texture, point).rgb
    }

    #[inline(always)]
    pub(crate) fn base_color(&self, material: &Material, point: &Point) -> Rgba {
        material.base_color
            * point.color
            * self.texture_or_white(material.base_color_texture, point)
    }

    #[inline(always)]
    fn texture_or_white(&self, texture: u32, point: &Point) -> Rgba {
        if texture == Material::NONE {
            Rgba::WHITE
        } else {
            self.textures.sample(texture, &point.uv)
        }
    }

    /// The point's normal, tilted by the material's normal map.
    #[inline(always)]
    fn mapped_normal(&self, material: &Material, point: &Point) -> Vec3 {
        let normal = point.normal;
        if material.normal_texture == Material::NONE {
            return normal;
        }
        let [x_axis, y_axis] = self.tangent_axes(material.normal_texture, point);
        let tilt = self.textures.sample(material.normal_texture, &point.uv).rgb * 2.0 - 1.0;
        let sideways = (x_axis * tilt.x + y_axis * tilt.y) * material.normal_scale;
        normalize_or(sideways + normal * tilt.z, normal)
    }

    /// The x and y of tangent space. A mesh with no tangents takes them from `texture`, if there is one.
    #[inline(always)]
    pub(crate) fn tangent_axes(&self, texture: u32, point: &Point) -> [Vec3; 2] {
        let (tangent, handedness) = if point.tangent == Vec3::ZERO {
            self.derived_tangent(texture, point)
        } else {
            (point.tangent, point.handedness)
        };
        let x_axis = normalize_or(tangent - point.normal * tangent.dot(point.normal), Vec3::ZERO);
        [x_axis, point.normal.cross(x_axis) * handedness]
    }

    /// The direction in which a texture's u grows across the triangle, and its handedness.
    #[inline(always)]
    fn derived_tangent(&self, texture: u32, point: &Point) -> (Vec3, f32) {
        let [mut uv1, mut uv2] = point.uv_edges[0];
        if texture != Material::NONE {
            let texture = self.textures.textures.load(texture);
            [uv1, uv2] = texture.of_its_set(&point.uv_edges).map(|uv| texture.transform_step(uv));
        }
        let orientation = if uv1.perp_dot(uv2) < 0.0 { -1.0 } else { 1.0 };
        let tangent = (point.edges[0] * uv2.y - point.edges[1] * uv1.y) * orientation;
        // A normal map's y points up its image, and v down.
        (tangent, -orientation)
    }
}
