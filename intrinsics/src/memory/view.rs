//! A slice of global memory, as a kernel sees it.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::access::{Access, access};
use super::policy::Writable;
use super::{ReadOnly, transfer};

/// A slice of global memory with the access policy `P`. Use it by its aliases, such as
/// [`ReadOnly`] and [`Coherent`](super::Coherent).
///
/// A writable view comes from an exclusive borrow of its buffer, so safe code cannot hand a kernel
/// the same data as both read-only and writable.
#[repr(C)]
pub struct View<'a, T, P> {
    start: *mut T,
    len: u32,
    /// How much of it the host may touch unasked: nothing, if it lies on a GPU or on an emulator
    /// that watches memory. So the bounds check is all that watching costs a read-only load.
    host_len: u32,
    borrow: PhantomData<(&'a T, P)>,
}

impl<T, P> Clone for View<'_, T, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, P> Copy for View<'_, T, P> {}

impl<T, P> core::fmt::Debug for View<'_, T, P> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "View({:p}, {})", self.start, self.len)
    }
}

// SAFETY: the host writes through a view only with atomics.
unsafe impl<T: Sync, P> Send for View<'_, T, P> {}
// SAFETY: as above.
unsafe impl<T: Sync, P> Sync for View<'_, T, P> {}

impl<'a, T: Pod, P> View<'a, T, P> {
    /// A view of nothing, for an input that is absent.
    #[inline(always)]
    pub const fn empty() -> Self {
        Self { start: core::ptr::dangling_mut(), len: 0, host_len: 0, borrow: PhantomData }
    }

    /// # Safety
    /// `start` points to `len` aligned values, in host memory if `on_host`. For the view's
    /// lifetime nothing else writes them, or reads them if `P` is writable.
    #[doc(hidden)]
    pub unsafe fn from_raw_parts(start: *mut T, len: u32, on_host: bool) -> Self {
        Self { start, len, host_len: if on_host { len } else { 0 }, borrow: PhantomData }
    }

    #[doc(hidden)]
    pub fn as_ptr(self) -> *mut T {
        self.start
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` elements from `first` on.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, first: u32, len: u32) -> Self {
        #[cfg(not(target_arch = "nvptx64"))]
        if u64::from(first) + u64::from(len) > u64::from(self.len) {
            crate::host::fault(format!(
                "{len} elements from {first} lie out of bounds of {}",
                self.len
            ));
        }
        Self {
            start: self.start.wrapping_add(first as usize),
            len,
            host_len: self.host_len.min(len),
            ..self
        }
    }

    /// The same memory, for as long as the caller needs.
    ///
    /// # Safety
    /// The memory lives that long, and the view's rules about other accesses hold that long.
    #[doc(hidden)]
    pub unsafe fn unbound<'b>(self) -> View<'b, T, P> {
        View { start: self.start, len: self.len, host_len: self.host_len, borrow: PhantomData }
    }

    /// The same memory in smaller elements, of which there must be fewer than 2^32.
    #[doc(hidden)]
    pub fn parts<U: Pod>(self) -> View<'a, U, P> {
        const {
            assert!(
                size_of::<T>().is_multiple_of(size_of::<U>()) && align_of::<T>() >= align_of::<U>()
            )
        };
        let each = (size_of::<T>() / size_of::<U>()) as u32;
        View {
            start: self.start.cast(),
            len: self.len * each,
            host_len: self.host_len * each,
            borrow: PhantomData,
        }
    }

    /// The address of an element, which the host has checked.
    #[inline(always)]
    #[track_caller]
    pub(super) fn address(self, index: u32, _access: &'static Access) -> *mut u8 {
        let at = self.start.wrapping_add(index as usize).cast();
        #[cfg(not(target_arch = "nvptx64"))]
        if index >= self.host_len
            || _access.effect != crate::host::Effect::ReadConstant && crate::host::may_be_watched()
        {
            ask(at, index, [self.len, self.host_len], _access);
        }
        at
    }
}

/// Returns only if the index is in bounds and a watching emulator allows the access.
#[cfg(not(target_arch = "nvptx64"))]
#[cold]
#[track_caller]
fn ask(at: *mut u8, index: u32, [len, host_len]: [u32; 2], access: &Access) {
    use crate::host::{fault, with_watcher};
    let (site, element) = (core::panic::Location::caller(), access.element);
    if index >= len {
        fault(format!("index {index} is out of bounds of global [{}; {len}]", element()));
    }
    // A sketch or a seed watches an emulator whose buffers are open to the host.
    if index < host_len && with_watcher(|watcher, _| watcher.owns(at.addr())) != Some(true) {
        return;
    }
    crate::host::before(access.effect);
    match with_watcher(|watcher, place| watcher.global(place.thread, at.addr(), access, site)) {
        Some(Ok(())) => {}
        Some(Err(what)) => fault(what),
        None => fault(format!("the host cannot reach a GPU's buffer of {}", element())),
    }
}

impl<'a, T: Pod> ReadOnly<'a, T> {
    /// Views host memory, for the emulator and for cpu code that shares a function with a kernel.
    ///
    /// # Panics
    /// If the slice has 2^32 elements or more.
    #[cfg(not(target_arch = "nvptx64"))]
    #[inline]
    pub fn from_slice(slice: &'a [T]) -> Self {
        let len = slice.len().try_into().expect("a view has fewer than 2^32 elements");
        // SAFETY: the borrow keeps the slice alive and unchanged.
        unsafe { Self::from_raw_parts(slice.as_ptr().cast_mut(), len, true) }
    }

    /// The elements, for cpu code that reads several at once.
    ///
    /// # Panics
    /// If they lie on a GPU.
    #[cfg(not(target_arch = "nvptx64"))]
    #[doc(hidden)]
    #[inline]
    pub fn on_host(self) -> &'a [T] {
        assert_eq!(self.host_len, self.len, "the host cannot reach a GPU's buffer");
        // SAFETY: they are in host memory, and nothing writes them during the view's lifetime.
        unsafe { core::slice::from_raw_parts(self.start, self.len as usize) }
    }

    /// Reads an element through the read-only data path.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: u32) -> T {
        let at = self.address(index, access!(T, "ld.global.nc", ReadConstant));
        either! {
            gpu: transfer::load::<T, super::policy::ReadOnly, _>(at),
            // SAFETY: `address` checked the index, and nothing writes the data.
            host: unsafe { at.cast::<T>().read() },
        }
    }

    /// `ld.global.cg`: reads an element past the SM's cache. Data that is read once, as a queue is,
    /// then leaves that cache to data that is read again.
    #[inline(always)]
    #[track_caller]
    pub fn load_uncached(self, index: u32) -> T {
        let at = self.address(index, access!(T, "ld.global.cg", ReadConstant));
        either! {
            gpu: transfer::load::<T, super::policy::Coherent, _>(at),
            // SAFETY: as in `load`.
            host: unsafe { at.cast::<T>().read() },
        }
    }
}

impl<'a, T: Pod, P: Writable> View<'a, T, P> {
    /// Like [`ReadOnly::from_slice`], for writing.
    #[cfg(not(target_arch = "nvptx64"))]
    #[doc(hidden)]
    pub fn from_mut_slice(slice: &'a mut [T]) -> Self {
        let len = ReadOnly::from_slice(slice).len();
        // SAFETY: the exclusive borrow keeps the slice alive and out of other hands.
        unsafe { Self::from_raw_parts(slice.as_mut_ptr(), len, true) }
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: u32) -> T {
        let access = access!(T, P::LOAD, if P::IS_STRONG { AtomicRead } else { Read });
        // SAFETY: the host checks the index. A GPU does not: there the kernel's author vouches for it,
        // since a stray access can reach other buffers, and host memory that is mapped.
        unsafe { transfer::load::<T, P, _>(self.address(index, access)) }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, index: u32, value: T) {
        let access = access!(T, P::STORE, if P::IS_STRONG { AtomicWrite } else { Write });
        // SAFETY: as in `load`.
        unsafe { transfer::store::<T, P, _>(self.address(index, access), value) }
    }

    /// The same memory as read-only data, for a buffer of which a launch reads one part and writes
    /// another.
    ///
    /// # Safety
    /// No element that is loaded through the result is written during the launch. The emulator's
    /// checks report it if one is.
    #[inline(always)]
    pub unsafe fn assume_read_only(self) -> ReadOnly<'a, T> {
        View { start: self.start, len: self.len, host_len: self.host_len, borrow: PhantomData }
    }

    /// The same memory under another writable policy.
    #[inline(always)]
    pub fn with_policy<Q: Writable>(self) -> View<'a, T, Q> {
        View { start: self.start, len: self.len, host_len: self.host_len, borrow: PhantomData }
    }
}
