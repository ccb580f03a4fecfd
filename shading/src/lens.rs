//! What a calibrated camera adds to a [`View`]: a principal point, and lens distortion.

use glam::Vec2;

use crate::math::{atan2, sqrt};
use crate::view::View;

/// How a perspective [`View`]'s image differs from a centred pinhole's. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Lens {
    /// From the image's centre to the principal point, in pixels to the right and down.
    pub shift: Vec2,
    /// Only the ray tracer can apply one.
    pub distortion: Distortion,
}

/// OpenCV's models of lens distortion, with their coefficients in its order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
#[non_exhaustive]
pub enum Distortion {
    /// A pinhole.
    #[default]
    None,
    /// k1, k2, p1, p2, k3, k4, k5 and k6.
    OpenCv([f32; 8]),
    /// k1 to k4. It sees only what lies ahead of the camera.
    Fisheye([f32; 4]),
}

impl Distortion {
    /// Where the point `(x / z, y / z)` appears.
    #[inline(always)]
    pub fn apply(&self, at: Vec2) -> Vec2 {
        let r2 = at.length_squared();
        match *self {
            Self::None => at,
            Self::OpenCv([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3)))
                    / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
                let tilt = Vec2::new(p2, p1);
                at * (radial + 2.0 * at.dot(tilt)) + tilt * r2
            }
            Self::Fisheye([k1, k2, k3, k4]) => {
                let angle = atan2(sqrt(r2), 1.0);
                let a2 = angle * angle;
                let radius = angle * (1.0 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))));
                if r2 > 1e-12 { at * (radius / sqrt(r2)) } else { at }
            }
        }
    }

    /// The inverse, by Newton's method. It is NaN beyond where the model folds back on itself.
    #[inline(always)]
    fn undo(&self, seen: Vec2) -> Vec2 {
        const MOST_STEPS: u32 = 32;
        let (mut at, tolerance) = (seen, 1e-6 * (0.5 + seen.abs().element_sum()));
        for _ in 0..MOST_STEPS {
            let (here, step) = (self.apply(at), 1e-3 * (1.0 + at.abs().element_sum()));
            let (by_x, by_y) =
                (self.apply(at + Vec2::X * step) - here, self.apply(at + Vec2::Y * step) - here);
            let (error, area) = (seen - here, by_x.perp_dot(by_y));
            if area <= 0.0 || at.dot(seen) < 0.0 {
                break;
            }
            at += Vec2::new(error.perp_dot(by_y), by_x.perp_dot(error)) * (step / area);
            if error.abs().element_sum() < tolerance {
                return at;
            }
        }
        Vec2::NAN
    }
}

impl Lens {
    /// The position in `view`'s centred image that has the same ray as position `at` has through this
    /// lens. It is NaN where the distortion has no inverse.
    #[inline(always)]
    pub fn centred(&self, view: &View, at: Vec2) -> Vec2 {
        if matches!(self.distortion, Distortion::None) {
            return at - self.shift;
        }
        let half = 0.5 * Vec2::new(view.width as f32, view.height as f32);
        let focal = view.scale * half;
        self.distortion.undo((at - self.shift - half) / focal) * focal + half
    }

    /// Why it cannot go with `view`, if it cannot.
    #[doc(hidden)]
    pub fn fault(&self, view: &View) -> Option<&'static str> {
        if !self.shift.is_finite() {
            return Some("a lens's shift must be finite");
        }
        (view.is_orthographic() && *self != Self::default())
            .then_some("an orthographic view takes no lens")
    }
}
