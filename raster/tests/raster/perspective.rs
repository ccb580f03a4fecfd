//! Projection, clipping, depth and barycentrics against rays cast in `f64`.

use glam::DVec3;
use lanepipe_device::Device;
use lanepipe_raster::conformance::inputs::{self, Random};
use lanepipe_raster::{NO_TRIANGLE, Options, Outputs};
use lanepipe_scenes::Scene;
use lanepipe_shading::View;

use crate::draw;

/// The id, distance and weights of the nearest triangle between the near and far planes.
fn cast(scene: &Scene, view: &View, x: u32, y: u32) -> Option<(u32, f64, [f64; 2])> {
    let across = |pixel: u32, of: u32, scale: f32| {
        ((f64::from(pixel) + 0.5) / f64::from(of) * 2.0 - 1.0) / f64::from(scale)
    };
    let aside = view.right.as_dvec3() * across(x, view.width, view.scale.x)
        - view.up.as_dvec3() * across(y, view.height, view.scale.y);
    let (eye, forward) = (view.eye.as_dvec3(), view.forward.as_dvec3());
    let (origin, direction) =
        if view.is_orthographic() { (eye + aside, forward) } else { (eye, forward + aside) };
    let hits = (0..).zip(scene.triangles()).filter_map(|(id, indices)| {
        let [a, b, c]: [DVec3; 3] =
            indices.map(|index| scene.positions()[index as usize].as_dvec3() - origin);
        let weights = DVec3::new(
            b.cross(c).dot(direction),
            c.cross(a).dot(direction),
            a.cross(b).dot(direction),
        );
        let weights = weights / weights.element_sum();
        let distance = (a * weights.x + b * weights.y + c * weights.z).dot(forward);
        let is_hit = weights.min_element() >= 0.0
            && (f64::from(view.near)..f64::from(view.far)).contains(&distance);
        is_hit.then_some((id, distance, [weights.y, weights.z]))
    });
    hits.min_by(|a, b| a.1.total_cmp(&b.1))
}

#[test]
fn pictures_agree_with_cast_rays() {
    let (mut covered, mut wrong) = (0, 0);
    for seed in 0..40 {
        let mut random = Random::new(seed);
        let (scene, view) = (
            inputs::soup(&mut random, 150).unwrap(),
            inputs::shot(&mut random, 100).unwrap().view(),
        );
        // An orthographic depth is no finer than the far plane's distance allows.
        let view =
            View { far: view.far.min(if view.is_orthographic() { 100.0 } else { 1e6 }), ..view };
        let images = draw(
            &Device::Cpu,
            &scene,
            &view,
            Options::default().outputs(Outputs::IDS | Outputs::DEPTH | Outputs::BARYCENTRICS),
        );
        for (index, &id) in images.ids.iter().enumerate() {
            let Some((hit, distance, weights)) =
                cast(&scene, &view, index as u32 % view.width, index as u32 / view.width)
            else {
                wrong += u32::from(id != NO_TRIANGLE);
                continue;
            };
            let is_near = |found: f32, expected: f64| {
                (f64::from(found) - expected).abs() <= 2e-3 * expected.max(1.0)
            };
            let [u, v] = images.barycentrics[index];
            covered += 1;
            wrong += u32::from(
                !(id == hit
                    && is_near(images.depth[index], distance)
                    && is_near(u, weights[0])
                    && is_near(v, weights[1])),
            );
        }
    }
    // Snapping moves edges by up to 1/512 pixel, so a few samples change sides.
    assert!(covered > 50_000 && wrong * 500 < covered, "{wrong} of {covered} pixels differ");
}
