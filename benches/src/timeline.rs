//! Timed runs and their stages, in the trace event format that Perfetto reads.

use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::measure::Measurement;

/// Slices, with a track for each piece of work. A run starts by the host's clock, and its stages
/// follow by the device's.
#[derive(Default)]
pub struct Timeline {
    tracks: Vec<String>,
    slices: Vec<Slice>,
}

struct Slice {
    track: usize,
    name: &'static str,
    start: Instant,
    length: Duration,
}

impl Timeline {
    pub fn add(&mut self, name: &str, measurement: &Measurement) {
        if measurement.runs.is_empty() {
            return;
        }
        self.tracks.push(name.to_owned());
        let track = self.tracks.len();
        for (start, profile) in &measurement.runs {
            let spans = [("run", Duration::ZERO, profile.total)]
                .into_iter()
                .chain(profile.spans.iter().copied());
            self.slices.extend(spans.map(|(name, offset, length)| Slice {
                track,
                name,
                start: *start + offset,
                length,
            }));
        }
    }
}

impl Serialize for Timeline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let origin = self.slices.iter().map(|slice| slice.start).min().unwrap_or_else(Instant::now);
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let tracks = (1..).zip(&self.tracks).map(|(track, name)| {
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": { "name": name } })
        });
        let slices = self.slices.iter().map(|&Slice { track, name, start, length }| {
            let (ts, dur) = (microseconds(start - origin), microseconds(length));
            json!({ "ph": "X", "name": name, "pid": 1, "tid": track, "ts": ts, "dur": dur })
        });
        json!({ "traceEvents": Vec::from_iter(tracks.chain(slices)) }).serialize(serializer)
    }
}
