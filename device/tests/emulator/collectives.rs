use lanepipe_intrinsics::{LaneMask, block, lane, thread, warp};

use crate::{BLOCKS, Body, THREADS, run};

/// `expected` takes a thread's index in its block.
#[track_caller]
fn assert_each(body: Body, expected: fn(u32) -> u32) {
    assert_eq!(
        run(body).unwrap(),
        (0..BLOCKS * THREADS).map(|i| expected(i % THREADS)).collect::<Vec<_>>()
    );
}

#[test]
fn lanes_meet_within_their_masks() {
    assert_each(|_, _| warp::ballot(LaneMask::ALL, lane::id() % 4 == 1).0, |_| 0x2222_2222);
    assert_each(
        |_, _| warp::match_any(LaneMask::ALL, lane::id() / 8).0,
        |i| 0xff << (i % 32 / 8 * 8),
    );
    let by_halves: Body = |_, _| match lane::id() {
        0..16 => warp::shuffle(LaneMask(0xffff), thread::index(), 3),
        _ => warp::ballot(LaneMask(0xffff_0000), true).0,
    };
    assert_each(by_halves, |i| if i % 32 < 16 { i / 32 * 32 + 3 } else { 0xffff_0000 });
}

#[test]
fn scans_count_what_comes_before() {
    assert_each(|_, _| warp::inclusive_sum(lane::id()), |i| (0..=i % 32).sum());
    assert_each(
        |_, scratch| block::exclusive_sum(scratch, thread::index()).before,
        |i| (0..i).sum(),
    );
    assert_each(|_, _| block::sync_count(thread::index() < 40), |_| 40);
}

#[test]
fn a_transpose_turns_rows_into_columns() {
    assert_each(|_, _| warp::transpose_bits(lane::mask_lt().0), |i| (u32::MAX - 1) << (i % 32));
    assert_each(
        |_, _| warp::transpose_bits(u32::from(lane::id() == 5) * 0x8001),
        |i| u32::from(i % 32 == 0 || i % 32 == 15) << 5,
    );
}

#[test]
fn a_spinning_thread_lets_others_run() {
    let body: Body = |word, _| {
        if thread::index() == THREADS - 1 {
            word.store(0, 9);
        }
        while word.load(0) == 0 {
            thread::spin();
        }
        word.load(0)
    };
    assert_each(body, |_| 9);
}
