//! Sets up eight small triangles at once, one in each SIMD lane, for one bin.

use glam::{IVec2, IVec3, Vec2};
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{self, LANES};
use lanepipe_raster_kernels::rules::{BIN, DepthPlane, SUBPIXEL_BITS, SUBPIXELS, TILE};

use super::binning::{Fetched, Window};
use super::layer::MOST_SPANS_UNTESTED;
use super::spans::Column;
use crate::widened::x8::{Edges, ScreenVertex, Triangle, cross};

/// The most subpixels across a triangle whose area and edge functions fit 32 bits.
const SMALL: i32 = 64 * SUBPIXELS;

pub struct Setups {
    /// A bit for each triangle that is set up here and is drawn, and for each that needs the whole setup.
    pub small: u32,
    pub large: u32,
    triangle: Triangle,
    /// At the first pixel of its first span.
    edges: Edges,
    to_sample: x8::IVec2,
    first: x8::IVec2,
    last: x8::IVec2,
}

impl Setups {
    #[inline(always)]
    pub fn new(fetched: &[Fetched; LANES], window: Window) -> Self {
        let words: [Uint; 12] = Words::from_rows(bytemuck::cast_ref(fetched));
        let [ax, ay, az, bx, by, bz, cx, cy, cz, hides_back, hides_front, item] =
            words.map_each(Cast::<i32>::cast);
        let vertex = |x, y, depth| ScreenVertex { at: x8::IVec2::new(x, y), depth };
        let corners @ [a, b, c] = [vertex(ax, ay, az), vertex(bx, by, bz), vertex(cx, cy, cz)];

        let origin = x8::IVec2::from(window.origin);
        let (low, high) = (a.at.min(b.at).min(c.at) - origin, a.at.max(b.at).max(c.at) - origin);
        let first = x8::IVec2::new(first_pixel(low.x), first_pixel(low.y));
        let last = x8::IVec2::new(high.x >> SUBPIXEL_BITS, high.y >> SUBPIXEL_BITS)
            .min((window.size.as_ivec2() - 1).into());
        let spans = (((last.x - first.x) >> TILE.ilog2()) + 1) * (last.y - first.y + 1);
        let is_small = item.at_least(0)
            & (high.x - low.x).max(high.y - low.y).at_most(SMALL)
            & spans.at_most(MOST_SPANS_UNTESTED as i32);
        let area = cross(b.at - a.at, c.at - a.at);
        let is_culled = area.equals(0) | area.below(0).choose(hides_front, hides_back).equals(1);
        let is_drawn = is_small & !is_culled & first.x.at_most(last.x) & first.y.at_most(last.y);

        let first = x8::IVec2::new(first.x.min((BIN - TILE) as i32), first.y);
        let sample = x8::IVec2::new(
            origin.x + (first.x << SUBPIXEL_BITS),
            origin.y + (first.y << SUBPIXEL_BITS),
        );
        let triangle = Triangle::unculled(words[11], corners);
        let (edges, to_sample) =
            (Edges::of_small(triangle.corners, sample), sample - triangle.corners[0]);
        Self {
            small: is_drawn.ballot(),
            large: (!is_small).ballot(),
            triangle,
            edges,
            to_sample,
            first,
            last,
        }
    }

    /// A small triangle's first column of spans, the first and last rows of that, and its last pixel's x.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (Column, [usize; 2], usize) {
        let int = |it: &Int| it.lane(lane);
        let three = |it: &x8::IVec3| IVec3::new(int(&it.x), int(&it.y), int(&it.z));
        let Self { triangle: Triangle { id, plane, .. }, edges, to_sample, first, last, .. } = self;
        let column = Column {
            id: id.lane(lane),
            plane: DepthPlane {
                anchor: plane.anchor.lane(lane),
                slope: Vec2::new(plane.slope.x.lane(lane), plane.slope.y.lane(lane)),
                farthest: int(&plane.farthest),
                nearest: int(&plane.nearest),
            },
            x: int(&first.x) as usize,
            edges: [three(&edges.at_origin), three(&edges.step_x), three(&edges.step_y)],
            to_sample: IVec2::new(int(&to_sample.x), int(&to_sample.y)),
            step: SUBPIXELS,
        };
        (column, [int(&first.y) as usize, int(&last.y) as usize], int(&last.x) as usize)
    }
}

#[inline(always)]
fn first_pixel(subpixel: Int) -> Int {
    ((subpixel + (SUBPIXELS - 1)) >> SUBPIXEL_BITS).max(0)
}
