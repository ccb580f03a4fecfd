//! Typed arrays in a device's memory.

use std::fmt;

use bytemuck::Pod;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::memory::View;
use lanepipe_intrinsics::memory::policy::Writable;

use crate::{Error, Gpu, Result};

/// An array of fewer than 2^32 elements on a [`Gpu`]. Kernels reach it through views.
pub struct Buffer<T> {
    gpu: Gpu,
    start: *mut T,
    len: u32,
    capacity: u32,
    on_host: bool,
    /// Whether the memory is a caller's, which must be neither freed nor replaced.
    is_borrowed: bool,
}

// SAFETY: a buffer has its memory to itself, and writing needs an exclusive borrow.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        let (len, bytes) = checked_size::<T>(len)?;
        if bytes != 0 && !gpu.may_oversubscribe {
            let free = gpu.free_memory()?;
            if bytes > free {
                return Err(Error::OutOfMemory { needed: bytes, free });
            }
        }
        let start =
            if bytes == 0 { std::ptr::dangling_mut() } else { gpu.backend.allocate(bytes)?.cast() };
        Ok(Self::over(gpu, start, len, false))
    }

    pub(crate) fn borrowed(gpu: &Gpu, start: *mut T, len: usize) -> Result<Self> {
        Ok(Self::over(gpu, start, checked_size::<T>(len)?.0, true))
    }

    fn over(gpu: &Gpu, start: *mut T, len: u32, is_borrowed: bool) -> Self {
        let on_host = gpu.backend.is_open_to_host();
        Self { gpu: gpu.clone(), start, len, capacity: len, on_host, is_borrowed }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The greatest length that [`resize`](Self::resize) can give it without allocating.
    pub fn capacity(&self) -> usize {
        self.capacity as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of its first element on the device, for another library.
    pub fn as_ptr(&self) -> *mut T {
        self.start
    }

    /// A view for a kernel to read.
    pub fn view(&self) -> ReadOnly<'_, T> {
        // SAFETY: the shared borrow keeps the memory alive and unwritten.
        unsafe { View::from_raw_parts(self.start, self.len, self.on_host) }
    }

    /// A view for a kernel to read and write, with the access policy that its parameter asks for.
    pub fn view_mut<P: Writable>(&mut self) -> View<'_, T, P> {
        // SAFETY: the exclusive borrow keeps the memory alive and out of other hands.
        unsafe { View::from_raw_parts(self.start, self.len, self.on_host) }
    }

    /// Makes the length at least `len`. If it grows, the contents are lost.
    pub fn reserve(&mut self, len: usize) -> Result<()> {
        self.resize(len.max(self.len()))
    }

    /// Makes the length `len`. It allocates, losing the contents, only if it was never that long.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        if len <= self.capacity as usize {
            self.len = len as u32;
        } else if self.is_borrowed {
            return Err(Error::Invalid(format!(
                "a borrowed buffer of {} elements cannot grow to {len}",
                self.capacity
            )));
        } else {
            // Free first, so that the old and the new need not fit together.
            *self = Self::new(&self.gpu, 0)?;
            *self = Self::new(&self.gpu, len)?;
        }
        Ok(())
    }

    /// Overwrites the first elements with `values`.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.write_at(0, values)
    }

    /// Overwrites the elements from `first` on with `values`.
    pub fn write_at(&mut self, first: usize, values: &[T]) -> Result<()> {
        let Some(at) = self.range(first, values.len())? else { return Ok(()) };
        // SAFETY: `range` checked it.
        unsafe { self.gpu.backend.write(at, bytemuck::cast_slice(values)) }
    }

    /// Waits for earlier work, and copies all elements to the host.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len()];
        self.read_into(0, &mut values).map(|()| values)
    }

    /// Waits for earlier work, and fills `values` with the elements from `first` on.
    pub fn read_into(&self, first: usize, values: &mut [T]) -> Result<()> {
        let Some(at) = self.range(first, values.len())? else { return Ok(()) };
        // SAFETY: `range` checked it.
        unsafe { self.gpu.backend.read(at, bytemuck::cast_slice_mut(values)) }
    }

    /// Waits for earlier work, and reads one element.
    pub fn get(&self, index: usize) -> Result<T> {
        let mut value = [T::zeroed()];
        self.read_into(index, &mut value).map(|()| value[0])
    }

    /// Overwrites the first elements with those of `source`, without leaving the device.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.gpu.check_owns(&source.gpu, "two buffers")?;
        let Some(at) = self.range(0, source.len())? else { return Ok(()) };
        // SAFETY: `range` checked the target, and the source is whole.
        unsafe { self.gpu.backend.copy(at, source.start.cast(), source.len() * size_of::<T>()) }
    }

    /// Sets every byte to 0.
    pub fn clear(&mut self) -> Result<()> {
        self.fill_bytes(0)
    }

    /// Sets every byte to `value`.
    pub fn fill_bytes(&mut self, value: u8) -> Result<()> {
        let Some(at) = self.range(0, self.len())? else { return Ok(()) };
        // SAFETY: `range` checked it.
        unsafe { self.gpu.backend.fill(at, self.len() * size_of::<T>(), value) }
    }

    /// The address of `count` elements from `first` on, unless they have no bytes.
    pub(crate) fn range(&self, first: usize, count: usize) -> Result<Option<*mut u8>> {
        span(self.start, self.len, first, count)
    }
}

/// A buffer's length and its bytes.
pub(crate) fn checked_size<T>(len: usize) -> Result<(u32, usize)> {
    const { assert!(align_of::<T>() <= 256, "buffers are aligned to 256 bytes") };
    let size = u32::try_from(len).ok().zip(len.checked_mul(size_of::<T>()));
    size.ok_or_else(|| Error::TooBig(format!("a buffer has fewer than 2^32 elements, not {len}")))
}

pub(crate) fn span<T>(
    start: *mut T,
    len: u32,
    first: usize,
    count: usize,
) -> Result<Option<*mut u8>> {
    if first.checked_add(count).is_none_or(|end| end > len as usize) {
        return Err(Error::Invalid(format!(
            "{count} elements from {first} do not fit a buffer of {len}"
        )));
    }
    Ok((count * size_of::<T>() != 0).then(|| start.wrapping_add(first).cast()))
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = self.capacity as usize * size_of::<T>();
        if bytes != 0 && !self.is_borrowed {
            // SAFETY: this is what `new` allocated.
            unsafe { self.gpu.backend.free(self.start.cast(), bytes) }
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({})", std::any::type_name::<T>(), self.len)
    }
}
