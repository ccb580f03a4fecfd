//! `Option`, with a choice in each lane.

use super::{Blend, Choose, Condition, Mask};

/// The lanes that have a value, and the values. Work on one that no lane has is skipped.
#[derive(Clone, Copy)]
pub struct Maybe<T>(Option<(Mask, T)>);

impl<T> Maybe<T> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub(super) fn new(mask: Mask, value: T) -> Self {
        Self(Some((mask, value)))
    }

    #[inline(always)]
    pub fn some(value: T) -> Self {
        Self::new(true.into(), value)
    }

    #[inline(always)]
    pub fn is_some(&self) -> Mask {
        self.split().0
    }

    #[inline(always)]
    pub fn is_none(&self) -> Mask {
        !self.is_some()
    }

    #[inline(always)]
    pub fn as_ref(&self) -> Maybe<&T> {
        match &self.0 {
            Some((mask, value)) => Maybe::new(*mask, value),
            None => Maybe::NONE,
        }
    }

    #[inline(always)]
    pub fn map_each<R>(self, change: impl FnOnce(T) -> R) -> Maybe<R> {
        let Some((mask, value)) = self.0 else { return Maybe::NONE };
        Maybe::new(mask, change(value))
    }

    #[inline(always)]
    pub fn map_or<R: Blend>(self, default: R, change: impl FnOnce(T) -> R) -> R {
        let Some((mask, value)) = self.0 else { return default };
        R::blend(mask, change(value), default)
    }

    #[inline(always)]
    pub fn filter<C: Condition>(self, keeps: impl FnOnce(&T) -> C) -> Self {
        let Some((mask, value)) = self.0 else { return self };
        (mask & keeps(&value)).then_some_each(value)
    }

    #[inline(always)]
    pub fn zip<R>(self, other: Maybe<R>) -> Maybe<(T, R)> {
        let (Some(own), Some(other)) = (self.0, other.0) else { return Maybe::NONE };
        Maybe::new(own.0 & other.0, (own.1, other.1))
    }
}

impl<T: Blend> Blend for Maybe<T> {
    #[inline(always)]
    fn blend(mask: Mask, yes: Self, no: Self) -> Self {
        match (yes.split(), no.split()) {
            ((_, None), (_, None)) => Self::NONE,
            ((has_yes, yes), (has_no, no)) => {
                mask.choose(has_yes, has_no).then_some_each(mask.merge(yes, no))
            }
        }
    }
}

/// What `if let Some(..)` needs: its condition, and the value if any lane has one.
pub trait Split {
    type Value;
    fn split(self) -> (Mask, Option<Self::Value>);
}

impl<T> Split for Maybe<T> {
    type Value = T;
    #[inline(always)]
    fn split(self) -> (Mask, Option<T>) {
        let Some((mask, value)) = self.0 else { return (false.into(), None) };
        (mask, Some(value))
    }
}

impl<'a, T> Split for &'a Maybe<T> {
    type Value = &'a T;
    #[inline(always)]
    fn split(self) -> (Mask, Option<&'a T>) {
        self.as_ref().split()
    }
}
