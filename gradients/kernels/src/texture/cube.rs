//! Cube maps. The faces are +x, -x, +y, -y, +z and -z, oriented as in OpenGL.

use glam::{IVec2, Vec2, Vec3};

/// The face that a direction meets. Ties prefer x, then y.
#[inline(always)]
pub fn face_of(direction: Vec3) -> u32 {
    let size = direction.abs();
    if (size.x >= size.y) & (size.x >= size.z) {
        u32::from(direction.x < 0.0)
    } else if size.y >= size.z {
        2 + u32::from(direction.y < 0.0)
    } else {
        4 + u32::from(direction.z < 0.0)
    }
}

/// A vector along a face's s, its t and its outward axis.
#[inline(always)]
pub fn to_face(face: u32, Vec3 { x, y, z }: Vec3) -> Vec3 {
    let sign = if face & 1 == 0 { 1.0 } else { -1.0 };
    match face / 2 {
        0 => Vec3::new(-sign * z, -y, sign * x),
        1 => Vec3::new(x, sign * z, sign * y),
        _ => Vec3::new(sign * x, -y, sign * z),
    }
}

/// The inverse of [`to_face`], which is also its transpose.
#[inline(always)]
pub fn from_face(face: u32, Vec3 { x: s, y: t, z: out }: Vec3) -> Vec3 {
    let sign = if face & 1 == 0 { 1.0 } else { -1.0 };
    match face / 2 {
        0 => Vec3::new(sign * out, -t, -sign * s),
        1 => Vec3::new(s, sign * out, sign * t),
        _ => Vec3::new(sign * s, -t, sign * out),
    }
}

/// The face and the texel that lie just over one edge of a face with this `side`.
#[inline(always)]
pub fn over_edge(face: u32, texel: IVec2, side: i32) -> (u32, IVec2) {
    // In half texels from the cube's centre, folded down onto the next face.
    let centre = (2 * texel + 1 - side).clamp(IVec2::splat(-side), IVec2::splat(side));
    let direction = from_face(face, centre.extend(side - 1).as_vec3());
    let next = face_of(direction);
    (next, (to_face(next, direction).truncate().as_ivec2() + side - 1) >> 1)
}

/// A direction and its changes to the next column and row, each by [`to_face`].
#[derive(Clone, Copy)]
pub struct Beam(pub [Vec3; 3]);

impl Beam {
    /// The face's coordinates, and their two changes.
    #[inline(always)]
    pub fn project(self) -> [Vec2; 3] {
        let [direction, along_x, along_y] = self.0;
        let ratio = direction.truncate() / direction.z;
        let change = |along: Vec3| (along.truncate() - ratio * along.z) * 0.5 / direction.z;
        [ratio * 0.5 + 0.5, change(along_x), change(along_y)]
    }

    /// The beam's gradient, given that of what [`project`](Self::project) gives.
    #[inline(always)]
    pub fn backward(self, [d_st, d_x, d_y]: [Vec2; 3]) -> [Vec3; 3] {
        let ([direction, along_x, along_y], [_, change_x, change_y]) = (self.0, self.project());
        let (ratio, out) = (direction.truncate() / direction.z, direction.z);
        let d_ratio = 0.5 * (d_st - (d_x * along_x.z + d_y * along_y.z) / out);
        let d_out = -(d_x.dot(change_x) + d_y.dot(change_y) + d_ratio.dot(ratio));
        let d_along = |d: Vec2| d.extend(-d.dot(ratio)) * 0.5 / out;
        [d_ratio.extend(d_out) / out, d_along(d_x), d_along(d_y)]
    }
}
