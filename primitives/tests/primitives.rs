//! The primitives on the emulator.

use lanepipe_device::conformance::{Effort, assert_clean_on_emu, assert_on_emu};

#[test]
fn the_emulator_conforms() {
    assert_on_emu(lanepipe_primitives::conformance::CASES, Effort::Quick);
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_primitives_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}

#[test]
fn the_kernels_are_clean_under_the_checks() {
    assert_clean_on_emu(lanepipe_primitives::conformance::CASES, Effort::Quick);
}
