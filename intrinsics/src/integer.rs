//! Narrow multiplies, absolute differences, and carry chains. All sums wrap.

/// `mul24.lo.u32`: the low 32 bits of the product of the low 24 bits of `a` and `b`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::mul24(0xff000003, 5), 15);
/// ```
#[inline(always)]
pub fn mul24(a: u32, b: u32) -> u32 {
    either! { gpu: pure!("mul24.lo.u32 {}, {}, {};", a, b), host: product24(a, b) as u32 }
}

/// `mul24.hi.u32`: the high 32 bits of that 48-bit product.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::mul24_high(0x800000, 0x000600), 0x30000);
/// ```
#[inline(always)]
pub fn mul24_high(a: u32, b: u32) -> u32 {
    either! { gpu: pure!("mul24.hi.u32 {}, {}, {};", a, b), host: (product24(a, b) >> 16) as u32 }
}

/// `mul24.lo.s32`: like [`mul24`], where bit 23 is the sign.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::mul24_signed(0x00fffffd, 5), -15);
/// ```
#[inline(always)]
pub fn mul24_signed(a: i32, b: i32) -> i32 {
    either! {
        gpu: pure!("mul24.lo.s32 {}, {}, {};", a, b),
        host: (a << 8 >> 8).wrapping_mul(b << 8 >> 8),
    }
}

/// `mad24.lo.u32`: [`mul24`] plus `c`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::mad24(0xff000003, 5, 100), 115);
/// ```
#[inline(always)]
pub fn mad24(a: u32, b: u32, c: u32) -> u32 {
    either! {
        gpu: pure!("mad24.lo.u32 {}, {}, {}, {};", a, b, c),
        host: mul24(a, b).wrapping_add(c),
    }
}

/// `mad24.lo.s32`: [`mul24_signed`] plus `c`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::mad24_signed(-3, 5, 100), 85);
/// ```
#[inline(always)]
pub fn mad24_signed(a: i32, b: i32, c: i32) -> i32 {
    either! {
        gpu: pure!("mad24.lo.s32 {}, {}, {}, {};", a, b, c),
        host: mul24_signed(a, b).wrapping_add(c),
    }
}

/// `sad.u32`: `|a - b| + sum`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::sad(3, 10, 100), 107);
/// ```
#[inline(always)]
pub fn sad(a: u32, b: u32, sum: u32) -> u32 {
    either! { gpu: pure!("sad.u32 {}, {}, {}, {};", a, b, sum), host: sum.wrapping_add(a.abs_diff(b)) }
}

/// `sad.s32`: `|a - b| + sum`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::integer::sad_signed(-3, 10, 100), 113);
/// ```
#[inline(always)]
pub fn sad_signed(a: i32, b: i32, sum: u32) -> u32 {
    either! { gpu: pure!("sad.s32 {}, {}, {}, {};", a, b, sum), host: sum.wrapping_add(a.abs_diff(b)) }
}

/// `add.cc`, `addc`: `a + b + carry`, and whether that overflowed.
///
/// A chain is one piece of assembly, since nothing else may come between its links.
///
/// ```
/// # use lanepipe_intrinsics::integer::add_with_carry;
/// assert_eq!(add_with_carry(u128::MAX, 5, true), (5, true));
/// ```
#[inline(always)]
pub fn add_with_carry(a: u128, b: u128, carry: bool) -> (u128, bool) {
    either! {
        gpu: chain!("add.cc.u64 {flag}, {flag}, -1;", "addc", a, b, carry),
        host: a.carrying_add(b, carry),
    }
}

/// `sub.cc`, `subc`: `a - b - borrow`, and whether that went below 0.
///
/// ```
/// # use lanepipe_intrinsics::integer::sub_with_borrow;
/// assert_eq!(sub_with_borrow(5, 5, true), (u128::MAX, true));
/// ```
#[inline(always)]
pub fn sub_with_borrow(a: u128, b: u128, borrow: bool) -> (u128, bool) {
    either! {
        gpu: chain!("sub.cc.u64 {flag}, 0, {flag};", "subc", a, b, borrow),
        host: a.borrowing_sub(b, borrow),
    }
}

/// `mad.cc`, `madc`: the low and the high half of the 256-bit product.
///
/// ```
/// # use lanepipe_intrinsics::integer::mul_wide;
/// assert_eq!(mul_wide(u128::MAX, 3), (u128::MAX - 2, 2));
/// ```
#[inline(always)]
pub fn mul_wide(a: u128, b: u128) -> (u128, u128) {
    either! {
        gpu: {
            let (r0, r1, r2, r3);
            core::arch::asm!(
                "mul.lo.u64 {r0}, {a0}, {b0};",
                "mul.hi.u64 {r1}, {a0}, {b0};",
                "mad.lo.cc.u64 {r1}, {a0}, {b1}, {r1};",
                "madc.hi.u64 {r2}, {a0}, {b1}, 0;",
                "mad.lo.cc.u64 {r1}, {a1}, {b0}, {r1};",
                "madc.hi.cc.u64 {r2}, {a1}, {b0}, {r2};",
                "addc.u64 {r3}, 0, 0;",
                "mad.lo.cc.u64 {r2}, {a1}, {b1}, {r2};",
                "madc.hi.u64 {r3}, {a1}, {b1}, {r3};",
                a0 = in(reg64) a as u64, a1 = in(reg64) (a >> 64) as u64,
                b0 = in(reg64) b as u64, b1 = in(reg64) (b >> 64) as u64,
                r0 = out(reg64) r0, r1 = out(reg64) r1, r2 = out(reg64) r2, r3 = out(reg64) r3,
                options(pure, nomem, nostack)
            );
            (join(r0, r1), join(r2, r3))
        },
        host: a.carrying_mul(b, 0),
    }
}

/// `$seed` moves `flag` into the carry bit, which then runs through both halves and back.
#[cfg(target_arch = "nvptx64")]
macro_rules! chain {
    ($seed:literal, $link:literal, $a:ident, $b:ident, $flag:ident) => {{
        let (low, high, mut flag): (u64, u64, u64);
        flag = $flag.into();
        core::arch::asm!(
            $seed,
            concat!($link, ".cc.u64 {low}, {a0}, {b0};"),
            concat!($link, ".cc.u64 {high}, {a1}, {b1};"),
            concat!($link, ".u64 {flag}, 0, 0;"),
            a0 = in(reg64) $a as u64, a1 = in(reg64) ($a >> 64) as u64,
            b0 = in(reg64) $b as u64, b1 = in(reg64) ($b >> 64) as u64,
            low = out(reg64) low, high = out(reg64) high, flag = inout(reg64) flag,
            options(pure, nomem, nostack)
        );
        (join(low, high), flag != 0)
    }};
}
#[cfg(target_arch = "nvptx64")]
use chain;

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn product24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}
