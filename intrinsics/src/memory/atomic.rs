//! Atomic operations on global and shared memory.
//!
//! They are assembly because rustc drops the ordering of `fetch_*` and `swap` on this target.
//! Read-modify-write operations are relaxed; pair them with a fence to publish other data.

#[cfg(not(target_arch = "nvptx64"))]
use std::sync::atomic::{self, Ordering};

use bytemuck::Pod;

use super::access::{Access, access};
use super::shared::Relaxed;
use super::{Atomic, Shared, transfer};

mod sealed {
    #[derive(Clone, Copy)]
    pub enum Update<T> {
        Add,
        Min,
        Max,
        And,
        Or,
        Xor,
        Swap,
        SwapIfEqual(T),
    }

    /// Every address must be aligned and valid.
    #[allow(clippy::missing_safety_doc)]
    pub trait Instructions<A>: Sized {
        unsafe fn update(at: A, update: Update<Self>, value: Self) -> Self;
    }

    #[allow(clippy::missing_safety_doc)]
    pub trait Ordered: Sized {
        unsafe fn load_acquire(at: *mut u8) -> Self;
        unsafe fn store_release(at: *mut u8, value: Self);
    }

    #[cfg(target_arch = "nvptx64")]
    pub trait InShared: Instructions<u32> {}
    #[cfg(not(target_arch = "nvptx64"))]
    pub trait InShared {}
}
use sealed::{InShared, Instructions, Ordered, Update};

/// An integer that atomics work on: `u32`, `i32`, `u64` or `i64`.
///
/// ```
/// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{Atomic, lane}};
/// let gpu = Gpu::emu();
/// let mut words = gpu.upload(&[0u64, 100, 0]).unwrap();
/// let view: Atomic<u64> = words.view_mut();
/// let update = |()| {
///     view.fetch_max(0, u64::from(lane::id() % 8) << 32 | u64::from(lane::id()));
///     view.fetch_add(1, 2);
///     view.compare_and_swap(2, 0, 9);
/// };
/// gpu.sketch(1, 32, update).unwrap();
/// assert_eq!(words.read().unwrap(), [7 << 32 | 31, 164, 9]);
/// ```
pub trait Integer: Pod + Instructions<*mut u8> + Ordered + InShared {}

/// The `atom` instructions of one integer type in one state space.
macro_rules! atoms {
    ($integer:ty, $reg:ident, $sum:literal, $number:literal, $bits:literal, $address:ty, $address_reg:ident, $atom:literal) => {
        #[cfg(target_arch = "nvptx64")]
        impl Instructions<$address> for $integer {
            #[inline(always)]
            unsafe fn update(at: $address, update: Update<Self>, value: Self) -> Self {
                let old;
                macro_rules! atom {
                    ($operation:literal, $kind:literal) => {
                        core::arch::asm!(
                            concat!($atom, $operation, $kind, " {}, [{}], {};"),
                            out($reg) old, in($address_reg) at, in($reg) value, options(nostack)
                        )
                    };
                }
                // SAFETY: the caller vouches for the address.
                unsafe {
                    match update {
                        Update::Add => atom!(".add", $sum),
                        Update::Min => atom!(".min", $number),
                        Update::Max => atom!(".max", $number),
                        Update::And => atom!(".and", $bits),
                        Update::Or => atom!(".or", $bits),
                        Update::Xor => atom!(".xor", $bits),
                        Update::Swap => atom!(".exch", $bits),
                        Update::SwapIfEqual(expected) => core::arch::asm!(
                            concat!($atom, ".cas", $bits, " {}, [{}], {}, {};"),
                            out($reg) old, in($address_reg) at, in($reg) expected, in($reg) value, options(nostack)
                        ),
                    }
                }
                old
            }
        }
    };
}

macro_rules! integer {
    ($integer:ty, $model:ident, $reg:ident, $sum:literal, $number:literal, $bits:literal) => {
        impl Integer for $integer {}
        impl InShared for $integer {}
        atoms!($integer, $reg, $sum, $number, $bits, *mut u8, reg64, "atom.relaxed.gpu.global");
        atoms!($integer, $reg, $sum, $number, $bits, u32, reg32, "atom.relaxed.cta.shared");

        #[cfg(not(target_arch = "nvptx64"))]
        impl Instructions<*mut u8> for $integer {
            #[inline(always)]
            unsafe fn update(at: *mut u8, update: Update<Self>, value: Self) -> Self {
                use Ordering::Relaxed;
                // SAFETY: the caller vouches for the address.
                let cell = unsafe { atomic::$model::from_ptr(at.cast()) };
                match update {
                    Update::Add => cell.fetch_add(value, Relaxed),
                    Update::Min => cell.fetch_min(value, Relaxed),
                    Update::Max => cell.fetch_max(value, Relaxed),
                    Update::And => cell.fetch_and(value, Relaxed),
                    Update::Or => cell.fetch_or(value, Relaxed),
                    Update::Xor => cell.fetch_xor(value, Relaxed),
                    Update::Swap => cell.swap(value, Relaxed),
                    Update::SwapIfEqual(expected) => {
                        cell.compare_exchange(expected, value, Relaxed, Relaxed).unwrap_or_else(|old| old)
                    }
                }
            }
        }

        impl Ordered for $integer {
            #[inline(always)]
            unsafe fn load_acquire(at: *mut u8) -> Self {
                either! {
                    gpu: {
                        let value;
                        core::arch::asm!(
                            concat!("ld.acquire.gpu.global", $bits, " {}, [{}];"),
                            out($reg) value, in(reg64) at, options(nostack)
                        );
                        value
                    },
                    // SAFETY: the caller vouches for the address.
                    host: unsafe { atomic::$model::from_ptr(at.cast()) }.load(Ordering::Acquire),
                }
            }

            #[inline(always)]
            unsafe fn store_release(at: *mut u8, value: Self) {
                either! {
                    gpu: core::arch::asm!(
                        concat!("st.release.gpu.global", $bits, " [{}], {};"),
                        in(reg64) at, in($reg) value, options(nostack)
                    ),
                    // SAFETY: the caller vouches for the address.
                    host: unsafe { atomic::$model::from_ptr(at.cast()) }.store(value, Ordering::Release),
                }
            }
        }
    };
}

integer!(u32, AtomicU32, reg32, ".u32", ".u32", ".b32");
integer!(i32, AtomicI32, reg32, ".s32", ".s32", ".b32");
integer!(u64, AtomicU64, reg64, ".u64", ".u64", ".b64");
integer!(i64, AtomicI64, reg64, ".u64", ".s64", ".b64");

/// The read-modify-write methods, which global and shared memory have alike.
macro_rules! updates {
    () => {
        updates! {
            /// `atom.add`: adds `value`, wrapping, and returns the old value.
            fetch_add: Add,
            /// `atom.min`: keeps the smaller value, and returns the old one.
            fetch_min: Min,
            /// `atom.max`: keeps the larger value, and returns the old one.
            fetch_max: Max,
            /// `atom.and`: clears the bits that `value` lacks, and returns the old value.
            fetch_and: And,
            /// `atom.or`: sets the bits of `value`, and returns the old value.
            fetch_or: Or,
            /// `atom.xor`: flips the bits of `value`, and returns the old value.
            fetch_xor: Xor,
            /// `atom.exch`: stores `value`, and returns the old value.
            swap: Swap,
        }

        /// `atom.cas`: stores `value` if the element equals `expected`, and returns the old value.
        #[inline(always)]
        #[track_caller]
        pub fn compare_and_swap(self, index: u32, expected: T, value: T) -> T {
            // SAFETY: `address` is checked on the host, and on a GPU cannot reach the host's memory.
            unsafe { T::update(self.address(index, Self::ATOM), Update::SwapIfEqual(expected), value) }
        }
    };
    ($($(#[$doc:meta])* $method:ident: $update:ident,)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $method(self, index: u32, value: T) -> T {
            // SAFETY: `address` is checked on the host, and on a GPU cannot reach the host's memory.
            unsafe { T::update(self.address(index, Self::ATOM), Update::$update, value) }
        }
    )+};
}

impl<T: Integer> Shared<T> {
    const ATOM: &'static Access = access!(T, "atom.shared", Update);

    updates!();

    /// `ld.relaxed.cta`: reads an element that other threads may be updating atomically.
    #[inline(always)]
    #[track_caller]
    pub fn load_relaxed(self, index: u32) -> T {
        let at = self.address(index, access!(T, "ld.shared", AtomicRead));
        // SAFETY: the host checks the address. On a GPU a stray one stays in shared memory.
        unsafe { transfer::load::<T, Relaxed, _>(at) }
    }

    /// `st.relaxed.cta`: writes an element that other threads may be accessing atomically.
    #[inline(always)]
    #[track_caller]
    pub fn store_relaxed(self, index: u32, value: T) {
        let at = self.address(index, access!(T, "st.shared", AtomicWrite));
        // SAFETY: as in `load_relaxed`.
        unsafe { transfer::store::<T, Relaxed, _>(at, value) }
    }
}

impl<T: Integer> Atomic<'_, T> {
    const ATOM: &'static Access = access!(T, "atom.global", Update);

    updates!();

    /// `ld.acquire.gpu`: a load after which this thread sees all that preceded the matching
    /// [`store_release`](Self::store_release).
    ///
    /// ```
    /// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{Atomic, Global, thread}};
    /// let gpu = Gpu::emu();
    /// let (mut data, mut flag) = (gpu.alloc(1).unwrap(), gpu.zeroed(1).unwrap());
    /// let (data, flag): (Global<u32>, Atomic<u32>) = (data.view_mut(), flag.view_mut());
    /// let seen = gpu.sketch(2, 32, |()| {
    ///     if thread::global_index() == 63 {
    ///         data.store(0, 7);
    ///         flag.store_release(0, 1);
    ///     }
    ///     while flag.load_acquire(0) == 0 {
    ///         thread::spin();
    ///     }
    ///     data.load(0)
    /// });
    /// assert_eq!(seen.unwrap(), [7; 64]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn load_acquire(self, index: u32) -> T {
        // SAFETY: `address` is checked on the host, and on a GPU cannot reach the host's memory.
        unsafe {
            T::load_acquire(self.address(index, access!(T, "ld.acquire.gpu.global", Acquire)))
        }
    }

    /// `st.release.gpu`: a store that publishes this thread's earlier writes.
    #[inline(always)]
    #[track_caller]
    pub fn store_release(self, index: u32, value: T) {
        // SAFETY: as in `load_acquire`.
        unsafe {
            T::store_release(
                self.address(index, access!(T, "st.release.gpu.global", Release)),
                value,
            )
        }
    }
}
