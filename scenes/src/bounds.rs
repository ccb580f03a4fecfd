//! Axis-aligned bounds.

use glam::{BVec3, Vec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// Holds nothing, so that a union with it changes nothing.
    pub(crate) const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// The side lengths.
    pub fn extent(&self) -> Vec3 {
        self.max - self.min
    }

    /// The distance between opposite corners.
    pub fn diagonal(&self) -> f32 {
        self.min.as_dvec3().distance(self.max.as_dvec3()) as f32
    }

    /// As a scene reports them: the origin in place of nothing, and no -0.
    pub(crate) fn tidied(self) -> Self {
        if self.min.x > self.max.x {
            Self::default()
        } else {
            Self { min: self.min + 0.0, max: self.max + 0.0 }
        }
    }

    /// Its eight corners.
    #[doc(hidden)]
    pub fn corners(&self) -> [Vec3; 8] {
        let is_high = |corner: usize| BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        std::array::from_fn(|corner| Vec3::select(is_high(corner), self.max, self.min))
    }

    pub(crate) fn of_point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    /// The box of both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
