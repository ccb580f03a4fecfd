//! The depths and ids of one sample of every pixel of a bin, and how triangles are drawn into them.

use glam::{IVec2, UVec2, Vec2};
use lanepipe_raster_kernels::rules::{
    BIN, BIN_TILES, Edges, Key, NO_TRIANGLE, SUBPIXEL_BITS, SUBPIXELS, Strip, TILE, Triangle,
};

use super::binning::{Sorted, Window};
use super::spans::{Column, LANES, Plain, Row, Spans};

const TILES: usize = (BIN_TILES * BIN_TILES) as usize;
/// Below every depth, so that a triangle on the far plane is drawn.
const CLEAR: i32 = -1;
/// A box of more spans than this is drawn tile by tile, to skip those that are missed or hidden.
const MOST_SPANS_UNTESTED: u32 = 32;

pub struct Layer {
    rows: [Row; BIN as usize],
    /// No sample of a tile is farther than this.
    farthest: [i32; TILES],
}

const CLEAR_ROW: Row = Row { depths: [CLEAR; BIN as usize], ids: [NO_TRIANGLE; BIN as usize] };

impl Layer {
    pub fn new() -> Self {
        Self { rows: [CLEAR_ROW; BIN as usize], farthest: [CLEAR; TILES] }
    }

    #[inline(always)]
    pub fn row(&self, y: u32) -> &Row {
        &self.rows[(y % BIN) as usize]
    }

    #[inline(always)]
    pub fn key(&self, pixel: UVec2) -> Key {
        let (row, x) = (self.row(pixel.y), (pixel.x % BIN) as usize);
        Key::new(row.depths[x].max(0), row.ids[x])
    }

    #[inline(always)]
    pub fn set(&mut self, pixel: UVec2, key: Key) {
        let (row, x) = (&mut self.rows[pixel.y as usize], pixel.x as usize);
        (row.depths[x], row.ids[x]) = (key.depth(), key.id());
    }

    /// Clears the layer, and draws a bin's opaque triangles.
    #[inline(never)]
    pub fn draw_opaque(&mut self, triangles: Option<Sorted>, strip: &Strip, window: Window) {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return lanepipe_device::cpu::with_avx2(
                avx2,
                #[inline(always)]
                || self.draw_all(avx2, triangles, strip, window),
            );
        }
        self.draw_all(Plain, triangles, strip, window);
    }

    #[inline(always)]
    fn draw_all(
        &mut self,
        spans: impl Spans,
        triangles: Option<Sorted>,
        strip: &Strip,
        window: Window,
    ) {
        for row in &mut self.rows {
            row.depths.fill(CLEAR);
            row.ids.fill(NO_TRIANGLE);
        }
        self.farthest.fill(CLEAR);
        if let Some(triangles) = triangles {
            triangles.for_each(
                strip,
                window.bin,
                #[inline(always)]
                |triangle| self.draw(spans, triangle, window),
            );
        }
    }

    #[inline(always)]
    fn draw(&mut self, spans: impl Spans, triangle: &Triangle, window: Window) {
        let Some((first, last)) = pixels_in(triangle, window) else { return };
        let edges = Edges::new(triangle.corners, window.origin);
        let to_origin = window.origin - triangle.corners[0];
        let column = |pixel: UVec2| Column {
            triangle,
            x: pixel.x as usize,
            edges: [edges.at(pixel), edges.step_x, edges.step_y],
            to_sample: to_origin + pixel.as_ivec2() * SUBPIXELS,
        };
        let columns = (last.x - first.x) / TILE + 1;
        if columns * (last.y - first.y + 1) <= MOST_SPANS_UNTESTED {
            for x in (0..columns).map(|column| (first.x + column * TILE).min(BIN - TILE)) {
                let rows = &mut self.rows[first.y as usize..last.y as usize + 1];
                spans.draw(rows, column(UVec2::new(x, first.y)));
            }
            return;
        }
        for y in first.y / TILE..last.y / TILE + 1 {
            for x in first.x / TILE..last.x / TILE + 1 {
                let (index, corner) = (tile_index(UVec2::new(x, y)), UVec2::new(x, y) * TILE);
                let nearest = triangle.plane.nearest_in(
                    column(corner).to_sample.as_vec2(),
                    Vec2::splat(((TILE as i32 - 1) * SUBPIXELS) as f32),
                );
                if edges.may_touch(corner, UVec2::splat(TILE)) & (nearest > self.farthest[index]) {
                    let rows = &mut self.rows[corner.y as usize..][..TILE as usize];
                    spans.draw(rows, column(corner));
                    self.farthest[index] = farthest(rows, corner.x as usize);
                }
            }
        }
    }
}

#[inline(always)]
fn farthest(rows: &[Row], x: usize) -> i32 {
    let mut least = [i32::MAX; LANES];
    for row in rows {
        let depths = &row.depths[x..][..LANES];
        least = std::array::from_fn(|lane| least[lane].min(depths[lane]));
    }
    least.into_iter().fold(i32::MAX, i32::min)
}

/// Visits each tile in which `triangle` covers samples of the window, with its first pixel and the
/// samples' mask. This is the slow path, for fragments that are looked at one by one.
#[inline(always)]
pub fn for_each_covered_tile(
    triangle: &Triangle,
    window: Window,
    mut visit: impl FnMut(UVec2, u64),
) {
    let Some((first, last)) = pixels_in(triangle, window) else { return };
    let edges = Edges::new(triangle.corners, window.origin);
    for y in first.y / TILE..last.y / TILE + 1 {
        for x in first.x / TILE..last.x / TILE + 1 {
            let corner = UVec2::new(x, y) * TILE;
            if edges.may_touch(corner, UVec2::splat(TILE)) {
                let real = (window.size - corner).min(UVec2::splat(TILE));
                let real_pixels =
                    (0x0101_0101_0101_0101 * ((1u64 << real.x) - 1)) >> (TILE * (TILE - real.y));
                let mask = coverage(&edges, corner) & real_pixels;
                if mask != 0 {
                    visit(corner, mask);
                }
            }
        }
    }
}

/// Visits each covered sample of the window, triangle by triangle.
#[inline(always)]
pub fn for_each_fragment(
    triangles: Sorted,
    strip: &Strip,
    window: Window,
    mut visit: impl FnMut(UVec2, Key),
) {
    triangles.for_each(
        strip,
        window.bin,
        #[inline(always)]
        |triangle| {
            for_each_covered_tile(
                triangle,
                window,
                #[inline(always)]
                |corner, mask| {
                    for pixel in pixels_of(corner, mask) {
                        let at = window.origin + pixel.as_ivec2() * SUBPIXELS - triangle.corners[0];
                        visit(pixel, Key::new(triangle.plane.at(at.x, at.y), triangle.id));
                    }
                },
            );
        },
    );
}

/// The pixels of a tile's mask.
#[inline(always)]
pub fn pixels_of(corner: UVec2, mut mask: u64) -> impl Iterator<Item = UVec2> {
    std::iter::from_fn(move || {
        let bit = mask.trailing_zeros();
        mask &= mask.checked_sub(1)?;
        Some(corner + UVec2::new(bit % TILE, bit / TILE))
    })
}

/// The first and last pixel of the window that lie in the triangle's box.
#[inline(always)]
fn pixels_in(triangle: &Triangle, window: Window) -> Option<(UVec2, UVec2)> {
    let [a, b, c] = triangle.corners;
    let first =
        ((a.min(b).min(c) - window.origin + (SUBPIXELS - 1)) >> SUBPIXEL_BITS).max(IVec2::ZERO);
    let last = ((a.max(b).max(c) - window.origin) >> SUBPIXEL_BITS).min(window.size.as_ivec2() - 1);
    (first.x <= last.x && first.y <= last.y).then_some((first.as_uvec2(), last.as_uvec2()))
}

#[inline(always)]
pub fn tile_index(tile: UVec2) -> usize {
    (tile.y * (BIN / TILE) + tile.x) as usize % TILES
}

/// The covered samples of the tile at `corner`: bit `8 * y + x`.
#[inline(always)]
fn coverage(edges: &Edges, corner: UVec2) -> u64 {
    let is_covered =
        |bit: u32| Edges::is_inside(edges.at(corner + UVec2::new(bit % TILE, bit / TILE)));
    (0..TILE * TILE).fold(0, |mask, bit| mask | u64::from(is_covered(bit)) << bit)
}
