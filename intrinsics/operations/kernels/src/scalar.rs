//! Every operation that one thread does alone. A thread applies them all to one set of operands.

use lanepipe_intrinsics::bits::{self, PrmtMode};
use lanepipe_intrinsics::float::{self, canonical};
use lanepipe_intrinsics::{Global, ReadOnly, integer, kernel, simd, thread};

pub type Operands = [u32; 8];

#[repr(C)]
pub struct Job<'a> {
    pub operands: ReadOnly<'a, Operands>,
    /// A row for each result, with a word for each set of operands.
    pub results: Global<'a, u32>,
}

kernel! { pub fn apply_scalars(Job<'a>) = run, threads = 64 }

#[inline(always)]
fn run(Job { operands, results }: &Job) {
    let mut slot = thread::global_index();
    if slot < operands.len() {
        for_each_result(operands.load(slot), |_, result| {
            results.store(slot, result);
            slot += operands.len();
        });
    }
}

/// Gives `put` each operation's name and each word of its result.
#[inline(always)]
pub fn for_each_result(operands: Operands, mut put: impl FnMut(&'static str, u32)) {
    macro_rules! put {
        ($($result:expr;)*) => { $(put(stringify!($result), $result as u32);)* };
    }
    let [a, b, c, d, ..] = operands;
    let (signed_a, signed_b, signed_c) = (a as i32, b as i32, c as i32);
    let wide = u64::from(a) << 32 | u64::from(b);
    put! {
        bits::prmt(a, b, c);
        bits::prmt_mode(PrmtMode::ForwardExtract, a, b, c);
        bits::prmt_mode(PrmtMode::BackwardExtract, a, b, c);
        bits::prmt_mode(PrmtMode::ReplicateByte, a, b, c);
        bits::prmt_mode(PrmtMode::ClampLeft, a, b, c);
        bits::prmt_mode(PrmtMode::ClampRight, a, b, c);
        bits::prmt_mode(PrmtMode::ReplicateHalf, a, b, c);
        bits::pack_halves(a, b);
        bits::pack_bytes([a, b, c, d]);
        bits::funnel_shift_left(a, b, c);
        bits::funnel_shift_left_clamped(a, b, c);
        bits::funnel_shift_right(a, b, c);
        bits::funnel_shift_right_clamped(a, b, c);
        bits::byte_align(a, b, c);
        bits::highest_set(a);
        bits::highest_set64(wide);
        bits::highest_significant(signed_a);
        bits::lowest_set(a);
        bits::popc(a);
        bits::popc64(wide);
        bits::brev(a);
        bits::extract(a, b, c);
        bits::extract_signed(signed_a, b, c);
        bits::insert(a, d, b, c);
        bits::lop3::<0xe8>(a, b, c);
        bits::lop3::<0x1b>(a, b, c);
        bits::select(a < b, c, d);
        bits::select_by_sign(signed_a, b, c);
        integer::mul24(a, b);
        integer::mul24_high(a, b);
        integer::mul24_signed(signed_a, signed_b);
        integer::mad24(a, b, c);
        integer::mad24_signed(signed_a, signed_b, signed_c);
        integer::sad(a, b, c);
        integer::sad_signed(signed_a, signed_b, c);
        simd::vadd4(a, b);
        simd::vadd4_saturating(a, b);
        simd::vsub4(a, b);
        simd::vsub4_saturating(a, b);
        simd::vavrg4(a, b);
        simd::vabsdiff4(a, b);
        simd::vmin4(a, b);
        simd::vmax4(a, b);
        simd::vadd2(a, b);
        simd::vadd2_saturating(a, b);
        simd::vsub2(a, b);
        simd::vabsdiff2(a, b);
        simd::vmin2(a, b);
        simd::vmax2(a, b);
        simd::sad4(a, b, c);
        simd::vmin3(signed_a, signed_b, signed_c);
        simd::vmax3(signed_a, signed_b, signed_c);
        simd::dp4a(a, b, c);
        simd::dp4a_signed(a, b, signed_c);
        simd::dp2a_low(a, b, c);
        simd::dp2a_high(a, b, c);
    }
    floats(operands, &mut put);
    carry_chains(operands, &mut put);
}

#[inline(always)]
fn floats([a, b, c, d, e, f, ..]: Operands, put: &mut impl FnMut(&'static str, u32)) {
    let (x, y, z) = (f32::from_bits(a), f32::from_bits(b), f32::from_bits(c));
    let number = if y.is_nan() { 1.0 } else { y };
    macro_rules! put {
        ($($result:expr;)*) => { $(put(stringify!($result), canonical($result).to_bits());)* };
    }
    put! {
        x + y;
        x * y;
        x / y;
        float::fma(x, y, z);
        float::sqrt(x);
        float::floor(x);
        float::ceil(x);
        float::min(x, number);
        float::max(x, number);
    }
    put("float::round_to_i32", float::round_to_i32(x) as u32);
    put("float::floor_to_i32", float::floor_to_i32(x) as u32);
    put("float::ceil_to_i32", float::ceil_to_i32(x) as u32);
    put("float::to_f16", float::to_f16(x).into());
    put("float::from_f16", float::from_f16(a as u16).to_bits());

    let double = |high: u32, low: u32| f64::from_bits(u64::from(high) << 32 | u64::from(low));
    let mut put_double = |name, result: f64| {
        let bits = if result.is_nan() { u64::MAX } else { result.to_bits() };
        put(name, bits as u32);
        put(name, (bits >> 32) as u32);
    };
    put_double("float::fma64", float::fma64(double(a, d), double(b, e), double(c, f)));
    put_double("float::sqrt64", float::sqrt64(double(a, d)));
}

#[inline(always)]
fn carry_chains(operands: Operands, put: &mut impl FnMut(&'static str, u32)) {
    let [a, b]: [u128; 2] = bytemuck::cast(operands);
    let carry = operands[0] & 1 != 0;
    let (sum, carried) = integer::add_with_carry(a, b, carry);
    let (difference, borrowed) = integer::sub_with_borrow(a, b, carry);
    let (low, high) = integer::mul_wide(a, b);
    put("the carry of integer::add_with_carry", carried.into());
    put("the borrow of integer::sub_with_borrow", borrowed.into());
    let mut put_wide = |name, result: u128| {
        (0..4).for_each(|word| put(name, (result >> (32 * word)) as u32));
    };
    put_wide("integer::add_with_carry", sum);
    put_wide("integer::sub_with_borrow", difference);
    put_wide("the low half of integer::mul_wide", low);
    put_wide("the high half of integer::mul_wide", high);
}
