//! Races in global memory: each is found in every order, and each way to mend it is accepted.

use lanepipe_device::{EmuOptions, Gpu, Result};
use lanepipe_intrinsics::grid::GridBarrier;
use lanepipe_intrinsics::{Atomic, Global, LaneMask, block, memory, thread, warp};

/// Three blocks of two warps, with some data and some flags. It gives the data's first word.
fn run(gpu: &Gpu, body: impl Fn(Global<u32>, Atomic<u32>) + Sync) -> Result<u32> {
    let (mut data, mut flags) = (gpu.zeroed(2)?, gpu.zeroed(2)?);
    let views = (data.view_mut(), flags.view_mut());
    gpu.sketch(3, 64, |()| body(views.0, views.1))?;
    data.get(0)
}

/// Whether it races. All orders must agree, and a message must name both lines.
#[track_caller]
fn races(body: impl Fn(Global<u32>, Atomic<u32>) + Sync) -> bool {
    let shuffled =
        (0..6).map(|seed| Gpu::emu_with(EmuOptions::default().checks(true).schedule_seed(seed)));
    let faults =
        Vec::from_iter(shuffled.chain([Gpu::emu()]).filter_map(|gpu| run(&gpu, &body).err()));
    for message in faults.iter().map(|it| format!("{it:?}")) {
        assert!(
            message.contains(": race: ") && message.matches("races.rs:").count() == 2,
            "{message}"
        );
    }
    assert!([0, 7].contains(&faults.len()), "{faults:?}");
    !faults.is_empty()
}

fn by(thread: u32, act: impl FnOnce()) {
    if thread::global_index() == thread {
        act();
    }
}

fn wait_for(is_set: impl Fn() -> u32) {
    while is_set() == 0 {
        thread::spin();
    }
}

#[test]
fn a_count_without_atomics_races_and_under_a_seed_loses_updates() {
    let plain = |data: Global<u32>, _: Atomic<u32>| data.store(0, data.load(0) + 1);
    assert!(races(plain) && !races(|_, flags| _ = flags.fetch_add(0, 1)));
    assert!(run(&Gpu::emu_with(EmuOptions::default().schedule_seed(1)), plain).unwrap() <= 6);
    // Two relaxed atomics are no race, but no atomic update either.
    let in_two_steps = |data: Global<u32>, _: Atomic<u32>| {
        let count: Atomic<u32> = data.with_policy();
        count.store(0, count.load(0) + 1)
    };
    assert!(run(&Gpu::emu(), in_two_steps).unwrap() <= 6);
}

#[test]
fn each_barrier_orders_only_its_own_threads() {
    let barriers: [fn(Atomic<u32>); 4] = [
        |_| _ = warp::any(LaneMask::ALL, true),
        |_| warp::sync(LaneMask::ALL),
        |_| block::sync(),
        |flags| GridBarrier::new(flags).sync(),
    ];
    // The same thread, another lane, another warp and another block.
    for (distance, other) in [0, 9, 40, 130].into_iter().enumerate() {
        for (reach, barrier) in barriers.iter().enumerate() {
            for [writer, reader] in [[0, other], [other, 0]] {
                let found = races(|data, flags| {
                    by(writer, || data.store(0, 1));
                    barrier(flags);
                    by(reader, || _ = data.load(0));
                    barrier(flags);
                    by(writer, || data.store(0, 2));
                });
                assert_eq!(
                    found,
                    distance > reach,
                    "barrier {reach} between {writer} and {reader}"
                );
            }
        }
    }
}

#[test]
fn a_message_needs_a_release_and_an_acquire_that_reach_far_enough() {
    let fences: [fn(); 3] = [|| {}, memory::fence_block, memory::fence];
    for (reader, needed) in [(40, 1), (130, 2)] {
        for [release, acquire] in (0..16).map(|it| [it / 4, it % 4]) {
            let found = races(|data, flags| {
                by(0, || {
                    data.store(0, 7);
                    fences.get(release).map_or_else(
                        || flags.store_release(0, 1),
                        |fence| (fence(), flags.store(0, 1)).1,
                    );
                });
                by(reader, || {
                    wait_for(|| if acquire == 3 { flags.load_acquire(0) } else { flags.load(0) });
                    fences.get(acquire).inspect(|fence| fence());
                    data.load(0);
                });
            });
            assert_eq!(found, release.min(acquire) < needed, "{release} and {acquire} to {reader}");
        }
    }
}

#[test]
fn a_release_publishes_what_its_thread_has_seen_and_nothing_later() {
    let relay = |is_late: bool, between: fn()| {
        races(|data, flags| {
            by(40, || {
                if !is_late {
                    data.store(0, 7)
                }
            });
            between();
            by(0, || flags.store_release(0, 1));
            by(0, || {
                if is_late {
                    data.store(0, 7)
                }
            });
            by(64, || (wait_for(|| flags.load_acquire(0)), flags.store_release(1, 1)).1);
            by(128, || wait_for(|| flags.load_acquire(1)));
            between();
            by(190, || _ = data.load(0));
        })
    };
    assert!(!relay(false, block::sync) && relay(true, block::sync) && relay(false, || {}));
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let bytes = |data: Global<u32>, places: u32| {
        if thread::global_index() < 8 {
            data.parts::<u8>().store(thread::index() % places, 1);
        }
    };
    assert!(!races(|data, _| bytes(data, 8)) && races(|data, _| bytes(data, 7)));
}
