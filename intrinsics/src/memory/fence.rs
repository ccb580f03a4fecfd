//! Fences: the order in which other threads see this one's accesses.

#[cfg(not(target_arch = "nvptx64"))]
use std::sync::atomic::{self, Ordering};

macro_rules! fences {
    ($($(#[$doc:meta])* $name:ident: $instruction:literal, $ordering:ident, $scope:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name() {
            either! {
                gpu: core::arch::asm!($instruction, options(nostack)),
                host: {
                    crate::host::fence(crate::host::Scope::$scope);
                    atomic::fence(Ordering::$ordering)
                },
            }
        }
    )*};
}

fences! {
    /// `fence.acq_rel.gpu`: makes a relaxed atomic after it a release, and one before it an acquire,
    /// for all threads of the device.
    ///
    /// ```
    /// # use lanepipe_device::Gpu;
    /// # use lanepipe_intrinsics::{Atomic, Global, memory, thread};
    /// let gpu = Gpu::emu();
    /// let (mut data, mut done) = (gpu.alloc(64).unwrap(), gpu.zeroed(1).unwrap());
    /// let (data, done): (Global<u32>, Atomic<u32>) = (data.view_mut(), done.view_mut());
    /// // The last thread to finish sees what all the others stored.
    /// let sums = gpu.sketch(2, 32, |()| {
    ///     data.store(thread::global_index(), 2);
    ///     memory::fence();
    ///     let is_last = done.fetch_add(0, 1) == 63;
    ///     memory::fence();
    ///     is_last.then(|| (0..64).map(|i| data.load(i)).sum::<u32>())
    /// });
    /// assert!(sums.unwrap().into_iter().flatten().eq([128]));
    /// ```
    fence: "fence.acq_rel.gpu;", AcqRel, Device;
    /// `fence.acq_rel.cta`: a [`fence`] for the threads of this block alone.
    fence_block: "fence.acq_rel.cta;", AcqRel, Block;
    /// `fence.acq_rel.sys`: a [`fence`] for the host and other devices too.
    fence_system: "fence.acq_rel.sys;", AcqRel, Device;
    /// `fence.sc.gpu`, CUDA C's `__threadfence`: a [`fence`] that also keeps a store before it
    /// ahead of a load after it.
    fence_sequential: "fence.sc.gpu;", SeqCst, Device;
}
