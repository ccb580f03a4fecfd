//! The inner loop: a triangle against a column of spans of eight pixels, for each kind of processor.

use glam::{IVec2, IVec3};
use lanepipe_raster_kernels::rules::{BIN, SUBPIXELS, TILE, Triangle};

/// Pixels in a span: one AVX2 register.
pub const LANES: usize = TILE as usize;

/// One row of a bin.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Row {
    pub depths: [i32; BIN as usize],
    pub ids: [u32; BIN as usize],
}

/// A triangle, as seen from the first pixel of a column of spans.
pub struct Column<'a> {
    pub triangle: &'a Triangle,
    /// The pixel's place in its row. A whole span follows it.
    pub x: usize,
    /// The edge functions there, and their change for a pixel to the right and one down.
    pub edges: [IVec3; 3],
    /// From the triangle's first corner to its sample.
    pub to_sample: IVec2,
}

/// Triangles come by ascending id, so only a nearer one wins.
pub trait Spans: Copy {
    fn draw(self, rows: &mut [Row], column: Column);
}

#[derive(Clone, Copy)]
pub struct Plain;

impl Spans for Plain {
    #[inline(always)]
    fn draw(self, rows: &mut [Row], Column { triangle, x, edges, to_sample }: Column) {
        let [first, right, down] = edges;
        for (row, y) in rows.iter_mut().zip(0..) {
            let pixels = row.depths[x..][..LANES].iter_mut().zip(&mut row.ids[x..][..LANES]);
            for ((visible_depth, visible_id), lane) in pixels.zip(0..) {
                let values = first + right * lane + down * y;
                let at = to_sample + IVec2::new(lane, y) * SUBPIXELS;
                let depth = triangle.plane.at(at.x, at.y) | (values.x | values.y | values.z) >> 31;
                *visible_id = if depth > *visible_depth { triangle.id } else { *visible_id };
                *visible_depth = depth.max(*visible_depth);
            }
        }
    }
}

/// The same, operation for operation. The compiler does not find this form by itself.
#[cfg(target_arch = "x86_64")]
impl Spans for pulp::x86::V3 {
    #[inline(always)]
    fn draw(self, rows: &mut [Row], Column { triangle, x, edges, to_sample }: Column) {
        use bytemuck::cast;
        use pulp::{f32x8, i32x8};
        let ([first, right, down], plane) = (edges, triangle.plane);
        let all = |value: i32| -> i32x8 { cast([value; LANES]) };
        let all_floats = |value: f32| -> f32x8 { cast([value; LANES]) };
        let lanes: i32x8 = cast([0, 1, 2, 3, 4, 5, 6, 7]);
        macro_rules! ramp {
            ($start:expr, $step:expr) => {
                self.wrapping_add_i32x8(all($start), self.wrapping_mul_i32x8(lanes, all($step)))
            };
        }
        let mut values =
            [ramp!(first.x, right.x), ramp!(first.y, right.y), ramp!(first.z, right.z)];
        let xs = self.convert_i32x8_to_f32x8(ramp!(to_sample.x, SUBPIXELS));
        let mut ys = all(to_sample.y);
        let x = x.min(BIN as usize - LANES);
        for row in rows {
            let (slope, y) = (plane.slope, self.convert_i32x8_to_f32x8(ys));
            let at_row = self.mul_add_f32x8(all_floats(slope.y), y, all_floats(plane.anchor));
            let depth = cast(self.mul_add_f32x8(all_floats(slope.x), xs, at_row));
            let depth =
                self.min_i32x8(self.max_i32x8(depth, all(plane.farthest)), all(plane.nearest));
            let signs = self.or_i32x8(self.or_i32x8(values[0], values[1]), values[2]);
            let depth = self.or_i32x8(depth, self.shr_const_i32x8::<31>(signs));

            let depths: &mut [i32; LANES] = row.depths[x..].first_chunk_mut().expect("it fits");
            let ids: &mut [u32; LANES] = row.ids[x..].first_chunk_mut().expect("it fits");
            let wins = self.cmp_gt_i32x8(depth, cast(*depths));
            *ids = cast(self.select_i32x8(wins, all(triangle.id as i32), cast(*ids)));
            *depths = cast(self.max_i32x8(depth, cast(*depths)));

            for edge in 0..3 {
                values[edge] = self.wrapping_add_i32x8(values[edge], all(down[edge]));
            }
            ys = self.wrapping_add_i32x8(ys, all(SUBPIXELS));
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx2_draws_what_the_plain_loop_does() {
    use lanepipe_raster_kernels::rules::{Cull, Edges, ScreenVertex};
    use lanepipe_shading::sampling::{hash, unit_float};

    fn draw_all(spans: impl Spans) -> [([i32; 64], [u32; 64]); 16] {
        let mut rows = [Row { depths: [-1; 64], ids: [u32::MAX; 64] }; 16];
        for id in 0..100 {
            let corners = [0, 3, 6].map(|first| ScreenVertex {
                at: IVec2::new(hash(id, first) as i32, hash(id, first + 1) as i32) >> 19,
                depth: unit_float(hash(id, first + 2)).to_bits() as i32,
            });
            let triangle = Triangle::new(id, corners, Cull::None).unwrap();
            let Edges { at_origin, step_x, step_y } = Edges::new(triangle.corners, IVec2::ZERO);
            let (edges, to_sample) = ([at_origin, step_x, step_y], -triangle.corners[0]);
            spans.draw(
                &mut rows,
                Column { triangle: &triangle, x: id as usize % 57, edges, to_sample },
            );
        }
        rows.map(|row| (row.depths, row.ids))
    }
    let expected = draw_all(Plain);
    assert!(expected[0].1.iter().any(|&id| id != u32::MAX));
    assert!(pulp::x86::V3::try_new().is_none_or(|avx2| draw_all(avx2) == expected));
}
