//! Atomic sums of floats. Under contention the order of the terms, and so the sum's last bits,
//! differ from run to run; no pipeline's result may depend on one.

use super::access::access;
use super::{Atomic, Shared};

/// `$model` gives the new value from the old one and the term.
macro_rules! float_add {
    ($(#[$doc:meta])* $memory:ty, $float:ty, $cell:ident, $counted:literal, $atom:literal, $reg:ident, $address:ident, $model:expr) => {
        impl $memory {
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn fetch_add(self, index: u32, term: $float) -> $float {
                let at = self.address(index, access!($float, $counted, Update));
                either! {
                    gpu: {
                        let old;
                        core::arch::asm!(
                            concat!($atom, " {}, [{}], {};"),
                            out($reg) old, in($address) at, in($reg) term, options(nostack)
                        );
                        old
                    },
                    host: {
                        use std::sync::atomic::{$cell, Ordering::Relaxed};
                        // SAFETY: `address` checked the index.
                        let cell = unsafe { $cell::from_ptr(at.cast()) };
                        let add = |old| $model(<$float>::from_bits(old), term).to_bits();
                        <$float>::from_bits(cell.update(Relaxed, Relaxed, add))
                    },
                }
            }
        }
    };
}

float_add! {
    /// `atom.add.f32`: adds `term`, and returns the old value. In global memory, subnormal terms
    /// and sums count as zero. The bits of a NaN are unspecified.
    ///
    /// ```
    /// # use {lanepipe_device::Gpu, lanepipe_intrinsics::Atomic};
    /// let gpu = Gpu::emu();
    /// let mut sum = gpu.upload(&[1.0f32]).unwrap();
    /// let view: Atomic<f32> = sum.view_mut();
    /// gpu.sketch(1, 32, |()| view.fetch_add(0, 0.25)).unwrap();
    /// assert_eq!(sum.get(0).unwrap(), 9.0);
    /// ```
    Atomic<'_, f32>, f32, AtomicU32, "atom.global", "atom.relaxed.gpu.global.add.f32", reg32, reg64,
    (|old, term| flushed(flushed(old) + flushed(term)))
}

float_add! {
    /// `atom.add.f64`: adds `term`, and returns the old value.
    Atomic<'_, f64>, f64, AtomicU64, "atom.global", "atom.relaxed.gpu.global.add.f64", reg64, reg64,
    <f64 as core::ops::Add>::add
}

float_add! {
    /// `atom.add.f32`: adds `term`, and returns the old value. Subnormal numbers are kept.
    Shared<f32>, f32, AtomicU32, "atom.shared", "atom.relaxed.cta.shared.add.f32", reg32, reg32,
    <f32 as core::ops::Add>::add
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline]
fn flushed(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}
