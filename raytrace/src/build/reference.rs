//! Triangles as the SAH builders see them: boxes in SIMD registers.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4, Vec4Swizzles};
use lanepipe_raytrace_kernels::bounds::Aabb;
use rayon::prelude::*;

/// Loops over more references than this are shared among threads.
pub(super) const CHUNK: usize = 1 << 15;

/// A box. The fourth SIMD lanes mean nothing.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extent {
    pub(super) low: Vec4,
    pub(super) high: Vec4,
}

impl Extent {
    pub(super) const EMPTY: Self =
        Self { low: Vec4::splat(Aabb::EMPTY.low.x), high: Vec4::splat(Aabb::EMPTY.high.x) };

    #[inline(always)]
    pub(super) fn of_point(point: Vec4) -> Self {
        Self { low: point, high: point }
    }

    #[inline(always)]
    pub(super) fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline(always)]
    pub(super) fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    #[inline(always)]
    pub(super) fn size(self) -> Vec4 {
        (self.high - self.low).max(Vec4::ZERO)
    }

    #[inline(always)]
    pub(super) fn half_area(self) -> f32 {
        let faces = self.size() * self.size().yzxw();
        faces.x + faces.y + faces.z
    }

    pub(super) fn aabb(self) -> Aabb {
        Aabb { low: self.low.truncate(), high: self.high.truncate() }
    }
}

/// The box of a triangle or of a piece of one, with half of its id in each fourth lane. As floats
/// the halves are never subnormal, which would slow all arithmetic on the box.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Reference(pub(super) Extent);

impl Reference {
    #[inline(always)]
    pub(super) fn new(low: Vec3, high: Vec3, id: u32) -> Self {
        Self(Extent {
            low: low.extend(f32::from(id as u16)),
            high: high.extend(f32::from((id >> 16) as u16)),
        })
    }

    #[inline(always)]
    pub(super) fn id(&self) -> u32 {
        self.0.low.w as u32 | (self.0.high.w as u32) << 16
    }

    /// Twice the centre, which orders boxes as well.
    #[inline(always)]
    pub(super) fn centre(&self) -> Vec4 {
        self.0.low + self.0.high
    }
}

/// Sums up `references` with `of_chunk`, on several threads if they are many.
#[inline(always)]
pub(super) fn summarise<T: Send>(
    references: &[Reference],
    of_chunk: impl Fn(&[Reference]) -> T + Sync,
    join: impl Fn(T, T) -> T + Sync,
) -> T {
    if references.len() <= CHUNK {
        return of_chunk(references);
    }
    references.par_chunks(CHUNK).map(&of_chunk).reduce_with(&join).expect("there are chunks")
}

/// The box of what `part` takes from each reference.
#[inline(always)]
pub(super) fn extent_of(
    references: &[Reference],
    part: impl Fn(&Reference) -> Extent + Sync,
) -> Extent {
    let of_chunk = |chunk: &[Reference]| chunk.iter().map(&part).fold(Extent::EMPTY, Extent::union);
    summarise(references, of_chunk, Extent::union)
}

/// Moves the references that go left to the front, and counts them.
pub(super) fn partition(
    references: &mut [Reference],
    goes_left: &(impl Fn(&Reference) -> bool + Sync),
) -> usize {
    if references.len() < u64::BITS as usize {
        // A ballot tells which are misplaced, and those change places in pairs.
        let ballot = references.iter().rfold(0, |bits, it| bits << 1 | u64::from(goes_left(it)));
        let front = (1 << ballot.count_ones()) - 1;
        let (mut early, mut late) = (!ballot & front, ballot & !front);
        while early != 0 {
            references.swap(early.trailing_zeros() as usize, late.trailing_zeros() as usize);
            (early, late) = (early & (early - 1), late & (late - 1));
        }
        return ballot.count_ones() as usize;
    }
    if references.len() <= CHUNK {
        // Swapping every time is quicker than a branch that is taken at random.
        let mut left = 0;
        for i in 0..references.len() {
            // Field by field, since a whole reference would go by way of the stack.
            let (reference, Extent { low, high }) = (references[i], references[left].0);
            (references[i].0.low, references[i].0.high) = (low, high);
            references[left] = reference;
            left += usize::from(goes_left(&reference));
        }
        return left;
    }
    let (front, back) = references.split_at_mut(references.len() / 2);
    let (in_front, in_back) =
        rayon::join(|| partition(front, goes_left), || partition(back, goes_left));
    let (going_right, going_left) = (&mut front[in_front..], &mut back[..in_back]);
    let misplaced = going_right.len().min(in_back);
    let pairs = going_right[..misplaced]
        .par_chunks_mut(CHUNK)
        .zip(going_left[in_back - misplaced..].par_chunks_mut(CHUNK));
    pairs.for_each(|(a, b)| a.swap_with_slice(b));
    in_front + in_back
}
