//! Copies an array of another library, with any strides and type, into a field of lanepipe's records.
//! A thread takes one number.

use bytemuck::Pod;
use lanepipe_intrinsics::float::from_f16;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};

pub const MAX_AXES: usize = 8;

/// What the source's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Number {
    /// IEEE, of 16, 32 or 64 bits.
    Float,
    BrainFloat,
    Signed,
    Unsigned,
    /// They are copied, and not converted to `f32`.
    Bits,
}

#[repr(C)]
pub struct Convert<'a, W> {
    /// If it is empty, every record gets the `constant`.
    pub from: ReadOnly<'a, W>,
    pub constant: [f32; 3],
    pub number: Number,
    /// The place of the first number, and then each axis, from the one that runs fastest.
    pub first: u32,
    pub sizes: [u32; MAX_AXES],
    pub strides: [i32; MAX_AXES],
    /// The numbers in all, those in a field, and the words in a record.
    pub count: u32,
    pub field_len: u32,
    pub record_len: u32,
    /// The records, from the first one's field on.
    pub to: Global<'a, u32>,
    /// Unless it is empty, it takes the place of `to`, and gets each word's low byte.
    pub to_bytes: Global<'a, u8>,
}

kernel! { pub fn convert_8(Convert<'a, u8>) = convert, threads = 256 }
kernel! { pub fn convert_16(Convert<'a, u16>) = convert, threads = 256 }
kernel! { pub fn convert_32(Convert<'a, u32>) = convert, threads = 256 }
kernel! { pub fn convert_64(Convert<'a, u64>) = convert, threads = 256 }

#[inline(always)]
fn convert<W: Pod + Into<u64>>(job: &Convert<W>) {
    let index = thread::global_index();
    if index >= job.count {
        return;
    }
    let (record, part, [x, y, z]) =
        (index / job.field_len.max(1), index % job.field_len.max(1), job.constant);
    let word = if job.from.is_empty() {
        if part == 0 {
            x
        } else if part == 1 {
            y
        } else {
            z
        }
        .to_bits()
    } else {
        to_word(job.from.load(place(job, index)), job.number)
    };
    if job.to_bytes.is_empty() {
        job.to.store(record * job.record_len + part, word);
    } else {
        job.to_bytes.store(index, word as u8);
    }
}

#[inline(always)]
fn place<W>(job: &Convert<W>, mut rest: u32) -> u32 {
    let mut place = job.first;
    // Unrolled by hand, so that the axes stay in the kernel's parameters.
    macro_rules! axes {
        ($($axis:literal)*) => {$(
            if rest != 0 {
                let size = job.sizes[$axis].max(1);
                place = place.wrapping_add((rest % size).wrapping_mul(job.strides[$axis] as u32));
                rest /= size;
            }
        )*};
    }
    axes!(0 1 2 3 4 5 6);
    place.wrapping_add(rest.wrapping_mul(job.strides[MAX_AXES - 1] as u32))
}

#[inline(always)]
fn to_word<W: Into<u64>>(value: W, number: Number) -> u32 {
    let (bits, spare) = (value.into(), 64 - 8 * size_of::<W>());
    match (number, size_of::<W>()) {
        (Number::Float, 2) => from_f16(bits as u16).to_bits(),
        (Number::Float, 8) => (f64::from_bits(bits) as f32).to_bits(),
        (Number::Float | Number::Bits, _) => bits as u32,
        (Number::BrainFloat, _) => (bits as u32) << 16,
        (Number::Signed, _) => ((((bits << spare) as i64) >> spare) as f32).to_bits(),
        (Number::Unsigned, _) => (bits as f32).to_bits(),
    }
}
