//! Exactly rounded `f32` operations that `core` lacks, and conversions in one instruction.
//!
//! Together with `+ - * /`, which rustc never fuses, they give the same bits on every device.

/// `a * b + c`, rounded once.
///
/// On x86 this is a library call unless it is inlined into code dispatched for FMA.
#[inline(always)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    either! { gpu: core::f32::math::mul_add(a, b, c), host: a.mul_add(b, c) }
}

/// The square root. glam's `length` would compute it in software on a GPU.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    either! { gpu: core::f32::math::sqrt(x), host: x.sqrt() }
}

/// The largest whole number not above `x`.
#[inline(always)]
pub fn floor(x: f32) -> f32 {
    either! { gpu: core::f32::math::floor(x), host: x.floor() }
}

/// The smallest whole number not below `x`.
#[inline(always)]
pub fn ceil(x: f32) -> f32 {
    either! { gpu: core::f32::math::ceil(x), host: x.ceil() }
}

/// `cvt.rni`: the nearest integer, ties to even. It saturates, and NaN gives 0.
///
/// ```
/// # use lanepipe_intrinsics::float::round_to_i32;
/// assert_eq!([2.5, 3.5, -0.6, 1e20, f32::NAN].map(round_to_i32), [2, 4, -1, i32::MAX, 0]);
/// ```
#[inline(always)]
pub fn round_to_i32(x: f32) -> i32 {
    either! { gpu: pure!("cvt.rni.s32.f32 {}, {};", x), host: x.round_ties_even() as i32 }
}

/// `cvt.rmi`: the largest integer not above `x`. It saturates, and NaN gives 0.
///
/// ```
/// # use lanepipe_intrinsics::float::floor_to_i32;
/// assert_eq!([2.9, -0.1, -1e20, f32::NAN].map(floor_to_i32), [2, -1, i32::MIN, 0]);
/// ```
#[inline(always)]
pub fn floor_to_i32(x: f32) -> i32 {
    either! { gpu: pure!("cvt.rmi.s32.f32 {}, {};", x), host: x.floor() as i32 }
}

/// `x` with -0 made +0 and every NaN made one NaN. Devices may differ in just those bits, for
/// instance after `f32::min`, so results pass through here.
///
/// ```
/// # use lanepipe_intrinsics::float::canonical;
/// assert_eq!(canonical(-0.0).to_bits(), 0);
/// assert_eq!(canonical(-f32::NAN).to_bits(), 0x7fc00000);
/// ```
#[inline(always)]
pub fn canonical(x: f32) -> f32 {
    f32::from_bits(if x.is_nan() { 0x7fc0_0000 } else { (x + 0.0).to_bits() })
}
