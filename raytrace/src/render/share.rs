//! The rows of a picture that one of several devices draws.

use std::ops::Range;

use lanepipe_raytrace_kernels::render::Wave;

/// Bands take turns among the devices, so that each gets its part of the costly rows.
const BANDS_EACH: u32 = 4;

/// Part `index` of `count`, counted from 0.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// Which part.
    pub index: u32,
    /// The number of parts.
    pub count: u32,
}

impl Share {
    /// The whole picture.
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// Its bands of an image of this `height`. Each begins at a tile.
    pub fn rows(self, height: u32) -> impl Iterator<Item = Range<u32>> + Clone {
        let bands = if self.count == 1 { 1 } else { self.count * BANDS_EACH };
        let edge =
            move |band: u32| (band * height / bands).next_multiple_of(Wave::TILE.y).min(height);
        let own = (self.index..bands).step_by(self.count as usize);
        own.map(move |band| edge(band)..edge(band + 1)).filter(|rows| !rows.is_empty())
    }
}
