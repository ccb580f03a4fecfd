//! Schedules, counters and events.

use lanepipe_device::{Counters, EmuOptions, Gpu, events, profile};
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{
    Atomic, Coherent, LaneMask, ReadOnly, bits, block, kernel, lane, probe, shared, thread, warp,
};

use crate::{Body, Trial, run_on, trial};

/// When each of 64 x 30 threads ran.
fn tickets(options: EmuOptions) -> Vec<u32> {
    let gpu = Gpu::emu_with(options);
    let (mut word, mut results) = (gpu.zeroed(1).unwrap(), gpu.alloc(64 * 30).unwrap());
    let body: Body = |word, _| word.fetch_add(0, 1);
    let job = Trial { body, word: word.view_mut(), results: results.view_mut() };
    gpu.launch(trial(), 30, &job).unwrap();
    results.read().unwrap()
}

#[test]
fn a_seed_shuffles_blocks_warps_and_lanes_and_repeats() {
    let in_order: Vec<u32> = (0..64 * 30).collect();
    assert_eq!(tickets(EmuOptions::default().counters(true)), in_order);

    let seeded = |seed| tickets(EmuOptions::default().schedule_seed(seed));
    assert_eq!(seeded(5), seeded(5));
    assert_ne!(seeded(5), seeded(6));
    for seed in 0..10 {
        let mut order = seeded(seed);
        for distance in [1, 32, 64] {
            assert!(order.chunks(2 * distance).any(|pair| pair[0] > pair[distance]));
        }
        order.sort_unstable();
        assert_eq!(order, in_order);
    }
}

struct Filter<'a> {
    values: ReadOnly<'a, u32>,
    stride: u32,
    odd: AppendQueue<'a, u32>,
}

shared! {
    struct Columns {
        words: [u32; 64 * 32],
    }
}

fn filter_odd(job: &Filter, columns: Columns) {
    let at = thread::index() * job.stride;
    columns.words.store(at, bits::pack_halves(job.values.load(at), 0));
    block::sync();
    let value = columns.words.load(0) + thread::index();
    job.odd.push(LaneMask::ALL, (value % 2 == 1).then_some(value));
    if lane::id() < 4 {
        probe::count("voters", warp::ballot(LaneMask(15), true).count());
    }
}

kernel! { fn filter(Filter<'a>) = filter_odd, threads = 64, shared = Columns }

fn run_filter(gpu: &Gpu, stride: u32) {
    let values = gpu.zeroed(64 * 32).unwrap();
    let (mut items, mut count) = (gpu.alloc(32).unwrap(), gpu.zeroed(1).unwrap());
    let (items, count): (Coherent<u32>, Atomic<u32>) = (items.view_mut(), count.view_mut());
    let job = Filter { values: values.view(), stride, odd: AppendQueue::new(items, count) };
    gpu.launch(filter(), 1, &job).unwrap();
}

fn count(options: EmuOptions, stride: u32) -> Counters {
    let gpu = Gpu::emu_with(options.counters(true));
    profile::record(&gpu.clone().into(), || run_filter(&gpu, stride)).unwrap().1.counters
}

#[test]
fn counters_are_exact() {
    let expected = [
        ("atom.global:lanes", 2),
        ("atom.global:sectors", 2),
        ("atom.global:warps", 2),
        ("barrier:warps", 2),
        ("collective:lanes", 136),
        ("collective:warps", 6),
        ("lanemask:lanes", 64),
        ("launch:blocks", 1),
        ("launch:kernels", 1),
        ("launch:threads", 64),
        ("ld.global.nc:lanes", 64),
        ("ld.global.nc:sectors", 8),
        ("ld.global.nc:warps", 2),
        ("ld.shared:lanes", 64),
        ("ld.shared:passes", 2),
        ("ld.shared:warps", 2),
        ("prmt:lanes", 64),
        ("queue:entries", 32),
        ("shfl:lanes", 64),
        ("shfl:warps", 2),
        ("st.global.cg:lanes", 32),
        ("st.global.cg:sectors", 4),
        ("st.global.cg:warps", 2),
        ("st.shared:lanes", 64),
        ("st.shared:passes", 2),
        ("st.shared:warps", 2),
        ("vote.ballot:lanes", 72),
        ("vote.ballot:warps", 4),
        ("voters", 32),
    ];
    for options in [EmuOptions::default(), EmuOptions::default().checks(true).schedule_seed(3)] {
        assert_eq!(count(options, 1).iter().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn strides_cost_sectors_and_bank_conflicts() {
    for (stride, sectors, passes) in [(2, 16, 4), (3, 24, 2), (32, 64, 64)] {
        let counters = count(EmuOptions::default(), stride);
        assert_eq!(counters.get("ld.global.nc:sectors"), sectors);
        assert_eq!(counters.get("st.shared:passes"), passes);
    }
}

#[test]
fn counters_go_to_their_stage() {
    let gpu = Gpu::emu_with(EmuOptions::default().counters(true));
    let device = gpu.clone().into();
    let work = || {
        run_filter(&gpu, 1);
        for name in ["a", "b", "a"] {
            profile::stage(name);
            profile::time(&device, || run_filter(&gpu, 1)).unwrap();
        }
    };
    let profile = profile::record(&device, work).unwrap().1;
    let launches = profile.stages.iter().map(|stage| stage.counters.get("launch:kernels"));
    assert!(launches.eq([2, 1]));
    assert_eq!(profile.counters.get("launch:kernels"), 4);
}

#[test]
fn events_name_their_thread_and_pass_the_filter() {
    let body: Body = |_, _| {
        probe::event("square", || [thread::global_index(), thread::global_index().pow(2)]);
        probe::event("other", || [100]);
        0
    };
    let keep = |event: &events::Event| event.name == "square" && event.words()[0] % 100 == 1;
    let (result, events) = events::record(keep, || run_on(&Gpu::emu(), body));
    result.unwrap();
    assert_eq!(
        events.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "trial, block 0, warp 0, lane 1: square [1, 1]",
            "trial, block 1, warp 1, lane 5: square [101, 10201]"
        ]
    );
    assert!(events[0].site.file().ends_with("watching.rs"));
}

#[test]
fn a_watching_emulator_refuses_the_buffers_of_another() {
    let [own, other] = [(); 2].map(|()| Gpu::emu_with(EmuOptions::default().checks(true)));
    let (mut word, mut results) = (own.zeroed(1).unwrap(), other.alloc(64).unwrap());
    let job = Trial { body: |_, _| 0, word: word.view_mut(), results: results.view_mut() };
    let message = own.launch(trial(), 1, &job).unwrap_err().to_string();
    assert!(message.contains("its buffer of u32 lies on another device"), "{message}");
}
