//! A GPU's clocks. The host model promises only that, for one thread, they do not run backwards;
//! all three count the host's nanoseconds.

/// `%clock`: the cycles of this thread's SM, wrapping. Other SMs count from other moments.
///
/// ```
/// # use lanepipe_intrinsics::clock;
/// let start = clock::cycles();
/// let elapsed = clock::cycles().wrapping_sub(start);
/// ```
#[inline(always)]
pub fn cycles() -> u32 {
    either! { gpu: read!(reg32, "mov.u32 {}, %clock;"), host: nanoseconds() as u32 }
}

/// `%clock64`: like [`cycles`], without wrapping.
///
/// ```
/// # use lanepipe_intrinsics::clock;
/// assert!(clock::cycles64() <= clock::cycles64());
/// ```
#[inline(always)]
pub fn cycles64() -> u64 {
    either! { gpu: read!(reg64, "mov.u64 {}, %clock64;"), host: nanoseconds() }
}

/// `%globaltimer`: nanoseconds on a clock that all SMs share. It may advance in steps of a
/// microsecond.
///
/// ```
/// # use lanepipe_intrinsics::clock;
/// assert!(clock::nanoseconds() <= clock::nanoseconds());
/// ```
#[inline(always)]
pub fn nanoseconds() -> u64 {
    either! {
        gpu: read!(reg64, "mov.u64 {}, %globaltimer;"),
        host: {
            use std::{sync::LazyLock, time::Instant};
            static START: LazyLock<Instant> = LazyLock::new(Instant::now);
            START.elapsed().as_nanos() as u64
        },
    }
}
