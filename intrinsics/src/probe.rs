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

/// An event with named fields, which [`events!`](crate::events) defines.
#[doc(hidden)]
pub trait Typed: bytemuck::Pod {
    const NAME: &'static str;
}

/// Like [`event`], for one that is [`Typed`].
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn report<E: Typed>(make: impl FnOnce() -> E) {
    either! {
        gpu: {
            let _ = make;
        },
        host: if crate::host::may_be_watched() {
            crate::host::event(E::NAME, bytemuck::cast_slice(&[make()]));
        },
    }
}

/// Defines the events that kernels share with their listeners.
#[doc(hidden)]
#[macro_export]
macro_rules! events {
    ($($(#[$doc:meta])* $name:literal: $event:ident { $($field:ident: $kind:ty),* })*) => {$(
        $(#[$doc])*
        #[allow(missing_docs)]
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $event {
            $(pub $field: $kind),*
        }

        impl $crate::probe::Typed for $event {
            const NAME: &'static str = $name;
        }
    )*};
}
