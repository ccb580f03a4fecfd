//! A scene of so few triangles that rays test the box of each.

use std::ops::Range;

use glam::Vec3;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::triangle::rows;

/// With more than this, a tree is faster.
const MOST_TRIANGLES: u32 = 64;
/// A triangle shares the box of the one before it if that grows by no more, as in a quad.
const MOST_GROWTH: f32 = 1.5;

#[derive(Debug)]
pub(super) struct List {
    /// Widened boxes, each with its part of `triangles`.
    pub boxes: Vec<(Aabb, Range<usize>)>,
    /// Ids, with the coordinates along each axis.
    pub triangles: Vec<(u32, [Vec3; 3])>,
    pub max_coordinate: f32,
}

impl List {
    pub fn new(mesh: &Mesh) -> Option<Self> {
        if mesh.triangles.len() > MOST_TRIANGLES {
            return None;
        }
        let (mut boxes, mut triangles) = (Vec::<(Aabb, Range<usize>)>::new(), Vec::new());
        for (id, corners) in
            (0..mesh.triangles.len()).filter_map(|id| Some((id, mesh.corners(id)?)))
        {
            let own = Aabb::of_triangle(corners);
            let fits = |last: Aabb| {
                last.union(own).half_area() <= MOST_GROWTH * last.half_area().min(own.half_area())
            };
            match boxes.last_mut() {
                Some((last, range)) if fits(*last) && range.len() == 1 => {
                    (*last, range.end) = (last.union(own), range.end + 1)
                }
                _ => boxes.push((own, triangles.len()..triangles.len() + 1)),
            }
            triangles.push((id, rows(corners)));
        }
        let all = boxes.iter().fold(Aabb::EMPTY, |all, it| all.union(it.0));
        boxes.iter_mut().for_each(|(bounds, _)| *bounds = bounds.widened());
        Some(Self { boxes, triangles, max_coordinate: all.max_coordinate().max_element() })
    }
}
