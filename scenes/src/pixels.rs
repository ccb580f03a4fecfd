//! Decoding image files, with no second copy of the pixels.

use std::io::Cursor;
use std::path::Path;

use image::{ImageDecoder, ImageFormat, ImageReader, Limits};

use crate::{Error, Result, Size, memory};

/// No supported format packs tighter than this, so a header cannot ask for memory that its file could never fill.
const MAX_EXPANSION: u64 = 1 << 15;
const DECODER_BUFFERS: u64 = 1 << 24;

/// Reads an image's header. Its content tells the format, or else the extension of `name`.
pub(crate) fn open<'a>(bytes: &'a [u8], name: &Path) -> Result<impl ImageDecoder + use<'a>> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Ok(format) = ImageFormat::from_path(name) {
        reader.set_format(format);
    }
    let mut reader = reader.with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_image_width = Some(Size::MAX_SIDE);
    limits.max_image_height = Some(Size::MAX_SIDE);
    limits.max_alloc = Some(DECODER_BUFFERS + MAX_EXPANSION * bytes.len() as u64);
    reader.limits(limits.clone());
    let decoder = reader.into_decoder().map_err(Error::invalid)?;
    limits.reserve(decoder.total_bytes()).map_err(Error::invalid)?;
    Ok(decoder)
}

/// Decodes into the start of one array, and converts to RGBA8 within it.
pub(crate) fn read_rgba8(decoder: impl ImageDecoder) -> Result<(Size, Vec<[u8; 4]>)> {
    let (width, height) = decoder.dimensions();
    let (size, stored_bytes) = (Size::new(width, height)?, decoder.total_bytes() as usize);
    let channels = usize::from(decoder.color_type().channel_count());
    let mut pixels = memory::zeros::<[u8; 4]>(size.pixels().max(stored_bytes.div_ceil(4)))?;
    let bytes = pixels.as_flattened_mut();
    decoder.read_image(&mut bytes[..stored_bytes]).map_err(Error::invalid)?;

    let samples = size.pixels() * channels;
    match stored_bytes / samples {
        2 => convert(bytes, 0..samples, |wide| {
            [((u32::from(u16::from_ne_bytes(wide)) + 128) / 257) as u8]
        }),
        4 => convert(bytes, 0..samples, |wide| [(f32::from_ne_bytes(wide) * 255.0).round() as u8]),
        _ => {}
    }
    // From the end, so that no pixel is overwritten before it is read.
    let backwards = (0..size.pixels()).rev();
    match channels {
        1 => convert(bytes, backwards, |[grey]| [grey, grey, grey, u8::MAX]),
        2 => convert(bytes, backwards, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => convert(bytes, backwards, |[red, green, blue]| [red, green, blue, u8::MAX]),
        _ => {}
    }
    pixels.truncate(size.pixels());
    pixels.shrink_to_fit();
    Ok((size, pixels))
}

/// Replaces elements of `FROM` bytes by elements of `TO` bytes, in the given order.
fn convert<const FROM: usize, const TO: usize>(
    bytes: &mut [u8],
    order: impl Iterator<Item = usize>,
    change: impl Fn([u8; FROM]) -> [u8; TO],
) {
    for index in order {
        bytes.as_chunks_mut().0[index] = change(bytes.as_chunks().0[index]);
    }
}
