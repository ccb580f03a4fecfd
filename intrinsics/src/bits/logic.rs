//! Logic and choices without a branch.

/// Apply a function to these three to get its table for [`lop3`].
pub const LOP3_INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// `lop3`: any bitwise function of three words. Bit `4a + 2b + c` of `TABLE` is its value for the
/// bits `a`, `b` and `c`.
///
/// ```
/// # use lanepipe_intrinsics::bits::{LOP3_INPUTS, lop3};
/// const MAJORITY: u8 = {
///     let [a, b, c] = LOP3_INPUTS;
///     a & b | a & c | b & c
/// };
/// assert_eq!(lop3::<MAJORITY>(0b1100, 0b1010, 0b0011), 0b1010);
/// ```
#[inline(always)]
pub fn lop3<const TABLE: u8>(a: u32, b: u32, c: u32) -> u32 {
    either! {
        gpu: {
            let result;
            core::arch::asm!(
                "lop3.b32 {}, {}, {}, {}, {};",
                out(reg32) result, in(reg32) a, in(reg32) b, in(reg32) c, const TABLE,
                options(pure, nomem, nostack)
            );
            result
        },
        host: {
            let matching = |word: u32, bit: u8| if bit != 0 { word } else { !word };
            let row = |row: u8| matching(a, row & 4) & matching(b, row & 2) & matching(c, row & 1);
            (0..8).filter(|row| TABLE >> row & 1 != 0).map(row).fold(0, |all, row| all | row)
        },
    }
}

/// `selp`: one of two values, with no branch on which lanes could diverge.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::select(3 < 4, 1.5, 2.5), 1.5);
/// ```
#[inline(always)]
pub fn select<T: Copy>(condition: bool, if_true: T, if_false: T) -> T {
    core::hint::select_unpredictable(condition, if_true, if_false)
}

/// `slct`: `otherwise` if `test` is 0 or more, else `if_negative`.
///
/// ```
/// # use lanepipe_intrinsics::bits::select_by_sign;
/// assert_eq!([-1, 0].map(|test| select_by_sign(test, 7, 9)), [7, 9]);
/// ```
#[inline(always)]
pub fn select_by_sign(test: i32, if_negative: u32, otherwise: u32) -> u32 {
    either! {
        gpu: pure!("slct.u32.s32 {}, {}, {}, {};", otherwise, if_negative, test),
        host: if test < 0 { if_negative } else { otherwise },
    }
}
