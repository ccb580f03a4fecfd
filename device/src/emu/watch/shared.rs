//! Finds races in a block's shared memory, and reads of what nothing wrote.

use lanepipe_intrinsics::host::Access;

use super::clocks::{Clocks, Releases};
use super::touch::{Touch, WORD_BYTES};
use super::units;

pub struct SharedCheck {
    words: Vec<Word>,
    pub releases: Releases,
}

#[derive(Clone, Default)]
struct Word {
    /// A bit for each byte.
    written: u32,
    /// Those since it was last overwritten.
    touches: Vec<Touch>,
}

impl SharedCheck {
    pub fn new(bytes: u32) -> Self {
        Self {
            words: vec![Word::default(); (bytes as usize).div_ceil(WORD_BYTES)],
            releases: Releases::default(),
        }
    }

    pub fn restart(&mut self) {
        self.releases = Releases::default();
        for word in &mut self.words {
            word.written = 0;
            word.touches.clear();
        }
    }

    pub fn access(
        &mut self,
        clocks: &Clocks,
        touch: Touch,
        offset: usize,
        access: &Access,
    ) -> Result<(), String> {
        for (index, bytes) in units(offset, access.bytes, WORD_BYTES) {
            let (word, new) = (&mut self.words[index], Touch { bytes, ..touch });
            let byte = |among: u32| index * WORD_BYTES + among.trailing_zeros() as usize;
            if let Some((old, lane)) =
                word.touches.iter().find_map(|old| Some((old, clocks.racing_lane(old, &new)?)))
            {
                return Err(race(&new, byte(old.bytes & bytes), old, lane));
            }
            if new.effect.reads() && bytes & !word.written != 0 {
                let byte = byte(bytes & !word.written);
                return Err(format!("it reads shared byte {byte}, which nothing has written"));
            }
            if new.effect.writes() {
                word.written |= bytes;
            }
            new.remember(&mut word.touches, 0);
        }
        Ok(())
    }
}

#[cold]
fn race(new: &Touch, byte: usize, old: &Touch, lane: u32) -> String {
    let (does, they_do, warp, site) = (new.verb(), old.verb(), old.warp, old.site);
    format!(
        "race: it {does} shared byte {byte}, which warp {warp}, lane {lane} {they_do} at {site} with no barrier between"
    )
}
