//! What cuda and emu each provide, in bytes and addresses. [`Gpu`](crate::Gpu) adds the types.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lanepipe_intrinsics::kernel::Entry;

use crate::Result;
use crate::hardware::{Handle, Hardware};

/// One run of a kernel.
pub struct Launch<'a> {
    pub entry: Entry,
    pub blocks: u32,
    /// The parameter struct, for a GPU.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub params: *const u8,
    /// The kernel bound to its parameters, for the emulator.
    pub run: &'a (dyn Fn() + Sync),
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub stream: Handle,
    /// Whether its blocks wait for each other, and so must all be resident.
    pub together: bool,
}

/// A device's own memory.
///
/// # Safety
/// The unsafe methods take ranges that lie within live allocations of this back end.
#[allow(clippy::missing_safety_doc)]
pub trait Memory {
    fn free_memory(&self) -> Result<usize>;

    /// Whether the host may read and write through a view without asking.
    fn is_open_to_host(&self) -> bool;

    /// `bytes` is not 0. The address is aligned to 256 bytes.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    unsafe fn free(&self, at: *mut u8, bytes: usize);

    unsafe fn write(&self, at: *mut u8, bytes: &[u8]) -> Result<()>;

    unsafe fn read(&self, at: *const u8, bytes: &mut [u8]) -> Result<()>;

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;

    unsafe fn fill(&self, at: *mut u8, bytes: usize, value: u8) -> Result<()>;
}

/// Work is done in the order of the calls.
pub trait Backend: Memory + Any + Send + Sync {
    fn name(&self) -> &str;

    fn multiprocessors(&self) -> u32;
    /// Whether the driver ends a launch that runs for long, as it does on a card with a display.
    fn has_watchdog(&self) -> bool;
    /// Whether a fault has left it unable to do any more work.
    fn is_lost(&self) -> bool {
        false
    }

    /// The emulator has none.
    fn hardware(&self) -> Option<&dyn Hardware>;

    fn launch(&self, launch: Launch) -> Result<()>;
    fn resident_blocks(&self, entry: Entry) -> Result<u32>;
    /// Those of one thread, if the kernel is compiled for a card.
    fn registers(&self, _entry: Entry) -> Result<Option<u32>> {
        Ok(None)
    }
    fn synchronize(&self) -> Result<()>;
    fn timeline(self: Arc<Self>) -> Box<dyn Timeline>;
}

/// Moments in a device's stream of work.
pub trait Timeline {
    fn mark(&mut self) -> Result<()>;
    /// Waits for the last mark, and gives the time from each mark to the next.
    fn spans(&self) -> Result<Vec<Duration>>;
}

/// The timeline of a device that finishes its work within each call.
#[derive(Default)]
pub struct HostTimeline(Vec<Instant>);

impl Timeline for HostTimeline {
    fn mark(&mut self) -> Result<()> {
        self.0.push(Instant::now());
        Ok(())
    }

    fn spans(&self) -> Result<Vec<Duration>> {
        Ok(self.0.windows(2).map(|pair| pair[1] - pair[0]).collect())
    }
}
