//! One loop, left rolled and unrolled eight times. Compare the two entries in `kernels.ptx`.
//!
//! Unrolling lets a thread have several loads under way at once, and costs registers and code.

use lanepipe_intrinsics::float::fma;
use lanepipe_intrinsics::loops::unrolled;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};

#[repr(C)]
struct Polynomial<'a> {
    /// The highest first.
    coefficients: ReadOnly<'a, f32>,
    /// At 0, 1, 2 and so on.
    values: Global<'a, f32>,
}

kernel! { fn horner_rolled(Polynomial<'a>) = horner::<1>, threads = 32 }
kernel! { fn horner_unrolled(Polynomial<'a>) = horner::<8>, threads = 32 }

#[inline(always)]
fn horner<const FACTOR: u32>(Polynomial { coefficients, values }: &Polynomial) {
    let (x, mut value) = (thread::index() as f32, 0.0);
    unrolled::<FACTOR>(coefficients.len(), |term| value = fma(value, x, coefficients.load(term)));
    values.store(thread::index(), value);
}

/// The polynomial's values at 0 to 31.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(
    gpu: &lanepipe_device::Gpu,
    coefficients: &[f32],
    unroll: bool,
) -> lanepipe_device::Result<Vec<f32>> {
    let (coefficients, mut values) = (gpu.upload(coefficients)?, gpu.alloc(32)?);
    let kernel = if unroll { horner_unrolled() } else { horner_rolled() };
    gpu.launch(
        kernel,
        1,
        &Polynomial { coefficients: coefficients.view(), values: values.view_mut() },
    )?;
    values.read()
}
