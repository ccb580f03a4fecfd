//! PNG and OpenEXR.

use std::io;
use std::path::Path;

use image::codecs::openexr::OpenExrEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use super::Outputs;
use crate::error::{ensure, invalid};
use crate::{Result, Size};

impl Outputs {
    /// Stages a PNG from rows of sRGB pixels, each with red in its low byte and alpha in its high byte.
    pub fn png(&mut self, path: impl AsRef<Path>, size: Size, pixels: &[u32]) -> Result<()> {
        ensure!(pixels.len() == size.pixels(), "{} pixels for a {size} image", pixels.len());
        self.file(path, |file| {
            // The default settings would take longer than drawing the picture.
            PngEncoder::new_with_quality(file, CompressionType::Fast, FilterType::Paeth)
                .write_image(
                    bytemuck::cast_slice(pixels),
                    size.width(),
                    size.height(),
                    ExtendedColorType::Rgba8,
                )
                .map_err(io::Error::other)
        })
    }

    /// Stages an OpenEXR image from rows of linear pixels: three floats each (RGB), or four (RGBA).
    pub fn exr(&mut self, path: impl AsRef<Path>, size: Size, values: &[f32]) -> Result<()> {
        let channels = match values.len() {
            count if count == 3 * size.pixels() => ExtendedColorType::Rgb32F,
            count if count == 4 * size.pixels() => ExtendedColorType::Rgba32F,
            count => return Err(invalid!("{count} values for a {size} image")),
        };
        self.file(path, |file| {
            OpenExrEncoder::new(file)
                .write_image(bytemuck::cast_slice(values), size.width(), size.height(), channels)
                .map_err(io::Error::other)
        })
    }
}
