//! The low-discrepancy numbers, and the maps from the unit square.

use std::collections::HashSet;

use glam::Vec2;
use lanepipe_shading::sampling::{
    Sampler, cosine_hemisphere, mis_weight, uniform_cone, uniform_triangle, unit_float,
};

fn points(pixel: u32, dimension: u32, count: u32) -> impl Iterator<Item = Vec2> {
    (0..count).map(move |sample| Sampler::new(7, pixel, sample).point(dimension))
}

fn mean(f: impl Fn(Vec2) -> f32) -> f32 {
    (points(0, 0, 4096).map(|u| f64::from(f(u))).sum::<f64>() / 4096.0) as f32
}

/// Pearson's statistic for pairs that should fill the unit square evenly, in standard deviations.
fn unevenness(pairs: impl Iterator<Item = (f32, f32)>) -> f64 {
    let mut counts = [0.0; 256];
    pairs.for_each(|(x, y)| counts[(x * 16.0) as usize * 16 + (y * 16.0) as usize] += 1.0);
    let expected = counts.iter().sum::<f64>() / 256.0;
    let chi_square: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    (chi_square - 255.0) / 510.0_f64.sqrt()
}

#[test]
fn every_power_of_two_of_samples_fills_every_box_once() {
    for (pixel, dimension) in [(0, 0), (1, 5), (2_073_599, 400)] {
        for bits in 0..=9 {
            for x_bits in 0..=bits {
                let cells = Vec2::new((1 << x_bits) as f32, (1 << (bits - x_bits)) as f32);
                let boxes: HashSet<_> =
                    points(pixel, dimension, 1 << bits).map(|u| (u * cells).as_uvec2()).collect();
                assert_eq!(boxes.len(), 1 << bits, "pixel {pixel}, boxes of {cells}");
            }
        }
    }
}

#[test]
fn pixels_dimensions_and_seeds_are_independent() {
    let first = |seed, pixel, dimension| Sampler::new(seed, pixel, 0).point(dimension);
    let pixels = 0..40_000;
    let bits = |sample, dimension| unit_float(Sampler::new(0, 0, sample).bits(dimension));
    for (name, deviations) in [
        ("x and y", unevenness(pixels.clone().map(|p| first(0, p, 3).into()))),
        (
            "neighbours",
            unevenness(pixels.clone().map(|p| (first(0, p, 0).x, first(0, p + 1, 0).x))),
        ),
        ("dimensions", unevenness(pixels.clone().map(|p| (first(0, p, 1).x, first(0, p, 2).x)))),
        ("seeds", unevenness(pixels.clone().map(|p| (first(0, p, 0).y, first(1, p, 0).y)))),
        (
            "one pixel",
            unevenness(points(9, 1, 40_000).zip(points(9, 2, 40_000)).map(|(a, b)| (a.x, b.x))),
        ),
        ("bits", unevenness(pixels.map(|sample| (bits(sample, 0), bits(sample + 1, 0))))),
    ] {
        assert!(deviations < 4.0, "{name}: {deviations}");
    }
}

#[test]
fn the_maps_have_their_closed_form_moments() {
    assert!((mean(|u| cosine_hemisphere(u).z) - 2.0 / 3.0).abs() < 1e-3);
    assert!((mean(|u| cosine_hemisphere(u).x.powi(2)) - 0.25).abs() < 1e-3);
    assert!((mean(|u| uniform_cone(u, std::f32::consts::PI).z) - 0.75).abs() < 1e-3);
    assert!((mean(|u| uniform_triangle(u).x) - 1.0 / 3.0).abs() < 1e-3);
    assert!((mean(|u| uniform_triangle(u).element_product()) - 1.0 / 12.0).abs() < 1e-3);
}

#[test]
fn mis_weights_sum_to_one_at_any_magnitude() {
    for (a, b) in [(1.0, 3.0), (1e30, 2e30), (1e-30, 1e30)] {
        assert!((mis_weight(a, b) + mis_weight(b, a) - 1.0).abs() < 1e-6);
    }
    assert_eq!([mis_weight(2.0, 0.0), mis_weight(1.0, 3.0)], [1.0, 0.1]);
}
