//! The GGX (Trowbridge-Reitz) distribution of microfacet normals, about +z.

use core::f32::consts::PI;

use glam::{Vec2, Vec3};

use crate::math::{max, mix, normalize, normalize_or, saturate, sqrt};
use crate::sampling::on_sphere;

/// The narrowest lobe, about a tenth of a degree. It looks like a mirror but has a finite density,
/// so no code has a special case for perfectly smooth surfaces.
const MIN_ALPHA: f32 = 1e-3;

/// The facets of a surface of one roughness.
#[derive(Clone, Copy, Debug)]
pub struct Ggx {
    alpha: f32,
    /// How many times rougher it is along x, if it is anisotropic.
    stretch: Option<f32>,
}

impl Ggx {
    /// The distribution for glTF's perceptual `roughness`.
    #[inline]
    pub fn new(roughness: f32) -> Self {
        Self { alpha: max(saturate(roughness * roughness), MIN_ALPHA), stretch: None }
    }

    /// Rougher along x, by glTF's `anisotropy`. Of an anisotropic distribution, the methods that take
    /// cosines are good only after [`seen_from`](Self::seen_from).
    #[inline]
    pub(crate) fn stretched_by(self, anisotropy: f32) -> Self {
        let stretch = mix(self.alpha, 1.0, anisotropy * anisotropy) / self.alpha;
        Self { stretch: (anisotropy > 0.0).then_some(stretch), ..self }
    }

    /// The isotropic distribution that masks this direction as much (Heitz, 2014).
    #[inline(always)]
    pub(crate) fn seen_from(self, direction: Vec3) -> Self {
        let Some(stretch) = self.stretch else { return self };
        let along = saturate(direction.x * direction.x / direction.truncate().length_squared());
        Self { alpha: self.alpha * sqrt(mix(1.0, stretch * stretch, along)), stretch: None }
    }

    /// [`visibility`](Self::visibility), for any distribution.
    #[inline(always)]
    pub(crate) fn visibility_between(self, out: Vec3, into: Vec3) -> f32 {
        0.5 / (into.z * self.seen_from(out).stretched(out.z)
            + out.z * self.seen_from(into).stretched(into.z))
    }

    /// [`multiple_scattering`](Self::multiple_scattering), for any distribution. An anisotropic one has
    /// about the mean albedo of its two axes.
    #[inline(always)]
    pub(crate) fn multiple_scattering_towards(self, out: Vec3) -> f32 {
        let Some(stretch) = self.stretch else { return self.multiple_scattering(out.z) };
        let albedo =
            |alpha: f32| 1.0 / (1.0 + Self { alpha, stretch: None }.multiple_scattering(out.z));
        2.0 / (albedo(self.alpha) + albedo(self.alpha * stretch)) - 1.0
    }

    /// D: the area of the facets with this normal, per solid angle and unit of surface.
    #[inline]
    pub fn density(self, facet: Vec3) -> f32 {
        if let Some(stretch) = self.stretch {
            let x = facet.x / stretch;
            return self.density_at(x * x + facet.y * facet.y, facet.z * facet.z) / stretch;
        }
        // x^2 + y^2 rather than 1 - z^2, which cancels to nothing inside a narrow lobe.
        self.density_at(facet.x * facet.x + facet.y * facet.y, facet.z * facet.z)
    }

    /// D, from the squared sine and cosine of the facet's tilt.
    #[inline]
    pub fn density_at(self, sin2: f32, cos2: f32) -> f32 {
        let alpha2 = self.alpha * self.alpha;
        let spread = sin2 + alpha2 * cos2;
        alpha2 / (PI * spread * spread)
    }

    /// `cos * (1 + 2 Lambda)` of Smith's masking, for a direction with this positive cosine.
    #[inline]
    fn stretched(self, cos: f32) -> f32 {
        let alpha2 = self.alpha * self.alpha;
        sqrt(alpha2 + (1.0 - alpha2) * cos * cos)
    }

    /// `G2 / (4 cos_out cos_in)`, with height-correlated masking and shadowing.
    #[inline]
    pub fn visibility(self, cos_out: f32, cos_in: f32) -> f32 {
        0.5 / (cos_in * self.stretched(cos_out) + cos_out * self.stretched(cos_in))
    }

    /// `G1 / (4 cos_out)`. Times D, it is the density of a direction reflected in a visible facet.
    #[inline]
    pub fn masking(self, cos_out: f32) -> f32 {
        0.5 / (cos_out + self.stretched(cos_out))
    }

    /// The light that bounces more than once among white facets, relative to what leaves after one
    /// bounce: `1 / albedo - 1`. Scaling the lobe by it restores that light (Turquin, 2019).
    ///
    /// It is a least-squares fit to the integrated albedo, within 0.5%, in powers of alpha and of G1.
    #[inline]
    pub fn multiple_scattering(self, cos_out: f32) -> f32 {
        let g = 4.0 * cos_out * self.masking(cos_out);
        let row =
            |[a, b, c, d, e, f]: [f32; 6]| g * (a + g * (b + g * (c + g * (d + g * (e + g * f)))));
        let by_power = [
            row([0.2225, -0.6631, -1.0007, 15.6656, -30.5643, 18.8459]) * (1.0 - g),
            row([0.0485, 0.1629, 2.0003, -9.2705, 13.079, -6.0467]),
            row([1.3506, 8.6868, -69.2805, 176.5611, -191.1626, 75.2786]),
            row([0.721, -13.1349, 77.8331, -176.4113, 178.6658, -66.8191]),
        ];
        let alpha = self.alpha;
        max(by_power[0] + alpha * (by_power[1] + alpha * (by_power[2] + alpha * by_power[3])), 0.0)
    }

    /// A facet normal, drawn in proportion to the area that it shows to `out`.
    ///
    /// Stretched to roughness 1, the surface is a hemisphere, whose mirror directions fill a
    /// spherical cap evenly (Dupuy and Benyoub, 2023).
    #[inline]
    pub fn sample_visible(self, out: Vec3, u: Vec2) -> Vec3 {
        let stretch =
            Vec3::new(self.stretch.map_or(self.alpha, |it| it * self.alpha), self.alpha, 1.0);
        let out = normalize(out * stretch);
        let mirrored = on_sphere(1.0 - u.x * (1.0 + out.z), u.y);
        normalize_or((out + mirrored) * stretch, Vec3::Z)
    }
}
