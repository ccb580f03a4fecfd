//! Streams and pinned memory.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering;
use std::sync::{MutexGuard, PoisonError};

use cust::event::EventFlags;
use cust::sys;

use super::Card;
use super::status::Checked;
use crate::Result;
use crate::hardware::{Handle, MAIN_STREAM, Transfer, Transfers};

/// Freeing pinned memory waits for the whole card. So a piece of up to this size is kept for the next use.
const PAGE: usize = 4096;

impl Card {
    pub(super) fn spare_pages(&self) -> MutexGuard<'_, Vec<usize>> {
        self.spare_pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn wait_for_all_streams(&self) -> Result<()> {
        let _context = self.context.enter()?;
        // SAFETY: it takes no arguments.
        unsafe { sys::cuCtxSynchronize() }.during("in a kernel or a copy")
    }

    /// Makes one call in `stream`. The main stream does not move meanwhile.
    pub(super) fn in_stream<R>(&self, stream: Handle, call: impl FnOnce(sys::CUstream) -> R) -> R {
        let main = self.main_stream.read().unwrap_or_else(PoisonError::into_inner);
        call((if stream == MAIN_STREAM { *main } else { stream }) as sys::CUstream)
    }
}

impl Transfers for Card {
    fn open_stream(&self) -> Result<Handle> {
        let _context = self.context.enter()?;
        let stream = new_stream()?;
        self.lent_streams.fetch_add(1, Ordering::Relaxed);
        Ok(stream)
    }

    unsafe fn close_stream(&self, stream: Handle) {
        self.lent_streams.fetch_sub(1, Ordering::Relaxed);
        if let Ok(_context) = self.context.enter() {
            // SAFETY: the caller vouches for the handles and ranges, here and below.
            unsafe { sys::cuStreamDestroy_v2(stream as sys::CUstream) };
        }
    }

    unsafe fn order(&self, first: Handle, then: Handle) -> Result<()> {
        let _context = self.context.enter()?;
        self.in_stream(MAIN_STREAM, |main| {
            let raw = |stream| if stream == MAIN_STREAM { main } else { stream as sys::CUstream };
            // SAFETY: as above.
            unsafe { order(raw(first), raw(then)) }
        })
    }

    unsafe fn transfer(&self, stream: Handle, transfer: Transfer) -> Result<()> {
        let _context = self.context.enter()?;
        let Transfer { host, device, bytes, is_upload } = transfer;
        // SAFETY: as above.
        self.in_stream(stream, |stream| unsafe {
            if is_upload {
                sys::cuMemcpyHtoDAsync_v2(device as u64, host.cast(), bytes, stream)
            } else {
                sys::cuMemcpyDtoHAsync_v2(host.cast(), device as u64, bytes, stream)
            }
        })
        .during("in a copy between the host and the card")
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<[*mut u8; 2]> {
        let _context = self.context.enter()?;
        let spare = if bytes <= PAGE { self.spare_pages().pop() } else { None };
        let (mut host, mut mapped) = (spare.unwrap_or(0) as *mut c_void, 0);
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: each call writes one address.
        unsafe {
            if spare.is_none() {
                sys::cuMemHostAlloc(&raw mut host, bytes.max(PAGE), flags)
                    .during(format_args!("to pin {bytes} bytes of host memory"))?;
            }
            sys::cuMemHostGetDevicePointer_v2(&raw mut mapped, host, 0)
                .during("to map host memory")
                .inspect_err(|_| self.free_pinned(host.cast(), bytes))?;
        }
        Ok([host.cast(), mapped as *mut u8])
    }

    unsafe fn free_pinned(&self, host: *mut u8, bytes: usize) {
        if bytes <= PAGE {
            self.spare_pages().push(host as usize);
        } else if let Ok(_context) = self.context.enter() {
            // SAFETY: the caller owns the memory, and nothing still uses it.
            unsafe { sys::cuMemFreeHost(host.cast()) };
        }
    }
}

/// A blocking stream of the current context.
pub(super) fn new_stream() -> Result<Handle> {
    let mut stream = ptr::null_mut();
    // SAFETY: the driver writes one handle.
    unsafe { sys::cuStreamCreateWithPriority(&raw mut stream, 0, 0) }
        .during("to create a stream")?;
    Ok(stream as Handle)
}

/// Makes the later work of `then` wait for the work of `first` so far.
///
/// # Safety
/// Both are streams of the current context.
pub(super) unsafe fn order(first: sys::CUstream, then: sys::CUstream) -> Result<()> {
    let mut event = ptr::null_mut();
    // SAFETY: the caller vouches for the streams. The driver keeps an event that is destroyed until
    // it has happened.
    unsafe {
        sys::cuEventCreate(&raw mut event, EventFlags::DISABLE_TIMING.bits())
            .during("to create an event")?;
        let ordered = sys::cuEventRecord(event, first)
            .during("to record an event")
            .and_then(|()| sys::cuStreamWaitEvent(then, event, 0).during("to order two streams"));
        sys::cuEventDestroy_v2(event);
        ordered
    }
}
