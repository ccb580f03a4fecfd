//! What the race checks remember of an access.
//!
//! Two accesses race if they share a byte, one writes, one is not atomic, and neither happens before
//! the other. So a race is found whichever of the two ran first.

use lanepipe_intrinsics::host::{Effect, Site};

use super::order::Time;
use crate::emu::warp::same_site;

pub const WORD_BYTES: usize = 4;

/// The same access to one word, by some lanes of one warp.
#[derive(Clone, Copy)]
pub struct Touch {
    pub effect: Effect,
    /// A bit for each byte of the word.
    pub bytes: u32,
    pub block: u32,
    pub warp: u32,
    pub lanes: u32,
    pub time: Time,
    pub site: Site,
}

pub fn conflict(a: Effect, b: Effect) -> bool {
    (a.writes() || b.writes()) && !(a.is_atomic() && b.is_atomic())
}

impl Touch {
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.bytes & other.bytes != 0 && conflict(self.effect, other.effect)
    }

    /// Adds it to a word's `touches`. Of those from `first` on, it forgets what it makes redundant:
    /// whatever races with that would also race with it.
    pub fn remember(self, touches: &mut Vec<Self>, first: usize) {
        let mut is_noted = false;
        let is_redundant = |old: &mut Self| {
            let is_covered = old.bytes & !self.bytes == 0;
            if is_covered
                && (old.effect, old.block, old.warp) == (self.effect, self.block, self.warp)
            {
                if self.effect != Effect::Write
                    && (old.time, old.bytes) == (self.time, self.bytes)
                    && same_site(old.site, self.site)
                {
                    (old.lanes, is_noted) = (old.lanes | self.lanes, true);
                } else {
                    old.lanes &= !self.lanes;
                }
            }
            old.lanes == 0 || is_covered && self.effect == Effect::Write
        };
        touches.extract_if(first.., is_redundant).for_each(drop);
        if !is_noted {
            touches.push(self);
        }
    }

    pub fn verb(&self) -> &'static str {
        match self.effect {
            Effect::Read | Effect::ReadConstant => "reads",
            Effect::Write => "writes",
            Effect::AtomicRead | Effect::Acquire => "atomically reads",
            Effect::AtomicWrite | Effect::Release => "atomically writes",
            Effect::Update => "atomically updates",
        }
    }
}
