//! Each check finds a planted fault, names both places, and accepts the mended kernel.

use lanepipe_device::{EmuOptions, Gpu};
use lanepipe_intrinsics::block::NamedBarrier;
use lanepipe_intrinsics::{Global, LaneMask, Shared, block, lane, thread, warp};

use crate::{Body, run, run_on};

fn checkers() -> impl Iterator<Item = Gpu> {
    let options = EmuOptions::default().checks(true);
    let shuffled = (0..8).map(move |seed| options.schedule_seed(seed));
    std::iter::once(options).chain(shuffled).map(Gpu::emu_with)
}

/// The fault is found in every order. In the plain one, the message holds `expected`.
#[track_caller]
fn assert_found(body: Body, expected: &str, places: usize) {
    let messages: Vec<_> =
        checkers().map(|gpu| run_on(&gpu, body).unwrap_err().to_string()).collect();
    assert!(messages[0].contains(expected), "{}", messages[0]);
    assert_eq!(messages[0].matches("checks.rs:").count(), places, "{}", messages[0]);
}

#[track_caller]
fn assert_clean(body: Body) {
    let expected = run(body).unwrap();
    checkers().for_each(|gpu| assert_eq!(run_on(&gpu, body).unwrap(), expected));
}

fn by(thread: u32, act: impl FnOnce()) {
    if thread::index() == thread {
        act();
    }
}

fn zero(shared: Shared<u32>) {
    by(0, || shared.store(0, 0));
    block::sync();
}

fn read_by(thread: u32, shared: Shared<u32>) -> u32 {
    if thread::index() == thread { shared.load(0) } else { 0 }
}

#[test]
fn a_missing_barrier_is_a_race() {
    assert_found(
        |_, shared| {
            by(5, || shared.store(0, 1));
            read_by(40, shared)
        },
        "warp 1, lane 8: race: it reads shared byte 0, which warp 0, lane 5 writes at",
        2,
    );
    assert_found(
        |_, shared| {
            zero(shared);
            let seen = read_by(5, shared);
            by(40, || shared.store(0, 1));
            seen
        },
        "warp 1, lane 8: race: it writes shared byte 0, which warp 0, lane 5 reads at",
        2,
    );
    assert_found(
        |_, shared| {
            shared.store(1, 7);
            0
        },
        "warp 0, lane 1: race: it writes shared byte 4, which warp 0, lane 0 writes at",
        2,
    );
    assert_clean(|_, shared| {
        block::exclusive_sum(shared, 1).before + block::broadcast(shared, || 3)
    });
}

#[test]
fn a_vote_does_not_order_memory_but_a_warp_sync_does() {
    fn pass(shared: Shared<u32>, between: fn()) -> u32 {
        by(1, || shared.store(0, 9));
        between();
        read_by(2, shared)
    }
    fn sync(members: u32) {
        if LaneMask(members).contains(lane::id()) {
            warp::sync(LaneMask(members));
        }
    }
    let race = "lane 2: race: it reads shared byte 0, which warp 0, lane 1 writes";
    assert_found(|_, shared| pass(shared, || _ = warp::any(LaneMask::ALL, true)), race, 2);
    assert_found(|_, shared| pass(shared, || sync(0b1100)), race, 2);
    assert_found(|_, shared| pass(shared, || [0b1100, 0b1010].into_iter().for_each(sync)), race, 2);
    assert_clean(|_, shared| pass(shared, || sync(!0)));
    assert_clean(|_, shared| pass(shared, || [0b1010, 0b1100].into_iter().for_each(sync)));
}

#[test]
fn a_reader_is_remembered_among_many() {
    let body: Body = |_, shared| {
        zero(shared);
        let seen = if thread::warp_index() == 0 { shared.load(0) } else { 0 };
        if lane::id() != 17 {
            warp::sync(LaneMask(!(1 << 17)));
        }
        by(0, || shared.store(0, 1));
        seen
    };
    assert_found(body, "which warp 0, lane 17 reads at", 2);
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    assert_found(
        |_, shared| {
            zero(shared);
            shared.fetch_add(0, 1);
            read_by(63, shared)
        },
        "race: it reads shared byte 0, which warp 0, lane 0 atomically updates at",
        2,
    );
    assert_clean(|_, shared| {
        zero(shared);
        shared.fetch_max(0, shared.load_relaxed(0).max(thread::index()));
        block::sync();
        shared.load(0)
    });
}

#[test]
fn neighbouring_bytes_do_not_race() {
    assert_clean(|_, _| {
        let bytes = Shared::<u8>::at_offset(0, 8);
        if thread::index() < 8 {
            bytes.store(thread::index(), 1);
        }
        block::sync();
        Shared::<u32>::at_offset(0, 2).load(1)
    });
}

#[test]
fn a_read_of_unwritten_shared_memory_is_found() {
    let unwritten = "it reads shared byte 4, which nothing has written";
    assert_found(|_, shared| shared.fetch_add(1, 1), unwritten, 1);
    assert_found(
        |_, shared| {
            zero(shared);
            shared.load(1)
        },
        unwritten,
        1,
    );
}

#[test]
fn a_named_barrier_orders_only_what_precedes_the_arrival() {
    const HANDOVER: NamedBarrier = NamedBarrier::new(3, 2);
    fn hand_over(shared: Shared<u32>, is_late: bool) -> u32 {
        if thread::warp_index() == 1 {
            HANDOVER.sync();
            return shared.load(0);
        }
        by(0, || shared.store(0, 6));
        HANDOVER.arrive();
        by(0, || shared.store(u32::from(!is_late), 7));
        0
    }
    assert_clean(|_, shared| hand_over(shared, false));
    assert_found(|_, shared| hand_over(shared, true), "race: ", 2);
}

#[test]
fn a_divergent_barrier_is_found() {
    assert_found(
        |_, _| if lane::id() < 16 { block::sync_count(true) } else { block::sync_count(false) },
        "divergent barrier: thread 16 waits at",
        2,
    );
    fn meet(barrier: NamedBarrier) -> u32 {
        barrier.sync();
        0
    }
    assert_found(
        |_, _| meet(NamedBarrier::new(1 + lane::id() / 16, 2)),
        "divergent barrier: lane 16",
        2,
    );
    assert_found(
        |_, _| meet(NamedBarrier::new(1, 3)),
        "fewer than 3 whole warps reach barrier 1",
        1,
    );
    assert_found(
        |_, _| meet(NamedBarrier::new(1, 2 + thread::warp_index())),
        "it expects 3 warps at barrier 1, and another 2",
        1,
    );
}

#[test]
fn a_read_only_load_of_written_data_is_found_in_either_order() {
    fn touch(word: Global<u32>, writer: u32, reader: u32) -> u32 {
        if thread::global_index() == writer {
            word.store(0, 1);
        }
        // SAFETY: not so, but the checker runs on one thread and stops the launch.
        let constant = unsafe { word.assume_read_only() };
        if thread::global_index() == reader { constant.load(0) } else { 0 }
    }
    assert_found(
        |word, _| touch(word.with_policy(), 0, 100),
        "block 1, warp 1, lane 4: read-only load of a u32 that this launch writes at",
        2,
    );
    assert_found(
        |word, _| touch(word.with_policy(), 100, 0),
        "block 1, warp 1, lane 4: store to a u32 that this launch loads read-only at",
        2,
    );
    assert_clean(|word, _| touch(word.with_policy(), u32::MAX, 0));
}

#[test]
fn a_wait_that_nothing_ends_is_found_in_a_shuffled_order() {
    let body: Body = |word, _| {
        while thread::global_index() < 2 && warp::any(LaneMask(3), word.load(0) == 0) {
            thread::spin();
        }
        0
    };
    let gpu = Gpu::emu_with(EmuOptions::default().schedule_seed(1));
    assert!(run_on(&gpu, body).unwrap_err().to_string().contains("deadlock: it spins"));
}
