//! Finds races in global memory, between any two threads of a launch.

use lanepipe_intrinsics::host::{Access, Effect};
use rustc_hash::FxHashMap;

use super::clocks::{Clocks, Releases};
use super::touch::{Touch, WORD_BYTES, conflict};
use super::units;

/// Every warp of a launch may read or update one word. So each kind of access has its own lists, and
/// a new one searches only those that it can race with.
const KINDS: [Effect; 4] = [Effect::Read, Effect::Write, Effect::AtomicRead, Effect::Update];
/// How far back in its own list it looks for what it repeats.
const RECENT: usize = 8;

#[derive(Default)]
pub struct GlobalCheck {
    /// For each kind, the touches of each word.
    words: [FxHashMap<usize, Vec<Touch>>; 4],
    pub releases: Releases,
}

impl GlobalCheck {
    pub fn access(
        &mut self,
        clocks: &Clocks,
        touch: Touch,
        address: usize,
        access: &Access,
    ) -> Result<(), String> {
        let effect = touch.effect;
        for (word, bytes) in units(address, access.bytes, WORD_BYTES) {
            let new = Touch { bytes, ..touch };
            for (_, words) in
                KINDS.iter().zip(&mut self.words).filter(|(kind, _)| conflict(**kind, effect))
            {
                let Some(touches) = words.get_mut(&word) else { continue };
                if let Some((old, lane)) =
                    touches.iter().find_map(|old| Some((old, clocks.racing_lane(old, &new)?)))
                {
                    return Err(race(&new, access, old, lane));
                }
                if effect == Effect::Write {
                    touches.retain(|old| old.bytes & !bytes != 0);
                }
            }
            let kind = 2 * usize::from(effect.is_atomic()) + usize::from(effect.writes());
            let touches = self.words[kind].entry(word).or_insert_with(|| Vec::with_capacity(1));
            new.remember(touches, touches.len().saturating_sub(RECENT));
        }
        Ok(())
    }
}

#[cold]
fn race(new: &Touch, access: &Access, old: &Touch, lane: u32) -> String {
    let (Touch { block, warp, site, .. }, element) = (old, (access.element)());
    let missing = if old.block == new.block { "barrier" } else { "release and acquire" };
    format!(
        "race: it {} a global {element}, which block {block}, warp {warp}, lane {lane} {} at {site} with no {missing} between",
        new.verb(),
        old.verb()
    )
}
