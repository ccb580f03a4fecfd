//! The primitives on the emulator.

use lanepipe_device::conformance::{Effort, assert_on_emu};

#[test]
fn the_emulator_conforms() {
    assert_on_emu(lanepipe_primitives::conformance::CASES, Effort::Quick);
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_primitives_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}
