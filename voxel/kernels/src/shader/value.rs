//! The types of value that a voxel can hold, and how fragments blend into one.
//!
//! Every blend is an integer operation that is commutative and associative, so the order in which
//! fragments arrive cannot show.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::bits::{pack_bytes, prmt};
use lanepipe_intrinsics::float::canonical;
use lanepipe_shading::Rgba;
use lanepipe_shading::math::saturate;

/// How the values of one voxel's fragments become one. [`Rgba8`] blends each channel apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Blend {
    /// The bitwise or.
    Or,
    /// The least. NaN counts as greater than every number.
    Min,
    /// The greatest.
    Max,
    /// The sum. An integer saturates. An `f32` is summed in fixed point, in steps of 2^-32; NaN
    /// counts as 0, and the sum must stay within 2^31 either way.
    Add,
    /// That sum over the number of fragments. An integer is rounded to the nearest.
    Mean,
}

/// Four channels of 8 bits, with red in the lowest byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rgba8(pub u32);

impl Rgba8 {
    /// Packs channels that run from 0 to 1.
    #[inline(always)]
    pub fn from_unit([r, g, b, a]: [f32; 4]) -> Self {
        // Adding 2^23 rounds to a whole number, and leaves it in the lowest byte.
        let byte = |x: f32| (saturate(x) * 255.0 + 8_388_608.0).to_bits();
        Self(pack_bytes([byte(r), byte(g), byte(b), byte(a)]))
    }

    /// Encodes a linear colour as sRGB.
    #[inline(always)]
    pub fn from_color(color: Rgba) -> Self {
        Self(color.to_srgba8())
    }

    /// Red, green, blue and alpha.
    #[inline(always)]
    pub fn channels(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }
}

mod sealed {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(u32)]
    pub enum Format {
        Integer,
        Float,
        Bytes,
    }

    pub trait Sealed {
        const FORMAT: Format;
    }
}
use sealed::{Format, Sealed};

/// What a voxel can hold: `u32`, `f32` or [`Rgba8`].
pub trait Value: Sealed + Pod + Send + Sync {}

macro_rules! values {
    ($($value:ty => $format:ident),+) => {$(
        impl Value for $value {}
        impl Sealed for $value {
            const FORMAT: Format = Format::$format;
        }
    )+};
}
values!(u32 => Integer, f32 => Float, Rgba8 => Bytes);

const FIXED_POINT_ONE: f64 = (1u64 << 32) as f64;
const SIGN: u32 = 1 << 31;

/// How a voxel's value is gathered: in a 64-bit word for each channel, and one more to count the
/// fragments of a mean. All start at 0, so a minimum is kept as the maximum of complements.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Accumulator {
    format: Format,
    blend: Blend,
}

/// The atomic that blends.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Or,
    Max,
    WrappingAdd,
}

impl Accumulator {
    #[inline(always)]
    pub fn of<S: super::VoxelShader>() -> Self {
        Self { format: S::Value::FORMAT, blend: S::BLEND }
    }

    /// A value's bits, which are the same on every device.
    #[inline(always)]
    pub fn bits<T: Value>(value: T) -> u32 {
        let is_float = T::FORMAT == Format::Float;
        if is_float { canonical(bytemuck::cast(value)).to_bits() } else { bytemuck::cast(value) }
    }

    #[inline(always)]
    fn channels(self) -> u32 {
        if self.format == Format::Bytes { 4 } else { 1 }
    }

    /// The words for each voxel.
    #[inline(always)]
    pub fn words(self) -> u32 {
        self.channels() + u32::from(self.blend == Blend::Mean)
    }

    /// How a word takes in a [`term`](Self::term).
    #[inline(always)]
    pub fn operation(self) -> Operation {
        match self.blend {
            Blend::Or => Operation::Or,
            Blend::Min | Blend::Max => Operation::Max,
            Blend::Add | Blend::Mean => Operation::WrappingAdd,
        }
    }

    /// What a fragment with these [`bits`](Self::bits) brings to one word.
    #[inline(always)]
    pub fn term(self, bits: u32, word: u32) -> u64 {
        if word == self.channels() {
            return 1;
        }
        let channel = match (self.format, self.blend) {
            (Format::Float, Blend::Add | Blend::Mean) => {
                return (f64::from(f32::from_bits(bits)) * FIXED_POINT_ONE) as i64 as u64;
            }
            // Floats sort as these integers do.
            (Format::Float, Blend::Min | Blend::Max) if bits & SIGN == 0 => bits | SIGN,
            (Format::Float, Blend::Min | Blend::Max) => !bits,
            (Format::Bytes, _) => prmt(bits, 0, 0x4440 + word),
            _ => bits,
        };
        (if self.blend == Blend::Min { !channel } else { channel }).into()
    }

    /// The bits of a voxel's value, from its words. It has had a fragment.
    #[inline(always)]
    pub fn resolve(self, word: impl Fn(u32) -> u64) -> u32 {
        let count = if self.blend == Blend::Mean { word(self.channels()).max(1) } else { 1 };
        let channel = |index: u32| match self.blend {
            Blend::Min => u64::from(!(word(index) as u32)),
            Blend::Mean => (word(index) + count / 2) / count,
            _ => word(index),
        };
        match (self.format, self.blend) {
            (Format::Float, Blend::Add | Blend::Mean) => {
                ((word(0) as i64 as f64 / FIXED_POINT_ONE / count as f64) as f32).to_bits()
            }
            (Format::Float, Blend::Min | Blend::Max) => {
                let key = channel(0) as u32;
                if key & SIGN == 0 { !key } else { key & !SIGN }
            }
            (Format::Bytes, _) => {
                let byte = |index: u32| channel(index).min(255) as u32;
                pack_bytes([byte(0), byte(1), byte(2), byte(3)])
            }
            _ => channel(0).min(u32::MAX.into()) as u32,
        }
    }
}
