//! The camera, as kernels see it.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::math::{length, normalize_or, saturate};
use crate::vertex::Barycentrics;

/// A camera and its image size, as plain data. `Camera::view` makes one.
///
/// A point `p` has view coordinates `x = (p - eye) . right`, `y = (p - eye) . up` and
/// `depth = (p - eye) . forward`. It lies at `(x, y) * scale / w` on an image that spans -1 to 1
/// each way with y up, where `w` is `depth` in perspective and 1 in an orthographic view.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    /// Where the camera is.
    pub eye: Vec3,
    /// The unit vector towards the right of the image.
    pub right: Vec3,
    /// The unit vector towards the top of the image.
    pub up: Vec3,
    /// The unit vector along the view axis.
    pub forward: Vec3,
    /// One over the image's half width and half height: at depth 1 in perspective, and in world
    /// units in an orthographic view.
    pub scale: Vec2,
    /// The depth of the near clipping plane.
    pub near: f32,
    /// The depth of the far clipping plane, which may be infinite.
    pub far: f32,
    /// The image's width in pixels.
    pub width: u32,
    /// The image's height in pixels.
    pub height: u32,
    /// 0 for perspective and 1 for orthographic; see [`is_orthographic`](Self::is_orthographic).
    pub orthographic: u32,
}

impl View {
    /// Whether all rays are parallel.
    #[inline]
    pub fn is_orthographic(&self) -> bool {
        self.orthographic != 0
    }

    /// The origin and direction of the ray through image position `(x, y)`, in pixels from the top
    /// left corner: the first pixel's centre is `(0.5, 0.5)`.
    ///
    /// The direction is scaled so that the ray's `t` is depth along the view axis.
    #[inline]
    pub fn ray(&self, x: f32, y: f32) -> (Vec3, Vec3) {
        let [step_x, step_y] = self.pixel_steps();
        let aside =
            step_x * (x - 0.5 * self.width as f32) + step_y * (y - 0.5 * self.height as f32);
        if self.is_orthographic() {
            (self.eye + aside, self.forward)
        } else {
            (self.eye, self.forward + aside)
        }
    }

    /// The distance of `position` along the view axis.
    #[inline]
    pub fn depth(&self, position: Vec3) -> f32 {
        (position - self.eye).dot(self.forward)
    }

    /// The unit vector from `position` back along the ray that sees it.
    #[inline]
    pub fn towards_eye(&self, position: Vec3) -> Vec3 {
        if self.is_orthographic() {
            -self.forward
        } else {
            normalize_or(self.eye - position, -self.forward)
        }
    }

    /// Where the ray through image position `(x, y)` meets the plane of a triangle, with exact
    /// derivatives. It holds for triangles that cross the near plane, too. A triangle seen edge on
    /// gives its centroid.
    #[inline]
    pub fn barycentrics(&self, x: f32, y: f32, corners: [Vec3; 3]) -> Barycentrics {
        let (origin, direction) = self.ray(x, y);
        let (edge1, edge2) = (corners[1] - corners[0], corners[2] - corners[0]);
        // By Cramer's rule, these two vectors measure an offset across the ray in units of edges.
        let (across2, across1) = (direction.cross(edge2), edge1.cross(direction));
        let inverse = 1.0 / edge1.dot(across2);
        let in_edges = |offset: Vec3| Vec2::new(offset.dot(across2), offset.dot(across1)) * inverse;
        // Start from the ray's point beside the triangle: a far origin would cancel badly.
        let beside = self.depth(corners[0]);
        let at = in_edges(origin + direction * beside - corners[0]);
        if !at.is_finite() {
            return Barycentrics::at(Vec2::splat(1.0 / 3.0));
        }
        let depth = beside + at.x * edge1.dot(self.forward) + at.y * edge2.dot(self.forward);
        let widening = if self.is_orthographic() { 1.0 } else { depth };
        let [step_x, step_y] = self.pixel_steps();
        Barycentrics { at, ddx: in_edges(step_x) * widening, ddy: in_edges(step_y) * widening }
    }

    /// The weights of the triangle's second and third corner at its point nearest the ray through
    /// `(x, y)`. A rasterizer snaps corners, so a covered pixel's ray may just miss.
    #[doc(hidden)]
    #[inline]
    pub fn weights_within(&self, x: f32, y: f32, corners: [Vec3; 3]) -> Vec2 {
        let at = self.barycentrics(x, y, corners).at;
        if at.x >= 0.0 && at.y >= 0.0 && at.x + at.y <= 1.0 {
            return at;
        }
        let (origin, direction) = self.ray(x, y);
        let beside = origin + direction * self.depth(corners[0]);
        let across = |corner: Vec3| (corner - beside).cross(direction);
        let (a, b, c) = (across(corners[0]), across(corners[1]), across(corners[2]));
        // How far along an edge it comes nearest to the ray, and how near.
        let nearest = |from: Vec3, to: Vec3| {
            let share = saturate(from.dot(from - to) / (to - from).length_squared());
            (share, (from + (to - from) * share).length_squared())
        };
        let ((on_ab, to_ab), (on_ac, to_ac), (on_bc, to_bc)) =
            (nearest(a, b), nearest(a, c), nearest(b, c));
        if to_bc < to_ab && to_bc < to_ac {
            // Rounded so that the two add up to exactly 1.
            Vec2::new(1.0 - on_bc, 1.0 - (1.0 - on_bc))
        } else if to_ac < to_ab {
            Vec2::new(0.0, on_ac)
        } else {
            Vec2::new(on_ab, 0.0)
        }
    }

    /// The side of a pixel, as far from the camera as `position` is.
    #[doc(hidden)]
    #[inline]
    pub fn pixel_size(&self, position: Vec3) -> f32 {
        let widening = if self.is_orthographic() { 1.0 } else { length(position - self.eye) };
        2.0 * widening / (self.scale.y * self.height as f32)
    }

    /// How far a ray moves for a pixel to the right and for a pixel down, at depth 1.
    #[inline]
    fn pixel_steps(&self) -> [Vec3; 2] {
        [
            self.right * (2.0 / (self.scale.x * self.width as f32)),
            self.up * (-2.0 / (self.scale.y * self.height as f32)),
        ]
    }
}
