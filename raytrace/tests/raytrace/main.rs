//! The ray tracer on the CPU and on the emulator.

mod hits;
mod oracle;
mod points;
mod render;

use lanepipe_device::conformance::{Effort, assert_clean_on_emu};
use lanepipe_device::{Device, Gpu};

fn devices() -> [Device; 2] {
    [Device::Cpu, Gpu::emu().into()]
}

#[test]
fn the_kernels_conform_and_break_no_rule_in_a_shuffled_order() {
    assert_clean_on_emu(lanepipe_raytrace::conformance::CASES, Effort::Quick);
}

#[test]
#[ignore = "needs a CUDA driver, and the feature lanepipe-device/cuda"]
fn cuda_conforms() {
    let gpu = Gpu::cuda().unwrap();
    for case in lanepipe_raytrace::conformance::CASES {
        (case.run)(&gpu, Effort::Quick)
            .unwrap_or_else(|failure| panic!("{}: {failure}", case.name));
    }
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_raytrace_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}
