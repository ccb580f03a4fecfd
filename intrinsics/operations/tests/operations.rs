//! The toolkit on the emulator, and what its PTX must look like.

use lanepipe_device::conformance::{Effort, assert_clean_on_emu, assert_on_emu};
use lanepipe_operations::CASES;
use lanepipe_operations_kernels::MODULE;

fn instructions_of(kernel: &str, instruction: &str) -> usize {
    let mut entries = MODULE.ptx.split(".entry ");
    entries.find(|entry| entry.starts_with(kernel)).expect(kernel).matches(instruction).count()
}

#[test]
fn the_emulator_conforms() {
    assert_on_emu(CASES, Effort::Quick);
}

#[test]
fn the_kernels_are_clean_under_the_checks() {
    assert_clean_on_emu(CASES, Effort::Quick);
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(MODULE.is_current(), "run `cargo xtask ptx`");
}

#[test]
fn collectives_are_not_copied_into_branches() {
    assert_eq!(instructions_of("stay_convergent", "shfl.sync"), 1);
    assert_eq!(instructions_of("stay_convergent", "barrier.sync"), 1);
}

/// Here the branch is the caller's, on whether there is an item to push.
#[test]
fn collectives_are_not_copied_before_they_are_inlined() {
    assert_eq!(instructions_of("append_multiples", "vote.sync"), 1);
}

#[test]
fn a_channel_publishes_with_release_and_acquire() {
    assert!(instructions_of("pass_across_blocks", "st.release.gpu") > 0);
    assert!(instructions_of("pass_across_blocks", "ld.acquire.gpu") > 0);
    assert!(instructions_of("pass_across_blocks", "fence.acq_rel.gpu") > 0);
}

#[test]
fn every_cache_operator_reaches_the_ptx() {
    let loads =
        ["nc", "ca", "cg", "cs", "lu", "cv"].map(|operator| format!("ld.global.{operator}.v4"));
    let stores = ["wb", "cg", "cs", "wt"].map(|operator| format!("st.global.{operator}.v4"));
    for instruction in loads.iter().chain(&stores) {
        assert_eq!(instructions_of("relay_values", instruction), 1, "{instruction}");
    }
}
