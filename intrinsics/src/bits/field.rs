//! Bit fields. Only the low byte of a position or a length counts.

/// `bfe.u32`: the `len` bits of `word` from bit `first` up.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::extract(0x12345678, 8, 12), 0x456);
/// ```
#[inline(always)]
pub fn extract(word: u32, first: u32, len: u32) -> u32 {
    either! {
        gpu: pure!("bfe.u32 {}, {}, {}, {};", word, first, len),
        host: word.unbounded_shr(first & 0xff) & low_bits(len),
    }
}

/// `bfe.s32`: like [`extract`], extended with the field's top bit.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::extract_signed(0x0e00, 8, 4), -2);
/// ```
#[inline(always)]
pub fn extract_signed(word: i32, first: u32, len: u32) -> i32 {
    either! {
        gpu: pure!("bfe.s32 {}, {}, {}, {};", word, first, len),
        host: match low_bits(len).leading_zeros() {
            32 => 0,
            unused => word.unbounded_shr(first & 0xff) << unused >> unused,
        },
    }
}

/// `bfi`: `word` with its `len` bits from bit `first` up replaced by the low bits of `field`.
///
/// ```
/// assert_eq!(lanepipe_intrinsics::bits::insert(0x12345678, 0xabc, 8, 8), 0x1234bc78);
/// ```
#[inline(always)]
pub fn insert(word: u32, field: u32, first: u32, len: u32) -> u32 {
    either! {
        gpu: pure!("bfi.b32 {}, {}, {}, {}, {};", field, word, first, len),
        host: {
            let place = |bits: u32| bits.unbounded_shl(first & 0xff);
            word & !place(low_bits(len)) | place(field & low_bits(len))
        },
    }
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn low_bits(len: u32) -> u32 {
    !u32::MAX.unbounded_shl(len & 0xff)
}
