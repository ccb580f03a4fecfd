//! The BSDF against glTF's formulas in `f64`, numerical integration, and the laws of optics.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec3, vec3};
use lanepipe_shading::sampling::Sampler;
use lanepipe_shading::{Bsdf, Scattering, Surface};

const COLOR: Vec3 = vec3(0.9, 0.5, 0.2);

fn surface(color: Vec3, metallic: f32, roughness: f32) -> Surface {
    let mut surface = Surface::diffuse(color, Vec3::Z);
    (surface.metallic, surface.roughness, surface.specular) = (metallic, roughness, 1.0);
    surface
}

fn glass(roughness: f32, solid: bool) -> Surface {
    let mut surface = surface(Vec3::ONE, 0.0, roughness);
    (surface.transmission, surface.solid) = (1.0, solid);
    surface
}

fn direction(cos: f64, turns: f64) -> Vec3 {
    let (sin, (y, x)) = ((1.0 - cos * cos).sqrt(), (turns * TAU).sin_cos());
    DVec3::new(sin * x, sin * y, cos).as_vec3()
}

fn samples(bsdf: Bsdf, count: u32) -> impl Iterator<Item = (Vec3, Scattering)> {
    let samplers = (0..count).map(|sample| Sampler::new(1, sample, 0));
    samplers.filter_map(move |sampler| bsdf.sample(sampler.point(0).x, sampler.point(1)))
}

/// The share of the viewer's rays that is reflected, and the share that is transmitted.
fn albedo(surface: &Surface, cos: f64) -> [f64; 2] {
    const COUNT: u32 = 40_000;
    let mut sums = [0.0; 2];
    for (into, scattering) in samples(Bsdf::new(surface, direction(cos, 0.1)), COUNT) {
        let crossed = f64::from(into.z) * cos < 0.0;
        let eta = if cos > 0.0 { surface.ior } else { 1.0 / surface.ior };
        let from_radiance = if crossed && surface.solid { eta * eta } else { 1.0 };
        sums[usize::from(crossed)] +=
            f64::from(scattering.value.x / scattering.pdf * from_radiance);
    }
    sums.map(|sum| sum / f64::from(COUNT))
}

/// Appendix B of the glTF 2.0 specification, with height-correlated visibility, times the cosine.
fn gltf_brdf(color: DVec3, metallic: f64, roughness: f64, v: DVec3, l: DVec3) -> DVec3 {
    let (h, a2) = ((v + l).normalize(), roughness.powi(4));
    let d = a2 / (PI * (h.z * h.z * (a2 - 1.0) + 1.0).powi(2));
    let lambda = |w: DVec3| ((1.0 + a2 * (1.0 / (w.z * w.z) - 1.0)).sqrt() - 1.0) / 2.0;
    let specular = d / (1.0 + lambda(v) + lambda(l)) / (4.0 * v.z * l.z);
    let schlick = |f0: DVec3| f0 + (1.0 - f0) * (1.0 - v.dot(h)).powi(5);
    let coat = schlick(DVec3::splat(0.04));
    let dielectric = (1.0 - coat) * color / PI + coat * specular;
    dielectric.lerp(schlick(color) * specular, metallic) * l.z
}

#[test]
fn dielectrics_follow_the_gltf_brdf_and_metals_scale_it() {
    for case in 0..2000 {
        let [material, out, into] = [0, 1, 2].map(|d| Sampler::new(2, case, 0).point(d).as_dvec2());
        let [out, into] = [out, into].map(|u| direction(0.01 + 0.99 * u.x, u.y));
        let (metallic, roughness) = (material.x.round(), 0.05 + 0.95 * material.y);
        let bsdf = Bsdf::new(&surface(COLOR, metallic as f32, roughness as f32), out);
        let ratio = |into: Vec3| {
            let exact = gltf_brdf(COLOR.as_dvec3(), metallic, roughness, out.into(), into.into());
            bsdf.evaluate(into).value.as_dvec3() / exact
        };
        let scale = if metallic == 1.0 { ratio(Vec3::Z) } else { DVec3::ONE };
        assert!((ratio(into) / scale).abs_diff_eq(DVec3::ONE, 1e-3), "case {case}");
    }
}

#[test]
fn samples_follow_the_density_by_chi_square() {
    const BINS: usize = 12;
    const FINE: usize = 40;
    const COUNT: u32 = 60_000;
    let mut mixed = surface(COLOR, 0.3, 0.6);
    (mixed.transmission, mixed.solid) = (0.5, true);
    let plastic = surface(COLOR, 0.0, 0.5);
    let level = [plastic, surface(COLOR, 1.0, 0.5), glass(0.5, false), glass(0.7, true), mixed];
    let mut tilted = [plastic, glass(0.5, false), mixed];
    tilted.iter_mut().for_each(|surface| surface.normal = direction(0.85, 0.2));
    for surface in level.into_iter().chain(tilted) {
        for cos in [0.9, 0.25, -0.6] {
            let bsdf = Bsdf::new(&surface, direction(cos, 0.3));
            // Bins of equal solid angle. The last is for samples that are lost.
            let mut expected = [0.0; BINS * BINS + 1];
            let steps = BINS * FINE;
            for (row, column) in (0..steps * steps).map(|i| (i / steps, i % steps)) {
                let [height, turns] = [row, column].map(|i| (i as f64 + 0.5) / steps as f64);
                let pdf = f64::from(bsdf.evaluate(direction(2.0 * height - 1.0, turns)).pdf);
                let share = pdf * 2.0 * TAU / (steps * steps) as f64;
                expected[row / FINE * BINS + column / FINE] += share * f64::from(COUNT);
            }
            let mut seen = [0.0; BINS * BINS + 1];
            for (into, _) in samples(bsdf, COUNT) {
                let turns = (f64::from(into.y).atan2(into.x.into()) / TAU).rem_euclid(1.0);
                let bin = |x: f64| ((x * BINS as f64) as usize).min(BINS - 1);
                seen[bin(f64::from(into.z) * 0.5 + 0.5) * BINS + bin(turns)] += 1.0;
            }
            for counts in [&mut expected, &mut seen] {
                counts[BINS * BINS] = f64::from(COUNT) - counts.iter().sum::<f64>();
            }
            let term =
                |(seen, expected): (&f64, f64)| (seen - expected).powi(2) / expected.max(5.0);
            let chi_square: f64 = seen.iter().zip(expected).map(term).sum();
            // The mean is at most 144, and the standard deviation 17.
            assert!(chi_square < 215.0, "{chi_square} at cos {cos} for {surface:?}");
        }
    }
}

#[test]
fn lossless_surfaces_pass_the_white_furnace() {
    let diffuse = Surface::diffuse(Vec3::ONE, Vec3::Z);
    for surface in [diffuse, surface(Vec3::ONE, 1.0, 0.0), glass(0.0, true), glass(0.0, false)] {
        for cos in [1.0, 0.7, 0.1, -0.3, -0.9] {
            let total: f64 = albedo(&surface, cos).iter().sum();
            assert!((total - 1.0).abs() < 1e-3, "{total} at cos {cos} for {surface:?}");
        }
    }
}

#[test]
fn rough_and_tilted_surfaces_neither_lose_light_nor_make_it() {
    for (roughness, normal) in
        [(0.3, Vec3::Z), (1.0, Vec3::Z), (0.1, direction(0.8, 0.6)), (0.6, direction(0.8, 0.1))]
    {
        let diffuse = Surface::diffuse(Vec3::ONE, Vec3::Z);
        let metal = surface(Vec3::ONE, 1.0, roughness);
        for mut surface in [diffuse, metal, glass(roughness, true), glass(roughness, false)] {
            surface.normal = normal;
            for cos in [1.0, 0.2, -0.5] {
                let total: f64 = albedo(&surface, cos).iter().sum();
                assert!((total - 1.0).abs() < 0.02, "{total} at cos {cos} for {surface:?}");
            }
        }
    }
}

#[test]
fn smooth_glass_obeys_fresnel_and_snell() {
    let glass = glass(0.0, true);
    let brewster = 1.5_f64.atan().cos();
    for (cos, reflectance) in [(1.0, 0.04), (brewster, 0.0740), (-1.0, 0.04), (-0.7, 1.0)] {
        assert!((albedo(&glass, cos)[0] - reflectance).abs() < 4e-3, "at cos {cos}");
    }
    let crossed = samples(Bsdf::new(&glass, direction(0.8, 0.0)), 1000).filter(|s| s.0.z < 0.0);
    let mut sines: Vec<f32> = crossed.map(|(into, _)| -into.x).collect();
    sines.sort_by(f32::total_cmp);
    assert!((sines[sines.len() / 2] - 0.6 / 1.5).abs() < 1e-4);
}

#[test]
fn refraction_is_reciprocal_where_facets_hide_little() {
    let (glass, outside, inside) = (glass(0.25, true), direction(0.7, 0.0), direction(-0.85, 0.47));
    let entering = Bsdf::new(&glass, outside).evaluate(inside).value.x / -inside.z;
    let leaving = Bsdf::new(&glass, inside).evaluate(outside).value.x / outside.z;
    assert!(entering > 0.1 && (entering * 1.5 * 1.5 / leaving - 1.0).abs() < 2e-3);
}

#[test]
fn a_tilted_normal_leaks_no_light_and_is_never_black() {
    let mut surface = surface(COLOR, 0.0, 0.4);
    surface.normal = direction(0.5, 0.0);
    let from_behind_the_normal = Bsdf::new(&surface, direction(0.2, 0.5));
    let drawn: Vec<_> = samples(from_behind_the_normal, 1000).collect();
    assert!(drawn.len() > 300);
    assert!(drawn.iter().all(|(into, it)| into.z > 0.0 && (it.value / it.pdf).is_finite()));
}
