//! What cannot be reached from outside.
//!
//! Crossings cut each column into runs. Two runs side by side are connected, unless the mesh crosses
//! every link between their centres. Union-find then gives the runs that are connected to the outside.

use std::ops::Range;

use glam::IVec2;
use lanepipe_scenes::Result;
use lanepipe_scenes::memory::zeros;
use lanepipe_voxel_kernels::rules::crossing::Axis;
use lanepipe_voxel_kernels::stages::Input;

use super::columns::Columns;
use super::from_runs;
use crate::{Grid, Occupancy};

/// The set of a column's first and last run, which reach to infinity, and of all beside the grid.
const OUTSIDE: usize = 0;

pub fn fill(input: &Input, grid: &Grid) -> Result<Occupancy> {
    let [along_x, along_y, along_z] = Axis::ALL.map(|axis| Columns::new(input, axis));
    let (along_x, along_y, along_z, size) = (along_x?, along_y?, along_z?, input.lattice.size);
    // A run between two crossings has the index of the second as its number.
    let runs = |IVec2 { x, y }| {
        let Range { start, end } = along_z.indices(x, y);
        let number = move |index| if index == start || index == end { OUTSIDE } else { index };
        along_z.runs(x, y, size.z).map(|(run, _)| run).zip((start..).map(number))
    };

    let mut sets = Sets::new(along_z.count() + 1)?;
    for column in (0..size.x).flat_map(|x| (0..size.y).map(move |y| IVec2::new(x, y))) {
        for (run, number) in runs(column).filter(|&(_, number)| number != OUTSIDE) {
            for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
                let (beside, walls) =
                    (column + step, if step.x == 0 { &along_y } else { &along_x });
                let mut connect = |(other, other_number): (Range<i32>, usize)| {
                    let shared = run.start.max(other.start)..run.end.min(other.end);
                    let past_wall = column.max(beside);
                    if !shared.is_empty() && !walls.covers(past_wall.x, past_wall.y, shared) {
                        sets.join(number, other_number);
                    }
                };
                if beside.min_element() < 0 || beside.cmpge(size.truncate()).any() {
                    connect((0..size.z, OUTSIDE));
                } else {
                    runs(beside).for_each(connect);
                }
            }
        }
    }

    let roots = sets.into_roots();
    from_runs(grid, |x, y| {
        runs(IVec2::new(x, y)).filter(|&(_, number)| roots[number] != OUTSIDE).map(|(run, _)| run)
    })
}

/// Disjoint sets, each named by its least member.
struct Sets {
    parents: Vec<usize>,
}

impl Sets {
    fn new(len: usize) -> Result<Self> {
        let mut parents = zeros(len)?;
        parents.iter_mut().enumerate().for_each(|(member, parent)| *parent = member);
        Ok(Self { parents })
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
    }

    fn into_roots(mut self) -> Vec<usize> {
        for member in 0..self.parents.len() {
            self.parents[member] = self.parents[self.parents[member]];
        }
        self.parents
    }
}
