//! Frustum culling of instances, by their boxes.

use glam::{DVec3, Vec2};
use lanepipe_scenes::{Bounds, Instancing};
use lanepipe_shading::View;

use crate::plan::Plan;

/// Far more than the rounding in a vertex's projection, as a share of its distance from the eye.
const SLACK: f64 = 1e-5;

/// The instances that may cover a sample, in order.
pub fn visible_instances(
    instancing: &Instancing,
    Plan { view, options, .. }: &Plan,
) -> impl Iterator<Item = u32> {
    let (planes, eye) = (planes(view, options.lens.shift), view.eye.as_dvec3());
    let is_outside = move |Bounds { min, max }: Bounds| {
        let (low, high) = (min.as_dvec3() - eye, max.as_dvec3() - eye);
        let distance = low.abs().max(high.abs()).length();
        planes.iter().any(|&(normal, offset)| {
            let least = (normal * low).min(normal * high).element_sum() + offset;
            least > SLACK * (normal.length() * distance + offset.abs())
        })
    };
    (0..)
        .zip(&instancing.boxes)
        .filter(move |&(_, &bounds)| !is_outside(bounds))
        .map(|(instance, _)| instance)
}

/// A point `p` from the eye is beyond a plane if `normal . p + offset` is above 0.
fn planes(view: &View, shift: Vec2) -> [(DVec3, f64); 6] {
    let (forward, near, far) = (view.forward.as_dvec3(), f64::from(view.near), f64::from(view.far));
    let side = |axis: DVec3, pixels: u32, shift: f32| {
        // A pixel to spare, since snapping moves a vertex.
        let half = 1.0 + 2.0 * f64::from(1.0 + shift) / f64::from(pixels);
        if view.is_orthographic() { (axis, -half) } else { (axis - forward * half, 0.0) }
    };
    let (right, up) = ((view.right * view.scale.x).as_dvec3(), (view.up * view.scale.y).as_dvec3());
    // An orthographic depth is rounded at the scale of the far plane.
    let near = if view.is_orthographic() { near - SLACK * far } else { near };
    [
        side(right, view.width, -shift.x),
        side(-right, view.width, shift.x),
        side(up, view.height, shift.y),
        side(-up, view.height, -shift.y),
        (-forward, near),
        (forward, -far),
    ]
}
