//! Another library's streams and memory, and other cards.

use std::sync::PoisonError;

use cust::sys;

use super::status::Checked;
use super::transfers::order;
use super::{Card, driver};
use crate::hardware::{Handle, MAIN_STREAM, Sharing};
use crate::{Error, Result};

impl Sharing for Card {
    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn context(&self) -> Handle {
        self.context.raw() as Handle
    }

    unsafe fn move_main_stream(&self, to: Option<Handle>) -> Result<()> {
        let _context = self.context.enter()?;
        let mut main = self.main_stream.write().unwrap_or_else(PoisonError::into_inner);
        let to = to.unwrap_or(self.own_stream);
        let from = std::mem::replace(&mut *main, to);
        // SAFETY: the caller vouches for a stream until the main stream has moved on from it.
        unsafe { order(from as sys::CUstream, to as sys::CUstream) }
    }

    fn card_of(&self, address: *const u8) -> Option<usize> {
        let (_context, mut ordinal) = (self.context.enter().ok()?, -1i32);
        let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
        // SAFETY: the driver writes one integer, and only looks the address up.
        unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address as u64) };
        ordinal.try_into().ok()
    }

    fn enable_peer(&self, peer: &dyn Sharing) -> Result<()> {
        let _context = self.context.enter()?;
        // SAFETY: the peer's context is retained.
        let status = unsafe { sys::cuCtxEnablePeerAccess(peer.context() as sys::CUcontext, 0) };
        match (status.during("to enable peer access"), driver::last_failure()) {
            (Err(_), driver::PEER_ACCESS_ALREADY_ENABLED) => Ok(()),
            (Err(_), driver::PEER_ACCESS_UNSUPPORTED) => Err(Error::Invalid(format!(
                "card {} cannot reach the memory of card {}",
                self.ordinal,
                peer.ordinal()
            ))),
            (enabled, _) => enabled,
        }
    }

    unsafe fn copy_from_peer(
        &self,
        to: *mut u8,
        peer: &dyn Sharing,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let _context = self.context.enter()?;
        let (here, there) = (self.context.raw(), peer.context() as sys::CUcontext);
        // SAFETY: the caller vouches for the ranges.
        self.in_stream(MAIN_STREAM, |stream| unsafe {
            sys::cuMemcpyPeerAsync(to as u64, here, from as u64, there, bytes, stream)
        })
        .during("in a copy between cards")
    }
}
