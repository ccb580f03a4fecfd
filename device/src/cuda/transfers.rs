//! Streams and pinned memory.

use std::ptr;
use std::sync::atomic::Ordering;

use cust::event::EventFlags;
use cust::sys;

use super::Card;
use super::status::Checked;
use crate::Result;
use crate::hardware::{Handle, MAIN_STREAM, Transfer, Transfers};

impl Card {
    pub(super) fn raw_stream(&self, stream: Handle) -> sys::CUstream {
        if stream == MAIN_STREAM { self.stream.as_inner() } else { stream as sys::CUstream }
    }
}

impl Transfers for Card {
    fn open_stream(&self) -> Result<Handle> {
        self.enter()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the driver writes one handle. The stream is a blocking one, like the main one.
        unsafe { sys::cuStreamCreateWithPriority(&raw mut stream, 0, 0) }
            .during("to create a stream")?;
        self.lent_streams.fetch_add(1, Ordering::Relaxed);
        Ok(stream as Handle)
    }

    unsafe fn close_stream(&self, stream: Handle) {
        self.lent_streams.fetch_sub(1, Ordering::Relaxed);
        if self.enter().is_ok() {
            // SAFETY: the caller vouches for the handles and ranges, here and below.
            unsafe { sys::cuStreamDestroy_v2(self.raw_stream(stream)) };
        }
    }

    unsafe fn order(&self, first: Handle, then: Handle) -> Result<()> {
        self.enter()?;
        let mut event = ptr::null_mut();
        // SAFETY: as above. The driver keeps an event that is destroyed until it has happened.
        unsafe {
            sys::cuEventCreate(&raw mut event, EventFlags::DISABLE_TIMING.bits())
                .during("to create an event")?;
            let ordered = sys::cuEventRecord(event, self.raw_stream(first))
                .during("to record an event")
                .and_then(|()| {
                    sys::cuStreamWaitEvent(self.raw_stream(then), event, 0)
                        .during("to order two streams")
                });
            sys::cuEventDestroy_v2(event);
            ordered
        }
    }

    unsafe fn transfer(&self, stream: Handle, transfer: Transfer) -> Result<()> {
        self.enter()?;
        let (Transfer { host, device, bytes, is_upload }, stream) =
            (transfer, self.raw_stream(stream));
        // SAFETY: as above.
        unsafe {
            if is_upload {
                sys::cuMemcpyHtoDAsync_v2(device as u64, host.cast(), bytes, stream)
            } else {
                sys::cuMemcpyDtoHAsync_v2(host.cast(), device as u64, bytes, stream)
            }
        }
        .during("to queue a copy")
    }

    fn wait_for_all_streams(&self) -> Result<()> {
        self.enter()?;
        // SAFETY: it takes no arguments.
        unsafe { sys::cuCtxSynchronize() }.during("in a kernel or a copy")
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<[*mut u8; 2]> {
        self.enter()?;
        let (mut host, mut mapped) = (ptr::null_mut(), 0);
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: each call writes one address.
        unsafe {
            sys::cuMemHostAlloc(&raw mut host, bytes, flags)
                .during(format_args!("to pin {bytes} bytes of host memory"))?;
            sys::cuMemHostGetDevicePointer_v2(&raw mut mapped, host, 0)
                .during("to map host memory")
                .inspect_err(|_| self.free_pinned(host.cast()))?;
        }
        Ok([host.cast(), mapped as *mut u8])
    }

    unsafe fn free_pinned(&self, host: *mut u8) {
        if self.enter().is_ok() {
            // SAFETY: the caller owns the memory, and nothing still uses it.
            unsafe { sys::cuMemFreeHost(host.cast()) };
        }
    }
}
