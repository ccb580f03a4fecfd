//! Decoded images, and how they are sampled.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::error::{ensure, in_file};
use crate::{Result, Size, pixels};

/// An RGBA8 image with its sampler. Row 0 is the top, at v = 0. Clones share their pixels.
#[derive(Clone, PartialEq)]
pub struct Texture {
    size: Size,
    pixels: Arc<Vec<[u8; 4]>>,
    /// What happens outside 0..1, along u and along v.
    pub wrap: [Wrap; 2],
    /// How texels are combined where the texture is magnified.
    pub filter: Filter,
    /// How the texels of one mip level are combined where the texture is minified.
    pub min_filter: Filter,
    /// How mip levels are combined. With `None`, only the full-size level is used.
    pub mip_filter: Option<Filter>,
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

/// How a texture's texels, or its mip levels, are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// The nearest ones are interpolated.
    #[default]
    Linear,
    /// The nearest one is taken, so magnified texels stay square.
    Nearest,
}

impl Texture {
    /// A repeating, linearly filtered texture from rows of pixels.
    pub fn new(size: Size, pixels: Vec<[u8; 4]>) -> Result<Self> {
        ensure!(pixels.len() == size.pixels(), "{} pixels for a {size} texture", pixels.len());
        Ok(Self {
            size,
            pixels: pixels.into(),
            wrap: [Wrap::Repeat; 2],
            filter: Filter::Linear,
            min_filter: Filter::Linear,
            mip_filter: Some(Filter::Linear),
        })
    }

    /// Reads an image file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || Self::decode(&crate::formats::read_file(path)?, path))
    }

    /// Decodes an image. Its content tells the format, or else the extension of `name`.
    pub(crate) fn decode(bytes: &[u8], name: &Path) -> Result<Self> {
        let (size, pixels) = pixels::read_rgba8(pixels::open(bytes, name)?)?;
        Self::new(size, pixels)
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
        let filters = (self.filter, self.min_filter, self.mip_filter);
        write!(f, "Texture({}, {:?}, {filters:?})", self.size, self.wrap)
    }
}
