use lanepipe_device::{EmuOptions, Gpu};
use lanepipe_intrinsics::{LaneMask, block, lane, thread, warp};

use crate::{Body, run, run_on};

/// Faults are planted in the second warp of the second block.
fn is_planted() -> bool {
    thread::block_index() == 1 && thread::warp_index() == 1
}

#[track_caller]
fn assert_fault(body: Body, expected: &str) {
    let message = run(body).unwrap_err().to_string();
    assert!(message.starts_with(&format!("kernel trial, block 1, {expected}")), "{message}");
    assert!(message.contains("faults.rs:"), "{message}");
}

#[test]
fn an_access_out_of_bounds_names_its_lane() {
    assert_fault(
        |word, _| word.load(u32::from(is_planted() && lane::id() == 7)),
        "warp 1, lane 7: index 1 is out of bounds of global [u32; 1]",
    );
    assert_fault(
        |_, shared| if is_planted() { shared.load(2) } else { 0 },
        "warp 1, lane 0: index 2 is out of bounds of shared [u32; 2]",
    );
}

#[test]
fn a_wrong_mask_is_an_error() {
    assert_fault(
        |_, _| if is_planted() && lane::id() == 2 { warp::ballot(LaneMask(1), true).0 } else { 0 },
        "warp 1, lane 2: it is missing from its own mask 0x00000001 in vote.ballot",
    );
    assert_fault(
        |_, _| if is_planted() && lane::id() == 9 { 0 } else { warp::sum(1) },
        "warp 1, lane 0: its mask 0xffffffff in shfl names lane 9, which has exited",
    );
    assert_fault(
        |_, _| {
            warp::ballot(LaneMask(if is_planted() && lane::id() == 4 { 0x11 } else { !0 }), true).0
        },
        "warp 1, lane 0: deadlock: vote.ballot with mask 0xffffffff waits for lane 4, which is in vote.ballot with mask 0x00000011",
    );
}

#[test]
fn a_barrier_that_not_all_reach_is_an_error() {
    assert_fault(
        |_, _| if is_planted() { 0 } else { block::sync_count(true) },
        "warp 0, lane 0: deadlock: its barrier waits for thread 32, which has exited",
    );
    assert_fault(
        |_, _| if is_planted() { block::sync_count(false) } else { block::sync_count(true) },
        "warp 0, lane 0: divergent barrier: thread 32 waits at",
    );
}

#[test]
fn a_wait_that_nothing_ends_is_an_error() {
    let body: Body = |word, _| {
        while is_planted() && lane::id() == 3 && word.load(0) == 0 {
            thread::spin();
        }
        0
    };
    assert_fault(body, "warp 1, lane 3: deadlock: it spins");
}

#[test]
fn an_endless_loop_runs_out_of_steps() {
    let body: Body = |_, _| {
        while warp::any(LaneMask::ALL, is_planted()) {}
        0
    };
    let message = run_on(&Gpu::emu_with(EmuOptions::default().step_budget(1000)), body)
        .unwrap_err()
        .to_string();
    assert!(message.starts_with("kernel trial, block 1, warp 1, lane 0: livelock"), "{message}");
}

#[test]
fn a_panic_is_an_error_and_the_device_lives_on() {
    let gpu = Gpu::emu();
    let message =
        run_on(&gpu, |_, _| if is_planted() { panic!("planted") } else { block::sync_count(true) });
    assert_eq!(
        message.unwrap_err().to_string(),
        "kernel trial, block 1, warp 1, lane 0: panicked: planted"
    );
    assert_eq!(run_on(&gpu, |_, _| warp::sum(1)).unwrap(), [32; 128]);
}
