//! Copies and kernels that overlap.

use std::ops::Range;

use bytemuck::Pod;
use lanepipe_intrinsics::Kernel;

use crate::hardware::{Handle, MAIN_STREAM, Transfer};
use crate::{Buffer, Error, Gpu, PinnedBuffer, Result};

/// A line of work that a card runs beside other streams. [`Gpu::with_streams`] lends them.
///
/// Work in one stream is in order. Between streams only [`wait_for`](Self::wait_for) gives an
/// order, so give each its own buffers. The emulator does all work at once, in the order of the
/// calls, and cannot show that a wait is missing.
#[derive(Debug)]
pub struct Stream<'a> {
    gpu: &'a Gpu,
    handle: Handle,
}

impl Gpu {
    /// Lends `count` streams to `work`. They begin after the device's earlier work, and its later
    /// work begins after them. The host waits for nothing.
    ///
    /// ```
    /// let gpu = lanepipe_device::Gpu::emu();
    /// let (mut host, mut staged) = (gpu.pinned::<u32>(4)?, gpu.alloc(2)?);
    /// host.as_mut_slice()?[..2].copy_from_slice(&[7, 8]);
    /// gpu.with_streams(2, |streams| {
    ///     streams[0].upload(&host, 0..2, &mut staged)?;
    ///     streams[1].wait_for(&streams[0])?;
    ///     streams[1].download(&staged, &mut host, 2..4)
    /// })?;
    /// assert_eq!(host.as_slice()?, [7, 8, 7, 8]);
    /// # Ok::<(), lanepipe_device::Error>(())
    /// ```
    pub fn with_streams<R>(
        &self,
        count: usize,
        work: impl FnOnce(&[Stream]) -> Result<R>,
    ) -> Result<R> {
        let main = Stream { gpu: self, handle: MAIN_STREAM };
        let open = |_| {
            let handle =
                self.backend.hardware().map_or(Ok(MAIN_STREAM), |card| card.open_stream())?;
            let stream = Stream { gpu: self, handle };
            stream.wait_for(&main).map(|()| stream)
        };
        let streams = (0..count).map(open).collect::<Result<Vec<_>>>()?;
        let result = work(&streams);
        let joined = streams.iter().try_for_each(|stream| main.wait_for(stream));
        result.and_then(|result| joined.map(|()| result))
    }
}

impl Stream<'_> {
    /// Like [`Gpu::launch`].
    pub fn launch<P: Sync>(&self, kernel: Kernel<P>, blocks: u32, params: &P) -> Result<()> {
        self.gpu.submit(kernel, blocks, params, self.handle, false)
    }

    /// Copies `from[range]` over the first elements of `to`.
    pub fn upload<T: Pod>(
        &self,
        from: &PinnedBuffer<T>,
        range: Range<usize>,
        to: &mut Buffer<T>,
    ) -> Result<()> {
        self.transfer(from, range, to, true)
    }

    /// Copies the first elements of `from` over `to[range]`.
    pub fn download<T: Pod>(
        &self,
        from: &Buffer<T>,
        to: &mut PinnedBuffer<T>,
        range: Range<usize>,
    ) -> Result<()> {
        self.transfer(to, range, from, false)
    }

    /// Makes this stream's later work wait for what `other` has been given so far.
    pub fn wait_for(&self, other: &Stream) -> Result<()> {
        self.gpu.check_owns(other.gpu, "streams")?;
        // SAFETY: both streams are open, on this card.
        let order =
            |card: &dyn crate::hardware::Hardware| unsafe { card.order(other.handle, self.handle) };
        self.gpu.backend.hardware().map_or(Ok(()), order)
    }

    fn transfer<T: Pod>(
        &self,
        pinned: &PinnedBuffer<T>,
        range: Range<usize>,
        buffer: &Buffer<T>,
        is_upload: bool,
    ) -> Result<()> {
        self.gpu.check_owns(pinned.gpu(), "stream and buffers")?;
        self.gpu.check_owns(buffer.gpu(), "stream and buffers")?;
        if range.start > range.end {
            return Err(Error::Invalid(format!("the range {range:?} runs backwards")));
        }
        let (Some(device), Some(host)) =
            (buffer.range(0, range.len())?, pinned.range(range.clone())?)
        else {
            return Ok(());
        };
        let bytes = range.len() * size_of::<T>();
        // SAFETY: both ranges are checked. The host reaches pinned memory only after a wait.
        unsafe {
            match self.gpu.backend.hardware() {
                Some(card) => {
                    card.transfer(self.handle, Transfer { host, device, bytes, is_upload })
                }
                None if is_upload => self.gpu.backend.copy(device, host, bytes),
                None => self.gpu.backend.copy(host, device, bytes),
            }
        }
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        if let Some(card) = self.gpu.backend.hardware().filter(|_| self.handle != MAIN_STREAM) {
            // SAFETY: `with_streams` opened it. The driver lets its work finish.
            unsafe { card.close_stream(self.handle) }
        }
    }
}
