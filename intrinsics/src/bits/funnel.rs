//! Shifts across two words.

/// `shf.l.wrap`: the high word of `high:low` shifted left by `shift % 32`.
///
/// ```
/// # use lanepipe_intrinsics::bits::funnel_shift_left;
/// assert_eq!(funnel_shift_left(0xab000000, 0x00123456, 8), 0x123456ab);
/// ```
#[inline(always)]
pub fn funnel_shift_left(low: u32, high: u32, shift: u32) -> u32 {
    either! {
        gpu: pure!("shf.l.wrap.b32 {}, {}, {}, {};", low, high, shift),
        host: ((u64::from(high) << 32 | u64::from(low)) << (shift % 32) >> 32) as u32,
    }
}

/// `shf.l.clamp`: like [`funnel_shift_left`], but a shift above 32 counts as 32.
///
/// ```
/// # use lanepipe_intrinsics::bits::funnel_shift_left_clamped;
/// assert_eq!(funnel_shift_left_clamped(0xab000000, 0x00123456, 40), 0xab000000);
/// ```
#[inline(always)]
pub fn funnel_shift_left_clamped(low: u32, high: u32, shift: u32) -> u32 {
    either! {
        gpu: pure!("shf.l.clamp.b32 {}, {}, {}, {};", low, high, shift),
        host: if shift < 32 { funnel_shift_left(low, high, shift) } else { low },
    }
}

/// `shf.r.wrap`, AMD's `bitalign`: the low word of `high:low` shifted right by `shift % 32`.
///
/// ```
/// # use lanepipe_intrinsics::bits::funnel_shift_right;
/// assert_eq!(funnel_shift_right(0x12345600, 0x000000ab, 4), 0xb1234560);
/// ```
#[inline(always)]
pub fn funnel_shift_right(low: u32, high: u32, shift: u32) -> u32 {
    either! {
        gpu: pure!("shf.r.wrap.b32 {}, {}, {}, {};", low, high, shift),
        host: ((u64::from(high) << 32 | u64::from(low)) >> (shift % 32)) as u32,
    }
}

/// `shf.r.clamp`: like [`funnel_shift_right`], but a shift above 32 counts as 32.
///
/// ```
/// # use lanepipe_intrinsics::bits::funnel_shift_right_clamped;
/// assert_eq!(funnel_shift_right_clamped(0x12345600, 0x000000ab, 40), 0xab);
/// ```
#[inline(always)]
pub fn funnel_shift_right_clamped(low: u32, high: u32, shift: u32) -> u32 {
    either! {
        gpu: pure!("shf.r.clamp.b32 {}, {}, {}, {};", low, high, shift),
        host: if shift < 32 { funnel_shift_right(low, high, shift) } else { high },
    }
}

/// AMD's `bytealign`: the word that starts at byte `first % 4` of `high:low`. It reads an unaligned
/// word from two aligned ones.
///
/// ```
/// # use lanepipe_intrinsics::bits::byte_align;
/// assert_eq!(byte_align(0x33221100, 0x77665544, 3), 0x66554433);
/// ```
#[inline(always)]
pub fn byte_align(low: u32, high: u32, first: u32) -> u32 {
    funnel_shift_right(low, high, first << 3)
}
