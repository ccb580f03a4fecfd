//! The SIMT emulator: a kernel's own code, compiled for the host, with a coroutine for each thread.
//!
//! A thread runs until it must wait for others: at a warp collective, at a barrier, or in a spin
//! loop. [`warp`] lets lanes meet, [`block`] lets warps meet, and [`grid`] deals blocks to cores.

mod block;
mod grid;
mod lane;
mod stack;
mod warp;

use std::alloc::{self, Layout};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lanepipe_intrinsics::host::POISON;
use lanepipe_intrinsics::kernel::Entry;

use crate::backend::{Backend, HostTimeline, Launch, Timeline};
use crate::{Error, Result};

/// Fixed, so that work is divided alike on every machine.
const RESIDENT_BLOCKS: u32 = 8;
const ALIGNMENT: usize = 256;

/// The emulator's limits.
#[derive(Clone, Copy, Debug)]
pub struct EmuOptions {
    memory: usize,
    step_budget: u64,
}

impl Default for EmuOptions {
    fn default() -> Self {
        Self { memory: usize::try_from(8u64 << 30).unwrap_or(1 << 30), step_budget: 1 << 33 }
    }
}

impl EmuOptions {
    /// The bytes of memory that the device has. The default is 8 GiB.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// How often one block's threads may wait before it counts as a livelock. The default is 2^33.
    pub fn step_budget(self, steps: u64) -> Self {
        Self { step_budget: steps, ..self }
    }
}

pub struct Emulator {
    options: EmuOptions,
    free: AtomicUsize,
}

impl Emulator {
    pub fn new(options: EmuOptions) -> Self {
        Self { options, free: options.memory.into() }
    }
}

impl Backend for Emulator {
    fn name(&self) -> &str {
        "SIMT emulator"
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.free.load(Relaxed))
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
        Ok(at)
    }

    unsafe fn free(&self, at: *mut u8, bytes: usize) {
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

    fn launch(&self, launch: Launch) -> Result<()> {
        let Launch { entry, blocks, run, .. } = launch;
        grid::run(&grid::Grid { entry, blocks, run, step_budget: self.options.step_budget })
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
