//! How far a transformed mesh reaches, without transforming all its vertices.
//!
//! A grid of voxels and a camera depend on a scene's bounds, so those must be exact. The vertices
//! are kept in a tree of boxes, and a search skips each box that cannot beat its best so far.

use glam::{DVec3, Vec3};
use lanepipe_shading::tables::Transform;

use crate::Bounds;

const LEAF_POINTS: usize = 16;

pub(crate) struct PointTree {
    points: Vec<Vec3>,
    /// Node `i` halves its points between nodes `2 * i + 1` and `2 * i + 2`.
    boxes: Vec<Bounds>,
}

impl PointTree {
    pub fn new(mut points: Vec<Vec3>) -> Self {
        let mut boxes =
            vec![Bounds::EMPTY; 2 * points.len().div_ceil(LEAF_POINTS).next_power_of_two()];
        split(&mut points, 0, &mut boxes);
        Self { points, boxes }
    }

    /// A box around all points in the world, if there are any.
    pub fn world_box(&self, transform: &Transform) -> Option<Bounds> {
        (!self.points.is_empty()).then(|| world_box(self.boxes[0], transform))
    }

    /// Raises `best` to the greatest value of a point in the world. `most_in` gives the greatest
    /// value in a box.
    pub fn raise(&self, best: &mut f64, transform: &Transform, most_in: &impl Fn(Bounds) -> f64) {
        if !self.points.is_empty() {
            self.search(&self.points, 0, best, transform, most_in);
        }
    }

    fn search(
        &self,
        points: &[Vec3],
        node: usize,
        best: &mut f64,
        transform: &Transform,
        most_in: &impl Fn(Bounds) -> f64,
    ) {
        if points.len() <= LEAF_POINTS {
            let values =
                points.iter().map(|&point| most_in(Bounds::of_point(transform.point(point))));
            *best = values.fold(*best, f64::max);
            return;
        }
        let (low, high) = points.split_at(points.len() / 2);
        let mut children = [(low, 2 * node + 1), (high, 2 * node + 2)]
            .map(|(points, node)| (most_in(world_box(self.boxes[node], transform)), points, node));
        if children[0].0 < children[1].0 {
            children.reverse();
        }
        for (most, points, node) in children {
            if most > *best {
                self.search(points, node, best, transform, most_in);
            }
        }
    }
}

fn split(points: &mut [Vec3], node: usize, boxes: &mut [Bounds]) {
    boxes[node] = points.iter().copied().map(Bounds::of_point).fold(Bounds::EMPTY, Bounds::union);
    if points.len() > LEAF_POINTS {
        let (axis, middle) = (boxes[node].extent().max_position(), points.len() / 2);
        points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
        let (low, high) = points.split_at_mut(middle);
        split(low, 2 * node + 1, boxes);
        split(high, 2 * node + 2, boxes);
    }
}

/// It adds in the order of [`Transform::point`], and rounding keeps order, so it needs no margin.
fn world_box(Bounds { min, max }: Bounds, Transform(transform): &Transform) -> Bounds {
    let end = |pick: fn(DVec3, DVec3) -> DVec3| {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let column = transform.matrix3.col(axis);
            pick(column * f64::from(min[axis]), column * f64::from(max[axis]))
        });
        (x + y + z + transform.translation).as_vec3()
    };
    Bounds { min: end(DVec3::min), max: end(DVec3::max) }
}
