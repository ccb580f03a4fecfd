//! Solves a triangle's edge functions for the span that it covers in a row, so that no sample is
//! tested on its own.
//!
//! Floats find the sample nearest to where an edge crosses the row, and the exact edge function
//! says on which side that sample lies. So the span is exact, however the floats round.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::float::fma;

use crate::rules::{Edges, TILE};

/// A triangle's [`Edges`], ready to be solved for x.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Spans([Boundary; 3]);

impl Spans {
    #[inline(always)]
    pub fn new(Edges { at_origin, step_x, step_y }: Edges) -> Self {
        Self([
            Boundary::new(at_origin.x, step_x.x, step_y.x),
            Boundary::new(at_origin.y, step_x.y, step_y.y),
            Boundary::new(at_origin.z, step_x.z, step_y.z),
        ])
    }

    /// The covered samples among the first `width` of row `y`. If there are none, the range's start may lie
    /// past its end.
    #[inline(always)]
    pub fn row(&self, y: u32, width: u32) -> Range<u32> {
        let mut span = 0..width;
        for edge in &self.0 {
            let x = edge.first_past(y, width);
            if edge.is_left() {
                span.start = span.start.max(x);
            } else {
                span.end = span.end.min(x);
            }
        }
        span
    }

    /// The covered samples of the 8 x 8 at the origin: bit `8 * y + x`. Only `rows` are looked at.
    #[inline(always)]
    pub fn coverage(&self, rows: Range<u32>) -> u64 {
        let mut mask = 0;
        for y in rows {
            let row = self.0[0].inner_side(y) & self.0[1].inner_side(y) & self.0[2].inner_side(y);
            mask |= u64::from(row & 0xff) << (y * TILE);
        }
        mask
    }
}

/// An edge function, with its sign turned so that it rises to the right.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Boundary {
    at_origin: i32,
    step_x: i32,
    step_y: i32,
    /// One over `step_x`, and negative if the sign was turned.
    inverse: f32,
}

impl Boundary {
    #[inline(always)]
    fn new(at_origin: i32, step_x: i32, step_y: i32) -> Self {
        // A level edge gets so slight a slope that it crosses each row far outside a bin.
        let inverse = 1.0 / if step_x == 0 { 1.0 / 1024.0 } else { step_x as f32 };
        if step_x < 0 {
            Self { at_origin: !at_origin, step_x: -step_x, step_y: -step_y, inverse }
        } else {
            Self { at_origin, step_x, step_y, inverse }
        }
    }

    /// Whether the triangle lies to its right.
    #[inline(always)]
    fn is_left(&self) -> bool {
        self.inverse > 0.0
    }

    /// The first sample of row `y` that lies to its right, or `width`.
    #[inline(always)]
    fn first_past(&self, y: u32, width: u32) -> u32 {
        // Floats of this size are whole numbers, so the addition rounds with no conversion.
        const WHOLE: f32 = (3 << 22) as f32;
        let value = self.at_origin + self.step_y * y as i32;
        let rounded = fma(value as f32, -self.inverse.abs(), WHOLE).to_bits() as i32;
        let zero = WHOLE.to_bits() as i32;
        let nearest = (rounded.max(zero) - zero).min(width as i32 - 1);
        nearest as u32 + ((value + self.step_x * nearest) as u32 >> 31)
    }

    /// A bit for each of the first 8 samples of row `y` that lies on the triangle's side.
    #[inline(always)]
    fn inner_side(&self, y: u32) -> u32 {
        let turned = self.inverse.to_bits() as i32 >> 31;
        u32::MAX << self.first_past(y, TILE) ^ turned as u32
    }
}
