//! Thirty-two lanes, and the collectives at which they meet.

use std::panic::Location;
use std::ptr;

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::block::NamedBarrier;
use lanepipe_intrinsics::host::{Lanes, Site, Wait};
use lanepipe_intrinsics::{LaneMask, WARP_SIZE};

use super::lane::{Lane, Misstep, Start};
use super::schedule::Dice;

const LANES: usize = WARP_SIZE as usize;

/// Long enough to keep a warp's stacks in the cache; finite, so that no warp starves another.
const STEPS_PER_TURN: u64 = 1 << 16;
/// A shuffled turn is at most this long, so that warps interleave every few collectives.
const STEPS_PER_SHUFFLED_TURN: u32 = 8 * WARP_SIZE;

/// Every lane is in exactly one of the five masks.
pub struct Warp {
    first_thread: u32,
    lanes: [Lane; LANES],
    waits: [(Wait, Site); LANES],
    operands: Lanes,
    answers: Lanes,
    ready: u32,
    meeting: u32,
    pub at_barrier: u32,
    pub spinning: u32,
    pub exited: u32,
}

impl Warp {
    pub fn new(index: u32) -> Self {
        Self {
            first_thread: index * WARP_SIZE,
            lanes: Default::default(),
            waits: [(Wait::Spin, Location::caller()); LANES],
            operands: [0; LANES],
            answers: [0; LANES],
            ready: 0,
            meeting: 0,
            at_barrier: 0,
            spinning: 0,
            exited: u32::MAX,
        }
    }

    /// Readies a warp whose lanes have all exited for another block.
    pub fn restart(&mut self) {
        (self.ready, self.exited) = (u32::MAX, 0);
    }

    /// Whether a turn would run any lane.
    pub fn can_run(&self) -> bool {
        self.ready | self.spinning != 0
    }

    /// Whether a turn would do more than repeat a spin loop.
    pub fn has_work(&self) -> bool {
        self.ready != 0
    }

    /// Runs lanes until all wait for other warps, or its turn is over. Returns the steps.
    ///
    /// # Safety
    /// What `start` refers to outlives this warp.
    pub unsafe fn take_turn(
        &mut self,
        start: &Start,
        dice: &mut Dice,
    ) -> Result<u64, Box<Misstep>> {
        // A spin loop always runs a whole lap, or a wait that never ends would look like work.
        let short_turn = dice.roll(STEPS_PER_SHUFFLED_TURN).filter(|_| self.spinning == 0);
        let limit = short_turn.map_or(STEPS_PER_TURN, |steps| u64::from(steps) + 1);
        self.ready |= std::mem::take(&mut self.spinning);
        let mut steps = 0;
        while self.ready != 0 && steps < limit {
            steps += u64::from(self.ready.count_ones());
            if let Some(watch) = start.watch {
                watch.begin_round();
            }
            let first = dice.roll(WARP_SIZE).unwrap_or(0);
            for position in set_bits(std::mem::take(&mut self.ready).rotate_right(first)) {
                let lane = (first + position) % WARP_SIZE;
                let (i, bit) = (lane as usize % LANES, 1 << lane);
                // SAFETY: the caller vouches for `start`.
                let wait = unsafe {
                    self.lanes[i].resume(start, self.first_thread + lane, self.answers[i])
                }?;
                let Some(wait) = wait else {
                    self.exited |= bit;
                    continue;
                };
                self.waits[i] = wait;
                match wait.0 {
                    Wait::Warp { operand, .. } => {
                        (self.meeting, self.operands[i]) = (self.meeting | bit, operand)
                    }
                    Wait::Barrier { .. } | Wait::Named { .. } => self.at_barrier |= bit,
                    Wait::Spin => self.spinning |= bit,
                }
            }
            self.complete_collectives(start)?;
        }
        Ok(steps)
    }

    fn complete_collectives(&mut self, start: &Start) -> Result<(), Box<Misstep>> {
        let mut unexamined = self.meeting;
        while unexamined != 0 {
            let lane = unexamined.trailing_zeros();
            let (Wait::Warp { collective, members, .. }, site) = self.waits[lane as usize] else {
                unreachable!("a meeting lane waits at a collective")
            };
            let (name, mask) = (collective.name, members.0);
            if !members.contains(lane) {
                return Err(self.misstep(
                    lane,
                    format!("it is missing from its own mask {mask:#010x} in {name}"),
                ));
            }
            if mask & self.exited != 0 {
                let gone = LaneMask(mask & self.exited).first();
                return Err(self.misstep(
                    lane,
                    format!("its mask {mask:#010x} in {name} names lane {gone}, which has exited"),
                ));
            }
            let is_here = |other: u32| match self.waits[other as usize % LANES] {
                (Wait::Warp { collective: theirs, members: their_members, .. }, their_site) => {
                    ptr::eq(theirs, collective)
                        && their_members == members
                        && same_site(their_site, site)
                }
                _ => false,
            };
            unexamined &= unexamined - 1;
            if mask & !self.meeting == 0 && members.lanes().all(is_here) {
                (collective.model)(members, &self.operands, &mut self.answers);
                if let Some(watch) = start.watch {
                    watch.lanes_meet(self.first_thread / WARP_SIZE, collective, members);
                }
                self.meeting &= !mask;
                self.ready |= mask;
                unexamined &= !mask;
            }
        }
        Ok(())
    }

    /// Each lane at the barrier: its thread, its vote and where it waits.
    pub fn arrivals(&self) -> impl Iterator<Item = (u32, bool, Site)> {
        set_bits(self.at_barrier).map(|lane| {
            let (wait, site) = self.waits[lane as usize % LANES];
            (self.first_thread + lane, matches!(wait, Wait::Barrier { vote: true }), site)
        })
    }

    /// The named barrier that all lanes have reached, if so, and whether they stay there.
    pub fn named_arrival(&self) -> Result<Option<(NamedBarrier, bool)>, Box<Misstep>> {
        let (u32::MAX, Wait::Named { barrier, stays }) = (self.at_barrier, self.waits[0].0) else {
            return Ok(None);
        };
        let is_here = |&(wait, site): &(Wait, Site)| {
            matches!(wait, Wait::Named { barrier: b, stays: s } if (b, s) == (barrier, stays))
                && same_site(site, self.waits[0].1)
        };
        match self.waits.iter().position(|wait| !is_here(wait)) {
            None => Ok(Some((barrier, stays))),
            Some(lane) => {
                let theirs = self.whereabouts(lane as u32);
                Err(self.misstep(0, format!("divergent barrier: lane {lane} is {theirs} instead")))
            }
        }
    }

    /// Why a named barrier can never open, in a block where nothing can run.
    #[cold]
    pub fn stuck_named_barrier(&self) -> Option<Box<Misstep>> {
        set_bits(self.at_barrier).find_map(|lane| {
            let Wait::Named { barrier, .. } = self.waits[lane as usize].0 else { return None };
            let (id, warps) = (barrier.id(), barrier.warps());
            let what = format!("deadlock: fewer than {warps} whole warps reach barrier {id}");
            Some(self.misstep(lane, what))
        })
    }

    pub fn leave_barrier(&mut self, votes: u64) {
        self.answers = [votes; LANES];
        self.ready |= std::mem::take(&mut self.at_barrier);
    }

    /// Why a collective can never complete, in a block where nothing can run.
    #[cold]
    pub fn stuck_collective(&self) -> Option<Box<Misstep>> {
        let lane = set_bits(self.meeting).next()?;
        let (Wait::Warp { collective, members, .. }, _) = self.waits[lane as usize] else {
            return None;
        };
        let own = self.whereabouts(lane);
        let absent = members.lanes().find(|&other| self.whereabouts(other) != own).unwrap_or(lane);
        let (name, mask, theirs) = (collective.name, members.0, self.whereabouts(absent));
        Some(self.misstep(
            lane,
            format!(
                "deadlock: {name} with mask {mask:#010x} waits for lane {absent}, which is {theirs}"
            ),
        ))
    }

    /// Blames a lane that has not exited, a spinning one if there is any.
    #[cold]
    pub fn blame(&self, what: &str) -> Box<Misstep> {
        let lanes = if self.spinning != 0 { self.spinning } else { !self.exited };
        self.misstep(lanes.trailing_zeros(), what.to_owned())
    }

    fn whereabouts(&self, lane: u32) -> String {
        match self.waits[lane as usize] {
            (Wait::Warp { collective, members, .. }, site) => {
                format!("in {} with mask {:#010x} at {site}", collective.name, members.0)
            }
            (Wait::Barrier { .. }, site) => format!("at the barrier at {site}"),
            (Wait::Named { barrier, .. }, site) => format!("at barrier {} at {site}", barrier.id()),
            (Wait::Spin, site) => format!("spinning at {site}"),
        }
    }

    #[cold]
    pub fn misstep(&self, lane: u32, what: String) -> Box<Misstep> {
        Box::new(Misstep {
            thread: self.first_thread + lane,
            what,
            site: Some(self.waits[lane as usize].1),
        })
    }
}

#[inline]
pub fn same_site(a: Site, b: Site) -> bool {
    ptr::eq(a, b) || a == b
}
