//! Where rays along one axis cross the mesh, sorted by column.

use std::ops::Range;

use glam::IVec3;
use lanepipe_scenes::Result;
use lanepipe_scenes::memory::zeros;
use lanepipe_voxel_kernels::rules::crossing::{Axis, Projection, centres, cross_far_row, rays};
use lanepipe_voxel_kernels::stages::Input;
use rayon::prelude::*;

use crate::Mode;

/// Each crossing is filed under the first voxel past it along its ray, which may be one beyond the grid.
pub struct Columns {
    /// Sorted. From the top: the column `(x, y)`, then z in 15 bits, then whether the ray enters a front.
    crossings: Vec<u64>,
    /// The first crossing of each column, and the end of the last.
    starts: Vec<usize>,
    columns_per_x: i32,
}

impl Columns {
    pub fn new(input: &Input, axis: Axis) -> Result<Self> {
        let (size, columns_per_x) = (input.lattice.size, input.lattice.size.y + 1);
        let key = |voxel: IVec3, enters: bool| {
            let IVec3 { x, y, z } = voxel.clamp(IVec3::ZERO, size);
            ((x * columns_per_x + y) as u64) << 16 | (z as u64) << 1 | u64::from(enters)
        };
        let add = |mut found: Vec<u64>, id| {
            for_each_crossing(input, id, axis, |voxel, enters| found.push(key(voxel, enters)));
            found
        };
        let ids = (0..input.mesh.triangle_count()).into_par_iter();
        let mut crossings: Vec<u64> = ids.fold(Vec::new, add).flatten_iter().collect();
        crossings.par_sort_unstable();

        let mut starts = zeros::<usize>(((size.x + 1) * columns_per_x) as usize + 1)?;
        crossings.iter().for_each(|crossing| starts[(crossing >> 16) as usize] += 1);
        starts.iter_mut().fold(0, |sum, start| sum + std::mem::replace(start, sum));
        Ok(Self { crossings, starts, columns_per_x })
    }

    /// The number of all crossings.
    pub fn count(&self) -> usize {
        self.crossings.len()
    }

    /// The indices of a column's crossings among all.
    pub fn indices(&self, x: i32, y: i32) -> Range<usize> {
        let column = (x * self.columns_per_x + y) as usize;
        self.starts[column]..self.starts[column + 1]
    }

    /// The stretches of a column of `height` before, between and after its crossings, each with its
    /// winding number. Some may be empty.
    pub fn runs(&self, x: i32, y: i32, height: i32) -> impl Iterator<Item = (Range<i32>, i32)> {
        let steps = self.crossings[self.indices(x, y)].iter();
        let steps = steps.map(|&crossing| (z_of(crossing), if crossing & 1 == 1 { 1 } else { -1 }));
        steps.chain([(height, 0)]).scan((0, 0), |(start, winding), (end, step)| {
            let run = (*start..end, *winding);
            (*start, *winding) = (end, *winding + step);
            Some(run)
        })
    }

    /// Whether each voxel of `run` in a column has a crossing.
    pub fn covers(&self, x: i32, y: i32, mut run: Range<i32>) -> bool {
        for &crossing in &self.crossings[self.indices(x, y)] {
            run.start += i32::from(z_of(crossing) == run.start);
        }
        run.is_empty()
    }
}

fn z_of(crossing: u64) -> i32 {
    i32::from(crossing as u16 >> 1)
}

fn for_each_crossing(input: &Input, id: u32, axis: Axis, mut visit: impl FnMut(IVec3, bool)) {
    let (triangle, lattice) = (input.triangle(id), &input.lattice);
    let (rows, columns) =
        rays(centres(triangle.voxel_bounds(lattice, Mode::Solid), input.slab.voxels), axis);
    if rows.is_empty() || !triangle.is_drawn(lattice) {
        return;
    }
    let [a, b, c] = triangle.far_corners(lattice).map(|corner| axis.turn(corner).map(i128::from));
    let enters = (b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0]);
    let near = triangle.is_near(lattice).then(|| triangle.near_corners(lattice));
    let near = near.map(|corners| Projection::new(corners, axis, lattice));
    for u in rows {
        let cross = |v, w| visit(axis.turn_back([u, v, w]), enters);
        match &near {
            Some(projection) => projection.cross_row(u, columns.clone(), cross),
            None => cross_far_row(&triangle, lattice, axis, (u, columns.clone()), cross),
        }
    }
}
