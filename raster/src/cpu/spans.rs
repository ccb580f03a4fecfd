//! The inner loop: a triangle against a column of spans of eight pixels.

use glam::{IVec2, IVec3, UVec2};
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{Isa, fma};
use lanepipe_raster_kernels::rules::{BIN, DepthPlane, Edges, SUBPIXELS, TILE, Triangle};

/// Pixels in a span: one register of AVX2, or two of NEON.
pub const LANES: usize = TILE as usize;

/// One row of a bin.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Row {
    pub depths: [i32; BIN as usize],
    pub ids: [u32; BIN as usize],
}

/// A triangle, as seen from the first pixel of a column of spans.
#[derive(Clone, Copy)]
pub struct Column {
    pub id: u32,
    pub plane: DepthPlane,
    /// The pixel's place in its row. A whole span follows it.
    pub x: usize,
    /// The edge functions there, and their change for a step to the right and one down.
    pub edges: [IVec3; 3],
    /// From the triangle's first corner to its sample.
    pub to_sample: IVec2,
    /// In subpixels: a pixel, or a tile.
    pub step: i32,
}

impl Column {
    /// `edges` count from the pixel whose sample is at `origin`.
    #[inline(always)]
    pub fn new(triangle: &Triangle, edges: &Edges, origin: IVec2, pixel: UVec2) -> Self {
        Self {
            id: triangle.id,
            plane: triangle.plane,
            x: pixel.x as usize,
            edges: [edges.at(pixel), edges.step_x, edges.step_y],
            to_sample: origin - triangle.corners[0] + pixel.as_ivec2() * SUBPIXELS,
            step: SUBPIXELS,
        }
    }

    /// The column to its right. At a bin's edge the two overlap.
    #[inline(always)]
    pub fn next(mut self) -> Self {
        let steps = LANES.min(BIN as usize - LANES - self.x);
        self.edges[0] += self.edges[1] * steps as i32;
        self.to_sample.x += self.step * steps as i32;
        Self { x: self.x + steps, ..self }
    }
}

pub trait Spans: Copy {
    /// Triangles come by ascending id, so only a nearer one wins. It gives the farthest depth that is left.
    fn draw(self, rows: &mut [Row], column: Column) -> i32;

    /// Visits the number of each row of `visible` depths, with the triangle's and a bit for each that is
    /// not hidden.
    fn probe(
        self,
        visible: impl Iterator<Item = [i32; LANES]>,
        column: Column,
        visit: impl FnMut(u32, [i32; LANES], u32),
    );
}

#[derive(Clone, Copy)]
pub struct Plain;

impl Plain {
    /// It is negative where the sample is not covered.
    #[inline(always)]
    fn depth(column: &Column, lane: i32, y: i32) -> i32 {
        let [first, right, down] = column.edges;
        let (values, at) =
            (first + right * lane + down * y, column.to_sample + IVec2::new(lane, y) * column.step);
        column.plane.at(at.x, at.y) | (values.x | values.y | values.z) >> 31
    }
}

impl Spans for Plain {
    #[inline(always)]
    fn draw(self, rows: &mut [Row], column @ Column { id, x, .. }: Column) -> i32 {
        let mut farthest = i32::MAX;
        for (row, y) in rows.iter_mut().zip(0..) {
            let pixels = row.depths[x..][..LANES].iter_mut().zip(&mut row.ids[x..][..LANES]);
            for ((visible_depth, visible_id), lane) in pixels.zip(0..) {
                let depth = Self::depth(&column, lane, y);
                *visible_id = if depth > *visible_depth { id } else { *visible_id };
                *visible_depth = depth.max(*visible_depth);
                farthest = farthest.min(*visible_depth);
            }
        }
        farthest
    }

    #[inline(always)]
    fn probe(
        self,
        visible: impl Iterator<Item = [i32; LANES]>,
        column: Column,
        mut visit: impl FnMut(u32, [i32; LANES], u32),
    ) {
        for (visible, y) in visible.zip(0..) {
            let depths: [i32; LANES] =
                std::array::from_fn(|lane| Self::depth(&column, lane as i32, y));
            let shows = |lane: usize| u32::from(depths[lane] >= visible[lane].max(0)) << lane;
            visit(y as u32, depths, (0..LANES).map(shows).sum());
        }
    }
}

/// [`Plain::depth`] for a span at a time, operation for operation. The compiler does not find this form
/// by itself.
struct Ramp {
    column: Column,
    values: [Int; 3],
    xs: Float,
    ys: Int,
}

impl Ramp {
    #[inline(always)]
    fn new(column @ Column { edges: [first, right, _], to_sample, step, .. }: Column) -> Self {
        let lanes = Cast::<i32>::cast(Uint::LANE);
        let values =
            [first.x + lanes * right.x, first.y + lanes * right.y, first.z + lanes * right.z];
        Self {
            column,
            values,
            xs: Cast::<f32>::cast(to_sample.x + lanes * step),
            ys: to_sample.y.into(),
        }
    }

    #[inline(always)]
    fn next_row(&mut self) -> Int {
        let (Column { plane, edges: [.., down], step, .. }, [a, b, c]) = (self.column, self.values);
        let at_row = fma(plane.slope.y.into(), Cast::<f32>::cast(self.ys), plane.anchor.into());
        let depth = Cast::<i32>::cast(fma(plane.slope.x.into(), self.xs, at_row).to_bits());
        (self.values, self.ys) = ([a + down.x, b + down.y, c + down.z], self.ys + step);
        depth.max(plane.farthest).min(plane.nearest) | (a | b | c) >> 31
    }
}

impl Spans for Isa {
    #[inline(always)]
    fn draw(self, rows: &mut [Row], column: Column) -> i32 {
        let (mut ramp, x, mut farthest) =
            (Ramp::new(column), column.x.min(BIN as usize - LANES), Int::from(i32::MAX));
        for row in rows {
            let depths: &mut [i32; LANES] = row.depths[x..].first_chunk_mut().expect("it fits");
            let ids: &mut [u32; LANES] = row.ids[x..].first_chunk_mut().expect("it fits");
            let (depth, visible) = (ramp.next_row(), Int::new(*depths));
            *ids = depth.above(visible).choose(column.id.into(), Uint::new(*ids)).lanes();
            *depths = depth.max(visible).lanes();
            farthest = farthest.min(depth.max(visible));
        }
        farthest.least()
    }

    #[inline(always)]
    fn probe(
        self,
        visible: impl Iterator<Item = [i32; LANES]>,
        column: Column,
        mut visit: impl FnMut(u32, [i32; LANES], u32),
    ) {
        let mut ramp = Ramp::new(column);
        for (visible, y) in visible.zip(0..) {
            let depth = ramp.next_row();
            visit(y, depth.lanes(), depth.at_least(Int::new(visible).max(0)).ballot());
        }
    }
}

#[test]
fn lanes_draw_what_the_plain_loop_does() {
    use lanepipe_raster_kernels::rules::{Cull, ScreenVertex};
    use lanepipe_shading::sampling::{hash, unit_float};

    fn draw_all(spans: impl Spans) -> [([i32; 64], [u32; 64]); 16] {
        let mut rows = [Row { depths: [-1; 64], ids: [u32::MAX; 64] }; 16];
        for id in 0..100 {
            let corners = [0, 3, 6].map(|first| ScreenVertex {
                at: IVec2::new(hash(id, first) as i32, hash(id, first + 1) as i32) >> 19,
                depth: unit_float(hash(id, first + 2)).to_bits() as i32,
            });
            let triangle = Triangle::new(id, corners, Cull::None).unwrap();
            let edges = Edges::new(triangle.corners, IVec2::ZERO);
            let column = Column::new(&triangle, &edges, IVec2::ZERO, UVec2::ZERO);
            spans.draw(&mut rows, Column { x: id as usize % 57, ..column });
        }
        rows.map(|row| (row.depths, row.ids))
    }
    let expected = draw_all(Plain);
    assert!(expected[0].1.iter().any(|&id| id != u32::MAX));
    assert!(lanepipe_lanes::Width::chosen().eight().is_none_or(|isa| draw_all(isa) == expected));
}
