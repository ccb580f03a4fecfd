//! The film: for each pixel, the sum of its samples.
//!
//! A sample's alpha is how much of the backdrop it hides, and its colour is premultiplied by that.
//! The backdrop is laid behind after tone mapping, so white stays white.

use glam::Vec3;
use lanepipe_shading::math::{Varying, max, max_component, min, saturate};
use lanepipe_shading::{Rgba, tone_map};

/// A pixel's sum with one more sample. Light that has overflowed is dropped: it would spoil the
/// pixel for good, and devices do not agree on the bits of a NaN.
#[inline(always)]
pub fn expose(sum: Rgba, sample: Rgba) -> Rgba {
    let more = sum + sample;
    let alpha = if more.alpha.is_finite() { more.alpha } else { sum.alpha };
    Rgba::new(if more.rgb.is_finite() { more.rgb } else { sum.rgb }, alpha)
}

/// How sums become pixels.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Developer {
    /// What lies behind the scene.
    pub backdrop: Rgba,
    /// The samples in each sum: at least 1.
    pub samples: f32,
    /// The factor on radiance before tone mapping.
    pub exposure: f32,
    /// 1 if the film holds radiance, and 0 if it holds colours, which are shown as they are.
    pub measures_light: u32,
    /// 1 to tone map radiance, and 0 to cut it off.
    pub tone_mapped: u32,
    /// 1 if clear glass may reflect more light than its alpha could show.
    pub has_highlights: u32,
}

impl Developer {
    /// The sRGB bytes of a pixel.
    #[inline(always)]
    pub fn develop(&self, mut sum: Rgba) -> Varying<u32> {
        if self.has_highlights != 0 {
            sum.alpha = max(sum.alpha, min(max_component(sum.rgb) * self.exposure, self.samples));
        }
        let mean = if sum.alpha > 0.0 { sum.rgb / sum.alpha } else { Vec3::ZERO };
        let exposed = if self.measures_light != 0 { mean * self.exposure } else { mean };
        let color = if self.tone_mapped != 0 { tone_map(exposed) } else { exposed.map(saturate) };
        let covered = saturate(sum.alpha / self.samples);
        let behind = self.backdrop.alpha * (1.0 - covered);
        let alpha = covered + behind;
        // Where nothing shows this is 0 / 0, which encodes as black.
        Rgba::new((color * covered + self.backdrop.rgb * behind) / alpha, alpha).to_srgba8()
    }
}
