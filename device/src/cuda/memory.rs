//! The card's own memory. Copies and frees go in its main stream.

use std::sync::atomic::Ordering::Relaxed;

use cust::sys;

use super::status::Checked;
use super::{Card, driver};
use crate::backend::{Backend, Memory};
use crate::hardware::{MAIN_STREAM, Transfer, Transfers};
use crate::{Error, Result};

impl Card {
    /// Waits until the memory of earlier frees is back, and says whether there were any.
    fn finish_frees(&self) -> Result<bool> {
        let any = self.has_pending_frees.swap(false, Relaxed);
        if any { self.synchronize().map(|()| true) } else { Ok(false) }
    }

    /// The main stream is in order with itself, but not with those that are lent out.
    fn wait_for_lent_streams(&self) -> Result<()> {
        if self.lent_streams.load(Relaxed) == 0 { Ok(()) } else { self.wait_for_all_streams() }
    }

    /// # Safety
    /// Both ranges are live.
    unsafe fn transfer_and_wait(&self, transfer: Transfer) -> Result<()> {
        self.wait_for_lent_streams()?;
        // SAFETY: the caller vouches for the ranges until this returns, and the copy has ended then.
        unsafe { self.transfer(MAIN_STREAM, transfer) }.and_then(|()| self.synchronize())
    }
}

impl Memory for Card {
    fn free_memory(&self) -> Result<usize> {
        let _context = self.context.enter()?;
        self.finish_frees()?;
        Ok(cust::memory::mem_get_info().during("to measure free memory")?.0)
    }

    fn is_open_to_host(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let _context = self.context.enter()?;
        // Windows would sooner spill to the host's memory than wait for a free.
        self.finish_frees()?;
        // SAFETY: the host never reads the memory in place.
        match unsafe { cust::memory::cuda_malloc::<u8>(bytes) } {
            Err(_) if driver::last_failure() == driver::OUT_OF_MEMORY => {
                Err(Error::OutOfMemory { needed: bytes, free: self.free_memory()? })
            }
            allocated => Ok(allocated.during("to allocate a buffer")?.as_mut_ptr()),
        }
    }

    unsafe fn free(&self, at: *mut u8, _: usize) {
        // These fail only if the context is lost, and its memory with it.
        let (Ok(_context), Ok(())) = (self.context.enter(), self.wait_for_lent_streams()) else {
            return;
        };
        // SAFETY: the caller owns the memory, and all work that uses it is in this stream.
        let status =
            self.in_stream(MAIN_STREAM, |it| unsafe { sys::cuMemFreeAsync(at as u64, it) });
        if status == sys::CUresult::CUDA_SUCCESS {
            self.has_pending_frees.store(true, Relaxed);
        } else if self.synchronize().is_ok() {
            // SAFETY: as above. Some cards cannot free in a stream, so this one has waited.
            unsafe { sys::cuMemFree_v2(at as u64) };
        }
    }

    unsafe fn write(&self, device: *mut u8, bytes: &[u8]) -> Result<()> {
        let (host, bytes) = (bytes.as_ptr().cast_mut(), bytes.len());
        // SAFETY: the caller vouches for the range, here and below.
        unsafe { self.transfer_and_wait(Transfer { host, device, bytes, is_upload: true }) }
    }

    unsafe fn read(&self, at: *const u8, bytes: &mut [u8]) -> Result<()> {
        let (host, device, bytes) = (bytes.as_mut_ptr(), at.cast_mut(), bytes.len());
        // SAFETY: as above.
        unsafe { self.transfer_and_wait(Transfer { host, device, bytes, is_upload: false }) }
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let _context = self.context.enter()?;
        // SAFETY: as above.
        self.in_stream(MAIN_STREAM, |stream| unsafe {
            sys::cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, stream)
        })
        .during("in a copy on the card")
    }

    unsafe fn fill(&self, at: *mut u8, bytes: usize, value: u8) -> Result<()> {
        let _context = self.context.enter()?;
        // SAFETY: as above.
        self.in_stream(MAIN_STREAM, |it| unsafe {
            sys::cuMemsetD8Async(at as u64, value, bytes, it)
        })
        .during("to fill a buffer")
    }
}
