//! Gathers, for each triangle whose box holds one pixel, the events of its way through the stages.

use std::collections::HashMap;

use lanepipe_device::events::Event;

use crate::words;

/// Pixels along a tile, and along a bin.
pub const TILE: u32 = 8;
pub const BIN: u32 = 64;

/// One triangle, or one piece of a clipped one. A stage that it did not reach has no event.
#[derive(Clone, Copy)]
pub struct Trail {
    pub id: u32,
    pub slot: u32,
    /// In subpixels from the image's centre.
    pub corners: [[i32; 2]; 3],
    /// Its first and last pixel.
    pub bounds: [[u32; 2]; 2],
    /// A piece has none: the clip stage fills slots that were kept for it.
    pub queued: Option<Event>,
    pub binned: Option<Event>,
    pub tiles: Option<Event>,
    pub covered: Option<Event>,
}

#[derive(Default)]
pub struct Tracker {
    pixel: [u32; 2],
    pub trails: Vec<Trail>,
    /// Later passes use the same slots and entries again.
    by_slot: HashMap<u32, usize>,
    by_entry: HashMap<u32, usize>,
}

impl Tracker {
    pub fn new(pixel: [u32; 2]) -> Self {
        Self { pixel, ..Self::default() }
    }

    pub fn note(&mut self, event: &Event) -> Option<()> {
        let [x, y] = self.pixel;
        match event.name {
            "triangle" => {
                let [slot, id, left, top, right, bottom, corners @ ..] = words::<12>(event);
                self.by_entry.clear();
                self.by_slot.remove(&slot);
                if (left..=right).contains(&x) && (top..=bottom).contains(&y) {
                    let corners =
                        [0, 2, 4].map(|first| [corners[first] as i32, corners[first + 1] as i32]);
                    let (bounds, [queued, binned, tiles, covered]) =
                        ([[left, top], [right, bottom]], [None; 4]);
                    self.by_slot.insert(slot, self.trails.len());
                    self.trails.push(Trail {
                        id,
                        slot,
                        corners,
                        bounds,
                        queued,
                        binned,
                        tiles,
                        covered,
                    });
                }
            }
            "slot" => self.trails[*self.by_slot.get(&event.words()[0])?].queued = Some(*event),
            "entry" if event.kernel == "raster_bin_fill" => {
                let [slot, column, row, first, peers] = words(event);
                let trail =
                    *self.by_slot.get(&slot).filter(|_| [column, row] == [x / BIN, y / BIN])?;
                self.by_entry.insert(first + (peers & ((1 << event.lane) - 1)).count_ones(), trail);
                self.trails[trail].binned = Some(*event);
            }
            "tiles" => self.trails[*self.by_entry.get(&event.words()[0])?].tiles = Some(*event),
            "coverage" if event.words().starts_with(&[x - x % TILE, y - y % TILE]) => {
                self.trails[*self.by_entry.get(&event.words()[2])?].covered = Some(*event);
            }
            _ => {}
        }
        Some(())
    }
}
