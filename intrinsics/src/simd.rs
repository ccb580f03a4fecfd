//! SIMD within a register: four bytes or two half words at a time, unsigned unless stated.
//!
//! Since Maxwell only `vabsdiff4` and the dot products are hardware; `ptxas` expands the others.

macro_rules! packed {
    ($($name:ident: $instruction:literal, $element:ty, $model:expr, $what:literal, $example:literal;)*) => {$(
        #[doc = concat!("`", $instruction, "`: ", $what, ".\n\n```")]
        #[doc = concat!("# use lanepipe_intrinsics::simd::", stringify!($name), ";")]
        #[doc = concat!("assert_eq!(", stringify!($name), $example, ");\n```")]
        #[inline(always)]
        pub fn $name(a: u32, b: u32) -> u32 {
            either! {
                gpu: pure!(concat!($instruction, " {}, {}, {}, {};"), a, b, 0u32),
                host: {
                    type Elements = [$element; 4 / size_of::<$element>()];
                    let [a, b]: [Elements; 2] = bytemuck::cast([a, b]);
                    bytemuck::cast::<Elements, u32>(core::array::from_fn(|i| $model(a[i], b[i])))
                },
            }
        }
    )*};
}

packed! {
    vadd4: "vadd4.u32.u32.u32", u8, u8::wrapping_add,
        "the wrapping sums of bytes", "(0x01ff8010, 0x01028020), 0x02010030";
    vadd4_saturating: "vadd4.u32.u32.u32.sat", u8, u8::saturating_add,
        "the sums of bytes, at most 255", "(0x01ff8010, 0x01028020), 0x02ffff30";
    vsub4: "vsub4.u32.u32.u32", u8, u8::wrapping_sub,
        "the wrapping differences of bytes", "(0x01ff8010, 0x01028020), 0x00fd00f0";
    vsub4_saturating: "vsub4.u32.u32.u32.sat", u8, u8::saturating_sub,
        "the differences of bytes, at least 0", "(0x01ff8010, 0x01028020), 0x00fd0000";
    vavrg4: "vavrg4.u32.u32.u32", u8, (|a: u8, b: u8| (a | b) - (a ^ b) / 2),
        "the means of bytes, rounded up", "(0x01ff8010, 0x01028020), 0x01818018";
    vabsdiff4: "vabsdiff4.u32.u32.u32", u8, u8::abs_diff,
        "the distances between bytes", "(0x01ff8010, 0x01028020), 0x00fd0010";
    vmin4: "vmin4.u32.u32.u32", u8, u8::min,
        "the lesser of each two bytes", "(0x01ff8010, 0x01028020), 0x01028010";
    vmax4: "vmax4.u32.u32.u32", u8, u8::max,
        "the greater of each two bytes", "(0x01ff8010, 0x01028020), 0x01ff8020";
    vadd2: "vadd2.u32.u32.u32", u16, u16::wrapping_add,
        "the wrapping sums of half words", "(0xffff0010, 0x00020020), 0x00010030";
    vadd2_saturating: "vadd2.u32.u32.u32.sat", u16, u16::saturating_add,
        "the sums of half words, at most 65535", "(0xffff0010, 0x00020020), 0xffff0030";
    vsub2: "vsub2.u32.u32.u32", u16, u16::wrapping_sub,
        "the wrapping differences of half words", "(0xffff0010, 0x00020020), 0xfffdfff0";
    vabsdiff2: "vabsdiff2.u32.u32.u32", u16, u16::abs_diff,
        "the distances between half words", "(0xffff0010, 0x00020020), 0xfffd0010";
    vmin2: "vmin2.u32.u32.u32", u16, u16::min,
        "the lesser of each two half words", "(0xffff0010, 0x00020020), 0x00020010";
    vmax2: "vmax2.u32.u32.u32", u16, u16::max,
        "the greater of each two half words", "(0xffff0010, 0x00020020), 0xffff0020";
}

/// `vabsdiff4.add`: `sum` plus the four distances between bytes, wrapping.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::sad4(0x01020304, 0x04030201, 100), 108);
/// ```
#[inline(always)]
pub fn sad4(a: u32, b: u32, sum: u32) -> u32 {
    either! {
        gpu: pure!("vabsdiff4.u32.u32.u32.add {}, {}, {}, {};", a, b, sum),
        host: dp4a(vabsdiff4(a, b), 0x0101_0101, sum),
    }
}

/// `vmin.min`: the least of three whole words. On the bits of floats that are not negative, it
/// finds where a ray leaves a box.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::vmin3(4, -2, 9), -2);
/// ```
#[inline(always)]
pub fn vmin3(a: i32, b: i32, c: i32) -> i32 {
    either! { gpu: pure!("vmin.s32.s32.s32.min {}, {}, {}, {};", a, b, c), host: a.min(b).min(c) }
}

/// `vmax.max`: the greatest of three whole words.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::vmax3(4, -2, 9), 9);
/// ```
#[inline(always)]
pub fn vmax3(a: i32, b: i32, c: i32) -> i32 {
    either! { gpu: pure!("vmax.s32.s32.s32.max {}, {}, {}, {};", a, b, c), host: a.max(b).max(c) }
}

/// `dp4a.u32.u32`: `sum` plus the dot product of four bytes with four, wrapping.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::dp4a(0x01020304, 0x0a0a0aff, 1), 1081);
/// ```
#[inline(always)]
pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    either! {
        gpu: pure!("dp4a.u32.u32 {}, {}, {}, {};", a, b, sum),
        host: dot(a.to_le_bytes(), b.to_le_bytes(), sum),
    }
}

/// `dp4a.s32.s32`: like [`dp4a`], of signed bytes.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::dp4a_signed(0x01020304, 0x0a0a0aff, 1), 57);
/// ```
#[inline(always)]
pub fn dp4a_signed(a: u32, b: u32, sum: i32) -> i32 {
    either! {
        gpu: pure!("dp4a.s32.s32 {}, {}, {}, {};", a, b, sum),
        host: {
            let [a, b] = [a, b].map(|word| word.to_le_bytes().map(u8::cast_signed));
            dot(a, b, sum as u32) as i32
        },
    }
}

/// `dp2a.lo.u32.u32`: `sum` plus the dot product of the half words of `a` with the two low bytes
/// of `b`, wrapping.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::dp2a_low(0x03e8_0064, 0xffff_0203, 1), 2301);
/// ```
#[inline(always)]
pub fn dp2a_low(a: u32, b: u32, sum: u32) -> u32 {
    either! {
        gpu: pure!("dp2a.lo.u32.u32 {}, {}, {}, {};", a, b, sum),
        host: dot([a & 0xffff, a >> 16], [b & 0xff, b >> 8 & 0xff], sum),
    }
}

/// `dp2a.hi.u32.u32`: like [`dp2a_low`], with the two high bytes of `b`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::simd::dp2a_high(0x03e8_0064, 0x0203_ffff, 1), 2301);
/// ```
#[inline(always)]
pub fn dp2a_high(a: u32, b: u32, sum: u32) -> u32 {
    either! { gpu: pure!("dp2a.hi.u32.u32 {}, {}, {}, {};", a, b, sum), host: dp2a_low(a, b >> 16, sum) }
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn dot<T: Into<i64>, const N: usize>(a: [T; N], b: [T; N], sum: u32) -> u32 {
    sum.wrapping_add(a.into_iter().zip(b).map(|(a, b)| a.into() * b.into()).sum::<i64>() as u32)
}
