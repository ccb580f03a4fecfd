//! The binned surface area heuristic, or SAH (Wald, 2007). A ray hits a box about in proportion to its
//! area. So drop the boxes' centres into bins along each axis, and split between the two bins where area
//! times triangles, summed over both sides, is least.

use glam::Vec4;
use lanepipe_device::Result;
use lanepipe_device::cpu::dispatch;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_shading::sampling::hash;
use rayon::prelude::*;

use super::reference::{CHUNK, Extent, Reference, extent_of, partition, summarise};
use super::{Group, Leaves, Tree};
use crate::pages::Pages;

pub(super) fn build(mesh: &Mesh, leaves: Leaves) -> Result<Tree> {
    let mut references = references(mesh)?;
    let most = references.len();
    Tree::grow(Sampled::new(&mut references), leaves, most)
}

/// A reference to each whole triangle.
pub(super) fn references(mesh: &Mesh) -> Result<Pages<Reference>> {
    let mut references = Pages::zeroed(mesh.triangles.len() as usize)?;
    references.par_iter_mut().enumerate().with_min_len(CHUNK / 4).for_each(|(id, reference)| {
        let Aabb { low, high } = mesh.bounds(id as u32);
        *reference = Reference::new(low, high, id as u32);
    });
    Ok(references)
}

/// A large group is split by this many of its references, which finds nearly the same plane.
const SAMPLE: usize = 1024;
/// A giant's box has more than this share of the scene's area.
const GIANT: f32 = 1.0 / 256.0;

/// References, with copies of the giants among them. A sample would miss those, and a floor that
/// stayed among small triangles would swell every box above it.
struct Sampled<'a> {
    references: &'a mut [Reference],
    giants: Vec<Reference>,
}

impl<'a> Sampled<'a> {
    fn new(references: &'a mut [Reference]) -> Self {
        if references.len() < 2 * SAMPLE {
            return Self { references, giants: Vec::new() };
        }
        let least = GIANT * extent_of(references, |it| it.0).half_area();
        let all = references.par_iter().with_min_len(CHUNK).filter(|it| it.0.half_area() > least);
        let mut giants: Vec<_> = all.copied().collect();
        giants.par_sort_by(|a, b| b.0.half_area().total_cmp(&a.0.half_area()));
        giants.truncate(SAMPLE / 8);
        Self { references, giants }
    }

    fn without_giants(parts: [&'a mut [Reference]; 2]) -> [Self; 2] {
        parts.map(|references| Self { references, giants: Vec::new() })
    }
}

impl Group for Sampled<'_> {
    fn len(&self) -> usize {
        self.references.len()
    }

    fn ids(&self) -> impl Iterator<Item = u32> {
        self.references.iter().map(Reference::id)
    }

    fn bounds(&self) -> Aabb {
        self.references.bounds()
    }

    fn split(self, leaves: Leaves) -> [Self; 2] {
        let Self { references, giants } = self;
        let stride = references.len() / SAMPLE;
        let pick =
            |number: usize| references[number * stride + hash(0, number as u32) as usize % stride];
        let sample = (stride > 1)
            .then(|| Vec::from_iter((0..SAMPLE).map(pick).chain(giants.iter().copied())));
        let Some(split) = sample.and_then(|sample| ObjectSplit::best(&sample, leaves)) else {
            return Self::without_giants(references.split(leaves));
        };
        let ([left, right], giants) =
            (split.apply(references), giants.iter().partition(|it| split.goes_left(it)));
        [Self { references: left, giants: giants.0 }, Self { references: right, giants: giants.1 }]
    }

    fn halve(self) -> [Self; 2] {
        Self::without_giants(self.references.halve())
    }
}

impl Group for &mut [Reference] {
    fn len(&self) -> usize {
        <[_]>::len(self)
    }

    fn ids(&self) -> impl Iterator<Item = u32> {
        self.iter().map(Reference::id)
    }

    fn bounds(&self) -> Aabb {
        self.iter().fold(Extent::EMPTY, |all, reference| all.union(reference.0)).aabb()
    }

    fn split(self, leaves: Leaves) -> [Self; 2] {
        if self.len() == 2 {
            return self.split_at_mut(1).into();
        }
        match ObjectSplit::best(self, leaves) {
            Some(split) => split.apply(self),
            // All centres are one point, so any order will do.
            None => self.split_at_mut(self.len() / 2).into(),
        }
    }

    fn halve(self) -> [Self; 2] {
        let axis = centres(self).size().truncate().max_position();
        let middle = self.len() / 2;
        self.select_nth_unstable_by(middle, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
        self.split_at_mut(middle).into()
    }
}

fn centres(references: &[Reference]) -> Extent {
    extent_of(references, |reference| Extent::of_point(reference.centre()))
}

/// Equal bins along each axis of a box.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    low: Vec4,
    scale: Vec4,
}

impl Grid {
    #[inline(always)]
    pub(super) fn new(extent: Extent, bins: usize) -> Self {
        // Where the box has no size, everything falls into bin 0.
        let size = extent.size().max(Vec4::splat(1e-30));
        Self { low: extent.low, scale: Vec4::splat(bins as f32 - 0.01) / size }
    }

    /// Adding this rounds a float and leaves the integer in its low bits, four at once.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

    /// The bins of a point in the box, plus [`Self::ROUNDER`].
    #[inline(always)]
    fn rounded(&self, point: Vec4) -> Vec4 {
        (point - self.low) * self.scale - 0.4999 + Self::ROUNDER
    }

    /// The bins of a point in the box.
    #[inline(always)]
    pub(super) fn bins(&self, point: Vec4) -> [u8; 4] {
        self.rounded(point).to_array().map(|bin| bin.to_bits() as u8)
    }

    /// Where a bin begins.
    pub(super) fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.low[axis] + bin as f32 / self.scale[axis]
    }
}

/// What has fallen into `N` bins along each axis.
pub(super) struct Bins<const N: usize> {
    pub(super) boxes: [[Extent; N]; 3],
    pub(super) counts: [[u32; N]; 3],
}

/// A cut before one of the bins.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) cost: f32,
    pub(super) axis: usize,
    pub(super) bin: usize,
}

impl<const N: usize> Bins<N> {
    pub(super) const EMPTY: Self = Self { boxes: [[Extent::EMPTY; N]; 3], counts: [[0; N]; 3] };

    pub(super) fn join(mut self, other: Self) -> Self {
        for axis in 0..3 {
            for bin in 0..N {
                self.boxes[axis][bin] = self.boxes[axis][bin].union(other.boxes[axis][bin]);
                self.counts[axis][bin] += other.counts[axis][bin];
            }
        }
        self
    }

    /// The cheapest cut with something on both sides. The right side is counted from `ends`, which says for
    /// each bin how many references end in it.
    #[inline(always)]
    pub(super) fn best_cut(&self, ends: &[[u32; N]; 3], leaves: Leaves) -> Option<Cut> {
        let cost = |extent: Extent, count: u32| {
            if count == 0 {
                f32::INFINITY
            } else {
                extent.half_area() * leaves.needed(count) as f32
            }
        };
        // The cut's index is packed below the cost, so that one minimum finds both with no branch.
        let mut best = u64::MAX;
        for (axis, boxes) in self.boxes.iter().enumerate() {
            let (mut right_costs, mut right, mut count) = ([0.0; N], Extent::EMPTY, 0);
            for bin in (1..N).rev() {
                (right, count) = (right.union(boxes[bin]), count + ends[axis][bin]);
                right_costs[bin] = cost(right, count);
            }
            let (mut left, mut count) = (Extent::EMPTY, 0);
            for bin in 1..N {
                (left, count) = (left.union(boxes[bin - 1]), count + self.counts[axis][bin - 1]);
                let total = cost(left, count) + right_costs[bin];
                best = best.min(u64::from(total.to_bits()) << 32 | (axis * N + bin) as u64);
            }
        }
        let (cost, place) = (f32::from_bits((best >> 32) as u32), best as u32 as usize);
        cost.is_finite().then_some(Cut { cost, axis: place / N, bin: place % N })
    }
}

/// A split that sends each reference whole to one side.
#[derive(Clone, Copy)]
pub(super) struct ObjectSplit {
    grid: Grid,
    pub(super) cut: Cut,
}

impl ObjectSplit {
    /// There is none if all centres are one point.
    pub(super) fn best(references: &[Reference], leaves: Leaves) -> Option<Self> {
        // Most groups are small, and sweeping a bin costs about as much as filling it twice.
        match references.len() {
            ..=8 => Self::with_bins::<4>(references, leaves),
            9..=64 => Self::with_bins::<8>(references, leaves),
            65..=512 => Self::with_bins::<16>(references, leaves),
            _ => Self::with_bins::<32>(references, leaves),
        }
    }

    fn with_bins<const N: usize>(references: &[Reference], leaves: Leaves) -> Option<Self> {
        let grid = Grid::new(centres(references), N);
        let fill = |chunk: &[Reference]| {
            dispatch(
                #[inline(always)]
                || {
                    let mut bins = Bins::<N>::EMPTY;
                    for reference in chunk {
                        let places = grid.rounded(reference.centre());
                        for axis in 0..3 {
                            let bin = places[axis].to_bits() as usize % N;
                            bins.boxes[axis][bin] = bins.boxes[axis][bin].union(reference.0);
                            bins.counts[axis][bin] += 1;
                        }
                    }
                    bins
                },
            )
        };
        let bins = summarise(references, fill, Bins::join);
        dispatch(
            #[inline(always)]
            || bins.best_cut(&bins.counts, leaves),
        )
        .map(|cut| Self { grid, cut })
    }

    #[inline(always)]
    fn goes_left(&self, reference: &Reference) -> bool {
        let limit = Vec4::splat(Grid::ROUNDER + self.cut.bin as f32);
        self.grid.rounded(reference.centre()).cmplt(limit).bitmask() & 1 << self.cut.axis != 0
    }

    pub(super) fn apply<'a>(&self, references: &'a mut [Reference]) -> [&'a mut [Reference]; 2] {
        let own = *self;
        let left = partition(references, &move |reference| own.goes_left(reference));
        references.split_at_mut(left).into()
    }
}
