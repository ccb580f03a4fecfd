//! Byte permutes.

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

/// The fixed patterns of [`prmt_mode`]. Each lists the source bytes for selectors 0 to 3, the
/// result's highest byte first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrmtMode {
    /// `.f4e`, for unaligned words: `3210`, `4321`, `5432`, `6543`.
    ForwardExtract,
    /// `.b4e`: `5670`, `6701`, `7012`, `0123`.
    BackwardExtract,
    /// `.rc8`: `0000`, `1111`, `2222`, `3333`.
    ReplicateByte,
    /// `.ecl`, for a filter at an image's left edge: `3210`, `3211`, `3222`, `3333`.
    ClampLeft,
    /// `.ecr`: `0000`, `1110`, `2210`, `3210`.
    ClampRight,
    /// `.rc16`: `1010`, `3232`, `1010`, `3232`.
    ReplicateHalf,
}

/// `prmt` with a mode: `selector % 4` picks one of the mode's four patterns.
///
/// ```
/// # use lanepipe_intrinsics::bits::{PrmtMode, prmt_mode};
/// assert_eq!(prmt_mode(PrmtMode::ForwardExtract, 0x33221100, 0x77665544, 1), 0x44332211);
/// assert_eq!(prmt_mode(PrmtMode::ClampLeft, 0x33221100, 0, 2), 0x33222222);
/// ```
#[inline(always)]
pub fn prmt_mode(mode: PrmtMode, low: u32, high: u32, selector: u32) -> u32 {
    use PrmtMode::*;
    either! {
        gpu: match mode {
            ForwardExtract => pure!("prmt.b32.f4e {}, {}, {}, {};", low, high, selector),
            BackwardExtract => pure!("prmt.b32.b4e {}, {}, {}, {};", low, high, selector),
            ReplicateByte => pure!("prmt.b32.rc8 {}, {}, {}, {};", low, high, selector),
            ClampLeft => pure!("prmt.b32.ecl {}, {}, {}, {};", low, high, selector),
            ClampRight => pure!("prmt.b32.ecr {}, {}, {}, {};", low, high, selector),
            ReplicateHalf => pure!("prmt.b32.rc16 {}, {}, {}, {};", low, high, selector),
        },
        host: {
            let step = selector % 4;
            let source = |byte: u32| match mode {
                ForwardExtract => step + byte,
                BackwardExtract => (8 + step - byte) % 8,
                ReplicateByte => step,
                ClampLeft => byte.max(step),
                ClampRight => byte.min(step),
                ReplicateHalf => step % 2 * 2 + byte % 2,
            };
            prmt(low, high, (0..4).map(|byte| source(byte) << (4 * byte)).sum())
        },
    }
}
