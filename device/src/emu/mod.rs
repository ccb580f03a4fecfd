//! The SIMT emulator: a kernel's own code, compiled for the host, with a coroutine for each thread.
//!
//! A thread runs until it must wait for others: at a warp collective, at a barrier, or in a spin
//! loop. [`warp`] lets lanes meet and [`block`] lets warps meet. In a plain launch [`grid`] deals
//! blocks to cores; in any other, [`schedule`] runs them on one, where [`watch`] sees every step.

mod barrier;
mod block;
mod coverage;
mod grid;
mod lane;
mod options;
mod schedule;
mod stack;
mod warp;
mod watch;

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lanepipe_intrinsics::host::{POISON, SMS};
use lanepipe_intrinsics::kernel::Entry;

pub use self::coverage::unchecked_kernels;
pub use self::options::EmuOptions;
use self::watch::LaunchWatch;
use crate::backend::{Backend, HostTimeline, Launch, Memory, Timeline};
use crate::hardware::Hardware;
use crate::{Error, Result, events, profile};

const RESIDENT_BLOCKS: u32 = SMS;
const ALIGNMENT: usize = 256;

pub struct Emulator {
    options: EmuOptions,
    free: AtomicUsize,
    /// The size of each buffer, by its address.
    buffers: Mutex<BTreeMap<usize, usize>>,
}

impl Emulator {
    pub fn new(options: EmuOptions) -> Self {
        Self { options, free: options.memory.into(), buffers: Mutex::default() }
    }

    fn buffers(&self) -> MutexGuard<'_, BTreeMap<usize, usize>> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory for Emulator {
    fn free_memory(&self) -> Result<usize> {
        Ok(self.free.load(Relaxed))
    }

    fn is_open_to_host(&self) -> bool {
        !self.options.watches_memory()
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let full = |free| Error::OutOfMemory { needed: bytes, free };
        let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| full(0))?;
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).map_err(full)?;
        // SAFETY: the size is not 0.
        let at = unsafe { alloc::alloc(layout) };
        if at.is_null() {
            self.free.fetch_add(bytes, Relaxed);
            return Err(full(0));
        }
        // SAFETY: it was just allocated.
        unsafe { at.write_bytes(POISON, bytes) };
        self.buffers().insert(at.addr(), bytes);
        Ok(at)
    }

    unsafe fn free(&self, at: *mut u8, bytes: usize) {
        self.buffers().remove(&at.addr());
        self.free.fetch_add(bytes, Relaxed);
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(at, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) }
    }

    unsafe fn write(&self, at: *mut u8, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range, here and below.
        unsafe { self.copy(at, bytes.as_ptr(), bytes.len()) }
    }

    unsafe fn read(&self, at: *const u8, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.copy(bytes.as_mut_ptr(), at, bytes.len()) }
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: as above.
        unsafe { to.copy_from(from, bytes) };
        Ok(())
    }

    unsafe fn fill(&self, at: *mut u8, bytes: usize, value: u8) -> Result<()> {
        // SAFETY: as above.
        unsafe { at.write_bytes(value, bytes) };
        Ok(())
    }
}

impl Backend for Emulator {
    fn name(&self) -> &str {
        "SIMT emulator"
    }

    fn multiprocessors(&self) -> u32 {
        SMS
    }

    fn has_watchdog(&self) -> bool {
        false
    }

    fn hardware(&self) -> Option<&dyn Hardware> {
        None
    }

    fn launch(&self, launch: Launch) -> Result<()> {
        let Launch { entry, blocks, run, together, .. } = launch;
        let checks_by_default = crate::sketch::is_sketch(entry) && self.options.seed.is_none();
        let options = self.options.checks(self.options.checks.unwrap_or(checks_by_default));
        if options.checks == Some(true) {
            coverage::note_checked(entry);
        }
        let grid = grid::Grid { entry, blocks, run, step_budget: options.step_budget };
        if !(together
            || options.watches_memory()
            || options.seed.is_some()
            || events::is_recording())
        {
            return grid::run(&grid);
        }
        let buffers = self.buffers().iter().map(|(&at, &bytes)| at..at + bytes).collect();
        let watch = LaunchWatch::new(&grid, options, buffers);
        lanepipe_intrinsics::host::watched(|| schedule::run(&grid, &watch, options.seed))?;
        profile::credit(watch.into_counters());
        Ok(())
    }

    fn resident_blocks(&self, _: Entry) -> Result<u32> {
        Ok(RESIDENT_BLOCKS)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn timeline(self: Arc<Self>) -> Box<dyn Timeline> {
        Box::new(HostTimeline::default())
    }
}
