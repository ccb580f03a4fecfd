//! Collects what kernels report with `probe::event` while they run on the emulator.
//!
//! ```
//! # fn draw() {}
//! use lanepipe_device::events;
//!
//! let of_one_pixel = |event: &events::Event| event.words().starts_with(&[3, 4]);
//! let ((), events) = events::record(of_one_pixel, draw);
//! events.iter().for_each(|event| println!("{event}"));
//! ```

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;

use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_intrinsics::host::{Place, Site};
use lanepipe_intrinsics::probe::{MAX_WORDS, Typed};

/// Something that one thread did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// What the kernel calls it.
    pub name: &'static str,
    /// The kernel's name.
    pub kernel: &'static str,
    /// The block's index in the launch.
    pub block: u32,
    /// The warp's index in the block.
    pub warp: u32,
    /// The lane.
    pub lane: u32,
    /// Where in the source.
    pub site: &'static Location<'static>,
    words: [u32; MAX_WORDS],
    len: usize,
}

impl Event {
    /// What the kernel sent along.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.len]
    }

    /// Its fields, if it is an `E`.
    #[doc(hidden)]
    pub fn get<E: Typed>(&self) -> Option<E> {
        bytemuck::try_cast_slice(self.words())
            .ok()
            .filter(|_| self.name == E::NAME)?
            .first()
            .copied()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, kernel, block, warp, lane, .. } = self;
        write!(f, "{kernel}, block {block}, warp {warp}, lane {lane}: {name} {:?}", self.words())
    }
}

struct Recording {
    keep: Box<dyn FnMut(&Event) -> bool>,
    events: Vec<Event>,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the events of its launches that `keep` accepts, in the order in which
/// they happened. That order repeats exactly. Only emulators report events, and only for launches
/// made by this thread.
pub fn record<R>(
    keep: impl FnMut(&Event) -> bool + 'static,
    work: impl FnOnce() -> R,
) -> (R, Vec<Event>) {
    /// Puts an outer recording back, even if `work` panics.
    struct Restore(Option<Recording>);
    impl Drop for Restore {
        fn drop(&mut self) {
            RECORDING.set(self.0.take());
        }
    }

    let recording = Recording { keep: Box::new(keep), events: Vec::new() };
    let _outer = Restore(RECORDING.replace(Some(recording)));
    let result = work();
    (result, RECORDING.take().expect("inner recordings restore this one").events)
}

pub(crate) fn is_recording() -> bool {
    RECORDING.with_borrow(Option::is_some)
}

pub(crate) fn report(
    kernel: &'static str,
    Place { thread, block, .. }: Place,
    name: &'static str,
    sent: &[u32],
    site: Site,
) {
    RECORDING.with_borrow_mut(|recording| {
        let Some(Recording { keep, events }) = recording else { return };
        let (warp, lane, len) = (thread / WARP_SIZE, thread % WARP_SIZE, sent.len());
        let mut event = Event { name, kernel, block, warp, lane, site, words: [0; MAX_WORDS], len };
        event.words[..len].copy_from_slice(sent);
        if keep(&event) {
            events.push(event);
        }
    });
}
