//! The rows of an image that are drawn together, and their samples.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2};
use lanepipe_intrinsics::bits::{highest_set, pack_halves, prmt};

use super::{BIN, MAX_BINS, SUBPIXEL_BITS, SUBPIXELS, TILE, TILE_PIXELS};

/// Where a pixel's samples lie.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SamplePattern {
    pub count: u32,
    /// No sample lies more subpixels than this from the centre, on either axis.
    pub max_offset: i32,
    /// A signed byte for each sample.
    xs: [u32; 2],
    ys: [u32; 2],
}

impl SamplePattern {
    /// The standard pattern of Direct3D and Vulkan for 2, 4 or 8 samples; else the pixel's centre.
    pub fn standard(count: u32) -> Self {
        let sixteenths: &[(i8, i8)] = match count {
            2 => &[(4, 4), (-4, -4)],
            4 => &[(-2, -6), (6, -2), (-6, 2), (2, 6)],
            8 => &[(1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7)],
            _ => &[(0, 0)],
        };
        let mut pattern =
            Self { count: sixteenths.len() as u32, max_offset: 0, xs: [0; 2], ys: [0; 2] };
        for (i, &(x, y)) in sixteenths.iter().enumerate() {
            let offset = IVec2::new(x.into(), y.into()) * (SUBPIXELS / 16);
            pattern.max_offset = pattern.max_offset.max(offset.abs().max_element());
            pattern.xs[i / 4] |= u32::from(offset.x as u8) << (i % 4 * 8);
            pattern.ys[i / 4] |= u32::from(offset.y as u8) << (i % 4 * 8);
        }
        pattern
    }

    /// The remainder and the quotient of `index` by the count, which is a power of two.
    #[inline(always)]
    pub fn split(&self, index: u32) -> (u32, u32) {
        (index & (self.count - 1), index >> highest_set(self.count))
    }

    /// From the pixel's centre, in subpixels. `prmt` picks the byte and extends its sign.
    #[inline(always)]
    pub fn offset(&self, sample: u32) -> IVec2 {
        let selector = (sample * 0x1111) | 0x8880;
        IVec2::new(
            prmt(self.xs[0], self.xs[1], selector) as i32,
            prmt(self.ys[0], self.ys[1], selector) as i32,
        )
    }
}

/// A horizontal band of an image, with at most [`MAX_BINS`] bins. A larger image is drawn strip by strip.
///
/// Buffers of samples hold sample 0 of every pixel, then sample 1, each tile by tile.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Strip {
    /// In pixels.
    pub size: UVec2,
    pub tiles: UVec2,
    pub bins: UVec2,
    /// The image's row at which it begins.
    pub top: u32,
    pub samples: SamplePattern,
    /// The centre of its first pixel, in subpixels.
    origin: IVec2,
    /// 2^31 over the tiles in a row, rounded up. Multiplying by it divides a tile's index exactly.
    per_tile_row: u32,
}

impl Strip {
    /// The strips of an image, from the top.
    pub fn split(image: UVec2, samples: SamplePattern) -> impl ExactSizeIterator<Item = Self> {
        let rows = MAX_BINS / image.x.div_ceil(BIN) * BIN;
        (0..image.y).step_by(rows as usize).map(move |top| {
            let size = UVec2::new(image.x, rows.min(image.y - top));
            let origin = (IVec2::new(1, 2 * top as i32 + 1) - image.as_ivec2()) * (SUBPIXELS / 2);
            let (tiles, bins) = (size.map(|n| n.div_ceil(TILE)), size.map(|n| n.div_ceil(BIN)));
            Self {
                size,
                tiles,
                bins,
                top,
                samples,
                origin,
                per_tile_row: (1u32 << 31).div_ceil(tiles.x),
            }
        })
    }

    /// The same rows, sampled at the pixels' centres.
    #[inline(always)]
    pub fn centres(self) -> Self {
        Self { samples: SamplePattern::standard(1), ..self }
    }

    /// A pixel's centre, in subpixels.
    #[inline(always)]
    pub fn centre(&self, pixel: UVec2) -> IVec2 {
        self.origin + pixel.as_ivec2() * SUBPIXELS
    }

    /// The pixels that have a sample in the box around three points, unless there are none.
    #[inline(always)]
    pub fn pixels_around(&self, corners: [IVec2; 3]) -> Option<PixelBox> {
        let (first, last) = self.pixel_range(corners);
        ((first.x <= last.x) & (first.y <= last.y))
            .then_some(PixelBox::new(first.as_uvec2(), last.as_uvec2()))
    }

    /// The first and the last of those pixels. If there are none, the first lies past the last on some axis.
    #[inline(always)]
    pub fn pixel_range(&self, [a, b, c]: [IVec2; 3]) -> (IVec2, IVec2) {
        let low = a.min(b).min(c) - (self.origin + self.samples.max_offset - (SUBPIXELS - 1));
        let high = a.max(b).max(c) - (self.origin - self.samples.max_offset);
        let first = (low >> SUBPIXEL_BITS).max(IVec2::ZERO);
        let last = (high >> SUBPIXEL_BITS).min(self.size.as_ivec2() - 1);
        (first, last)
    }

    /// The slots that each sample takes in a buffer: the pixels, rounded up to whole tiles.
    #[inline(always)]
    pub fn layer_len(&self) -> u32 {
        self.tiles.element_product() * TILE_PIXELS
    }

    /// A pixel's slot in the first layer.
    #[inline(always)]
    pub fn slot(&self, pixel: UVec2) -> u32 {
        let (tile, within) = (pixel / TILE, pixel % TILE);
        (tile.y * self.tiles.x + tile.x) * TILE_PIXELS + within.y * TILE + within.x
    }

    /// The inverse of [`slot`](Self::slot). The pixel may lie beyond the strip.
    #[inline(always)]
    pub fn pixel(&self, slot: u32) -> UVec2 {
        let (tile, within) = (slot / TILE_PIXELS, slot % TILE_PIXELS);
        let row = ((u64::from(tile) * u64::from(self.per_tile_row)) >> 31) as u32;
        UVec2::new(tile - row * self.tiles.x, row) * TILE + UVec2::new(within % TILE, within / TILE)
    }

    #[inline(always)]
    pub fn contains(&self, pixel: UVec2) -> bool {
        (pixel.x < self.size.x) & (pixel.y < self.size.y)
    }

    /// A pixel's coordinates in the whole image.
    #[inline(always)]
    pub fn in_image(&self, pixel: UVec2) -> UVec2 {
        UVec2::new(pixel.x, pixel.y + self.top)
    }

    /// A pixel's index in the whole image, row by row.
    #[inline(always)]
    pub fn image_index(&self, pixel: UVec2) -> u32 {
        (pixel.y + self.top) * self.size.x + pixel.x
    }
}

/// A rectangle of pixels with both corners included, packed by `prmt` into one 8-byte load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct PixelBox([u32; 2]);

impl PixelBox {
    /// The box of a slot that holds no triangle.
    pub const NONE: Self = Self([u32::MAX, 0]);

    #[inline(always)]
    pub fn new(first: UVec2, last: UVec2) -> Self {
        Self([pack_halves(first.x, first.y), pack_halves(last.x, last.y)])
    }

    #[inline(always)]
    pub fn first(self) -> UVec2 {
        UVec2::new(self.0[0] & 0xffff, self.0[0] >> 16)
    }

    #[inline(always)]
    pub fn last(self) -> UVec2 {
        UVec2::new(self.0[1] & 0xffff, self.0[1] >> 16)
    }

    #[inline(always)]
    pub fn size(self) -> UVec2 {
        (self.last() + 1).wrapping_sub(self.first())
    }

    /// Whether it shares a pixel with the rectangle of `size` pixels at `corner`.
    #[inline(always)]
    pub fn overlaps(self, corner: UVec2, size: UVec2) -> bool {
        let (first, last, end) = (self.first(), self.last(), corner + size);
        (first.x < end.x) & (first.y < end.y) & (last.x >= corner.x) & (last.y >= corner.y)
    }

    /// Its first and last pixel within the square of `side` pixels at `corner`, counted from there.
    #[inline(always)]
    pub fn within(self, corner: UVec2, side: u32) -> (UVec2, UVec2) {
        (self.first().max(corner) - corner, (self.last() - corner).min(UVec2::splat(side - 1)))
    }
}
