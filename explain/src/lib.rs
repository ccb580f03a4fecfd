//! Follows one pixel, ray or voxel through the kernels, by the events that they report on the
//! emulator. It serves `lanepipe explain` and the lessons, and is no part of the library's interface.

#![doc(hidden)]
#![allow(missing_docs)]

mod figure;
mod pixel;
mod ray;
mod slide;
pub mod story;
mod trail;
mod voxel;

use lanepipe_device::events::{self, Event};

pub use self::pixel::pixel;
pub use self::ray::ray;
pub use self::voxel::voxel;

/// Runs `work` twice and records the second run, in which no queue overflows and restarts it.
fn record_warm<R>(
    keep: impl FnMut(&Event) -> bool + 'static,
    mut work: impl FnMut() -> lanepipe_scenes::Result<R>,
) -> lanepipe_scenes::Result<(R, Vec<Event>)> {
    work()?;
    let (result, events) = events::record(keep, work);
    Ok((result?, events))
}

fn who(event: &Event) -> String {
    format!(
        "Lane {} of warp {} in block {} of {}",
        event.lane, event.warp, event.block, event.kernel
    )
}
