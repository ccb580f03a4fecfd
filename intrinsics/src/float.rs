//! Exactly rounded float operations that `core` lacks, and conversions in one instruction.
//!
//! Together with `+ - * /`, which rustc never fuses, they give the same bits on every device.

/// `a * b + c`, rounded once.
///
/// On x86 this is a library call unless it is inlined into code dispatched for FMA.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::fma(0.1, 10.0, -1.0), 0.5f32.powi(26));
/// ```
#[inline(always)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    either! { gpu: core::f32::math::mul_add(a, b, c), host: a.mul_add(b, c) }
}

/// The library calls that [`fma`] and [`fma64`] become. MinGW's own round twice.
#[cfg(all(windows, target_env = "gnu"))]
mod mingw {
    #[unsafe(no_mangle)]
    extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
        libm::fmaf(a, b, c)
    }

    #[unsafe(no_mangle)]
    extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
        libm::fma(a, b, c)
    }
}

/// The square root. glam's `length` would compute it in software on a GPU.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::sqrt(6.25), 2.5);
/// ```
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    either! { gpu: core::f32::math::sqrt(x), host: x.sqrt() }
}

/// The largest whole number not above `x`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::floor(-2.5), -3.0);
/// ```
#[inline(always)]
pub fn floor(x: f32) -> f32 {
    either! { gpu: core::f32::math::floor(x), host: x.floor() }
}

/// The smallest whole number not below `x`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::ceil(-2.5), -2.0);
/// ```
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

/// `cvt.rpi`: the smallest integer not below `x`. It saturates, and NaN gives 0.
///
/// ```
/// # use lanepipe_intrinsics::float::ceil_to_i32;
/// assert_eq!([2.1, -0.9, 1e20, f32::NAN].map(ceil_to_i32), [3, 0, i32::MAX, 0]);
/// ```
#[inline(always)]
pub fn ceil_to_i32(x: f32) -> i32 {
    either! { gpu: pure!("cvt.rpi.s32.f32 {}, {};", x), host: x.ceil() as i32 }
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

/// The lesser value, or `b` if `a` is NaN, in one instruction on a GPU and on x86. Devices may
/// differ if `b` is NaN, and in the sign of a zero.
///
/// ```
/// # use lanepipe_intrinsics::float::min;
/// assert_eq!([min(1.0, 2.0), min(f32::NAN, 2.0)], [1.0, 2.0]);
/// ```
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    either! { gpu: a.min(b), host: if a < b { a } else { b } }
}

/// The greater value, as [`min`] gives the lesser.
///
/// ```
/// # use lanepipe_intrinsics::float::max;
/// assert_eq!([max(3.0, 2.0), max(f32::NAN, 2.0)], [3.0, 2.0]);
/// ```
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    either! { gpu: a.max(b), host: if a > b { a } else { b } }
}

/// [`fma`] in double precision.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::fma64(0.1, 10.0, -1.0), 0.5f64.powi(54));
/// ```
#[inline(always)]
pub fn fma64(a: f64, b: f64, c: f64) -> f64 {
    either! { gpu: core::f64::math::mul_add(a, b, c), host: a.mul_add(b, c) }
}

/// [`sqrt`] in double precision.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::float::sqrt64(2.0), std::f64::consts::SQRT_2);
/// ```
#[inline(always)]
pub fn sqrt64(x: f64) -> f64 {
    either! { gpu: core::f64::math::sqrt(x), host: x.sqrt() }
}

/// `cvt.rn.f16.f32`: the bits of the nearest half-precision number, ties to even. NaN gives `0x7fff`.
///
/// ```
/// # use lanepipe_intrinsics::float::to_f16;
/// assert_eq!([1.0, -2.5, 65520.0, 6e-8].map(to_f16), [0x3c00, 0xc100, 0x7c00, 0x0001]);
/// ```
#[inline(always)]
pub fn to_f16(x: f32) -> u16 {
    either! {
        gpu: pure!(reg16 <- "cvt.rn.f16.f32 {}, {};", reg32 x),
        host: {
            let sign = (x.to_bits() >> 16) as u16 & 0x8000;
            match x.abs() {
                size if size.is_nan() => 0x7fff,
                size if size >= 65520.0 => sign | 0x7c00,
                size if size < 1024.0 * F16_STEP => sign | (size / F16_STEP).round_ties_even() as u16,
                size => {
                    let bits = size.to_bits() - F16_REBIAS;
                    sign | ((bits + 0xfff + (bits >> 13 & 1)) >> 13) as u16
                }
            }
        },
    }
}

/// `cvt.f32.f16`: the value of a half-precision number. Every NaN gives the bits `0x7fffffff`.
///
/// ```
/// # use lanepipe_intrinsics::float::from_f16;
/// assert_eq!([0x3c00, 0xc100, 0x7bff].map(from_f16), [1.0, -2.5, 65504.0]);
/// ```
#[inline(always)]
pub fn from_f16(half: u16) -> f32 {
    either! {
        gpu: pure!(reg32 <- "cvt.f32.f16 {}, {};", reg16 half),
        host: {
            let sign = u32::from(half & 0x8000) << 16;
            f32::from_bits(match half & 0x7fff {
                0x7c01.. => 0x7fff_ffff,
                0x7c00 => sign | f32::INFINITY.to_bits(),
                steps @ ..0x400 => sign | (f32::from(steps) * F16_STEP).to_bits(),
                size => sign | ((u32::from(size) << 13) + F16_REBIAS),
            })
        },
    }
}

/// The distance between subnormal half-precision numbers.
#[cfg(not(target_arch = "nvptx64"))]
const F16_STEP: f32 = 1.0 / (1 << 24) as f32;
/// The difference between the two exponent biases, in an `f32`'s exponent field.
#[cfg(not(target_arch = "nvptx64"))]
const F16_REBIAS: u32 = (127 - 15) << 23;

/// An integer above 0 that orders as the float does, for an atomic maximum.
#[doc(hidden)]
#[inline(always)]
pub fn to_ordered(x: f32) -> u32 {
    if x.is_sign_negative() { !x.to_bits() } else { x.to_bits() | 1 << 31 }
}

#[doc(hidden)]
#[inline(always)]
pub fn from_ordered(word: u32) -> f32 {
    f32::from_bits(if word >> 31 == 0 { !word } else { word & !(1 << 31) })
}
