//! Fetches the triangles and vertices of the pixels to come. In a large mesh, each pixel would else wait
//! for both in turn.

use std::hint::select_unpredictable;

use lanepipe_gradients_kernels::mesh::Indexer;
use lanepipe_gradients_kernels::pixels::Pixel;
use lanepipe_gradients_kernels::topology::head;
use lanepipe_lanes::prefetch;

/// In pixels, for vertices. Triangles are twice as far ahead.
const AHEAD: usize = 16;
/// Fewer triangles than this stay in the cache.
const MANY: u32 = 20_000;

fn is_large(indexer: &Indexer) -> bool {
    indexer.triangles.len() >= MANY
}

pub struct Lookahead<'a, T, R> {
    pub indexer: Indexer<'a>,
    /// The vertices' array, and its elements for each.
    pub values: (*const T, u32),
    /// The row of the triangle at a pixel's index.
    pub row: R,
}

impl<T, R: Fn(u32) -> u32> Lookahead<'_, T, R> {
    /// Call it before working on the first `count` of the `pixels` that are left.
    #[inline(always)]
    pub fn fetch(&self, pixels: &[Pixel], count: usize) {
        let Self { indexer, values: (values, each), row } = self;
        let Some(ahead) = pixels.get(AHEAD..2 * AHEAD + count).filter(|_| is_large(indexer)) else {
            return;
        };
        for (soon, later) in ahead.iter().zip(&ahead[AHEAD..]) {
            prefetch(indexer.triangles.as_ptr().wrapping_add(row(later.index) as usize));
            for corner in indexer.corners(soon.image, row(soon.index)).unwrap_or_default() {
                prefetch(values.wrapping_add(corner as usize * *each as usize));
            }
        }
    }
}

/// Fetches the first entries of these edges' lists in the topology's `table`. It takes one step in all
/// lists at a time, so that their cache misses overlap, and overwrites the `edges`.
pub fn fetch_lists(indexer: &Indexer, table: &[u32], edges: &mut [[u32; 2]]) {
    /// An edge's own two halves, and one of another edge.
    const STEPS: usize = 3;
    if !is_large(indexer) {
        return;
    }
    for [link, other] in &mut *edges {
        *link = head(*link, *other, indexer.triangles.len());
        prefetch(table.as_ptr().wrapping_add(*link as usize));
    }
    for _ in 0..STEPS {
        for [link, _] in &mut *edges {
            let next = table[*link as usize];
            *link = select_unpredictable((next as usize) < table.len(), next, *link);
            prefetch(table.as_ptr().wrapping_add(*link as usize));
            prefetch(indexer.triangles.as_ptr().wrapping_add(*link as usize / 3));
        }
    }
}
