//! Which triangles share an edge: a hash table of half-edges, with a linked list in each bucket.
//!
//! Half-edge `3 * row + k` is the edge of that triangle that faces its corner `k`. A thread puts one
//! triangle's three at the heads of their lists, with an atomic swap. So the order in a list depends on
//! the schedule, and a search must not.

use lanepipe_intrinsics::{Atomic, ReadOnly, kernel};

use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather};

/// The end of a list.
pub const END: u32 = u32::MAX;

/// A table has a link for each half-edge, and then as many buckets' heads.
#[inline(always)]
pub fn table_len(triangles: usize) -> usize {
    6 * triangles + 1
}

/// The place of the head for the edge between two vertices. The hash is linear, so that edges which
/// are neighbours in the mesh are neighbours in memory.
#[inline(always)]
pub fn head(a: u32, b: u32, triangles: u32) -> u32 {
    let hash = a.min(b).wrapping_mul(5).wrapping_add(a.max(b));
    3 * triangles + hash % (3 * triangles + 1)
}

/// The corners, beginning with corner `k`.
#[inline(always)]
pub fn from_corner<T>([a, b, c]: [T; 3], k: u32) -> [T; 3] {
    if k == 0 {
        [a, b, c]
    } else if k == 1 {
        [b, c, a]
    } else {
        [c, a, b]
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Build<'a> {
    pub triangles: ReadOnly<'a, [u32; 3]>,
    /// Its heads begin as [`END`].
    pub table: Atomic<'a, u32>,
}

kernel! { pub fn topology_build(Build<'a>) = gather, threads = THREADS }

impl PerPixel for Build<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        Images { count: 1, height: 1, width: self.triangles.len() }
    }
}

impl Gather for Build<'_> {
    #[inline(always)]
    fn gather(&self, Pixel { index: row, .. }: Pixel) {
        let corners = self.triangles.load(row);
        for k in 0..3 {
            let [_, a, b] = from_corner(corners, k);
            let head = head(a, b, self.triangles.len());
            self.table.store(3 * row + k, self.table.swap(head, 3 * row + k));
        }
    }
}

/// Whether the third vertex of any triangle with an edge between `a` and `b` `is_wanted`. It passes
/// over the triangle in `own_row`.
#[inline(always)]
pub fn any_neighbour(
    (triangles, table): (ReadOnly<[u32; 3]>, ReadOnly<u32>),
    own_row: u32,
    [a, b]: [u32; 2],
    is_wanted: impl Fn(u32) -> bool,
) -> bool {
    let (mut link, half_edges) = (head(a, b, triangles.len()), 3 * triangles.len());
    // The count ends a loop in a table that a caller has damaged.
    for _ in 0..half_edges {
        link = table.load(link);
        if link >= half_edges {
            break;
        }
        if link / 3 != own_row {
            let [third, from, to] = from_corner(triangles.load(link / 3), link % 3);
            if ((from == a) & (to == b) | (from == b) & (to == a)) && is_wanted(third) {
                return true;
            }
        }
    }
    false
}
