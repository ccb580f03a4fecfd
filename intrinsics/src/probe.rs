//! What a kernel tells the emulator about its own work. None of it reaches a GPU's code.
//!
//! On the host a probe costs one branch unless somebody listens, so functions that the cpu paths
//! share may hold probes too.

/// The most words that an [`event`] carries.
pub const MAX_WORDS: usize = 16;

/// Adds `amount` to the emulator's counter called `name`.
///
/// ```
/// lanepipe_intrinsics::probe::count("nodes", 1);
/// ```
#[inline(always)]
pub fn count(name: &'static str, amount: u32) {
    either! {
        gpu: {
            let _ = (name, amount);
        },
        host: if crate::host::may_be_watched() {
            crate::host::count(name, amount);
        },
    }
}

/// Tells `lanepipe_device::events::record` what this thread just did.
///
/// `words` runs only if somebody may be listening, so it must have no effect and no collective.
///
/// ```
/// let (x, y, depth) = (3, 4, 0.5f32);
/// lanepipe_intrinsics::probe::event("depth test", || [x, y, depth.to_bits()]);
/// ```
#[inline(always)]
#[track_caller]
pub fn event<const N: usize>(name: &'static str, words: impl FnOnce() -> [u32; N]) {
    const { assert!(N <= MAX_WORDS, "an event carries at most 16 words") };
    either! {
        gpu: {
            let _ = (name, words);
        },
        host: if crate::host::may_be_watched() {
            crate::host::event(name, &words());
        },
    }
}
