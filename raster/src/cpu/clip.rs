//! Clips one triangle, corner by corner.

use lanepipe_raster_kernels::rules::clip::{self, MAX_CORNERS, PLANES, Point};
use lanepipe_raster_kernels::rules::{ClipVertex, Cull, Triangle};

/// Calls `emit` for each piece of the triangle that is left.
pub fn clip(id: u32, vertices: [ClipVertex; 3], cull: Cull, emit: impl FnMut(Triangle)) {
    let parent = vertices.map(clip::point);
    let polygon = (0..PLANES).fold(Polygon::from_iter(parent), |it, plane| it.cut(plane));
    let corners = polygon.corners();
    if corners.iter().copied().all(clip::is_before_the_eye) {
        let plane = clip::depth_plane(parent);
        let piece = |pair: &[Point]| {
            clip::piece(id, [corners[0], pair[0], pair[1]].map(clip::snap), cull, plane)
        };
        corners.windows(2).skip(1).filter_map(piece).for_each(emit);
    }
}

#[derive(Default)]
struct Polygon {
    slots: [Point; MAX_CORNERS as usize],
    len: usize,
}

impl Polygon {
    fn corners(&self) -> &[Point] {
        &self.slots[..self.len]
    }

    fn cut(self, plane: u32) -> Self {
        let corners = self.corners();
        if corners.iter().all(|&corner| clip::is_inside(corner, plane)) {
            return self;
        }
        let edges = corners.last().into_iter().chain(corners).zip(corners);
        let kept = edges.flat_map(|(&from, &to)| {
            [clip::crossing(from, to, plane), clip::is_inside(to, plane).then_some(to)]
        });
        kept.flatten().collect()
    }
}

impl FromIterator<Point> for Polygon {
    /// Only rounding can make more corners than there is room for. Those are dropped.
    fn from_iter<I: IntoIterator<Item = Point>>(corners: I) -> Self {
        let mut polygon = Self::default();
        for (slot, corner) in polygon.slots.iter_mut().zip(corners) {
            *slot = corner;
            polygon.len += 1;
        }
        polygon
    }
}
