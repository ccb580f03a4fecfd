//! Adds 4096-bit numbers, a warp for each sum and a lane for each 128 bits.
//!
//! Within a lane the carry runs through `addc`. Between lanes it need not run at all: two ballots
//! say which lanes make a carry and which would pass one on, and one addition settles them all.

use lanepipe_intrinsics::integer::add_with_carry;
use lanepipe_intrinsics::{Global, LaneMask, ReadOnly, kernel, lane, thread, warp};

#[repr(C)]
struct Sum<'a> {
    a: ReadOnly<'a, u128>,
    b: ReadOnly<'a, u128>,
    sum: Global<'a, u128>,
}

kernel! { fn add_big_numbers(Sum<'a>) = add, threads = 32 }

#[inline(always)]
fn add(Sum { a, b, sum }: &Sum) {
    let index = thread::global_index();
    let (limb, carries) = add_with_carry(a.load(index), b.load(index), false);
    let makes = warp::ballot(LaneMask::ALL, carries).0;
    let passes = warp::ballot(LaneMask::ALL, limb == u128::MAX).0;
    let receives = LaneMask((makes << 1).wrapping_add(passes) ^ passes);
    sum.store(index, add_with_carry(limb, 0, receives.contains(lane::id())).0);
}

/// `a + b`, wrapping. Each has its lowest limb first.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(
    gpu: &lanepipe_device::Gpu,
    a: [u128; 32],
    b: [u128; 32],
) -> lanepipe_device::Result<Vec<u128>> {
    let (a, b, mut sum) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.alloc(32)?);
    gpu.launch(add_big_numbers(), 1, &Sum { a: a.view(), b: b.view(), sum: sum.view_mut() })?;
    sum.read()
}
