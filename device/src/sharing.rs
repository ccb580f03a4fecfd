//! Working in another library's stream and memory, and with other cards.

use std::ffi::c_void;

use bytemuck::Pod;

use crate::{Buffer, Error, Gpu, Result};

impl Gpu {
    /// The card's place in [`cards`](crate::cards). The emulator has none.
    pub fn ordinal(&self) -> Option<usize> {
        self.backend.hardware().map(|card| card.ordinal())
    }

    /// Puts the launches and copies of `work` into the caller's `CUstream`: after what is there
    /// already, and after this device's earlier work. The host waits for neither.
    ///
    /// Clones of this device use that stream too until `work` ends, so give each thread that has its
    /// own stream its own device. The emulator ignores the stream.
    ///
    /// # Safety
    /// `stream` belongs to the card's primary context, or is null for the default stream. It stays
    /// open until this returns.
    pub unsafe fn in_stream<R, E: From<Error>>(
        &self,
        stream: *mut c_void,
        work: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        /// Goes back to the stream before, even after a panic.
        struct Visit<F: Fn()>(F);
        impl<F: Fn()> Drop for Visit<F> {
            fn drop(&mut self) {
                self.0()
            }
        }

        let Some(card) = self.backend.hardware() else { return work() };
        // SAFETY: the caller vouches for the stream.
        let before = unsafe { card.move_main_stream(stream as usize) }?;
        // SAFETY: both streams are still open. Only a lost context makes this fail, and the next call
        // reports that.
        let _visit = Visit(|| drop(unsafe { card.move_main_stream(before) }));
        work()
    }

    /// Waits for all work on the card, other libraries' too.
    #[doc(hidden)]
    pub fn synchronize_context(&self) -> Result<()> {
        self.backend.hardware().map_or(Ok(()), |card| card.synchronize_context())
    }

    /// A buffer over the caller's memory on this card, such as a tensor's. Nothing is copied, and
    /// dropping the buffer frees nothing. The emulator takes host memory.
    ///
    /// Memory of another card or of the host is an error, and so is a misaligned address.
    ///
    /// # Safety
    /// `start` points to `len` elements that outlive the buffer and the work that uses it. During
    /// that work nothing else writes them, or reads them if the work writes them.
    pub unsafe fn borrow<T: Pod>(&self, start: *mut T, len: usize) -> Result<Buffer<T>> {
        if len == 0 {
            return self.alloc(0);
        }
        let refuse = |what: String| Err(Error::Invalid(format!("the array at {start:p} {what}")));
        if !start.is_aligned() {
            return refuse(format!("is not aligned to {} bytes", align_of::<T>()));
        }
        if let Some(card) = self.backend.hardware() {
            match card.card_of(start.cast()) {
                Some(holder) if holder == card.ordinal() => {}
                Some(holder) => {
                    return refuse(format!(
                        "lies on card {holder}, not on card {}",
                        card.ordinal()
                    ));
                }
                None => return refuse("lies on no card".into()),
            }
        }
        Buffer::borrowed(self, start, len)
    }

    /// Lets this device's kernels use views of `peer`'s buffers. It goes one way, and is an error
    /// unless [`CardFacts::peers`](crate::CardFacts::peers) lists the peer.
    ///
    /// Two devices keep no order between them, so [`synchronize`](Self::synchronize) one before the
    /// other uses or frees what it has touched.
    pub fn enable_peer_access(&self, peer: &Gpu) -> Result<()> {
        match (self.backend.hardware(), peer.backend.hardware()) {
            _ if self.ordinal() == peer.ordinal() => Ok(()),
            (Some(card), Some(peer)) => card.enable_peer(peer),
            _ => Err(Error::Invalid("a card and the emulator cannot be peers".into())),
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// Overwrites the first elements with those of `source`, which may lie on any device. It waits
    /// for both devices. Between cards the copy is direct if they are peers.
    pub fn copy_from_peer(&mut self, source: &Self) -> Result<()> {
        let (Some(here), Some(there)) =
            (self.gpu().backend.hardware(), source.gpu().backend.hardware())
        else {
            return self.write(&source.read()?);
        };
        let (Some(to), Some(from)) = (self.range(0, source.len())?, source.range(0, source.len())?)
        else {
            return Ok(());
        };
        source.gpu().synchronize()?;
        // SAFETY: `range` checked both, and the copy ends before their borrows do.
        unsafe { here.copy_from_peer(to, there, from, source.len() * size_of::<T>()) }?;
        self.gpu().synchronize()
    }
}
