//! Each example against its known answer, with all of the emulator's checks on.

use lanepipe_device::{EmuOptions, Gpu};
use lanepipe_toolkit_examples::*;

fn emu() -> Gpu {
    Gpu::emu_with(EmuOptions::default().checks(true).schedule_seed(3))
}

#[test]
fn carries_cross_lanes() {
    let limbs = |step: usize| {
        std::array::from_fn(|limb| [u128::MAX, 0, 1, u128::MAX, 0][limb * step / 3 % 5])
    };
    for (a, b) in [(limbs(0), limbs(1)), (limbs(1), limbs(2)), (limbs(3), limbs(7))] {
        let mut carry = false;
        let expected: [u128; 32] = std::array::from_fn(|limb| {
            let sum;
            (sum, carry) = a[limb].carrying_add(b[limb], carry);
            sum
        });
        assert_eq!(big_numbers::run(&emu(), a, b).unwrap(), expected);
    }
}

#[test]
fn a_block_is_found_at_every_alignment() {
    let image = |x: u32, y: u32| (x * x * x + 7 * y * y + x * y) as u8;
    for (left, top) in [(0, 0), (13, 22), (6, 1), (31, 31)] {
        let smudged = |x, y| image(x + left, y + top) ^ u8::from(x == y);
        assert_eq!(block_matching::run(&emu(), image, smudged).unwrap(), [left, top, 8]);
    }
}

#[test]
fn the_stencil_spans_its_tiles() {
    let input = Vec::from_iter((0..1500).map(|index| index * index % 101));
    let blur = |five: &[u32]| five[0] + 4 * five[1] + 6 * five[2] + 4 * five[3] + five[4];
    assert_eq!(stencil::run(&emu(), &input).unwrap(), Vec::from_iter(input.windows(5).map(blur)));
}

#[test]
fn the_fog_is_a_ring() {
    let middle_row = &volume::run(&emu()).unwrap()[12 * 64..][..64];
    assert!(
        middle_row[32] == 0.0 && middle_row[12] > 0.8 && middle_row[51] > 0.8,
        "{middle_row:?}"
    );
}

#[test]
fn a_mapped_mesh_has_its_area() {
    let triangle = |index| [[0.0; 3], [0.0, 0.0, 2.0], [index as f32, 0.0, 0.0]];
    assert_eq!(mapped_mesh::run(&emu(), 2000, triangle).unwrap(), 1999000.0);
}

#[test]
fn functions_recurse() {
    let expected = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 0, 1, 3, 7, 15, 31, 63, 127, 255, 511];
    assert_eq!(calls::run(&emu()).unwrap(), expected);
}

#[test]
fn polygons_approach_pi() {
    let estimates = doubles::run(&emu()).unwrap();
    assert!(estimates[0] == 3.0 && (estimates[31] - std::f64::consts::PI).abs() < 1e-14);
}

#[test]
fn unrolling_changes_the_code_and_not_the_result() {
    for unroll in [false, true] {
        assert_eq!(unrolling::run(&emu(), &[1.0; 11], unroll).unwrap()[..3], [1.0, 11.0, 2047.0]);
    }
    let entry = |name| MODULE.ptx.split(".entry ").find(|entry| entry.starts_with(name)).unwrap();
    assert_eq!(
        ["horner_rolled", "horner_unrolled"].map(|name| entry(name).matches("fma.rn").count()),
        [1, 9]
    );
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(MODULE.is_current(), "run `cargo xtask ptx`");
}
