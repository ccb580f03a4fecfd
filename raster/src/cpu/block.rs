//! Culls a block of triangles across vector lanes.
//!
//! In a dense mesh most triangles fall between the samples, and a branch on each could not be predicted.

use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use lanepipe_raster_kernels::rules::{BIN, SUBPIXELS, ScreenVertex, Strip};

pub const BLOCK: usize = 32;

/// Triangles as a structure of arrays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block {
    /// Each one's id, and where it is stored.
    names: [[u32; 2]; BLOCK],
    xs: [[i32; BLOCK]; 3],
    ys: [[i32; BLOCK]; 3],
    depths: [[i32; BLOCK]; 3],
}

impl Block {
    #[inline(always)]
    pub fn put(&mut self, lane: usize, names: [u32; 2], corners: [ScreenVertex; 3]) {
        let lane = lane % BLOCK;
        self.names[lane] = names;
        for (corner, ScreenVertex { at, depth }) in corners.into_iter().enumerate() {
            (self.xs[corner][lane], self.ys[corner][lane], self.depths[corner][lane]) =
                (at.x, at.y, depth);
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> ([u32; 2], [ScreenVertex; 3]) {
        let corner = |corner: usize| ScreenVertex {
            at: IVec2::new(self.xs[corner][lane], self.ys[corner][lane]),
            depth: self.depths[corner][lane],
        };
        (self.names[lane], [corner(0), corner(1), corner(2)])
    }

    /// A bit for each triangle that may cover a sample, or must be clipped. And for each that
    /// lies in one bin, its number; or else `u32::MAX`.
    #[inline(always)]
    pub fn survivors(&self, strip: &Strip) -> (u32, [u32; BLOCK]) {
        let (strip, mut bits, mut bins) = (*strip, 0, [0; BLOCK]);
        for (lane, bin) in bins.iter_mut().enumerate() {
            let (_, [a, b, c]) = self.get(lane);
            let (is_inside, common) =
                (a.depth | b.depth | c.depth >= 0, a.depth & b.depth & c.depth);
            let is_beyond_one_plane = (common < 0) & (common != i32::MIN);
            // A vertex that is not inside may have snapped to anything.
            let held = |it: ScreenVertex| it.at & -i32::from(is_inside);
            let survives = (is_inside & may_cover(&strip, [held(a), held(b), held(c)]))
                | (!is_inside & !is_beyond_one_plane);
            bits |= u32::from(survives) << lane;
            let (first, last) = strip.pixel_range([held(a), held(b), held(c)]);
            let (first, last) = (first.as_uvec2() / BIN, last.as_uvec2() / BIN);
            let is_one_bin = (first.x == last.x) & (first.y == last.y);
            *bin = if is_one_bin {
                first.y.wrapping_mul(strip.bins.x).wrapping_add(first.x)
            } else {
                u32::MAX
            };
        }
        (bits, bins)
    }
}

/// A triangle under 2 pixels wide has at most 2 x 2 samples in its box, and those are tested. 32 bits then
/// hold its edge functions. Elsewhere they wrap, and are not used.
#[inline(always)]
fn may_cover(strip: &Strip, [a, b, c]: [IVec2; 3]) -> bool {
    let (first, last) = strip.pixel_range([a, b, c]);
    let extent = a.max(b).max(c).wrapping_sub(a.min(b).min(c));
    let is_tiny = (strip.samples.count == 1) & (extent.max_element() < 2 * SUBPIXELS);
    let origin =
        strip.centre(glam::UVec2::ZERO).wrapping_add(first.wrapping_mul(IVec2::splat(SUBPIXELS)));
    let edge = |from: IVec2, to: IVec2| {
        let (along, to_origin) = (to.wrapping_sub(from), origin.wrapping_sub(from));
        let at_origin =
            along.x.wrapping_mul(to_origin.y).wrapping_sub(along.y.wrapping_mul(to_origin.x));
        let (right, down) = (along.y.wrapping_mul(-SUBPIXELS), along.x.wrapping_mul(SUBPIXELS));
        [
            at_origin,
            at_origin.wrapping_add(right),
            at_origin.wrapping_add(down),
            at_origin.wrapping_add(right).wrapping_add(down),
        ]
    };
    let (u, v, w) = (edge(a, b), edge(b, c), edge(c, a));
    let touches = |sample: usize| {
        (u[sample].min(v[sample]).min(w[sample]) >= 0)
            | (u[sample].max(v[sample]).max(w[sample]) <= 0)
    };
    (first.x <= last.x)
        & (first.y <= last.y)
        & (!is_tiny | touches(0) | touches(1) | touches(2) | touches(3))
}
