//! The host models against the PTX ISA's definitions, restated here one bit or byte at a time.

use lanepipe_intrinsics::bits::{self, PrmtMode};
use lanepipe_intrinsics::{float, integer, simd};

const WORDS: [u32; 9] =
    [0, 1, 0x80, 0x7fff_ffff, 0x8000_0000, 0x00ff_8001, 0x1234_5678, 0xfedc_ba98, u32::MAX];
const PLACES: [u32; 11] = [0, 1, 7, 8, 24, 31, 32, 33, 255, 256, 0x103];

fn pairs<const N: usize>(values: [u32; N]) -> impl Iterator<Item = (u32, u32)> {
    values.into_iter().flat_map(move |a| values.map(|b| (a, b)))
}

fn bit(word: u32, place: u32) -> bool {
    word >> place & 1 != 0
}

fn from_bits(bit: impl Fn(u32) -> bool) -> u32 {
    (0..32).map(|place| u32::from(bit(place)) << place).sum()
}

#[test]
fn permute_modes_follow_the_table() {
    // The source of each byte, highest first, for selectors 0 to 3.
    let table = [
        (PrmtMode::ForwardExtract, [0x03020100, 0x04030201, 0x05040302, 0x06050403]),
        (PrmtMode::BackwardExtract, [0x05060700, 0x06070001, 0x07000102, 0x00010203]),
        (PrmtMode::ReplicateByte, [0x00000000, 0x01010101, 0x02020202, 0x03030303]),
        (PrmtMode::ClampLeft, [0x03020100, 0x03020101, 0x03020202, 0x03030303]),
        (PrmtMode::ClampRight, [0x00000000, 0x01010100, 0x02020100, 0x03020100]),
        (PrmtMode::ReplicateHalf, [0x01000100, 0x03020302, 0x01000100, 0x03020302]),
    ];
    for (mode, rows) in table {
        let permute = |selector| bits::prmt_mode(mode, 0x03020100, 0x07060504, selector);
        assert_eq!([0, 1, 2, 3].map(permute), rows, "{mode:?}");
        assert_eq!([4, 5, 0xfe, u32::MAX].map(permute), rows, "{mode:?}");
    }
}

#[test]
fn a_selector_takes_a_byte_or_its_sign() {
    let bytes = [0x00, 0x81, 0x7f, 0xc3, 0x44, 0xff, 0x06, 0x80];
    let [low, high] = bytemuck::cast::<[u8; 8], [u32; 2]>(bytes);
    for selector in 0..=u16::MAX {
        let expected = [0, 4, 8, 12].map(|shift| match usize::from(selector >> shift & 15) {
            source @ ..8 => bytes[source],
            sign => [0, 0xff][usize::from(bytes[sign - 8] >= 0x80)],
        });
        assert_eq!(
            bits::prmt(low, high, 0xabcd_0000 | u32::from(selector)).to_le_bytes(),
            expected
        );
    }
}

#[test]
fn fields_stop_at_the_top_bit() {
    for (word, other) in pairs(WORDS) {
        for (first, len) in pairs(PLACES) {
            let (start, length) = (first & 0xff, len & 0xff);
            let extracted = |fill: bool| {
                from_bits(
                    |i| if i < length && start + i < 32 { bit(word, start + i) } else { fill },
                )
            };
            let sign = length != 0 && bit(word, (start + length - 1).min(31));
            assert_eq!(bits::extract(word, first, len), extracted(false));
            assert_eq!(bits::extract_signed(word as i32, first, len) as u32, extracted(sign));
            let inserted = from_bits(|i| match i.checked_sub(start) {
                Some(within) if within < length => bit(other, within),
                _ => bit(word, i),
            });
            assert_eq!(bits::insert(word, other, first, len), inserted);
        }
    }
}

#[test]
fn funnel_shifts_wrap_or_clamp() {
    for (low, high) in pairs(WORDS) {
        let source = |place: u32| bit([low, high][place as usize / 32], place % 32);
        let (left, right) =
            (|n| from_bits(|i| source(32 + i - n)), |n| from_bits(|i| source(i + n)));
        for shift in PLACES {
            assert_eq!(bits::funnel_shift_left(low, high, shift), left(shift & 31));
            assert_eq!(bits::funnel_shift_left_clamped(low, high, shift), left(shift.min(32)));
            assert_eq!(bits::funnel_shift_right(low, high, shift), right(shift & 31));
            assert_eq!(bits::funnel_shift_right_clamped(low, high, shift), right(shift.min(32)));
        }
    }
}

#[test]
fn bit_scans_find_nothing_in_zero() {
    for word in WORDS {
        let find = |wanted: bool| (0..32).rfind(|&i| bit(word, i) == wanted).unwrap_or(u32::MAX);
        assert_eq!(bits::highest_set(word), find(true));
        assert_eq!(bits::highest_significant(word as i32), find(!bit(word, 31)));
        assert_eq!(bits::lowest_set(word), (0..32).find(|&i| bit(word, i)).unwrap_or(u32::MAX));
    }
}

#[test]
fn a_lookup_table_is_its_own_truth_table() {
    let [a, b, c] = bits::LOP3_INPUTS.map(u32::from);
    assert_eq!(bits::lop3::<0x80>(a, b, c), a & b & c);
    assert_eq!(bits::lop3::<0xfe>(a, b, c), a | b | c);
    assert_eq!(bits::lop3::<0x1a>(a, b, c), (a & b | c) ^ a);
}

#[test]
fn narrow_products_have_48_bits() {
    for (a, b) in pairs(WORDS) {
        let unsigned = |word: u32| i64::from(word % (1 << 24));
        let signed = |word: u32| unsigned(word) - (i64::from(bit(word, 23)) << 24);
        assert_eq!(integer::mul24(a, b), (unsigned(a) * unsigned(b)) as u32);
        assert_eq!(integer::mul24_high(a, b), (unsigned(a) * unsigned(b) / 65536) as u32);
        assert_eq!(
            integer::mad24_signed(a as i32, b as i32, 5),
            (signed(a) * signed(b) + 5) as i32
        );
    }
}

#[test]
fn packed_bytes_do_not_carry_into_each_other() {
    for (a, b) in pairs(WORDS) {
        let bytes = |result: fn(i32, i32) -> i32| {
            [0, 1, 2, 3].map(|i| result(a.to_le_bytes()[i].into(), b.to_le_bytes()[i].into()))
        };
        let packed = |result| u32::from_le_bytes(bytes(result).map(|byte| byte as u8));
        assert_eq!(simd::vadd4(a, b), packed(|a, b| a + b));
        assert_eq!(simd::vadd4_saturating(a, b), packed(|a, b| (a + b).min(255)));
        assert_eq!(simd::vsub4_saturating(a, b), packed(|a, b| (a - b).max(0)));
        assert_eq!(simd::vavrg4(a, b), packed(|a, b| (a + b + 1) >> 1));
        assert_eq!(simd::sad4(a, b, 9) as i32, 9 + bytes(|a, b| (a - b).abs()).iter().sum::<i32>());
        assert_eq!(simd::dp4a(a, b, 9) as i32, 9 + bytes(|a, b| a * b).iter().sum::<i32>());
    }
}

#[test]
fn halves_are_exact_and_round_to_even() {
    for half in 0..0x7c00u16 {
        let (exponent, fraction) = (i32::from(half >> 10), f32::from(half & 0x3ff) / 1024.0);
        let value =
            if exponent == 0 { fraction * 2.0 } else { 1.0 + fraction } * 2f32.powi(exponent - 15);
        assert_eq!((float::from_f16(half), float::from_f16(half | 0x8000)), (value, -value));
        let next = if half == 0x7bff { 65536.0 } else { float::from_f16(half + 1) };
        let middle = (value + next) / 2.0;
        let rounded = [value, middle.next_down(), middle, middle.next_up()].map(float::to_f16);
        assert_eq!(rounded, [half, half, half + half % 2, half + 1]);
    }
}
