//! From radiance to bytes: tone mapping, the sRGB curve and RGBA8 packing.

use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::bits::prmt;

use crate::math::{
    Varying, clamp, max_component, min, mix, nearest_whole, polynomial, pow, saturate, sqrt,
};

/// A linear colour and its opacity, not premultiplied.
///
/// It stands in for `glam::Vec4`, whose SIMD and scalar builds round differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Rgba {
    /// Red, green and blue, with sRGB's primaries.
    pub rgb: Vec3,
    /// Opacity: 0 is clear and 1 is opaque.
    pub alpha: f32,
}

impl Rgba {
    /// Opaque white, which changes nothing that it multiplies.
    pub const WHITE: Self = Self::opaque(Vec3::ONE);

    /// A colour with the given opacity.
    #[inline]
    pub const fn new(rgb: Vec3, alpha: f32) -> Self {
        Self { rgb, alpha }
    }

    /// A colour that hides what is behind it.
    #[inline]
    pub const fn opaque(rgb: Vec3) -> Self {
        Self { rgb, alpha: 1.0 }
    }

    /// Encodes the colour as sRGB bytes, red lowest, with linear alpha on top: the layout of an
    /// RGBA8 image. Values are held to `[0, 1]`, and NaN is 0.
    #[inline(always)]
    pub fn to_srgba8(self) -> Varying<u32> {
        let byte = |x: f32| nearest_whole(x * 255.0).1 as u32;
        let encode = |x: f32| byte(linear_to_srgb(x));
        let (r, g, b) = (encode(self.rgb.x), encode(self.rgb.y), encode(self.rgb.z));
        pack_bytes([r, g, b, byte(saturate(self.alpha))])
    }

    /// Decodes what [`to_srgba8`](Self::to_srgba8) encodes.
    #[inline]
    pub fn from_srgba8(packed: u32) -> Self {
        let [r, g, b, alpha] = packed.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
        Self::new(Vec3::new(r, g, b).map(srgb_to_linear), alpha)
    }
}

/// Three byte permutes do the work of three shifts and three ors.
#[inline(always)]
fn pack_bytes([a, b, c, d]: [u32; 4]) -> u32 {
    prmt(prmt(a, b, 0x0040), prmt(c, d, 0x0040), 0x5410)
}

impl From<[f32; 4]> for Rgba {
    #[inline]
    fn from([r, g, b, alpha]: [f32; 4]) -> Self {
        Self::new(Vec3::new(r, g, b), alpha)
    }
}

impl Add for Rgba {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.rgb + other.rgb, self.alpha + other.alpha)
    }
}

impl Sub for Rgba {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.rgb - other.rgb, self.alpha - other.alpha)
    }
}

impl Mul for Rgba {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.rgb * other.rgb, self.alpha * other.alpha)
    }
}

impl Mul<f32> for Rgba {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self::new(self.rgb * factor, self.alpha * factor)
    }
}

/// The brightness of a linear colour to the eye (Rec. 709 weights).
#[inline]
pub fn luminance(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

/// The linear value of an sRGB-encoded one.
#[inline]
pub fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { pow((encoded + 0.055) / 1.055, 2.4) }
}

/// The sRGB encoding of a linear value, which is first held to `[0, 1]`. Absolute error: 3e-6.
#[inline(always)]
pub fn linear_to_srgb(linear: f32) -> f32 {
    /// A Chebyshev fit of the curve in the fourth root of its argument, where it is nearly
    /// straight. Every pixel is encoded, and this costs a third of `pow`.
    const CURVE: [f32; 7] = [
        -0.059_641_75,
        0.140_776_78,
        1.360_225_6,
        -0.838_965_36,
        0.638_769_45,
        -0.306_036_98,
        0.064_873_32,
    ];
    let x = saturate(linear);
    if x <= 0.003_130_8 { x * 12.92 } else { min(polynomial(sqrt(sqrt(x)), CURVE), 1.0) }
}

/// How exposed radiance becomes a picture's colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// By [`tone_map`].
    #[default]
    Neutral,
    /// It is cut off at 1, so an unlit colour keeps its bytes.
    None,
}

/// Brings radiance into the display's range, `[0, 1]`.
///
/// Colours below the shoulder pass unchanged, so that a material looks as its file describes it.
/// Brighter ones keep their hue, approach 1, and fade to white. This is the highlight curve of
/// Khronos' PBR Neutral mapper, without that mapper's toe, which blackens dim interiors.
#[inline]
pub fn tone_map(radiance: Vec3) -> Vec3 {
    const SHOULDER: f32 = 0.76;
    const HEADROOM: f32 = 1.0 - SHOULDER;
    const FADE_TO_WHITE: f32 = 0.15;
    let color = radiance.map(|x| clamp(x, 0.0, 1e9));
    let peak = max_component(color);
    if peak <= SHOULDER {
        return color;
    }
    let mapped_peak = 1.0 - HEADROOM * HEADROOM / (peak - SHOULDER + HEADROOM);
    let whiteness = 1.0 - 1.0 / (FADE_TO_WHITE * (peak - mapped_peak) + 1.0);
    mix(color * (mapped_peak / peak), Vec3::splat(mapped_peak), whiteness)
}
