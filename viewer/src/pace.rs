//! Fits the resolution and the number of samples to the device's speed.

use std::time::{Duration, Instant};

/// What a frame should take while the camera moves.
const FRAME: Duration = Duration::from_millis(33);
/// The camera counts as moving for this long after it last did.
const SETTLING: Duration = Duration::from_millis(150);
const COARSEST: u32 = 16;
/// Up to this zoom, a still picture is drawn in full at once. A slower one sharpens by halves.
const QUICK_ZOOM: u32 = 4;
const MOST_SAMPLES: f64 = 64.0;

pub struct Pace {
    /// The side, in the window's pixels, of a pixel that is drawn while the camera moves.
    moving_zoom: u32,
    /// The samples to add to a still picture at a time.
    pub samples: u32,
    still_from: Instant,
}

impl Pace {
    pub fn new() -> Self {
        Self { moving_zoom: COARSEST / 2, samples: 1, still_from: Instant::now() }
    }

    pub fn note_move(&mut self) {
        self.still_from = Instant::now() + SETTLING;
    }

    /// When the camera will count as still, unless it does already.
    pub fn settles_at(&self) -> Option<Instant> {
        (Instant::now() < self.still_from).then_some(self.still_from)
    }

    /// The zoom of the next frame. `shown` is that of the last one, if it was of the same view.
    pub fn zoom(&self, shown: Option<u32>) -> u32 {
        match shown {
            None => self.moving_zoom,
            Some(zoom) if self.settles_at().is_some() => zoom,
            Some(zoom) if zoom <= QUICK_ZOOM => 1,
            Some(zoom) => zoom / 2,
        }
    }

    /// Learns from a frame that took `time` for `samples` samples at `zoom`.
    pub fn learn(&mut self, zoom: u32, samples: u32, time: Duration) {
        let load = time.div_duration_f64(FRAME) / f64::from(samples.max(1));
        self.moving_zoom = ((f64::from(zoom) * load.sqrt()).ceil() as u32).clamp(1, COARSEST);
        self.samples = if zoom == 1 { (1.0 / load).clamp(1.0, MOST_SAMPLES) as u32 } else { 1 };
    }
}

#[test]
fn a_slow_device_moves_coarsely_and_then_sharpens() {
    let mut pace = Pace::new();
    pace.learn(1, 1, FRAME * 99);
    assert_eq!([None, Some(10), Some(5), Some(2)].map(|shown| pace.zoom(shown)), [10, 5, 2, 1]);
    pace.learn(1, 2, FRAME / 4);
    assert_eq!((pace.zoom(None), pace.samples), (1, 8));
}
