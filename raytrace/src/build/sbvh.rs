//! The SAH builder with spatial splits (Stich, Friedrich and Dietrich, 2009).
//!
//! Where the two sides of the best object split overlap, it also tries planes that cut triangles,
//! each side keeping a reference with the box of its own piece.

use glam::Vec3;
use lanepipe_device::Result;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;

use super::reference::{Extent, Reference, extent_of, summarise};
use super::sah::{self, Bins, Cut, Grid, ObjectSplit};
use super::{Group, Leaves, PACK, Tree, reinsert};

const BINS: usize = 16;
/// An overlap below this share of the scene's area is not worth the search.
const LEAST_OVERLAP: f32 = 1e-5;
/// Links have 31 bits.
const MOST_REFERENCES: usize = 1 << 31;

pub(super) fn build(mesh: &Mesh, leaves: Leaves) -> Result<Tree> {
    let references = sah::references(mesh)?.to_vec();
    let least_overlap = extent(&references).half_area() * LEAST_OVERLAP;
    let most = (2 * references.len()).min(MOST_REFERENCES);
    let budget = most - references.len();
    let mut tree = Tree::grow(Pieces { mesh, references, budget, least_overlap }, leaves, most)?;
    if tree.inner_count > 2 {
        let leaf_size = if leaves == Leaves::Packs { PACK as u32 } else { 1 };
        reinsert::improve(&mut tree.inner_nodes[..tree.inner_count], leaf_size);
    }
    Ok(tree)
}

fn extent(references: &[Reference]) -> Extent {
    extent_of(references, |reference| reference.0)
}

struct Pieces<'a> {
    mesh: &'a Mesh<'a>,
    references: Vec<Reference>,
    /// How many references the splits below may add.
    budget: usize,
    least_overlap: f32,
}

impl Group for Pieces<'_> {
    fn len(&self) -> usize {
        self.references.len()
    }

    fn ids(&self) -> impl Iterator<Item = u32> {
        self.references.iter().map(Reference::id)
    }

    /// The boxes get a margin, since cutting and the triangle test round at the scale of the whole
    /// triangle, not of the piece.
    fn bounds(&self) -> Aabb {
        self.references.iter().fold(Aabb::EMPTY, |all, reference| {
            let (piece, margin) = (reference.0.aabb(), self.mesh.bounds(reference.id()).margin());
            all.union(Aabb { low: piece.low - margin, high: piece.high + margin })
        })
    }

    fn split(mut self, leaves: Leaves) -> [Self; 2] {
        let object = ObjectSplit::best(&self.references, leaves);
        let [left, right] = match &object {
            Some(split) => split.apply(&mut self.references),
            None => self.references.as_mut_slice().halve(),
        };
        let (middle, sides) = (left.len(), [extent(left), extent(right)]);
        let overlap = sides[0].intersection(sides[1]);
        let overlaps = overlap.low.truncate().cmple(overlap.high.truncate()).all();
        if self.budget > 0 && overlaps && overlap.half_area() > self.least_overlap {
            let to_beat = object.map_or(f32::INFINITY, |split| split.cut.cost);
            if let Some(sides) = self.split_space(sides[0].union(sides[1]), to_beat, leaves) {
                return self.share_budget(sides);
            }
        }
        self.split_at(middle)
    }

    fn halve(mut self) -> [Self; 2] {
        let middle = self.references.as_mut_slice().halve()[0].len();
        self.split_at(middle)
    }
}

impl Pieces<'_> {
    fn split_at(self, middle: usize) -> [Self; 2] {
        let sides = [&self.references[..middle], &self.references[middle..]].map(<[_]>::to_vec);
        self.share_budget(sides)
    }

    /// The two sides of the best plane, if it costs less than `to_beat` and keeps to the budget.
    fn split_space(
        &self,
        all: Extent,
        to_beat: f32,
        leaves: Leaves,
    ) -> Option<[Vec<Reference>; 2]> {
        let grid = Grid::new(all, BINS);
        let chopped = summarise(&self.references, |chunk| self.chop(chunk, &grid), Chopped::join);
        let cut = chopped.bins.best_cut(&chopped.ends, leaves).filter(|cut| cut.cost < to_beat)?;
        let sides = self.distribute(&chopped, &grid, cut);
        let total = sides[0].len() + sides[1].len();
        (total <= self.len() + self.budget && sides.iter().all(|side| !side.is_empty()))
            .then_some(sides)
    }

    /// Cuts each reference at the planes between the bins that it spans.
    fn chop(&self, references: &[Reference], grid: &Grid) -> Chopped {
        let mut chopped = Chopped { bins: Bins::EMPTY, ends: [[0; BINS]; 3] };
        for reference in references {
            let corners = self.mesh.corners(reference.id());
            for axis in 0..3 {
                let (first, last) = span(grid, reference, axis);
                let boxes = &mut chopped.bins.boxes[axis];
                let mut rest = *reference;
                for (bin, extent) in boxes.iter_mut().enumerate().take(last).skip(first) {
                    let piece;
                    [piece, rest] = cut_piece(&rest, corners, axis, grid.plane(axis, bin + 1));
                    *extent = extent.union(piece.0);
                }
                boxes[last] = boxes[last].union(rest.0);
                chopped.bins.counts[axis][first] += 1;
                chopped.ends[axis][last] += 1;
            }
        }
        chopped
    }

    /// A reference that spans the plane is cut, unless it costs less whole on one side (the paper's
    /// unsplitting).
    fn distribute(
        &self,
        chopped: &Chopped,
        grid: &Grid,
        Cut { axis, bin, .. }: Cut,
    ) -> [Vec<Reference>; 2] {
        let (before, after) = chopped.bins.boxes[axis].split_at(bin);
        let mut boxes =
            [before, after].map(|bins| bins.iter().copied().fold(Extent::EMPTY, Extent::union));
        let mut counts = [&chopped.bins.counts[axis][..bin], &chopped.ends[axis][bin..]]
            .map(|counts| counts.iter().sum::<u32>() as f32);
        let mut sides = counts.map(|count| Vec::with_capacity(count as usize));
        for reference in &self.references {
            let (first, last) = span(grid, reference, axis);
            if last < bin || first >= bin {
                sides[usize::from(first >= bin)].push(*reference);
                continue;
            }
            let cost_whole = |side: usize| {
                let growth = boxes[side].union(reference.0).half_area() - boxes[side].half_area();
                growth * counts[side] - boxes[1 - side].half_area()
            };
            let side = usize::from(cost_whole(1) < cost_whole(0));
            if cost_whole(side) < 0.0 {
                boxes[side] = boxes[side].union(reference.0);
                counts[1 - side] -= 1.0;
                sides[side].push(*reference);
            } else {
                let corners = self.mesh.corners(reference.id());
                let [left, right] = cut_piece(reference, corners, axis, grid.plane(axis, bin));
                sides[0].push(left);
                sides[1].push(right);
            }
        }
        sides
    }

    /// Gives each side a share of what is left of the budget, in proportion to its references.
    fn share_budget(self, sides: [Vec<Reference>; 2]) -> [Self; 2] {
        let total = sides[0].len() + sides[1].len();
        let spare = self.len() + self.budget - total;
        sides.map(|references| Self {
            budget: spare * references.len() / total,
            references,
            ..self
        })
    }
}

/// Bins of pieces. Their counts are of the references that begin in each.
struct Chopped {
    bins: Bins<BINS>,
    ends: [[u32; BINS]; 3],
}

impl Chopped {
    fn join(mut self, other: Self) -> Self {
        for (ends, more) in self.ends.as_flattened_mut().iter_mut().zip(other.ends.as_flattened()) {
            *ends += more;
        }
        Self { bins: self.bins.join(other.bins), ends: self.ends }
    }
}

/// The first and the last bin of a reference. One with an empty box lies in bin 0.
fn span(grid: &Grid, Reference(extent): &Reference, axis: usize) -> (usize, usize) {
    let bin = |point| usize::from(grid.bins(point)[axis]);
    if extent.low[axis] > extent.high[axis] { (0, 0) } else { (bin(extent.low), bin(extent.high)) }
}

/// The pieces of a reference below and above a plane.
fn cut_piece(
    reference: &Reference,
    corners: Option<[Vec3; 3]>,
    axis: usize,
    plane: f32,
) -> [Reference; 2] {
    let whole = reference.0.aabb();
    let mut sides = [Aabb::EMPTY; 2];
    for (from, to) in corners.into_iter().flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]) {
        let is_above = from[axis] > plane;
        sides[usize::from(is_above)] = sides[usize::from(is_above)].union(Aabb::of_point(from));
        if is_above != (to[axis] > plane) {
            let mut crossing =
                from + (to - from) * ((plane - from[axis]) / (to[axis] - from[axis]));
            crossing[axis] = plane;
            sides = sides.map(|side| side.union(Aabb::of_point(crossing)));
        }
    }
    // A side that rounding leaves empty becomes a point, so that every piece has a box.
    sides.map(|side| {
        let low = side.low.clamp(whole.low, whole.high);
        Reference::new(low, side.high.clamp(low, whole.high), reference.id())
    })
}
