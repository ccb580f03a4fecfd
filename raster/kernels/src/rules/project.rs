//! From world space to clip space, and on to snapped subpixels.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec3};
use lanepipe_intrinsics::float::fma;
use lanepipe_shading::View;

use super::{GUARD_BAND, SUBPIXELS};

/// A nearer plane would let `1 / w` overflow.
const LEAST_NEAR: f64 = 1e-30;

/// A camera's transform. Depth is reversed: `z / w` is 1 at the near plane and 0 at the far one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Projection {
    eye: Vec3,
    to_x: Vec3,
    to_y: Vec3,
    forward: Vec3,
    /// `z` and `w` are `slope * distance + offset`, for the distance along the view axis.
    to_z: [f32; 2],
    to_w: [f32; 2],
}

impl Projection {
    /// For vertices that come in clip space. Its [`distance`](Self::distance) is the negated depth.
    pub const CLIP_SPACE: Self = Self {
        eye: Vec3::ZERO,
        to_x: Vec3::ZERO,
        to_y: Vec3::ZERO,
        forward: Vec3::ZERO,
        to_z: [-1.0, 0.0],
        to_w: [0.0, 1.0],
    };

    pub fn new(view: &View) -> Self {
        let half = |pixels: u32| (pixels as i32 * SUBPIXELS / 2) as f32;
        let near = f64::from(view.near).max(LEAST_NEAR);
        let far = f64::from(view.far.min(f32::MAX));
        let (z_at_near, to_w) =
            if view.is_orthographic() { (1.0, [0.0, 1.0]) } else { (near, [1.0, 0.0]) };
        let slope = z_at_near / (far - near);
        Self {
            eye: view.eye,
            to_x: view.right * (view.scale.x * half(view.width)),
            to_y: view.up * (-view.scale.y * half(view.height)),
            forward: view.forward,
            to_z: [-slope as f32, (slope * far) as f32],
            to_w,
        }
    }

    /// Moves a perspective image by this many pixels.
    pub fn shifted(self, shift: Vec2) -> Self {
        let by = shift * SUBPIXELS as f32;
        Self {
            to_x: self.to_x + self.forward * by.x,
            to_y: self.to_y + self.forward * by.y,
            ..self
        }
    }

    /// The eye is subtracted first, so that a scene far from the origin keeps its precision.
    #[inline(always)]
    pub fn apply(&self, position: Vec3) -> ClipVertex {
        let offset = position - self.eye;
        let distance = dot(offset, self.forward);
        ClipVertex {
            x: dot(offset, self.to_x),
            y: dot(offset, self.to_y),
            z: fma(distance, self.to_z[0], self.to_z[1]),
            w: fma(distance, self.to_w[0], self.to_w[1]),
        }
    }

    /// The distance along the view axis at which the depth has the bits `depth`.
    #[inline(always)]
    pub fn distance(&self, depth: i32) -> f32 {
        let depth = f32::from_bits(depth as u32);
        (self.to_z[1] - depth * self.to_w[1]) / (depth * self.to_w[0] - self.to_z[0])
    }
}

#[inline(always)]
fn dot(a: Vec3, b: Vec3) -> f32 {
    fma(a.x, b.x, fma(a.y, b.y, a.z * b.z))
}

#[derive(Clone, Copy, Debug)]
pub struct ClipVertex {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

impl ClipVertex {
    /// Whether it is finite, between the near and far planes, and within the guard band.
    #[inline(always)]
    pub fn is_inside(self) -> bool {
        let band = GUARD_BAND as f32 * self.w;
        (self.x.abs() <= band)
            & (self.y.abs() <= band)
            & (self.z >= 0.0)
            & (self.z <= self.w)
            & (band < f32::INFINITY)
    }

    /// Whether a triangle that is not wholly inside can be seen, so that it must be clipped.
    #[inline(always)]
    pub fn may_be_seen([a, b, c]: [Self; 3]) -> bool {
        a.outside() & b.outside() & c.outside() == 0
            && a.is_finite()
            && b.is_finite()
            && c.is_finite()
    }

    /// The nearest subpixel, for a vertex that is inside.
    #[inline(always)]
    pub fn snap(self) -> ScreenVertex {
        // Floats of this size are whole numbers, so the addition rounds, and no conversion is needed.
        const WHOLE: f32 = (3 * GUARD_BAND) as f32;
        let inverse = 1.0 / self.w;
        let x = fma(self.x, inverse, WHOLE).to_bits().wrapping_sub(WHOLE.to_bits());
        let y = fma(self.y, inverse, WHOLE).to_bits().wrapping_sub(WHOLE.to_bits());
        let depth = ((self.z * inverse).to_bits() as i32).clamp(0, 1f32.to_bits() as i32);
        ScreenVertex { at: IVec2::new(x as i32, y as i32), depth }
    }

    /// A bit for each plane that it lies beyond.
    #[inline(always)]
    pub fn outside(self) -> u32 {
        let Self { x, y, z, w } = self;
        let band = GUARD_BAND as f32 * w;
        [z > w, z < 0.0, x > band, -x > band, y > band, -y > band]
            .iter()
            .fold(0, |bits, &beyond| bits << 1 | u32::from(beyond))
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.x.is_finite() & self.y.is_finite() & self.z.is_finite() & self.w.is_finite()
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ScreenVertex {
    /// In subpixels.
    pub at: IVec2,
    /// The bits of an `f32` in `[+0, 1]`, which order like the floats.
    pub depth: i32,
}
