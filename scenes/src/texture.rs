//! Decoded images, and how they are sampled.

use std::fmt;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use image::{DynamicImage, ImageReader, Limits};

use crate::error::{ensure, in_file};
use crate::{Error, Result, Size};

/// An RGBA8 image with its sampler. Row 0 is the top, at v = 0. Clones share their pixels.
#[derive(Clone, PartialEq)]
pub struct Texture {
    size: Size,
    pixels: Arc<[[u8; 4]]>,
    /// What happens outside 0..1, along u and along v.
    pub wrap: [Wrap; 2],
    /// How texels are combined.
    pub filter: Filter,
}

/// What a texture shows outside 0..1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// It tiles.
    #[default]
    Repeat,
    /// Its edge texels continue.
    Clamp,
    /// It tiles, every other copy flipped.
    Mirror,
}

/// How a texture's texels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Trilinear.
    #[default]
    Linear,
    /// Magnified texels stay square.
    Nearest,
}

impl Texture {
    /// A repeating, linearly filtered texture from rows of pixels.
    pub fn new(size: Size, pixels: Vec<[u8; 4]>) -> Result<Self> {
        ensure!(pixels.len() == size.pixels(), "{} pixels for a {size} texture", pixels.len());
        Ok(Self { size, pixels: pixels.into(), wrap: [Wrap::Repeat; 2], filter: Filter::Linear })
    }

    /// Reads an image file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || Self::decode(&crate::formats::read_file(path)?, path))
    }

    /// Decodes an image. Its content tells the format, or else the extension of `name`.
    pub(crate) fn decode(bytes: &[u8], name: &Path) -> Result<Self> {
        let image = decode_image(bytes, name)?.into_rgba8();
        let size = Size::new(image.width(), image.height())?;
        Self::new(size, bytemuck::cast_slice(image.as_raw()).to_vec())
    }

    /// The size of the image.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The pixels, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({}, {:?}, {:?})", self.size, self.wrap, self.filter)
    }
}

pub(crate) fn decode_image(bytes: &[u8], name: &Path) -> Result<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Ok(format) = image::ImageFormat::from_path(name) {
        reader.set_format(format);
    }
    let mut reader = reader.with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_image_width = Some(Size::MAX_SIDE);
    limits.max_image_height = Some(Size::MAX_SIDE);
    // No supported format packs tighter than this, so a header cannot ask for memory that its file could never fill.
    const MAX_EXPANSION: u64 = 1 << 15;
    const DECODER_BUFFERS: u64 = 1 << 24;
    limits.max_alloc = Some(DECODER_BUFFERS + MAX_EXPANSION * bytes.len() as u64);
    reader.limits(limits);
    reader.decode().map_err(Error::invalid)
}
