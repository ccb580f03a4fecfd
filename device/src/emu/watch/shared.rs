//! Finds races in a block's shared memory, and reads of what nothing wrote.
//!
//! Each word remembers who touched it since it was last overwritten. Two accesses race if they
//! share a byte, one writes, one is not atomic, and neither happens before the other. So a race is
//! found whichever of the two ran first.

use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_intrinsics::host::{Access, Effect, Site};
use lanepipe_intrinsics::kernel::Entry;

use super::order::{Order, Time};
use super::units;
use crate::emu::warp::same_site;

const WORD_BYTES: usize = 4;

pub struct SharedCheck {
    pub order: Order,
    words: Vec<Word>,
}

#[derive(Clone, Default)]
struct Word {
    /// A bit for each byte.
    written: u32,
    touches: Vec<Touch>,
}

/// The same access by some lanes of one warp.
#[derive(Clone, Copy)]
struct Touch {
    effect: Effect,
    bytes: u32,
    warp: u32,
    lanes: u32,
    time: Time,
    site: Site,
}

impl SharedCheck {
    pub fn new(entry: Entry) -> Self {
        let words = vec![Word::default(); (entry.shared_bytes as usize).div_ceil(WORD_BYTES)];
        Self { order: Order::new(entry.threads / WARP_SIZE), words }
    }

    pub fn restart(&mut self) {
        self.order.restart();
        for word in &mut self.words {
            word.written = 0;
            word.touches.clear();
        }
    }

    pub fn access(
        &mut self,
        thread: u32,
        offset: usize,
        access: &Access,
        site: Site,
    ) -> Result<(), String> {
        let (effect, warp, lanes) = (access.effect, thread / WARP_SIZE, 1 << (thread % WARP_SIZE));
        let time = self.order.now(warp);
        for (index, bytes) in units(offset, access.bytes, WORD_BYTES) {
            let word = &mut self.words[index];
            let byte = |among: u32| index * WORD_BYTES + among.trailing_zeros() as usize;
            for old in &word.touches {
                if old.bytes & bytes != 0
                    && conflict(old.effect, effect)
                    && let Some(lane) = self.order.unordered(thread, old.warp, old.lanes, old.time)
                {
                    return Err(race(effect, byte(old.bytes & bytes), old, lane));
                }
            }
            if reads(effect) && bytes & !word.written != 0 {
                let byte = byte(bytes & !word.written);
                return Err(format!("it reads shared byte {byte}, which nothing has written"));
            }
            word.remember(Touch { effect, bytes, warp, lanes, time, site });
        }
        Ok(())
    }
}

impl Word {
    /// Forgets what `new` makes redundant: whatever races with that would also race with `new`.
    fn remember(&mut self, new: Touch) {
        if writes(new.effect) {
            self.written |= new.bytes;
        }
        let mut is_noted = false;
        self.touches.retain_mut(|old| {
            let is_covered = old.bytes & !new.bytes == 0;
            if is_covered && new.effect == Effect::Write {
                return false;
            }
            if is_covered && old.effect == new.effect && old.warp == new.warp {
                if (old.time, old.bytes) == (new.time, new.bytes) && same_site(old.site, new.site) {
                    (old.lanes, is_noted) = (old.lanes | new.lanes, true);
                } else {
                    old.lanes &= !new.lanes;
                }
            }
            old.lanes != 0
        });
        if !is_noted {
            self.touches.push(new);
        }
    }
}

fn reads(effect: Effect) -> bool {
    !matches!(effect, Effect::Write | Effect::AtomicWrite)
}

fn writes(effect: Effect) -> bool {
    matches!(effect, Effect::Write | Effect::AtomicWrite | Effect::Update)
}

fn conflict(a: Effect, b: Effect) -> bool {
    let is_plain = |effect| matches!(effect, Effect::Read | Effect::Write);
    (writes(a) || writes(b)) && (is_plain(a) || is_plain(b))
}

#[cold]
fn race(effect: Effect, byte: usize, old: &Touch, lane: u32) -> String {
    let verb = |effect| match effect {
        Effect::Read | Effect::ReadConstant => "reads",
        Effect::Write => "writes",
        Effect::AtomicRead => "atomically reads",
        Effect::AtomicWrite => "atomically writes",
        Effect::Update => "atomically updates",
    };
    let (does, they_do, warp, site) = (verb(effect), verb(old.effect), old.warp, old.site);
    format!(
        "race: it {does} shared byte {byte}, which warp {warp}, lane {lane} {they_do} at {site} with no barrier between"
    )
}
