//! Loops that are unrolled as far as the author says, and no further.

/// Calls `body` for each of `0..count`, `FACTOR` times in each lap; the rest take a lap each.
/// A `FACTOR` of 1 keeps the loop rolled. It plays the part of CUDA C's `#pragma unroll`.
///
/// ```
/// let mut sum = 0;
/// lanepipe_intrinsics::loops::unrolled::<4>(10, |i| sum += i);
/// assert_eq!(sum, 45);
/// ```
#[inline(always)]
pub fn unrolled<const FACTOR: u32>(count: u32, mut body: impl FnMut(u32)) {
    // Written out, since LLVM would leave a loop around a large body as it is.
    macro_rules! lap {
        ($first:ident + $($step:literal)*) => {$(
            if $step < FACTOR {
                body($first + $step);
            }
        )*};
    }
    const { assert!(matches!(FACTOR, 1..=16), "a loop is unrolled 1 to 16 times") };
    let (mut next, whole_laps) = (0, count - count % FACTOR);
    while next < whole_laps {
        next = keep_rolled(next);
        lap!(next + 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        next += FACTOR;
    }
    while FACTOR > 1 && next < count {
        next = keep_rolled(next);
        body(next);
        next += 1;
    }
}

/// Hides a loop's counter from LLVM, which then cannot unroll it, and tells `ptxas` not to.
#[inline(always)]
fn keep_rolled(counter: u32) -> u32 {
    either! {
        gpu: {
            let hidden;
            core::arch::asm!(
                ".pragma \"nounroll\";",
                "mov.u32 {}, {};",
                out(reg32) hidden, in(reg32) counter, options(nomem, nostack)
            );
            hidden
        },
        host: counter,
    }
}
