//! The vector operations that `glam` would do with a software square root on the GPU.

use glam::Vec3;

use super::{max, sqrt};

/// The length of `v`.
#[inline]
pub fn length(v: Vec3) -> f32 {
    sqrt(v.dot(v))
}

/// `v` scaled to length 1. `v` must be of moderate, non-zero length; else see [`normalize_or`].
#[inline]
pub fn normalize(v: Vec3) -> Vec3 {
    v * (1.0 / length(v))
}

/// `v` scaled to length 1, however long or short it is, or `fallback` if it has no direction.
#[inline]
#[expect(clippy::manual_range_contains)]
pub fn normalize_or(v: Vec3, fallback: Vec3) -> Vec3 {
    let squared = v.dot(v);
    if squared >= 1e-30 && squared < 1e30 {
        return v * (1.0 / sqrt(squared));
    }
    // The square left the range of f32, as that of a tiny triangle's cross product does.
    let largest = max_component(v.abs());
    if largest > 0.0 && v.is_finite() { normalize(v / largest) } else { fallback }
}

/// The largest of `v`'s three components.
#[inline]
pub fn max_component(v: Vec3) -> f32 {
    max(max(v.x, v.y), v.z)
}

/// The mirror image of `v` about the unit vector `normal`. Both `v` and the result point away from
/// the surface.
#[inline]
pub fn reflect(v: Vec3, normal: Vec3) -> Vec3 {
    normal * (2.0 * v.dot(normal)) - v
}

/// A right-handed orthonormal basis whose z axis is a given direction.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    x: Vec3,
    y: Vec3,
    z: Vec3,
}

impl Frame {
    /// A frame about the unit vector `z`, with no singular direction (Duff and others, 2017).
    #[inline]
    pub fn about(z: Vec3) -> Self {
        let sign = if z.z < 0.0 { -1.0 } else { 1.0 };
        let a = -1.0 / (sign + z.z);
        let b = z.x * z.y * a;
        let x = Vec3::new(1.0 + sign * z.x * z.x * a, sign * b, -sign * z.x);
        let y = Vec3::new(b, sign + z.y * z.y * a, -z.y);
        Self { x, y, z }
    }

    /// The same with its x axis as near as can be to `x`.
    #[inline]
    pub(crate) fn along(z: Vec3, x: Vec3) -> Self {
        let x = normalize_or(x - z * x.dot(z), Self::about(z).x);
        Self { x, y: z.cross(x), z }
    }

    /// The world vector `v` in this frame's coordinates.
    #[inline]
    pub fn to_local(&self, v: Vec3) -> Vec3 {
        Vec3::new(v.dot(self.x), v.dot(self.y), v.dot(self.z))
    }

    /// The vector that has coordinates `v` in this frame.
    #[inline]
    pub fn to_world(&self, v: Vec3) -> Vec3 {
        self.x * v.x + self.y * v.y + self.z * v.z
    }
}
