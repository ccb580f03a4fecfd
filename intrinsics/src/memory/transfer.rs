//! Moves a value of any plain type with one family of load and store instructions.

use bytemuck::Pod;

/// Sixteen bytes that move in one instruction.
pub type Quad = [u32; 4];

/// A family of load instructions for addresses of type `A`.
///
/// Every address must be aligned to the width and valid for reading.
#[allow(clippy::missing_safety_doc)]
pub trait Load<A> {
    unsafe fn load8(at: A) -> u8;
    unsafe fn load16(at: A) -> u16;
    unsafe fn load32(at: A) -> u32;
    unsafe fn load64(at: A) -> u64;
    unsafe fn load128(at: A) -> Quad;
}

/// A family of store instructions for addresses of type `A`.
///
/// Every address must be aligned to the width and valid for writing.
#[allow(clippy::missing_safety_doc)]
pub trait Store<A> {
    unsafe fn store8(at: A, value: u8);
    unsafe fn store16(at: A, value: u16);
    unsafe fn store32(at: A, value: u32);
    unsafe fn store64(at: A, value: u64);
    unsafe fn store128(at: A, value: Quad);
}

/// An address in global memory or, 32 bits wide, in a GPU's shared memory.
pub trait Address: Copy {
    fn plus(self, bytes: usize) -> Self;
}

impl Address for *mut u8 {
    #[inline(always)]
    fn plus(self, bytes: usize) -> Self {
        self.wrapping_add(bytes)
    }
}

impl Address for u32 {
    #[inline(always)]
    fn plus(self, bytes: usize) -> Self {
        self + bytes as u32
    }
}

/// # Safety
/// `at` is the aligned address of a readable `T`.
#[inline(always)]
pub unsafe fn load<T: Pod, F: Load<A>, A: Address>(at: A) -> T {
    #[inline(always)]
    fn gather<T: Pod, W: Pod>(piece_at: impl Fn(usize) -> W) -> T {
        let mut value = [T::zeroed()];
        for (i, piece) in bytemuck::cast_slice_mut(&mut value).iter_mut().enumerate() {
            *piece = piece_at(i * size_of::<W>());
        }
        value[0]
    }
    // SAFETY: the pieces tile the value, and are no wider than its alignment.
    unsafe {
        match align_of::<T>() {
            1 => gather(|offset| F::load8(at.plus(offset))),
            2 => gather(|offset| F::load16(at.plus(offset))),
            4 => gather(|offset| F::load32(at.plus(offset))),
            8 => gather(|offset| F::load64(at.plus(offset))),
            _ => gather(|offset| F::load128(at.plus(offset))),
        }
    }
}

/// # Safety
/// `at` is the aligned address of a writable `T`.
#[inline(always)]
pub unsafe fn store<T: Pod, F: Store<A>, A: Address>(at: A, value: T) {
    #[inline(always)]
    fn scatter<T: Pod, W: Pod>(value: T, put: impl Fn(usize, W)) {
        for (i, &piece) in bytemuck::cast_slice(&[value]).iter().enumerate() {
            put(i * size_of::<W>(), piece);
        }
    }
    // SAFETY: as in `load`.
    unsafe {
        match align_of::<T>() {
            1 => scatter(value, |offset, piece| F::store8(at.plus(offset), piece)),
            2 => scatter(value, |offset, piece| F::store16(at.plus(offset), piece)),
            4 => scatter(value, |offset, piece| F::store32(at.plus(offset), piece)),
            8 => scatter(value, |offset, piece| F::store64(at.plus(offset), piece)),
            _ => scatter(value, |offset, piece| F::store128(at.plus(offset), piece)),
        }
    }
}

/// Gives `$family` the PTX loads that begin with `$ld`.
macro_rules! loads {
    ($family:ty, $address:ty, $reg:ident, $ld:literal $(, $option:ident)*) => {
        #[cfg(target_arch = "nvptx64")]
        #[allow(clippy::pointers_in_nomem_asm_block, reason = "read-only data cannot change")]
        impl $crate::memory::transfer::Load<$address> for $family {
            #[inline(always)]
            unsafe fn load8(at: $address) -> u8 {
                let value: u32;
                // SAFETY: the caller vouches for the address, here and below.
                unsafe { core::arch::asm!(concat!($ld, ".u8 {}, [{}];"), out(reg32) value, in($reg) at, options(nostack $(, $option)*)) };
                value as u8
            }
            #[inline(always)]
            unsafe fn load16(at: $address) -> u16 {
                let value: u32;
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($ld, ".u16 {}, [{}];"), out(reg32) value, in($reg) at, options(nostack $(, $option)*)) };
                value as u16
            }
            #[inline(always)]
            unsafe fn load32(at: $address) -> u32 {
                let value;
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($ld, ".u32 {}, [{}];"), out(reg32) value, in($reg) at, options(nostack $(, $option)*)) };
                value
            }
            #[inline(always)]
            unsafe fn load64(at: $address) -> u64 {
                let value;
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($ld, ".u64 {}, [{}];"), out(reg64) value, in($reg) at, options(nostack $(, $option)*)) };
                value
            }
            #[inline(always)]
            unsafe fn load128(at: $address) -> [u32; 4] {
                let (x, y, z, w);
                // SAFETY: as above.
                unsafe {
                    core::arch::asm!(
                        concat!($ld, ".v4.u32 {{{}, {}, {}, {}}}, [{}];"),
                        out(reg32) x, out(reg32) y, out(reg32) z, out(reg32) w, in($reg) at,
                        options(nostack $(, $option)*)
                    )
                };
                [x, y, z, w]
            }
        }
    };
}

/// Gives `$family` the PTX stores that begin with `$st`.
macro_rules! stores {
    ($family:ty, $address:ty, $reg:ident, $st:literal) => {
        #[cfg(target_arch = "nvptx64")]
        impl $crate::memory::transfer::Store<$address> for $family {
            #[inline(always)]
            unsafe fn store8(at: $address, value: u8) {
                // SAFETY: the caller vouches for the address, here and below.
                unsafe { core::arch::asm!(concat!($st, ".u8 [{}], {};"), in($reg) at, in(reg32) u32::from(value), options(nostack)) }
            }
            #[inline(always)]
            unsafe fn store16(at: $address, value: u16) {
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($st, ".u16 [{}], {};"), in($reg) at, in(reg32) u32::from(value), options(nostack)) }
            }
            #[inline(always)]
            unsafe fn store32(at: $address, value: u32) {
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($st, ".u32 [{}], {};"), in($reg) at, in(reg32) value, options(nostack)) }
            }
            #[inline(always)]
            unsafe fn store64(at: $address, value: u64) {
                // SAFETY: as above.
                unsafe { core::arch::asm!(concat!($st, ".u64 [{}], {};"), in($reg) at, in(reg64) value, options(nostack)) }
            }
            #[inline(always)]
            unsafe fn store128(at: $address, [x, y, z, w]: [u32; 4]) {
                // SAFETY: as above.
                unsafe {
                    core::arch::asm!(
                        concat!($st, ".v4.u32 [{}], {{{}, {}, {}, {}}};"),
                        in($reg) at, in(reg32) x, in(reg32) y, in(reg32) z, in(reg32) w,
                        options(nostack)
                    )
                }
            }
        }
    };
}

pub(super) use {loads, stores};

/// The host model of every writable policy. Relaxed atomics cost nothing, and keep a race between
/// emulated blocks a wrong value, as on a GPU.
#[cfg(not(target_arch = "nvptx64"))]
mod model {
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

    use super::{Load, Quad, Store};
    use crate::memory::policy::Writable;

    impl<P: Writable> Load<*mut u8> for P {
        #[inline(always)]
        unsafe fn load8(at: *mut u8) -> u8 {
            // SAFETY: the caller vouches for the address, here and below.
            unsafe { AtomicU8::from_ptr(at) }.load(Relaxed)
        }
        #[inline(always)]
        unsafe fn load16(at: *mut u8) -> u16 {
            // SAFETY: as above.
            unsafe { AtomicU16::from_ptr(at.cast()) }.load(Relaxed)
        }
        #[inline(always)]
        unsafe fn load32(at: *mut u8) -> u32 {
            // SAFETY: as above.
            unsafe { AtomicU32::from_ptr(at.cast()) }.load(Relaxed)
        }
        #[inline(always)]
        unsafe fn load64(at: *mut u8) -> u64 {
            // SAFETY: as above.
            unsafe { AtomicU64::from_ptr(at.cast()) }.load(Relaxed)
        }
        #[inline(always)]
        unsafe fn load128(at: *mut u8) -> Quad {
            // SAFETY: as above.
            bytemuck::cast(unsafe { [P::load64(at), P::load64(at.add(8))] })
        }
    }

    impl<P: Writable> Store<*mut u8> for P {
        #[inline(always)]
        unsafe fn store8(at: *mut u8, value: u8) {
            // SAFETY: the caller vouches for the address, here and below.
            unsafe { AtomicU8::from_ptr(at) }.store(value, Relaxed);
        }
        #[inline(always)]
        unsafe fn store16(at: *mut u8, value: u16) {
            // SAFETY: as above.
            unsafe { AtomicU16::from_ptr(at.cast()) }.store(value, Relaxed);
        }
        #[inline(always)]
        unsafe fn store32(at: *mut u8, value: u32) {
            // SAFETY: as above.
            unsafe { AtomicU32::from_ptr(at.cast()) }.store(value, Relaxed);
        }
        #[inline(always)]
        unsafe fn store64(at: *mut u8, value: u64) {
            // SAFETY: as above.
            unsafe { AtomicU64::from_ptr(at.cast()) }.store(value, Relaxed);
        }
        #[inline(always)]
        unsafe fn store128(at: *mut u8, value: Quad) {
            let [low, high]: [u64; 2] = bytemuck::cast(value);
            // SAFETY: as above.
            unsafe {
                P::store64(at, low);
                P::store64(at.add(8), high);
            }
        }
    }
}
