//! Warps and lane masks.

use anyhow::Result;
use lanepipe_explain::story::{Diagram, Story};
use lanepipe_first_steps::Lab;
use lanepipe_intrinsics::{LaneMask, lane, thread, warp};
use lanepipe_shading::sampling::hash;

use super::counting;

const FOLLOWED: u32 = 13;

pub fn example() -> Result<Story> {
    let kernel = |()| {
        let is_prime = lane::id() > 1 && (2..lane::id()).all(|by| !lane::id().is_multiple_of(by));
        let primes = warp::ballot(LaneMask::ALL, is_prime);
        let below = lane::mask_lt();
        (primes, below, (primes & below).count())
    };
    let (lanes, _) = counting(|gpu| gpu.sketch(1, 32, kernel))?;
    let (primes, below, rank) = lanes[FOLLOWED as usize];

    let mut story = Story::new(format!(
        "How lane {FOLLOWED} finds its place among the lanes whose ids are prime"
    ));
    let diagram = |caption, mask: LaneMask| Diagram::masks(&[(caption, mask.0)], FOLLOWED);
    story.add(
        "Every lane votes",
        diagram("ballot", primes),
        [format!("All 32 lanes get {:#010x}.", primes.0)],
    );
    story.add(
        "The lanes below",
        diagram("lanemask_lt", below),
        [format!("This lane reads {:#010x}.", below.0)],
    );
    story.add(
        "Count both",
        diagram("both", primes & below),
        [format!("{rank} bits are set, so its place is {rank}.")],
    );
    Ok(story)
}

pub fn check(answer: fn(bool) -> u32, lab: &mut Lab) -> Result<()> {
    const WARPS: u32 = 20;
    let goes_first = |warp: u32, lane: u32| hash(warp, lane) % 19 < warp;
    let place = |thread: u32| {
        let key = |lane: u32| (!goes_first(thread / 32, lane), lane);
        (0..32).filter(|&other| key(other) < key(thread % 32)).count() as u32
    };
    lab.compare(
        "the place of thread",
        &Vec::from_iter((0..WARPS * 32).map(place)),
        |_| None,
        |gpu| gpu.sketch(WARPS, 32, |()| answer(goes_first(thread::block_index(), lane::id()))),
    )?;
    lab.budget("collectives", "collective:warps", 0..=2 * u64::from(WARPS));
    lab.budget(
        "reads of a lane mask",
        "lanemask:lanes",
        32 * u64::from(WARPS)..=96 * u64::from(WARPS),
    );
    Ok(())
}
