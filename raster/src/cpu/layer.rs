//! The depths and ids of one sample of every pixel of a bin, and how triangles are drawn into them.

use glam::{IVec2, IVec3, UVec2, Vec2};
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::{Width, x8};
use lanepipe_raster_kernels::rules::{
    BIN, BIN_TILES, Edges, Key, NO_TRIANGLE, SUBPIXEL_BITS, SUBPIXELS, Strip, TILE, Triangle,
};

use super::binning::{Batch, Sorted, Window};
use super::setup::Setups;
use super::spans::{Column, LANES, Plain, Row, Spans};

const TILES: usize = (BIN_TILES * BIN_TILES) as usize;
/// Below every depth, so that a triangle on the far plane is drawn.
const CLEAR: i32 = -1;
/// A box of more spans than this is drawn tile by tile, to skip those that are missed or hidden.
pub const MOST_SPANS_UNTESTED: u32 = 32;
/// Among more tiles than this, it pays to look for those that a triangle covers wholly.
const MOST_TILES_UNSORTED: u32 = 6;

pub struct Layer {
    rows: [Row; BIN as usize],
    /// No sample of a tile is farther than this.
    farthest: [[i32; BIN_TILES as usize]; BIN_TILES as usize],
}

const CLEAR_ROW: Row = Row { depths: [CLEAR; BIN as usize], ids: [NO_TRIANGLE; BIN as usize] };

impl Layer {
    pub fn new() -> Self {
        Self { rows: [CLEAR_ROW; BIN as usize], farthest: [[CLEAR; LANES]; LANES] }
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
        let Some(isa) = Width::chosen().eight() else {
            self.clear();
            return triangles
                .iter()
                .for_each(|it| it.for_each(strip, window.bin, |it| self.draw(Plain, it, window)));
        };
        x8::compiled(
            #[inline(always)]
            move || {
                self.clear();
                let Some(triangles) = triangles else { return };
                triangles.for_each_batch(
                    strip,
                    window.bin,
                    #[inline(always)]
                    |batch| self.draw_batch(isa, &batch, window),
                );
            },
        )
    }

    #[inline(always)]
    fn clear(&mut self) {
        for row in &mut self.rows {
            row.depths.fill(CLEAR);
            row.ids.fill(NO_TRIANGLE);
        }
        self.farthest = [[CLEAR; LANES]; LANES];
    }

    #[inline(always)]
    fn draw_batch(&mut self, isa: x8::Isa, batch: &Batch, window: Window) {
        for (first, fetched) in
            (0..batch.items.len()).step_by(LANES).zip(batch.fetched.as_chunks().0)
        {
            let (setups, real) = (
                Setups::new(fetched, window),
                !u32::MAX.unbounded_shl((batch.items.len() - first) as u32),
            );
            for lane in set_bits((setups.small | setups.large) & real) {
                if setups.large >> lane & 1 == 0 {
                    let (column, [top, bottom], last_x) = setups.get(lane as usize);
                    let rows = &mut self.rows[top..bottom + 1];
                    if !is_hidden(rows, &column, last_x) {
                        draw_columns(isa, rows, column, last_x);
                    }
                } else if let Some(triangle) = batch.triangle(first + lane as usize) {
                    self.draw(isa, &triangle, window);
                }
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, spans: impl Spans, triangle: &Triangle, window: Window) {
        let Some((first, last)) = pixels_in(triangle, window) else { return };
        let edges = Edges::new(triangle.corners, window.origin);
        let column = |pixel| Column::new(triangle, &edges, window.origin, pixel);
        if ((last.x - first.x) / TILE + 1) * (last.y - first.y + 1) <= MOST_SPANS_UNTESTED {
            let rows = &mut self.rows[first.y as usize..last.y as usize + 1];
            return draw_columns(
                spans,
                rows,
                column(first.with_x(first.x.min(BIN - TILE))),
                last.x as usize,
            );
        }
        let (mut of_tiles, tiles) = (edges.of_tiles(), [first / TILE, last / TILE]);
        let (open, mut whole) = (self.open_tiles(spans, triangle, &of_tiles, window, tiles), 0);
        if open.count_ones() > MOST_TILES_UNSORTED {
            // A tile is wholly covered if its outermost sample is.
            of_tiles.at_origin -= (edges.step_x.abs() + edges.step_y.abs()) * (TILE as i32 - 1);
            whole = self.open_tiles(spans, triangle, &of_tiles, window, tiles);
        }
        for tile in pixels_of(UVec2::ZERO, open ^ whole) {
            self.draw_tile(spans, tile, column(tile * TILE));
        }
        // With constant edges, the compiler drops their half of the loop.
        for tile in pixels_of(UVec2::ZERO, whole) {
            self.draw_tile(spans, tile, Column { edges: [IVec3::ZERO; 3], ..column(tile * TILE) });
        }
    }

    #[inline(always)]
    fn draw_tile(&mut self, spans: impl Spans, tile: UVec2, column: Column) {
        let rows = &mut self.rows[(tile.y * TILE) as usize..][..TILE as usize];
        self.farthest[tile.y as usize][tile.x as usize] = spans.draw(rows, column);
    }

    /// Hierarchical Z: the tiles from `first` to `last` that lie inside their `edges`, and do not hide the
    /// triangle.
    #[inline(always)]
    fn open_tiles(
        &self,
        spans: impl Spans,
        triangle: &Triangle,
        edges: &Edges,
        window: Window,
        [first, last]: [UVec2; 2],
    ) -> u64 {
        // In depth, each tile stands for its nearest sample.
        let top = UVec2::new(0, first.y);
        let nearest = UVec2::from(triangle.plane.slope.cmpgt(Vec2::ZERO)) * (TILE - 1);
        let column = Column {
            edges: [edges.at(top), edges.step_x, edges.step_y],
            step: TILE as i32 * SUBPIXELS,
            ..Column::new(
                triangle,
                edges,
                window.origin + (top * TILE + nearest).as_ivec2() * SUBPIXELS,
                UVec2::ZERO,
            )
        };
        let (across, mut tiles) = (!0 << first.x & !(!1 << last.x), 0);
        spans.probe(
            self.farthest[first.y as usize..last.y as usize + 1].iter().copied(),
            column,
            #[inline(always)]
            |y, _, open| tiles |= u64::from(open & across) << (BIN_TILES * (first.y + y)),
        );
        tiles
    }

    /// Lists the samples of the window at which `triangle` lies in front of what is drawn.
    #[inline(never)]
    pub fn fragments(&self, triangle: &Triangle, window: Window, found: &mut Vec<(UVec2, Key)>) {
        found.clear();
        match Width::chosen().eight() {
            Some(isa) => x8::compiled(
                #[inline(always)]
                || self.probe(isa, triangle, window, found),
            ),
            None => self.probe(Plain, triangle, window, found),
        }
    }

    #[inline(always)]
    fn probe(
        &self,
        spans: impl Spans,
        triangle: &Triangle,
        window: Window,
        found: &mut Vec<(UVec2, Key)>,
    ) {
        let Some((first, last)) = pixels_in(triangle, window) else { return };
        let edges = Edges::new(triangle.corners, window.origin);
        for left in (first.x..last.x + 1).step_by(LANES) {
            let corner = UVec2::new(left.min(BIN - TILE), first.y);
            let own = !0 << (left - corner.x) & !(!1 << (last.x - corner.x).min(TILE));
            spans.probe(
                self.rows[first.y as usize..last.y as usize + 1]
                    .iter()
                    .map(|row| *row.depths[corner.x as usize..].first_chunk().expect("it fits")),
                Column::new(triangle, &edges, window.origin, corner),
                #[inline(always)]
                |y, depths, lanes| {
                    for lane in set_bits(lanes & own) {
                        let (pixel, key) = (
                            corner + UVec2::new(lane, y),
                            Key::new(depths[lane as usize % LANES], triangle.id),
                        );
                        if key > self.key(pixel) {
                            found.push((pixel, key));
                        }
                    }
                },
            );
        }
    }
}

/// Early Z: whether all of a triangle's box shows something that is as near as any part of it.
#[inline(always)]
fn is_hidden(rows: &[Row], column: &Column, last_x: usize) -> bool {
    let (mut farthest, mut x) = (x8::Int::from(i32::MAX), column.x);
    loop {
        let first = x.min(BIN as usize - LANES);
        for row in rows {
            farthest =
                farthest.min(x8::Int::new(*row.depths[first..].first_chunk().expect("it fits")));
        }
        x += LANES;
        if x > last_x {
            return farthest.at_least(column.plane.nearest).all();
        }
    }
}

#[inline(always)]
fn draw_columns(spans: impl Spans, rows: &mut [Row], mut column: Column, last_x: usize) {
    loop {
        spans.draw(rows, column);
        if column.x + LANES > last_x {
            return;
        }
        column = column.next();
    }
}

/// Visits each tile in which `triangle` covers samples of the window, with its first pixel and the
/// samples' mask.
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
