//! Light that does not come from surfaces: punctual lights and environment maps.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use image::{ColorType, DynamicImage};

use crate::error::{ensure, in_file};
use crate::formats::read_file;
use crate::{Error, Result, Size, pixels};

/// A light with no area, as in glTF's `KHR_lights_punctual`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Where it is and where it points.
    pub kind: LightKind,
    /// Linear colour.
    pub color: Vec3,
    /// Lux for a directional light, candela for the others.
    pub intensity: f32,
    /// The distance at which a point or spot light has faded out. It may be infinite.
    pub range: f32,
}

/// The geometry of a [`Light`]. Directions have unit length, and point the way that the light travels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel light from far away.
    Directional {
        /// The way that it travels.
        direction: Vec3,
    },
    /// Shines all around.
    Point {
        /// Where it is.
        position: Vec3,
    },
    /// Shines in a cone.
    Spot {
        /// Where it is.
        position: Vec3,
        /// The cone's axis.
        direction: Vec3,
        /// Radians from the axis at which it starts to fade.
        inner_angle: f32,
        /// Radians from the axis at which it has faded out.
        outer_angle: f32,
    },
}

impl Light {
    /// A light of unlimited range.
    pub fn new(kind: LightKind, color: Vec3, intensity: f32) -> Self {
        Self { kind, color, intensity, range: f32::INFINITY }
    }
}

/// Radiance from far away, as an equirectangular image whose top row is +Y.
#[derive(Clone, PartialEq)]
pub struct Environment {
    size: Size,
    pixels: Arc<Vec<Vec3>>,
}

impl Environment {
    /// Takes rows of linear radiance. Negative and non-finite values become 0.
    pub fn new(size: Size, mut pixels: Vec<Vec3>) -> Result<Self> {
        ensure!(pixels.len() == size.pixels(), "{} pixels for a {size} environment", pixels.len());
        for pixel in &mut pixels {
            *pixel = pixel.map(|value| if value.is_finite() && value > 0.0 { value } else { 0.0 });
        }
        Ok(Self { size, pixels: pixels.into() })
    }

    /// Reads a Radiance HDR or OpenEXR file, or an sRGB picture.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let image = DynamicImage::from_decoder(pixels::open(&read_file(path)?, path)?)
                .map_err(Error::invalid)?;
            let size = Size::new(image.width(), image.height())?;
            let linear = matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F);
            // A boxed slice has no spare capacity, so it can be recast with no copy.
            let values = image.into_rgb32f().into_raw().into_boxed_slice();
            let mut pixels: Vec<Vec3> = bytemuck::cast_slice_box(values).into();
            if !linear {
                pixels.iter_mut().for_each(|pixel| *pixel = srgb_to_linear(*pixel));
            }
            Self::new(size, pixels)
        })
    }

    /// The size of the image.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The radiance, row by row.
    pub fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({})", self.size)
    }
}

pub(crate) fn srgb_to_linear(color: Vec3) -> Vec3 {
    color.map(|c| if c <= 0.04045 { c / 12.92 } else { libm::powf((c + 0.055) / 1.055, 2.4) })
}
