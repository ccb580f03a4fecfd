//! Warps and lane masks.

use anyhow::{Result, ensure};
use lanepipe_explain::story::{Diagram, Story};
use lanepipe_intrinsics::{LaneMask, lane, warp};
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

pub fn check(answer: fn(bool) -> u32) -> Result<()> {
    for seed in 0..20 {
        let goes_first = |lane: u32| hash(seed, lane) % 19 < seed;
        let (places, _) = counting(|gpu| gpu.sketch(1, 32, |()| answer(goes_first(lane::id()))))?;
        let mut order = Vec::from_iter(0..32);
        order.sort_by_key(|&lane| !goes_first(lane));
        for (expected, lane) in (0..).zip(order) {
            let (found, first) =
                (places[lane as usize], Vec::from_iter((0..32).filter(|&lane| goes_first(lane))));
            ensure!(
                found == expected,
                "if lanes {first:?} go first, lane {lane} belongs at {expected}, not {found}"
            );
        }
    }
    Ok(())
}
