//! Each lane against the scalar code, on values that pictures seldom hold. `verify` compares whole pictures.

use glam::{Vec2, Vec3};
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{self as lanes, LANES, Split};
use lanepipe_shading as scalar;
use lanepipe_shading::sampling::{hash, unit_float};
use lanepipe_shading_wide::x8 as wide;

/// Any bits at all for half of the draws, and else a moderate number.
fn number(seed: u32, draw: u32) -> f32 {
    const AWKWARD: [f32; 8] =
        [0.0, -0.0, 1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let bits = hash(seed, draw);
    match bits % 4 {
        0 => f32::from_bits(bits),
        1 => AWKWARD[(bits >> 8) as usize % AWKWARD.len()],
        _ => 4.0 * unit_float(bits) - 2.0,
    }
}

fn bits(x: f32) -> u32 {
    lanepipe_intrinsics::float::canonical(x).to_bits()
}

/// Runs one expression both ways, with the crate as `shading`.
macro_rules! assert_same {
    (|$shading:ident, $vector:ident, $x:ident, $y:ident| $value:expr) => {
        for seed in 0..2000 {
            let inputs: [[f32; 4]; LANES] =
                lanes::array(|lane| lanes::array(|it| number(seed, (4 * lane + it) as u32)));
            let expected = inputs.map(|[$x, $y, z, _]| {
                use scalar as $shading;
                let $vector = Vec3::new($x, $y, z);
                let _ = $vector;
                bits($value)
            });
            use wide as $shading;
            let [$x, $y, z, _]: [Float; 4] = Words::from_rows(&inputs);
            let $vector = lanes::Vec3::new($x, $y, z);
            let _ = $vector;
            assert_eq!($value.lanes().map(bits), expected, "{} of {inputs:?}", stringify!($value));
        }
    };
}

#[test]
fn elementary_functions_and_colours_match() {
    assert!(lanes::is_available());
    assert_same!(|shading, v, x, y| shading::math::atan2(x, y));
    assert_same!(|shading, v, x, y| shading::math::pow(x, y));
    assert_same!(|shading, v, x, y| shading::math::sin_cos_turns(shading::math::saturate(x)).1);
    assert_same!(|shading, v, x, y| shading::math::normalize_or(v, v).y);
    assert_same!(|shading, v, x, y| shading::tone_map(v).z);
    assert_same!(|shading, v, x, y| shading::srgb_to_linear(shading::linear_to_srgb(x)));
}

#[test]
fn every_byte_decodes_to_its_quotient() {
    assert!(lanes::is_available());
    for byte in 0..256 {
        assert_eq!(wide::linear(byte.into()).first(), byte as f32 / 255.0);
    }
}

/// Neighbouring lanes differ in all that the BSDF branches on.
#[test]
fn lanes_that_take_different_lobes_match() {
    assert!(lanes::is_available());
    for seed in 0..2000 {
        let draws: [[f32; 16]; LANES] =
            lanes::array(|lane| lanes::array(|it| unit_float(hash(seed, (16 * lane + it) as u32))));
        let [metallic, transmission, solid]: [[f32; LANES]; 3] =
            lanes::array(|it| draws.map(|draws| (3.0 * draws[it] - 1.0).clamp(0.0, 1.0)));
        let expected: [_; LANES] = lanes::array(|lane| {
            let it = draws[lane];
            let mut surface = scalar::Surface::diffuse(Vec3::new(it[3], it[4], it[5]), Vec3::Z);
            (surface.metallic, surface.transmission) = (metallic[lane], transmission[lane]);
            (surface.solid, surface.roughness, surface.specular) =
                (solid[lane] > 0.5, it[6], it[7]);
            let out = scalar::math::normalize(Vec3::new(it[8], it[9], it[10]) - 0.5);
            let drawn = scalar::Bsdf::new(&surface, out).sample(it[11], Vec2::new(it[12], it[13]));
            drawn.map(|(into, scattering)| {
                [into.x, into.z, scattering.value.y, scattering.pdf].map(bits)
            })
        });

        let it: [Float; 16] = Words::from_rows(&draws);
        let mut surface =
            wide::Surface::diffuse(lanes::Vec3::new(it[3], it[4], it[5]), lanes::Vec3::Z);
        (surface.metallic, surface.transmission) = (Float::new(metallic), Float::new(transmission));
        (surface.solid, surface.roughness, surface.specular) =
            (Float::new(solid).above(0.5), it[6], it[7]);
        let out = wide::math::normalize(lanes::Vec3::new(it[8], it[9], it[10]) - Float::from(0.5));
        let (is_drawn, drawn) =
            wide::Bsdf::new(&surface, out).sample(it[11], lanes::Vec2::new(it[12], it[13])).split();
        let found: [_; LANES] = lanes::array(|lane| {
            let (into, scattering) = drawn.filter(|_| is_drawn.ballot() >> lane & 1 != 0)?;
            Some([into.x, into.z, scattering.value.y, scattering.pdf].map(|it| bits(it.lane(lane))))
        });
        assert_eq!(found, expected, "seed {seed}");
    }
}
