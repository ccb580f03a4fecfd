//! What the widened code gets ready-made.

/// The search among half-edges, in all lanes at once, so that their cache misses overlap.
pub mod topology {
    use lanepipe_gradients_kernels::topology::head;

    use super::super::lanes::prelude::*;

    #[inline(always)]
    pub fn from_corner<T: Blend>([a, b, c]: [T; 3], k: Uint) -> [T; 3] {
        k.equals(0).choose([a, b, c], k.equals(1).choose([b, c, a], [c, a, b]))
    }

    #[inline(always)]
    pub fn any_neighbour(
        (triangles, table): (Table<[u32; 3]>, Table<u32>),
        own_row: Uint,
        [a, b]: [Uint; 2],
        is_wanted: impl Fn(Uint) -> Mask,
    ) -> Mask {
        let (half_edges, ends) = (3 * triangles.len(), [a.lanes(), b.lanes()]);
        let mut link = Uint::from_fn(|lane| head(ends[0][lane], ends[1][lane], triangles.len()));
        let (mut is_searching, mut is_found) = (Mask::from(true), Mask::from(false));
        for _ in 0..half_edges {
            link = is_searching.choose(table.load(link), link);
            is_searching &= link.below(half_edges);
            if !is_searching.any() {
                break;
            }
            let row = Uint::new(link.lanes().map_each(|link| link / 3));
            let [third, from, to] = from_corner(triangles.load(row), link - 3 * row);
            let is_neighbour = is_searching
                & !row.equals(own_row)
                & (from.equals(a) & to.equals(b) | from.equals(b) & to.equals(a));
            if is_neighbour.any() {
                is_found |= is_neighbour & is_wanted(is_neighbour.choose(third, a));
                is_searching &= !is_found;
            }
        }
        is_found
    }
}
