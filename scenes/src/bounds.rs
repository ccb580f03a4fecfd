//! Axis-aligned bounds.

use glam::Vec3;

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

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
