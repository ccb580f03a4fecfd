//! The portable functions and the colour conversions, against `f64`.

use std::f64::consts::TAU;

use glam::{Vec3, vec3};
use lanepipe_shading::math::{Frame, atan2, exp2, log2, normalize_or, pow, sin_cos_turns};
use lanepipe_shading::{Rgba, heat, linear_to_srgb, luminance, srgb_to_linear, tone_map};

/// Evenly spaced numbers, both ends included.
fn sweep(from: f64, to: f64) -> impl Iterator<Item = f32> {
    const STEPS: u32 = 200_000;
    (0..=STEPS).map(move |i| (from + (to - from) * f64::from(i) / f64::from(STEPS)) as f32)
}

#[track_caller]
fn assert_near(argument: f32, ours: f32, exact: f64, tolerance: f64) {
    assert!((f64::from(ours) - exact).abs() <= tolerance, "at {argument}: {ours}, not {exact}");
}

#[test]
fn sine_and_cosine_are_as_exact_as_documented() {
    for turns in sweep(-3.0, 3.0).chain(sweep(1e5, 1e6)) {
        let (sin, cos) = (f64::from(turns).fract() * TAU).sin_cos();
        assert_near(turns, sin_cos_turns(turns).0, sin, 2e-7);
        assert_near(turns, sin_cos_turns(turns).1, cos, 2e-7);
    }
    assert_eq!(sin_cos_turns(0.25), (1.0, 0.0));
}

#[test]
fn arctangent_is_as_exact_as_documented() {
    for angle in sweep(1e-4 - std::f64::consts::PI, std::f64::consts::PI - 1e-4) {
        for radius in [1e-20, 1.0, 1e20] {
            let (y, x) = (radius * angle.sin(), radius * angle.cos());
            assert_near(angle, atan2(y, x), f64::from(y).atan2(x.into()), 4e-7);
        }
    }
    assert_eq!(atan2(0.0, 0.0), 0.0);
}

#[test]
fn exponential_and_logarithm_are_as_exact_as_documented() {
    for x in sweep(-125.0, 127.0).chain(sweep(-0.6, 0.6)) {
        let power = f64::from(x).exp2();
        assert_near(x, exp2(x), power, 2e-7 * power);
        let logarithm = f64::from(power as f32).log2();
        assert_near(power as f32, log2(power as f32), logarithm, 4e-7 * logarithm.abs());
    }
    assert_eq!([-200.0, f32::NAN, 3.0, 200.0].map(exp2), [0.0, 0.0, 8.0, f32::INFINITY]);
    assert_eq!([0.0, f32::NAN, 8.0, f32::INFINITY].map(log2), [-126.0, -126.0, 3.0, 128.0]);
    assert_eq!([0.0, -1.0, 4.0].map(|base| pow(base, 0.5)), [0.0, 0.0, 2.0]);
}

#[test]
fn srgb_follows_the_standard_both_ways() {
    for x in sweep(0.0, 1.0) {
        let exact = f64::from(x);
        let encoded =
            if x <= 0.003_130_8 { 12.92 * exact } else { 1.055 * exact.powf(1.0 / 2.4) - 0.055 };
        assert_near(x, linear_to_srgb(x), encoded, 3e-6);
        let decoded =
            if x <= 0.04045 { exact / 12.92 } else { ((exact + 0.055) / 1.055).powf(2.4) };
        assert_near(x, srgb_to_linear(x), decoded, 1e-6);
    }
}

#[test]
fn every_byte_survives_unpacking_and_packing() {
    for byte in 0..=u8::MAX {
        let packed = u32::from_le_bytes([byte, !byte, byte ^ 0x55, byte.wrapping_add(7)]);
        assert_eq!(Rgba::from_srgba8(packed).to_srgba8(), packed);
    }
    assert_eq!(Rgba::new(vec3(f32::NAN, -3.0, f32::INFINITY), 0.5).to_srgba8(), 0x80FF_0000);
}

#[test]
fn tone_mapping_keeps_mid_tones_and_order_and_range() {
    let color = vec3(0.7, 0.3, 0.02);
    assert_eq!(tone_map(color), color);
    let mapped: Vec<Vec3> = sweep(0.0, 50.0).step_by(100).map(|k| tone_map(color * k)).collect();
    assert!(mapped.array_windows().all(|[a, b]| a.cmple(*b).all() && b.max_element() <= 1.0));
    assert!(tone_map(vec3(f32::INFINITY, f32::NAN, -1.0)).abs_diff_eq(Vec3::ONE, 1e-6));
}

#[test]
fn heat_brightens_all_the_way() {
    assert!(sweep(0.0, 1.0).step_by(1000).map(|t| luminance(heat(t))).is_sorted());
}

#[test]
fn any_direction_normalises_and_has_a_frame() {
    for scale in [1e-40, 1e-20, 1.0, 1e30] {
        let unit = normalize_or(vec3(3.0, 0.0, -4.0) * scale, Vec3::ZERO);
        assert!(unit.abs_diff_eq(vec3(0.6, 0.0, -0.8), 1e-5), "{scale}: {unit}");
    }
    for lost in [Vec3::ZERO, Vec3::NAN, Vec3::INFINITY] {
        assert_eq!(normalize_or(lost, Vec3::Y), Vec3::Y);
    }
    for z in [Vec3::Z, Vec3::NEG_Z, Vec3::X, vec3(1e-4, 0.0, -1.0), vec3(0.48, -0.6, 0.64)] {
        let [x, y] = [Vec3::X, Vec3::Y].map(|axis| Frame::about(z).to_world(axis));
        assert!(x.cross(y).abs_diff_eq(z, 1e-6) && x.dot(y).abs() < 1e-6 && x.is_normalized());
    }
}
