//! Hits against a test of their own in `f64`, which shares no code with the tracer's.

use glam::{DVec3, Vec3};
use lanepipe_device::Device;
use lanepipe_raytrace::{Builder, Bvh, Hit, Ray};
use lanepipe_scenes::Scene;
use lanepipe_shading::sampling::{hash, unit_float};

use crate::devices;

fn noise(seed: u32, index: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| 2.0 * unit_float(hash(hash(seed, axis), index)) - 1.0))
}

fn closest(device: &Device, triangles: &[[Vec3; 3]], rays: &[Ray]) -> Vec<Hit> {
    let indices = (0..triangles.len() as u32).map(|id| [3 * id, 3 * id + 1, 3 * id + 2]);
    let scene = Scene::new(triangles.concat(), indices.collect()).unwrap();
    Bvh::build(device, &scene, Builder::Sah).unwrap().closest(rays).unwrap()
}

/// `(t, u, v)` in the triangle's plane by Cramer's rule, and the cosine with its normal.
fn solve(ray: &Ray, corners: [Vec3; 3]) -> (DVec3, f64) {
    let ([a, b, c], direction) = (corners.map(DVec3::from), ray.direction.as_dvec3());
    let (normal, offset) = ((b - a).cross(c - a), ray.origin.as_dvec3() - a);
    let across = direction.cross(offset);
    let solution = DVec3::new(normal.dot(offset), -(c - a).dot(across), (b - a).dot(across));
    (solution / -normal.dot(direction), normal.normalize().dot(direction.normalize()).abs())
}

#[test]
fn t_u_and_v_are_those_of_f64() {
    let corner = |index| noise(0, index / 3) + 0.5 * noise(1, index);
    let triangles = Vec::from_iter((0..200).map(|id| [0, 1, 2].map(|k| corner(3 * id + k))));
    let rays = Vec::from_iter((0..2000).map(|i| Ray::new(1.5 * noise(2, i), noise(3, i))));
    for device in devices() {
        let hits = closest(&device, &triangles, &rays);
        assert!(hits.iter().filter(|hit| hit.is_hit()).count() > 500);
        for (ray, hit) in rays.iter().zip(hits) {
            for (id, &corners) in (0..).zip(&triangles) {
                let (exact, cos) = solve(ray, corners);
                let error = 2e-5 / cos;
                if id == hit.id {
                    let found = Vec3::new(hit.t, hit.u, hit.v).as_dvec3();
                    assert!(found.abs_diff_eq(exact, error), "{ray:?}: {found}, not {exact}");
                }
                let margin = exact.min_element().min(1.0 - exact.y - exact.z);
                assert!(
                    margin < error || exact.x > f64::from(hit.t) - error,
                    "{ray:?} misses {id}"
                );
            }
        }
    }
}

#[test]
fn a_ray_in_a_triangles_plane_hits_it_only_where_it_is() {
    let mut hit_count = 0;
    for seed in 0..200 {
        let [a, b, c] = [0, 1, 2].map(|corner| noise(seed, corner));
        let in_plane = |weights: Vec3| a + (b - a) * weights.x + (c - a) * weights.y;
        let ray = |index| {
            let (from, to) =
                (in_plane(3.0 * noise(!seed, index)), in_plane(noise(seed, 9 + index)));
            Ray::new(from, to - from)
        };
        let rays = Vec::from_iter((0..200).map(ray));
        for (ray, hit) in rays.iter().zip(closest(&Device::Cpu, &[[a, b, c]], &rays)) {
            if hit.is_hit() {
                let gap =
                    in_plane(Vec3::new(hit.u, hit.v, 0.0)) - ray.origin - ray.direction * hit.t;
                assert!(
                    gap.length() < 1e-4 && hit.u + hit.v < 1.0 + 1e-6,
                    "{seed}, {ray:?}: {gap}"
                );
                hit_count += 1;
            }
        }
    }
    assert!(hit_count > 100, "{hit_count}");
}
