//! The triangle/box test of Schwarz and Seidel (2010), solved for runs of cells.
//!
//! A cell overlaps a triangle unless one of 13 axes separates them: the three of the grid, the
//! triangle's normal, and the normals of its edges in each of three projections. Each of the last
//! ten confines the cell's centre to a `Band`, so no cell is tested on its own: a row `u` gets an
//! interval of columns `v`, and a column gets an interval of `z`.
//!
//! VoxelPipe runs its intervals along each triangle's dominant axis, where they are up to three
//! voxels long. Here they always run along z, the axis of a word. No projection of a triangle is
//! larger than its dominant one, so there are never more columns, and each costs one write.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3};
use lanepipe_intrinsics::bits::select_by_sign;
use lanepipe_intrinsics::float::{ceil, ceil_to_i32, floor_to_i32, fma};

use super::Mode;
use super::lattice::{Lattice, Triangle};
use super::number::{Coordinate, Real, max, min};
use crate::layout::{Region, TILE, TILE_SHIFT};

/// What voxels grow by, in lattice steps, so that rounding loses none: 1.25 for snapping and the
/// rest for the `f32` arithmetic here. At 4096^3 it is 0.003 voxels, and less in a smaller grid.
const SLACK_STEPS: f32 = 3.0;

/// A plane steeper than this is tested well enough by the edges of its projection along z.
const STEEPEST: f32 = (1u64 << 60) as f32;

/// The size and shape of the cells that are scanned.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cells {
    /// A cell is `1 << shift` lattice steps wide.
    shift: u32,
    /// A lattice step, in cells.
    step: f32,
    /// A cell's shape is the Minkowski sum of a cube and an octahedron, which have these half widths.
    cube: f32,
    octahedron: f32,
}

impl Cells {
    /// Whole voxels or, for a thin surface, the octahedra between their faces' centres.
    pub fn voxels(lattice: &Lattice, mode: Mode) -> Self {
        let step = 1.0 / (1 << lattice.shift) as f32;
        let (cube, octahedron) = if mode == Mode::Thin { (0.0, 0.5) } else { (0.5, 0.0) };
        Self { shift: lattice.shift, step, cube: cube + SLACK_STEPS * step, octahedron }
    }

    /// Tiles, with a margin of one voxel: enough for every mode.
    pub fn tiles(lattice: &Lattice) -> Self {
        let shift = lattice.shift + TILE_SHIFT;
        let cube = 0.5 + 1.0 / TILE as f32;
        Self { shift, step: 1.0 / (1 << shift) as f32, cube, octahedron: 0.0 }
    }

    /// The radius of the shape's projection onto an axis, given the sum and the largest of the magnitudes
    /// of that axis's components.
    #[inline(always)]
    fn radius(&self, sum: f32, largest: f32) -> f32 {
        fma(self.cube, sum, self.octahedron * largest)
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Interval {
    pub low: f32,
    pub high: f32,
}

impl Interval {
    const ALL: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY };

    /// Its intersection with `other`. `self.low` must not be negative.
    ///
    /// A GPU compares the bits as integers, of which Hopper takes three at once. Negative floats
    /// then order wrongly among themselves, which is harmless: as a low end they lose to this
    /// one's, and as a high end any of them means that nothing is left.
    #[inline(always)]
    fn within(self, other: Self) -> Self {
        if cfg!(target_arch = "nvptx64") {
            let [[low, high], [other_low, other_high]]: [[i32; 2]; 2] =
                bytemuck::cast([self, other]);
            return bytemuck::cast([low.max(other_low), high.min(other_high)]);
        }
        Self { low: max(self.low, other.low), high: min(self.high, other.high) }
    }

    /// Its part that lies in all `bands` at `t`.
    #[inline(always)]
    fn within_bands(self, [a, b, c]: &[Band; 3], t: f32) -> Self {
        self.within(a.at(t)).within(b.at(t)).within(c.at(t))
    }
}

/// The space between two parallel lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Band {
    slope: f32,
    at_zero: Interval,
}

impl Band {
    #[inline(always)]
    fn at(&self, t: f32) -> Interval {
        let Interval { low, high } = self.at_zero;
        Interval { low: fma(self.slope, t, low), high: fma(self.slope, t, high) }
    }

    /// A band for each edge of a triangle with corners `(t, s)`. A loop would not be unrolled for
    /// a GPU, and the corners would then live in memory.
    #[inline(always)]
    fn along_edges<R: Real>(
        [t0, t1, t2]: [R; 3],
        [s0, s1, s2]: [R; 3],
        cells: &Cells,
    ) -> [Self; 3] {
        [
            Self::along_edge([t0, t1, t2], [s0, s1, s2], cells),
            Self::along_edge([t1, t2, t0], [s1, s2, s0], cells),
            Self::along_edge([t2, t0, t1], [s2, s0, s1], cells),
        ]
    }

    /// The band between the edge through the first two corners and its parallel through the third, widened
    /// by a cell's radius. With both sides bounded, the winding does not matter.
    #[inline(always)]
    fn along_edge<R: Real>(t: [R; 3], s: [R; 3], cells: &Cells) -> Self {
        // An edge along s adds nothing to the triangle's box, so its band is endless.
        let run = t[1] - t[0];
        let is_upright = run == 0.0.into();
        let slope = (s[1] - s[0]) * (R::from(1.0) / if is_upright { 1.0.into() } else { run });
        let edge = (-slope).mul_add(t[0], s[0]).to_f32();
        let corner = (-slope).mul_add(t[2], s[2]).to_f32();
        let slope = slope.to_f32();
        let radius = cells.radius(1.0 + slope.abs(), max(1.0, slope.abs()));
        let radius = if is_upright { f32::INFINITY } else { radius };
        let (low, high) = (min(edge, corner) - radius, max(edge, corner) + radius);
        Self { slope, at_zero: Interval { low, high } }
    }
}

/// The ten bands of a triangle, in cells from the centre of the first cell of its box.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Bands {
    v_by_u: [Band; 3],
    z_by_u: [Band; 3],
    z_by_v: [Band; 3],
    /// The plane: `z` by `v` in row 0, and how that rises with each row.
    plane: Band,
    plane_by_u: f32,
}

impl Bands {
    #[inline(always)]
    fn new<C: Coordinate>(corners: [[C; 3]; 3], frame: Frame, cells: &Cells) -> Self {
        let centre = (frame.origin << cells.shift) + (1 << (cells.shift - 1));
        let relative = |[x, y, z]: [C; 3]| {
            let (u, v) = if frame.rows_are_y != 0 { (y, x) } else { (x, y) };
            (u - centre.x.into(), v - centre.y.into(), z - centre.z.into())
        };
        let (a, b, c) = (relative(corners[0]), relative(corners[1]), relative(corners[2]));
        let steps = [[a.0, b.0, c.0], [a.1, b.1, c.1], [a.2, b.2, c.2]];
        let real = |steps: C| steps.to_real() * cells.step.into();
        let reals = |[a, b, c]: [C; 3]| [real(a), real(b), real(c)];
        let (u, v, z) = (reals(steps[0]), reals(steps[1]), reals(steps[2]));

        // The normal is exact before it is rounded. In floats, a sliver's would be noise.
        let area = |s: [C; 3], t: [C; 3]| {
            C::product_to_real((s[1] - s[0]).times(t[2] - t[0]) - (s[2] - s[0]).times(t[1] - t[0]))
        };
        let normal = [area(steps[1], steps[2]), area(steps[2], steps[0]), area(steps[0], steps[1])];
        let (plane, plane_by_u) = Self::plane(normal, [u[0], v[0], z[0]], cells);
        Self {
            v_by_u: Band::along_edges(u, v, cells),
            z_by_u: Band::along_edges(u, z, cells),
            z_by_v: Band::along_edges(v, z, cells),
            plane,
            plane_by_u,
        }
    }

    #[inline(always)]
    fn plane<R: Real>(normal: [R; 3], [u, v, z]: [R; 3], cells: &Cells) -> (Band, f32) {
        if normal[2].magnitude() * STEEPEST.into() <= normal[0].magnitude() + normal[1].magnitude()
        {
            return (Band { slope: 0.0, at_zero: Interval::ALL }, 0.0);
        }
        let inverse = R::from(1.0) / normal[2];
        let (fall_u, fall_v) = (normal[0] * inverse, normal[1] * inverse);
        let middle = fall_u.mul_add(u, fall_v.mul_add(v, z)).to_f32();
        let (by_u, by_v) = (-fall_u.to_f32(), -fall_v.to_f32());
        let radius =
            cells.radius(1.0 + by_u.abs() + by_v.abs(), max(1.0, max(by_u.abs(), by_v.abs())));
        let at_zero = Interval { low: middle - radius, high: middle + radius };
        (Band { slope: by_v, at_zero }, by_u)
    }
}

/// A triangle's own coordinates `(u, v, z)`. They depend on its box in the whole grid alone, so
/// that every tile and slab rounds alike.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    /// The first cell of the box, as `(u, v, z)`.
    origin: IVec3,
    /// Rows cut the longer of x and y, so that a sliver's rows are all short.
    rows_are_y: u32,
}

impl Frame {
    #[inline(always)]
    fn new(whole: Region) -> Self {
        let rows_are_y = select_by_sign(whole.size().x - whole.size().y, 1, 0);
        let turned = Self { origin: IVec3::ZERO, rows_are_y };
        Self { origin: turned.turn(whole.first), ..turned }
    }

    /// From `(x, y, z)` to `(u, v, z)`, and back.
    #[inline(always)]
    fn turn(self, cell: IVec3) -> IVec3 {
        if self.rows_are_y != 0 { IVec3::new(cell.y, cell.x, cell.z) } else { cell }
    }
}

/// The cells that a triangle overlaps in some window, ready to be listed row by row.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Footprint {
    bands: Bands,
    frame: Frame,
    first_row: i32,
    pub rows: u32,
    columns: Interval,
    depths: Interval,
}

impl Footprint {
    /// `whole` is the triangle's box in the grid, and `window` the part of that to scan.
    #[inline(always)]
    pub fn new(
        triangle: &Triangle,
        lattice: &Lattice,
        cells: &Cells,
        whole: Region,
        window: Region,
    ) -> Self {
        if triangle.is_near(lattice) {
            return Self::of_near(triangle, lattice, cells, whole, window);
        }
        let frame = Frame::new(whole);
        Self::in_window(far_bands(triangle, lattice, frame, cells), frame, window)
    }

    /// The same, for a triangle that is known to be near.
    #[inline(always)]
    pub fn of_near(
        triangle: &Triangle,
        lattice: &Lattice,
        cells: &Cells,
        whole: Region,
        window: Region,
    ) -> Self {
        let frame = Frame::new(whole);
        Self::in_window(Bands::new(triangle.near_corners(lattice), frame, cells), frame, window)
    }

    #[inline(always)]
    fn in_window(bands: Bands, frame: Frame, window: Region) -> Self {
        let first = frame.turn(window.first) - frame.origin;
        let last = frame.turn(window.last) - frame.origin;
        Self {
            bands,
            frame,
            first_row: first.x,
            rows: (last.x + 1 - first.x).max(0) as u32,
            columns: Interval { low: first.y as f32, high: last.y as f32 },
            depths: Interval { low: first.z as f32, high: last.z as f32 },
        }
    }

    /// Makes its spans count cells from `corner`.
    #[inline(always)]
    pub fn relative_to(mut self, corner: IVec3) -> Self {
        self.frame.origin -= self.frame.turn(corner);
        self
    }

    /// Row number `index` of the window.
    #[inline(always)]
    pub fn row(&self, index: u32) -> Row {
        let Self { bands, frame, .. } = self;
        let row = self.first_row + index as i32;
        let u = row as f32;
        let columns = self.columns.within_bands(&bands.v_by_u, u);
        let plane = Band { slope: bands.plane_by_u, ..bands.plane }.at(u);
        // It is clamped so that a row far from the triangle cannot overflow the sum below.
        let v = ceil(min(columns.low, self.columns.high + 1.0));
        let start = frame.turn(frame.origin + IVec3::new(row, floor_to_i32(v), 0));
        Row {
            z_by_v: bands.z_by_v,
            plane: Band { at_zero: plane, ..bands.plane },
            depths: self.depths.within_bands(&bands.z_by_u, u),
            v,
            last_v: columns.high,
            column: start.truncate(),
            step: IVec2::new(frame.rows_are_y as i32, 1 - frame.rows_are_y as i32),
            origin_z: start.z,
        }
    }
}

// On the host this rare path is not inlined. On a GPU a call would move its arguments to memory.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
fn far_bands(triangle: &Triangle, lattice: &Lattice, frame: Frame, cells: &Cells) -> Bands {
    Bands::new(triangle.far_corners(lattice), frame, cells)
}

/// The spans of one row of a [`Footprint`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    z_by_v: [Band; 3],
    plane: Band,
    depths: Interval,
    v: f32,
    last_v: f32,
    /// The `(x, y)` of column `v`, and the step to the next column.
    column: IVec2,
    step: IVec2,
    origin_z: i32,
}

impl Row {
    /// The same row, or one with no spans.
    #[inline(always)]
    pub fn only_if(self, is_wanted: bool) -> Self {
        Self { last_v: if is_wanted { self.last_v } else { -1.0 }, ..self }
    }

    /// Calls `visit` with each column's span, and whether that has any cells. If not, only its x and y are
    /// valid.
    #[inline(always)]
    pub fn for_each_column(mut self, mut visit: impl FnMut(Span, bool)) {
        while self.v <= self.last_v {
            let (span, is_span) = self.step();
            visit(span, is_span);
        }
    }

    /// Calls `visit` with each cell of each span. It is one flat loop, so that lanes with long and
    /// with short spans work together. `flatten` would keep its state in local memory.
    #[inline(always)]
    pub fn for_each_cell(mut self, mut visit: impl FnMut(IVec3)) {
        let mut span = Span { first: IVec3::ZERO, last_z: -1 };
        loop {
            if span.first.z > span.last_z {
                let Some(next) = self.next() else { return };
                span = next;
            }
            if let Some(cell) = span.next() {
                visit(cell);
            }
        }
    }

    /// The next column's span, and whether it has any cells.
    #[inline(always)]
    fn step(&mut self) -> (Span, bool) {
        let (v, column) = (self.v, self.column);
        (self.v, self.column) = (v + 1.0, column + self.step);
        let z = self.depths.within(self.plane.at(v)).within_bands(&self.z_by_v, v);
        let first = column.extend(self.origin_z.wrapping_add(ceil_to_i32(z.low)));
        (Span { first, last_z: self.origin_z.wrapping_add(floor_to_i32(z.high)) }, z.low <= z.high)
    }
}

impl Iterator for Row {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        while self.v <= self.last_v {
            if let (span, true) = self.step() {
                return Some(span);
            }
        }
        None
    }

    // `for_each` comes here, and runs one flat loop.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Span) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        while self.v <= self.last_v {
            if let (span, true) = self.step() {
                folded = visit(folded, span);
            }
        }
        folded
    }
}

/// A run of cells along z. It is empty if `last_z` is one less than the first z.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: IVec3,
    pub last_z: i32,
}

impl Span {
    #[inline(always)]
    pub fn cell_count(&self) -> u32 {
        (self.last_z + 1 - self.first.z) as u32
    }
}

impl Iterator for Span {
    type Item = IVec3;

    #[inline(always)]
    fn next(&mut self) -> Option<IVec3> {
        let cell = self.first;
        self.first.z += 1;
        (cell.z <= self.last_z).then_some(cell)
    }
}
