//! glam's vectors, with one in each lane. Every method rounds as glam's does.

use std::ops::*;

use super::{Blend, Cast, Equate, Float, Int, Mask, Uint, methods};

macro_rules! vector {
    ($name:ident of $element:ident { $first:ident $(, $rest:ident)* }) => {
        #[derive(Clone, Copy, Default)]
        pub struct $name {
            pub $first: $element,
            $(pub $rest: $element,)*
        }

        impl $name {
            #[inline(always)]
            pub const fn new($first: $element $(, $rest: $element)*) -> Self {
                Self { $first $(, $rest)* }
            }

            #[inline(always)]
            pub const fn splat(value: $element) -> Self {
                Self { $first: value $(, $rest: value)* }
            }
        }

        impl From<glam::$name> for $name {
            #[inline(always)]
            fn from(it: glam::$name) -> Self {
                Self::new(it.$first.into() $(, it.$rest.into())*)
            }
        }

        impl Blend for $name {
            #[inline(always)]
            fn blend(mask: Mask, yes: Self, no: Self) -> Self {
                Self::new(Blend::blend(mask, yes.$first, no.$first) $(, Blend::blend(mask, yes.$rest, no.$rest))*)
            }
        }

        impl Equate<Self> for $name {
            type Verdict = Mask;
            #[inline(always)]
            fn equals(self, other: Self) -> Mask {
                self.$first.equals(other.$first) $(& self.$rest.equals(other.$rest))*
            }
        }
    };
}

macro_rules! float_vector {
    ($name:ident { $first:ident $(, $rest:ident)* }) => {
        vector!($name of Float { $first $(, $rest)* });

        impl $name {
            pub const ZERO: Self = Self::splat(Float::splat(0.0));
            pub const ONE: Self = Self::splat(Float::splat(1.0));
        }

        methods!($name {
            fn map_each(self, change: impl Fn(Float) -> Float) -> Self =
                Self::new(change(self.$first) $(, change(self.$rest))*);
            fn abs(self) -> Self = Self::new(self.$first.abs() $(, self.$rest.abs())*);
            fn copysign(self, sign: Self) -> Self =
                Self::new(self.$first.copysign(sign.$first) $(, self.$rest.copysign(sign.$rest))*);
            fn element_sum(self) -> Float = self.$first $(+ self.$rest)*;
            fn dot(self, other: Self) -> Float = (self * other).element_sum();
            fn length_squared(self) -> Float = self.dot(self);
            fn is_finite(self) -> Mask = self.$first.is_finite() $(& self.$rest.is_finite())*;
        });

        impl Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self::new(-self.$first $(, -self.$rest)*)
            }
        }

        float_vector!(@operator $name { $first $(, $rest)* } Add add AddAssign add_assign);
        float_vector!(@operator $name { $first $(, $rest)* } Sub sub SubAssign sub_assign);
        float_vector!(@operator $name { $first $(, $rest)* } Mul mul MulAssign mul_assign);
        float_vector!(@operator $name { $first $(, $rest)* } Div div DivAssign div_assign);
    };
    (@operator $name:ident { $($field:ident),* } $trait:ident $method:ident $assign:ident $assign_method:ident) => {
        impl $trait for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new($(self.$field.$method(other.$field)),*)
            }
        }

        impl $trait<Float> for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Float) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl $trait<$name> for Float {
            type Output = $name;
            #[inline(always)]
            fn $method(self, other: $name) -> $name {
                $name::splat(self).$method(other)
            }
        }

        impl<R> $assign<R> for $name
        where
            Self: $trait<R, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, other: R) {
                *self = (*self).$method(other);
            }
        }
    };
}

float_vector!(Vec2 { x, y });
float_vector!(Vec3 { x, y, z });
vector!(Vec4 of Float { x, y, z, w });
vector!(UVec2 of Uint { x, y });
vector!(IVec2 of Int { x, y });
vector!(IVec3 of Int { x, y, z });

impl Sub for IVec2 {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

methods!(IVec2 {
    fn wrapping_mul(self, other: Self) -> Self = Self::new(self.x * other.x, self.y * other.y);
    fn min(self, other: Self) -> Self = Self::new(self.x.min(other.x), self.y.min(other.y));
    fn max(self, other: Self) -> Self = Self::new(self.x.max(other.x), self.y.max(other.y));
    fn as_vec2(self) -> Vec2 = Vec2::new(Cast::<f32>::cast(self.x), Cast::<f32>::cast(self.y));
});

impl From<Vec4> for [Float; 4] {
    #[inline(always)]
    fn from(Vec4 { x, y, z, w }: Vec4) -> Self {
        [x, y, z, w]
    }
}

methods!(Vec2 {
    fn extend(self, z: Float) -> Vec3 = Vec3::new(self.x, self.y, z);
    fn perp_dot(self, other: Self) -> Float = self.x * other.y - self.y * other.x;
    fn rotate(self, by: Self) -> Self =
        Self::new(self.x * by.x - self.y * by.y, self.y * by.x + self.x * by.y);
});

impl Vec3 {
    pub const Z: Self = Self { z: Float::splat(1.0), ..Self::ZERO };
}

methods!(Vec3 {
    fn truncate(self) -> Vec2 = Vec2::new(self.x, self.y);
    fn cross(self, other: Self) -> Self = Self::new(
        self.y * other.z - other.y * self.z,
        self.z * other.x - other.z * self.x,
        self.x * other.y - other.x * self.y,
    );
});

methods!(UVec2 {
    fn as_vec2(self) -> Vec2 = Vec2::new(Cast::<f32>::cast(self.x), Cast::<f32>::cast(self.y));
});

#[inline(always)]
pub const fn vec3(x: Float, y: Float, z: Float) -> Vec3 {
    Vec3::new(x, y, z)
}

impl From<Vec2> for (Float, Float) {
    #[inline(always)]
    fn from(it: Vec2) -> Self {
        (it.x, it.y)
    }
}
