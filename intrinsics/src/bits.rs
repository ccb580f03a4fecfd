//! Byte permutes, bit scans and funnel shifts: one instruction each on a GPU.

/// `prmt`: picks four of the eight bytes of `high:low`.
///
/// Nibble `i` of `selector` makes byte `i` of the result. Its low three bits name the source byte
/// (0 to 3 in `low`, 4 to 7 in `high`); its top bit asks for that byte's sign, repeated.
///
/// ```
/// # use lanepipe_intrinsics::bits::prmt;
/// assert_eq!(prmt(0x33221100, 0x77665544, 0x0145), 0x00114455);
/// assert_eq!(prmt(0x000080ff, 0, 0x9910), 0xffff80ff); // sign-extends a half word
/// ```
#[inline(always)]
pub fn prmt(low: u32, high: u32, selector: u32) -> u32 {
    crate::probe::count("prmt:lanes", 1);
    either! {
        gpu: pure!("prmt.b32 {}, {}, {}, {};", low, high, selector),
        host: {
            let source = u64::from(high) << 32 | u64::from(low);
            let pick = |position: u32| {
                let nibble = selector >> (4 * position);
                let byte = (source >> (8 * (nibble & 7))) as u8;
                if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
            };
            u32::from_le_bytes([pick(0), pick(1), pick(2), pick(3)])
        },
    }
}

/// Packs the low halves of two words with one [`prmt`].
///
/// ```
/// # use lanepipe_intrinsics::bits::pack_halves;
/// assert_eq!(pack_halves(0xaaaa1111, 0xbbbb2222), 0x22221111);
/// ```
#[inline(always)]
pub fn pack_halves(low: u32, high: u32) -> u32 {
    prmt(low, high, 0x5410)
}

/// Packs the low bytes of four words with three [`prmt`]s, the first into the lowest byte.
///
/// ```
/// # use lanepipe_intrinsics::bits::pack_bytes;
/// assert_eq!(pack_bytes([0x11, 0x22, 0x133, 0xff]), 0xff332211);
/// ```
#[inline(always)]
pub fn pack_bytes([a, b, c, d]: [u32; 4]) -> u32 {
    pack_halves(prmt(a, b, 0x40), prmt(c, d, 0x40))
}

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
