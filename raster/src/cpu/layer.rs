//! The depths and ids of one sample of every pixel of a bin, and how triangles are drawn into them.
//!
//! A tile's row is eight 32-bit lanes: one AVX2 register, or two of NEON's.

use glam::{IVec2, UVec2};
use lanepipe_device::cpu::dispatch;
use lanepipe_raster_kernels::rules::{
    BIN, BIN_TILES, Edges, Key, NO_TRIANGLE, SUBPIXEL_BITS, SUBPIXELS, Strip, TILE, Triangle,
};

use super::binning::{Sorted, Window};

const LANES: usize = TILE as usize;
const TILES: usize = (BIN_TILES * BIN_TILES) as usize;
/// Below every depth, so that a triangle on the far plane is drawn.
const CLEAR: i32 = -1;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Row {
    pub depths: [i32; LANES],
    pub ids: [u32; LANES],
}

pub struct Layer {
    tiles: [[Row; LANES]; TILES],
    /// No sample of a tile is farther than this.
    farthest: [i32; TILES],
}

const CLEAR_ROW: Row = Row { depths: [CLEAR; LANES], ids: [NO_TRIANGLE; LANES] };

impl Layer {
    pub fn new() -> Self {
        Self { tiles: [[CLEAR_ROW; LANES]; TILES], farthest: [CLEAR; TILES] }
    }

    /// The eight pixels of a tile's row, of which `pixel` is one.
    #[inline(always)]
    pub fn row(&self, pixel: UVec2) -> &Row {
        &self.tiles[tile_index(pixel / TILE)][(pixel.y % TILE) as usize]
    }

    #[inline(always)]
    pub fn key(&self, pixel: UVec2) -> Key {
        let (row, lane) = (self.row(pixel), (pixel.x % TILE) as usize);
        Key::new(row.depths[lane].max(0), row.ids[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, pixel: UVec2, key: Key) {
        let row = &mut self.tiles[tile_index(pixel / TILE)][(pixel.y % TILE) as usize];
        let lane = (pixel.x % TILE) as usize;
        (row.depths[lane], row.ids[lane]) = (key.depth(), key.id());
    }

    /// Clears the layer, and draws a bin's opaque triangles.
    #[inline(never)]
    pub fn draw_opaque(&mut self, triangles: Option<Sorted>, strip: &Strip, window: Window) {
        dispatch(
            #[inline(always)]
            || {
                self.tiles.as_flattened_mut().fill(CLEAR_ROW);
                self.farthest.fill(CLEAR);
                if let Some(triangles) = triangles {
                    triangles.for_each(
                        strip,
                        window.bin,
                        #[inline(always)]
                        |triangle| self.draw(triangle, window),
                    );
                }
            },
        );
    }

    #[inline(always)]
    fn draw(&mut self, triangle: &Triangle, window: Window) {
        let Some((first, last)) = pixels_in(triangle, window) else { return };
        let edges = Edges::new(triangle.corners, window.origin);
        let to_origin = window.origin - triangle.corners[0];
        let is_large = (last - first).max_element() >= TILE;
        for y in first.y / TILE..last.y / TILE + 1 {
            let rows = first.y.saturating_sub(y * TILE)..(last.y + 1 - y * TILE).min(TILE);
            for x in first.x / TILE..last.x / TILE + 1 {
                let (index, corner) = (tile_index(UVec2::new(x, y)), UVec2::new(x, y) * TILE);
                let to_tile = to_origin + corner.as_ivec2() * SUBPIXELS;
                if !is_large {
                    draw_rows(
                        &mut self.tiles[index],
                        rows.clone(),
                        triangle,
                        &edges,
                        corner,
                        to_tile,
                    );
                } else if edges.may_touch(corner, TILE)
                    && triangle.plane.nearest_in(to_tile, (TILE as i32 - 1) * SUBPIXELS)
                        > self.farthest[index]
                {
                    draw_rows(
                        &mut self.tiles[index],
                        rows.clone(),
                        triangle,
                        &edges,
                        corner,
                        to_tile,
                    );
                    self.farthest[index] = farthest(&self.tiles[index]);
                }
            }
        }
    }
}

/// Triangles come by ascending id, so only a nearer one wins. The inner loop has no branch, and
/// compiles to SIMD.
#[inline(always)]
fn draw_rows(
    tile: &mut [Row; LANES],
    rows: std::ops::Range<u32>,
    triangle: &Triangle,
    edges: &Edges,
    corner: UVec2,
    to_tile: IVec2,
) {
    let at_start = edges.at(corner + UVec2::new(0, rows.start));
    let along = |edge: usize| -> [i32; LANES] {
        std::array::from_fn(|lane| {
            at_start[edge].wrapping_add(edges.step_x[edge].wrapping_mul(lane as i32))
        })
    };
    let (mut a, mut b, mut c) = (along(0), along(1), along(2));
    let xs: [i32; LANES] =
        std::array::from_fn(|lane| to_tile.x.wrapping_add(lane as i32 * SUBPIXELS));
    for y in rows {
        let mut row = tile[y as usize % LANES];
        let down = to_tile.y + y as i32 * SUBPIXELS;
        for lane in 0..LANES {
            let outside = (a[lane] | b[lane] | c[lane]) >> 31;
            let depth = triangle.plane.at(xs[lane], down) | outside;
            row.ids[lane] = if depth > row.depths[lane] { triangle.id } else { row.ids[lane] };
            row.depths[lane] = row.depths[lane].max(depth);
            a[lane] = a[lane].wrapping_add(edges.step_y.x);
            b[lane] = b[lane].wrapping_add(edges.step_y.y);
            c[lane] = c[lane].wrapping_add(edges.step_y.z);
        }
        tile[y as usize % LANES] = row;
    }
}

#[inline(always)]
fn farthest(tile: &[Row; LANES]) -> i32 {
    let mut least = tile[0].depths;
    for row in tile {
        least = std::array::from_fn(|lane| least[lane].min(row.depths[lane]));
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
            if edges.may_touch(corner, TILE) {
                let real = (window.size - corner).min(UVec2::splat(TILE));
                let real_pixels =
                    (0x0101_0101_0101_0101 * ((1u64 << real.x) - 1)) >> (TILE * (TILE - real.y));
                let mask =
                    Edges { at_origin: edges.at(corner), ..edges }.coverage(0..TILE) & real_pixels;
                if mask != 0 {
                    visit(corner, mask);
                }
            }
        }
    }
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
