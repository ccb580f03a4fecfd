//! Which accesses of a block happen before which others: vector clocks, on two levels.
//!
//! Each warp has a clock, which ticks whenever some of its lanes synchronise. An access happens
//! before a thread's present if that thread has since learnt of a later tick: from a barrier, which
//! tells whole warps about whole warps, or from `warp::sync`, which tells lanes about lanes.

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::{LaneMask, WARP_SIZE};

pub type Time = u64;

/// In place of a lane: all 32.
pub const WHOLE_WARP: u32 = WARP_SIZE;

/// For each of 32 warps or lanes, the time before which its accesses are known.
type Known = [Time; 32];

pub struct Order {
    warps: Vec<WarpClock>,
    /// What the warps that have reached each barrier know together.
    barriers: [Known; 16],
}

#[derive(Clone, Default)]
struct WarpClock {
    /// When the block began.
    start: Time,
    now: Time,
    of_warps: Known,
    of_lanes: [Known; 32],
}

impl Order {
    pub fn new(warps: u32) -> Self {
        Self { warps: vec![WarpClock::default(); warps as usize], barriers: Default::default() }
    }

    /// Starts another block. The clocks run on, so all that the last one knew is too old to matter.
    pub fn restart(&mut self) {
        self.warps
            .iter_mut()
            .for_each(|clock| (clock.start, clock.now) = (clock.now + 1, clock.now + 1));
    }

    pub fn now(&self, warp: u32) -> Time {
        self.warps[warp as usize].now
    }

    pub fn lanes_sync(&mut self, warp: u32, members: LaneMask) {
        let clock = &mut self.warps[warp as usize];
        clock.now += 1;
        if members == LaneMask::ALL {
            clock.of_warps[warp as usize] = clock.now;
            return;
        }
        let mut known = Known::default();
        members.lanes().for_each(|lane| learn(&mut known, &clock.of_lanes[lane as usize]));
        members.lanes().for_each(|lane| known[lane as usize] = clock.now);
        members.lanes().for_each(|lane| clock.of_lanes[lane as usize] = known);
    }

    pub fn warp_arrives(&mut self, barrier: u32, warp: u32) {
        let (clock, known) = (&mut self.warps[warp as usize], &mut self.barriers[barrier as usize]);
        clock.now += 1;
        learn(known, &clock.of_warps);
        known[warp as usize] = clock.now;
    }

    pub fn barrier_opens(&mut self, barrier: u32, leaving: u32) {
        let known = std::mem::take(&mut self.barriers[barrier as usize]);
        set_bits(leaving).for_each(|warp| learn(&mut self.warps[warp as usize].of_warps, &known));
    }

    /// Those of `lanes` of `warp` whose access at `time` does not happen before `thread`'s present.
    pub fn unordered(&self, thread: u32, warp: u32, lanes: u32, time: Time) -> u32 {
        let (own_warp, own_lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        let clock = &self.warps[own_warp as usize];
        if time < clock.of_warps[warp as usize] {
            return 0;
        }
        let known = &clock.of_lanes[own_lane as usize];
        let is_unordered =
            |&lane: &u32| warp != own_warp || lane != own_lane && time >= known[lane as usize];
        set_bits(lanes).filter(is_unordered).map(|lane| 1 << lane).sum()
    }

    /// Each warp and lane that `thread` knows of, itself too, with the time up to which it does.
    pub fn publish(&mut self, thread: u32) -> Vec<(u32, u32, Time)> {
        let (warp, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        self.warps[warp as usize].now += 1;
        let clock = &self.warps[warp as usize];
        let mut lanes = clock.of_lanes[lane as usize];
        lanes[lane as usize] = clock.now;
        let warps = (0..self.warps.len() as u32)
            .zip(clock.of_warps)
            .map(|(warp, time)| (warp, WHOLE_WARP, time));
        let all = warps.chain((0..).zip(lanes).map(|(lane, time)| (warp, lane, time)));
        all.filter(|&(warp, _, time)| time > self.warps[warp as usize].start).collect()
    }
}

fn learn(known: &mut Known, other: &Known) {
    known.iter_mut().zip(other).for_each(|(own, &theirs)| *own = theirs.max(*own));
}
