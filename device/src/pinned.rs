//! Host memory that a card can reach.

use std::fmt;
use std::ops::Range;

use bytemuck::Pod;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::memory::View;
use lanepipe_intrinsics::memory::policy::Writable;

use crate::buffer::{checked_size, span};
use crate::{Gpu, Result};

/// An array in the host's memory that is pinned, portable and mapped: a [`Stream`](crate::Stream)
/// copies it while kernels run, every CUDA context knows it, and kernels read and write it in place
/// across the bus.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{Global, lane}};
/// let gpu = Gpu::emu();
/// let mut numbers = gpu.pinned::<u32>(32)?;
/// numbers.as_mut_slice()?.fill(5);
/// let mapped: Global<u32> = numbers.view_mut();
/// gpu.sketch(1, 32, |()| mapped.store(lane::id(), mapped.load(lane::id()) * lane::id()))?;
/// assert_eq!(numbers.as_slice()?[..3], [0, 5, 10]);
/// # Ok::<(), lanepipe_device::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    gpu: Gpu,
    host: *mut T,
    mapped: *mut T,
    len: u32,
}

// SAFETY: a buffer owns its memory, and writing needs an exclusive borrow.
unsafe impl<T: Send> Send for PinnedBuffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for PinnedBuffer<T> {}

impl Gpu {
    /// `len` zeros in pinned memory, which the host cannot page out, so ask for little.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let (len, bytes) = checked_size::<T>(len)?;
        let [host, mapped] = match self.backend.hardware() {
            _ if bytes == 0 => [std::ptr::dangling_mut(); 2],
            Some(card) => card.allocate_pinned(bytes)?.map(<*mut u8>::cast),
            None => [self.backend.allocate(bytes)?.cast::<T>(); 2],
        };
        // SAFETY: it was just allocated.
        unsafe { host.write_bytes(0, len as usize) };
        Ok(PinnedBuffer { gpu: self.clone(), host, mapped, len })
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the device's work, and lends the elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait()?;
        // SAFETY: the device is idle, and the borrow keeps it from being given the memory to write.
        Ok(unsafe { std::slice::from_raw_parts(self.host, self.len()) })
    }

    /// Waits for the device's work, and lends the elements.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait()?;
        // SAFETY: the device is idle, and the borrow keeps it from being given the memory.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.host, self.len()) })
    }

    /// A view for a kernel to read.
    pub fn view(&self) -> ReadOnly<'_, T> {
        // SAFETY: the shared borrow keeps the memory alive and unwritten.
        unsafe { View::from_raw_parts(self.mapped, self.len, self.gpu.backend.is_open_to_host()) }
    }

    /// A view for a kernel to read and write.
    pub fn view_mut<P: Writable>(&mut self) -> View<'_, T, P> {
        // SAFETY: the exclusive borrow keeps the memory alive and out of other hands.
        unsafe { View::from_raw_parts(self.mapped, self.len, self.gpu.backend.is_open_to_host()) }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The host's address of some elements, unless they have no bytes.
    pub(crate) fn range(&self, range: Range<usize>) -> Result<Option<*mut u8>> {
        span(self.host, self.len, range.start, range.len())
    }
}

impl<T> PinnedBuffer<T> {
    fn wait(&self) -> Result<()> {
        self.gpu.synchronize()
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        let bytes = self.len as usize * size_of::<T>();
        // Waiting fails only if the context is lost, and its memory with it.
        if bytes != 0 && self.wait().is_ok() {
            // SAFETY: this is what `pinned` allocated, and nothing uses it any more.
            unsafe {
                match self.gpu.backend.hardware() {
                    Some(card) => card.free_pinned(self.host.cast(), bytes),
                    None => self.gpu.backend.free(self.host.cast(), bytes),
                }
            }
        }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedBuffer<{}>({})", std::any::type_name::<T>(), self.len)
    }
}
