//! Finding, counting and reversing bits.

/// `bfind`: the position of the highest set bit, or `u32::MAX` if there is none.
///
/// ```
/// # use lanepipe_intrinsics::bits::highest_set;
/// assert_eq!(highest_set(0b10100), 4);
/// assert_eq!(highest_set(0), u32::MAX);
/// ```
#[inline(always)]
pub fn highest_set(word: u32) -> u32 {
    either! {
        gpu: pure!("bfind.u32 {}, {};", word),
        host: 31u32.wrapping_sub(word.leading_zeros()),
    }
}

/// The position of the lowest set bit, or `u32::MAX` if there is none. Unlike `trailing_zeros`,
/// it compiles to no branch.
///
/// ```
/// # use lanepipe_intrinsics::bits::lowest_set;
/// assert_eq!(lowest_set(0b10100), 2);
/// assert_eq!(lowest_set(0), u32::MAX);
/// ```
#[inline(always)]
pub fn lowest_set(word: u32) -> u32 {
    either! {
        gpu: pure!("bfind.shiftamt.u32 {}, {};", word.reverse_bits()),
        host: if word == 0 { u32::MAX } else { word.trailing_zeros() },
    }
}

/// The positions of the set bits, from the lowest up.
///
/// ```
/// # use lanepipe_intrinsics::bits::set_bits;
/// assert!(set_bits(0b10110).eq([1, 2, 4]));
/// ```
#[inline(always)]
pub fn set_bits(mut word: u32) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        (word != 0).then(|| {
            let position = lowest_set(word);
            word &= word - 1;
            position
        })
    })
}

/// `bfind.u64`: like [`highest_set`], of 64 bits.
///
/// ```
/// # use lanepipe_intrinsics::bits::highest_set64;
/// assert_eq!([1 << 40 | 1, 0].map(highest_set64), [40, u32::MAX]);
/// ```
#[inline(always)]
pub fn highest_set64(word: u64) -> u32 {
    either! {
        gpu: pure!(reg32 <- "bfind.u64 {}, {};", reg64 word),
        host: 63u32.wrapping_sub(word.leading_zeros()),
    }
}

/// `bfind.s32`: the position of the highest bit that differs from the sign, or `u32::MAX`.
///
/// ```
/// # use lanepipe_intrinsics::bits::highest_significant;
/// assert_eq!([5, -5, -1].map(highest_significant), [2, 2, u32::MAX]);
/// ```
#[inline(always)]
pub fn highest_significant(number: i32) -> u32 {
    either! {
        gpu: pure!("bfind.s32 {}, {};", number),
        host: highest_set((number ^ number >> 31) as u32),
    }
}

/// `popc`: how many bits are set. `count_ones` compiles to the same.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::popc(0b10110), 3);
/// ```
#[inline(always)]
pub fn popc(word: u32) -> u32 {
    word.count_ones()
}

/// `popc.b64`: how many bits are set.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::popc64(0xff << 40 | 1), 9);
/// ```
#[inline(always)]
pub fn popc64(word: u64) -> u32 {
    word.count_ones()
}

/// `brev`: the bits in reverse order. `reverse_bits` compiles to the same.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::brev(0b1101), 0xb0000000);
/// ```
#[inline(always)]
pub fn brev(word: u32) -> u32 {
    word.reverse_bits()
}
