//! Gathers, for each triangle whose box holds one pixel, the events of its way through the stages.

use std::collections::HashMap;

use glam::UVec2;
use lanepipe_device::events::Event;
use lanepipe_raster_kernels::events::{Binned, Coverage, Ranked, SetUp, Tiles};
use lanepipe_raster_kernels::rules::{BIN, TILE};

/// One triangle, or one piece of a clipped one. A stage that it did not reach has no event.
#[derive(Clone, Copy)]
pub struct Trail {
    pub triangle: SetUp,
    /// A piece has none: the clip stage fills slots that were kept for it.
    pub queued: Option<(Event, Ranked)>,
    pub binned: Option<(Event, Binned)>,
    pub tiles: Option<Tiles>,
    pub covered: Option<(Event, Coverage)>,
}

#[derive(Default)]
pub struct Tracker {
    pixel: UVec2,
    pub trails: Vec<Trail>,
    /// Later passes use the same slots and entries again.
    by_slot: HashMap<u32, usize>,
    by_entry: HashMap<u32, usize>,
}

impl Tracker {
    pub fn new(pixel: UVec2) -> Self {
        Self { pixel, ..Self::default() }
    }

    pub fn note(&mut self, event: &Event) -> Option<()> {
        let pixel = self.pixel;
        if let Some(triangle) = event.get::<SetUp>() {
            self.by_entry.clear();
            self.by_slot.remove(&triangle.slot);
            if pixel.clamp(triangle.first_pixel, triangle.last_pixel) == pixel {
                self.by_slot.insert(triangle.slot, self.trails.len());
                self.trails.push(Trail {
                    triangle,
                    queued: None,
                    binned: None,
                    tiles: None,
                    covered: None,
                });
            }
        } else if let Some(it) = event.get::<Ranked>() {
            self.trails[*self.by_slot.get(&it.slot)?].queued = Some((*event, it));
        } else if let Some(it) = event
            .get::<Binned>()
            .filter(|it| event.kernel == "raster_bin_fill" && it.bin == pixel / BIN)
        {
            let trail = *self.by_slot.get(&it.slot)?;
            self.by_entry
                .insert(it.first + (it.peers & ((1 << event.lane) - 1)).count_ones(), trail);
            self.trails[trail].binned = Some((*event, it));
        } else if let Some(it) = event.get::<Tiles>() {
            self.trails[*self.by_entry.get(&it.entry)?].tiles = Some(it);
        } else if let Some(it) =
            event.get::<Coverage>().filter(|it| it.first_pixel == pixel / TILE * TILE)
        {
            self.trails[*self.by_entry.get(&it.entry)?].covered = Some((*event, it));
        }
        Some(())
    }
}
