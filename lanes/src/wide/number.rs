//! `f32`, `u32`, `i32` and `bool`, with a value in each lane.

use std::ops::*;

use fearless_simd::prelude::*;

use super::{Blend, Compare, Condition, Equate, F, I, ISA, Isa, LANES, M, U};

#[derive(Clone, Copy)]
pub struct Float(F<Isa>);
/// Its arithmetic wraps, since a lane that a branch has left out may hold anything.
#[derive(Clone, Copy)]
pub struct Uint(pub(crate) U<Isa>);
#[derive(Clone, Copy)]
pub struct Int(I<Isa>);
#[derive(Clone, Copy)]
pub struct Mask(pub(super) M<Isa>);

/// A uniform value that can be given to each lane.
pub trait Vary: Into<Self::Wide> {
    type Wide;
}

impl Vary for u32 {
    type Wide = Uint;
}

#[inline(always)]
pub fn varying<T: Vary>(value: T) -> T::Wide {
    value.into()
}

/// Each operator, with a `$scalar` on either side too.
macro_rules! operators {
    ($wide:ident, $scalar:ty: $($trait:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<R: Into<$wide>> $trait<R> for $wide {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: R) -> Self {
                Self($trait::$method(self.0, other.into().0))
            }
        }

        impl $trait<$wide> for $scalar {
            type Output = $wide;
            #[inline(always)]
            fn $method(self, other: $wide) -> $wide {
                $trait::$method($wide::from(self), other)
            }
        }

        impl<R: Into<$wide>> $assign<R> for $wide {
            #[inline(always)]
            fn $assign_method(&mut self, other: R) {
                *self = $trait::$method(*self, other);
            }
        }
    )*};
}

macro_rules! number {
    ($wide:ident, $scalar:ty, $vector:ident) => {
        impl $wide {
            #[inline(always)]
            pub const fn new(lanes: [$scalar; LANES]) -> Self {
                // SAFETY: a vector is its lanes and a token of no size, which `ISA` vouches for.
                unsafe { std::mem::transmute::<[$scalar; LANES], Self>(lanes) }
            }

            /// For constants. `from` is better at run time.
            #[inline(always)]
            pub const fn splat(value: $scalar) -> Self {
                Self::new([value; LANES])
            }

            #[inline(always)]
            pub const fn lanes(self) -> [$scalar; LANES] {
                // SAFETY: as in `new`.
                unsafe { std::mem::transmute::<Self, [$scalar; LANES]>(self) }
            }

            #[inline(always)]
            pub const fn first(self) -> $scalar {
                self.lanes()[0]
            }

            #[inline(always)]
            pub fn lane(&self, lane: usize) -> $scalar {
                self.0[lane % LANES]
            }

            #[inline(always)]
            pub fn from_fn(lane: impl FnMut(usize) -> $scalar) -> Self {
                Self::new(super::array(lane))
            }
        }

        impl From<$scalar> for $wide {
            #[inline(always)]
            fn from(value: $scalar) -> Self {
                Self($vector::splat(ISA, value))
            }
        }

        impl Default for $wide {
            #[inline(always)]
            fn default() -> Self {
                <$scalar>::default().into()
            }
        }

        impl Blend for $wide {
            #[inline(always)]
            fn blend(mask: Mask, yes: Self, no: Self) -> Self {
                Self(mask.0.select(yes.0, no.0))
            }
        }

        impl<R: Into<$wide>> Equate<R> for $wide {
            type Verdict = Mask;
            #[inline(always)]
            fn equals(self, other: R) -> Mask {
                Mask(self.0.simd_eq(other.into().0))
            }
        }

        impl<R: Into<$wide>> Compare<R> for $wide {
            number!(@orders $wide, R: below simd_lt, at_most simd_le, above simd_gt, at_least simd_ge);
        }

        impl Equate<$wide> for $scalar {
            type Verdict = Mask;
            #[inline(always)]
            fn equals(self, other: $wide) -> Mask {
                other.equals(self)
            }
        }

        impl Compare<$wide> for $scalar {
            number!(@orders $wide, $wide: below simd_lt, at_most simd_le, above simd_gt, at_least simd_ge);
        }
    };
    (@orders $wide:ident, $other:ty: $($method:ident $operation:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: $other) -> Mask {
            Mask($wide::from(self).0.$operation(Into::<$wide>::into(other).0))
        }
    )*};
}

/// Methods that are one expression each.
macro_rules! methods {
    ($type:ident { $($(#[$doc:meta])* fn $name:ident($($parameter:tt)*) -> $result:ty = $body:expr;)* }) => {
        impl $type {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name($($parameter)*) -> $result {
                $body
            }
        )*}
    };
}

pub(super) use methods;

macro_rules! integer {
    ($wide:ident, $scalar:ty, $vector:ident) => {
        number!($wide, $scalar, $vector);
        operators!($wide, $scalar:
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
            BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
            BitXor bitxor BitXorAssign bitxor_assign);
        unary!(Not not for $wide);

        impl Shl<u32> for $wide {
            type Output = Self;
            #[inline(always)]
            fn shl(self, by: u32) -> Self {
                Self(self.0 << by)
            }
        }

        impl Shr<u32> for $wide {
            type Output = Self;
            #[inline(always)]
            fn shr(self, by: u32) -> Self {
                Self(self.0 >> by)
            }
        }

        methods!($wide {
            fn wrapping_add(self, other: impl Into<Self>) -> Self = self + other;
            fn wrapping_sub(self, other: impl Into<Self>) -> Self = self - other;
            fn wrapping_mul(self, other: impl Into<Self>) -> Self = self * other;
            fn min(self, other: impl Into<Self>) -> Self = Self(self.0.min(other.into().0));
            fn max(self, other: impl Into<Self>) -> Self = Self(self.0.max(other.into().0));
            fn abs(self) -> Self = Self(self.0.abs());
            fn greatest(self) -> $scalar = self.0.reduce_max();
            fn least(self) -> $scalar = self.0.reduce_min();
            fn reverse_bits(self) -> Self = Self(self.0.reverse_bits());
        });
    };
}

macro_rules! unary {
    ($trait:ident $method:ident for $wide:ident) => {
        impl $trait for $wide {
            type Output = Self;
            #[inline(always)]
            fn $method(self) -> Self {
                Self($trait::$method(self.0))
            }
        }
    };
}

integer!(Uint, u32, U);
integer!(Int, i32, I);
number!(Float, f32, F);
operators!(Float, f32:
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign);
unary!(Neg neg for Float);
operators!(Mask, bool:
    BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign);
unary!(Not not for Mask);

impl Uint {
    /// The top bit of each lane.
    #[inline(always)]
    pub fn signs(self) -> u32 {
        Cast::<i32>::cast(self).below(0).ballot()
    }

    /// Each lane's own number.
    pub const LANE: Self = {
        let (mut lanes, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            lanes[lane] = lane as u32;
            lane += 1;
        }
        Self::new(lanes)
    };
}

methods!(Float {
    fn from_bits(bits: impl Into<Uint>) -> Self = Self(bits.into().0.bitcast());
    fn to_bits(self) -> Uint = Uint(self.0.bitcast());
    fn abs(self) -> Self = Self(self.0.abs());
    fn copysign(self, sign: Self) -> Self = Self(self.0.copysign(sign.0));
    /// `other` is no NaN.
    fn max(self, other: Self) -> Self = max(self, other);
    fn is_nan(self) -> Mask = !self.equals(self);
    fn is_finite(self) -> Mask = self.abs().below(f32::INFINITY);
    fn is_normal(self) -> Mask = self.is_finite() & self.abs().at_least(f32::MIN_POSITIVE);
    fn signum(self) -> Self = Self::blend(self.is_nan(), self, Self::from(1.0).copysign(self));
    fn next_up(self) -> Self = {
        let bits = (self + 0.0).to_bits();
        let next = Uint::blend(self.below(0.0), bits - 1, bits + 1);
        Self::blend(self.below(f32::INFINITY), Self::from_bits(next), self)
    };
});

#[inline(always)]
pub fn sqrt(x: Float) -> Float {
    Float(x.0.sqrt())
}

#[inline(always)]
pub fn floor(x: Float) -> Float {
    Float(x.0.floor())
}

#[inline(always)]
pub fn fma(a: Float, b: Float, c: Float) -> Float {
    Float(a.0.mul_add_precise(b.0, c.0))
}

/// `a` if it is less, else `b`. That is x86's own rule.
#[inline(always)]
pub fn min(a: Float, b: Float) -> Float {
    if cfg!(target_arch = "x86_64") { Float(a.0.min(b.0)) } else { Float::blend(a.below(b), a, b) }
}

/// `a` if it is greater, else `b`.
#[inline(always)]
pub fn max(a: Float, b: Float) -> Float {
    if cfg!(target_arch = "x86_64") { Float(a.0.max(b.0)) } else { Float::blend(a.above(b), a, b) }
}

#[inline(always)]
pub fn canonical(x: Float) -> Float {
    Float::blend(x.is_nan(), Float::from_bits(0x7fc0_0000), x + 0.0)
}

/// Those of [`std::f32::consts`].
pub mod consts {
    macro_rules! splat {
        ($($name:ident)*) => {
            $(pub const $name: super::Float = super::Float::splat(std::f32::consts::$name);)*
        };
    }

    splat!(PI TAU FRAC_PI_2 FRAC_1_PI FRAC_1_SQRT_2 LN_2 LOG2_E);
}

impl Vary for bool {
    type Wide = Mask;
}

impl From<bool> for Mask {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(M::splat(ISA, value))
    }
}

impl Mask {
    #[inline(always)]
    pub fn of_ballot(bits: u32) -> Self {
        Self(M::from_bitmask(ISA, bits.into()))
    }

    /// -1 where it holds, and else 0.
    #[inline(always)]
    pub fn ones(self) -> Int {
        Int(self.0.to_vector())
    }

    /// A bit for each lane.
    #[inline(always)]
    pub fn ballot(self) -> u32 {
        self.0.to_bitmask() as u32
    }
}

impl Condition for Mask {
    #[inline(always)]
    fn any(self) -> bool {
        self.0.any_true()
    }

    #[inline(always)]
    fn all(self) -> bool {
        self.0.all_true()
    }
}

impl Blend for Mask {
    #[inline(always)]
    fn blend(mask: Mask, yes: Self, no: Self) -> Self {
        mask & yes | !mask & no
    }
}

impl Equate<Self> for Mask {
    type Verdict = Self;
    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(!(self.0 ^ other.0))
    }
}

/// `as`, to the scalar type `T`. A float is wide even if it was made of a uniform integer.
pub trait Cast<T> {
    type Result;
    fn cast(self) -> Self::Result;
}

macro_rules! casts {
    ($($it:ident: $from:ty as $to:ty => $result:ty = $body:expr;)*) => {$(
        impl Cast<$to> for $from {
            type Result = $result;
            #[inline(always)]
            fn cast(self) -> $result {
                let $it = self;
                $body
            }
        }
    )*};
}

casts! {
    it: Float as u32 => Uint = Uint(it.0.to_int_precise());
    // x86 converts signed integers in a third of the time.
    it: Uint as f32 => Float = match it.signs() {
        0 => Cast::<f32>::cast(Cast::<i32>::cast(it)),
        _ => Float(it.0.to_float()),
    };
    it: Uint as i32 => Int = Int(it.0.bitcast());
    it: Int as f32 => Float = Float(it.0.to_float());
    it: Int as u32 => Uint = Uint(it.0.bitcast());
    it: u32 as f32 => Float = (it as f32).into();
    it: i32 as f32 => Float = (it as f32).into();
    it: usize as f32 => Float = (it as f32).into();
}
