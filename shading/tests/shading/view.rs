//! Rays and barycentrics, against the projection that `View` documents.

use glam::{DVec2, DVec3, Vec2, Vec3, vec2, vec3};
use lanepipe_shading::View;

fn view(orthographic: u32) -> View {
    View {
        eye: vec3(1.0, 2.0, 5.0),
        right: vec3(0.8, 0.0, -0.6),
        up: Vec3::Y,
        forward: vec3(-0.6, 0.0, -0.8),
        scale: vec2(0.75, 1.5),
        near: 0.1,
        far: 100.0,
        width: 200,
        height: 100,
        orthographic,
    }
}

fn project(view: &View, point: DVec3) -> DVec2 {
    let along = |axis: Vec3| (point - view.eye.as_dvec3()).dot(axis.as_dvec3());
    let w = if view.is_orthographic() { 1.0 } else { along(view.forward) };
    let on_image = DVec2::new(along(view.right), -along(view.up)) * view.scale.as_dvec2() / w;
    (on_image * 0.5 + 0.5) * DVec2::new(view.width.into(), view.height.into())
}

#[test]
fn a_ray_passes_through_its_pixel_and_its_t_is_depth() {
    for view in [view(0), view(1)] {
        for at in [vec2(0.5, 0.5), vec2(100.0, 50.0), vec2(199.5, 20.25)] {
            let (origin, direction) = view.ray(at.x, at.y);
            let point = origin + direction * 7.0;
            assert!(project(&view, point.as_dvec3()).abs_diff_eq(at.as_dvec2(), 1e-3));
            assert!((view.depth(point) - 7.0).abs() < 1e-5);
        }
    }
}

#[test]
fn barycentrics_and_their_derivatives_project_back_to_the_pixel() {
    // The last corner is behind the eye.
    let corners = [vec3(-4.0, 0.0, 1.0), vec3(0.0, 4.0, -3.0), vec3(3.0, 1.0, 6.0)];
    for view in [view(0), view(1)] {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let pixel = |weights: DVec2| project(&view, a + (b - a) * weights.x + (c - a) * weights.y);
        let found = view.barycentrics(90.5, 60.5, corners);
        let at = found.at.as_dvec2();
        assert!(pixel(at).abs_diff_eq(DVec2::new(90.5, 60.5), 1e-3));
        for (derivative, step) in [(found.ddx, DVec2::X), (found.ddy, DVec2::Y)] {
            let moved = (pixel(at + derivative.as_dvec2() * 1e-5) - pixel(at)) / 1e-5;
            assert!(moved.abs_diff_eq(step, 1e-4), "{moved}");
        }
    }
}

#[test]
fn a_collapsed_triangle_gives_its_centroid() {
    assert_eq!(view(0).barycentrics(3.0, 4.0, [Vec3::ONE; 3]).at, Vec2::splat(1.0 / 3.0));
}
