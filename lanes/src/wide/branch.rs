//! Conditions, and what `if`, `&&`, `==` and `<` become.
//!
//! A `bool` is *uniform*: all lanes take one branch. Under a [`Mask`], each branch runs if any lane
//! needs it, and the results are blended. A warp does the same when its threads diverge.

use std::ops::Not;

use super::{Mask, Maybe, array};

pub trait Condition: Copy + Into<Mask> + Not<Output = Self> {
    fn any(self) -> bool;
    fn all(self) -> bool;

    /// `bool::then`.
    #[inline(always)]
    fn then_each<T>(self, value: impl FnOnce() -> T) -> Maybe<T> {
        if self.any() { Maybe::new(self.into(), value()) } else { Maybe::NONE }
    }

    #[inline(always)]
    fn then_some_each<T>(self, value: T) -> Maybe<T> {
        if self.any() { Maybe::new(self.into(), value) } else { Maybe::NONE }
    }
}

impl Condition for bool {
    #[inline(always)]
    fn any(self) -> bool {
        self
    }

    #[inline(always)]
    fn all(self) -> bool {
        self
    }
}

/// A value that can differ from lane to lane. A uniform one cannot, so it does not compile under a mask.
pub trait Blend: Copy {
    fn blend(mask: Mask, yes: Self, no: Self) -> Self;
}

impl<T: Blend, const N: usize> Blend for [T; N] {
    #[inline(always)]
    fn blend(mask: Mask, yes: Self, no: Self) -> Self {
        array(
            #[inline(always)]
            |index| T::blend(mask, yes[index], no[index]),
        )
    }
}

macro_rules! blend_tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Blend),*> Blend for ($($type,)*) {
            #[inline(always)]
            #[allow(unused_variables, clippy::unused_unit)]
            fn blend(mask: Mask, yes: Self, no: Self) -> Self {
                ($($type::blend(mask, yes.$index, no.$index),)*)
            }
        }
    )*};
}

blend_tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

pub trait Choose<T>: Condition {
    fn choose(self, yes: T, no: T) -> T;

    /// The same, where a branch that no lane takes has not run.
    #[inline(always)]
    fn merge(self, yes: Option<T>, no: Option<T>) -> T {
        match (yes, no) {
            (Some(yes), Some(no)) => self.choose(yes, no),
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => unreachable!("each lane takes a branch"),
        }
    }
}

impl<T> Choose<T> for bool {
    #[inline(always)]
    fn choose(self, yes: T, no: T) -> T {
        if self { yes } else { no }
    }
}

impl<T: Blend> Choose<T> for Mask {
    #[inline(always)]
    fn choose(self, yes: T, no: T) -> T {
        T::blend(self, yes, no)
    }
}

/// `&&` and `||`. Only a uniform left side spares the right one.
pub trait Logic<R> {
    type Verdict;
    fn and(self, other: impl FnOnce() -> R) -> Self::Verdict;
    fn or(self, other: impl FnOnce() -> R) -> Self::Verdict;
}

impl<R: From<bool>> Logic<R> for bool {
    type Verdict = R;

    #[inline(always)]
    fn and(self, other: impl FnOnce() -> R) -> R {
        if self { other() } else { false.into() }
    }

    #[inline(always)]
    fn or(self, other: impl FnOnce() -> R) -> R {
        if self { true.into() } else { other() }
    }
}

impl<R: Into<Mask>> Logic<R> for Mask {
    type Verdict = Self;

    #[inline(always)]
    fn and(self, other: impl FnOnce() -> R) -> Self {
        self & other()
    }

    #[inline(always)]
    fn or(self, other: impl FnOnce() -> R) -> Self {
        self | other()
    }
}

pub trait Equate<R>: Sized {
    type Verdict: Condition;
    fn equals(self, other: R) -> Self::Verdict;
}

pub trait Compare<R>: Equate<R> {
    fn below(self, other: R) -> Self::Verdict;
    fn at_most(self, other: R) -> Self::Verdict;
    fn above(self, other: R) -> Self::Verdict;
    fn at_least(self, other: R) -> Self::Verdict;
}

impl Equate<u32> for u32 {
    type Verdict = bool;
    #[inline(always)]
    fn equals(self, other: u32) -> bool {
        self == other
    }
}

macro_rules! orders {
    ($($method:ident $operator:tt)*) => {$(
        #[inline(always)]
        fn $method(self, other: u32) -> bool {
            self $operator other
        }
    )*};
}

impl Compare<u32> for u32 {
    orders!(below < at_most <= above > at_least >=);
}
