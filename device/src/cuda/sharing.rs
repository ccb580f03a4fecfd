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

    unsafe fn move_main_stream(&self, to: Handle) -> Result<Handle> {
        let _context = self.context.enter()?;
        let mut main = self.main_stream.write().unwrap_or_else(PoisonError::into_inner);

        // SAFETY: the caller vouches for a stream until the main stream has moved on from it.
        let ordered = unsafe { order(*main as sys::CUstream, to as sys::CUstream) };
        // A lost context fails to order them, and must still leave the caller's stream.
        if ordered.is_err() {
            *main = self.own_stream;
        }
        ordered.map(|()| std::mem::replace(&mut *main, to))
    }

    fn card_of(&self, address: *const u8) -> Option<usize> {
        use sys::CUpointer_attribute as Attribute;
        let _context = self.context.enter().ok()?;
        let get = |attribute| {
            let mut value = -1_i32;
            // SAFETY: the driver writes one integer, and only looks the address up.
            unsafe {
                sys::cuPointerGetAttribute((&raw mut value).cast(), attribute, address as u64)
            };
            value
        };
        // Pinned memory has a card's ordinal too.
        let is_hosts = get(Attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            == sys::CUmemorytype::CU_MEMORYTYPE_HOST as i32;
        get(Attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL).try_into().ok().filter(|_| !is_hosts)
    }

    fn synchronize_context(&self) -> Result<()> {
        self.wait_for_all_streams()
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
