//! Cameras: what they are, their files, and how one is chosen for a scene.

mod calibrated;
mod colmap;
mod file;
mod framing;
mod many;
mod nerf;

use glam::{DVec3, Vec3};

pub use calibrated::CalibratedCamera;
pub use file::CameraFile;
pub use framing::CameraOverrides;
pub use many::Cameras;

use crate::error::ensure;
use crate::{Result, UpAxis};

/// The sine of the least angle between `up` and the view direction. Below it, rounding would pick the roll.
const MIN_UP_SINE: f64 = 1e-6;

/// A checked camera, as `gluLookAt` with `gluPerspective` or `glOrtho` describes one.
///
/// All its numbers are finite. The image's aspect ratio sets the horizontal field of view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    eye: Vec3,
    target: Vec3,
    up: Vec3,
    projection: Projection,
    near: f32,
    far: f32,
}

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays spread from the eye.
    Perspective {
        /// The angle between the image's top and bottom edges, in degrees.
        yfov_deg: f32,
    },
    /// Rays are parallel.
    Orthographic {
        /// The distance between the image's top and bottom edges, in world units.
        height: f32,
    },
}

impl Camera {
    /// Checks a camera. `near` and `far` are distances along the view axis.
    pub fn new(
        eye: Vec3,
        target: Vec3,
        up: Vec3,
        projection: Projection,
        near: f32,
        far: f32,
    ) -> Result<Self> {
        for (name, v) in [("eye", eye), ("target", target), ("up", up)] {
            ensure!(v.is_finite(), "the camera's {name} {v} is not finite");
        }
        ensure!(eye != target, "the camera looks at its own eye: eye and target are both {eye}");
        ensure!(
            can_be_up(up, target.as_dvec3() - eye.as_dvec3()),
            "the camera's up {up} is zero or parallel to its view direction"
        );
        match projection {
            Projection::Perspective { yfov_deg } => {
                ensure!(
                    yfov_deg > 0.0 && yfov_deg < 180.0,
                    "the camera's field of view (yfov_deg) must lie between 0 and 180 degrees, not {yfov_deg}"
                );
                ensure!(near > 0.0, "the camera's near must be above 0, not {near}");
            }
            Projection::Orthographic { height } => {
                ensure!(
                    height > 0.0 && height.is_finite(),
                    "the camera's ortho_height must be finite and above 0, not {height}"
                );
                ensure!(near >= 0.0, "the camera's near must not be negative, but is {near}");
            }
        }
        ensure!(
            far > near && far.is_finite(),
            "the camera's far ({far}) must be finite and beyond its near ({near})"
        );
        Ok(Self { eye, target, up, projection, near, far })
    }

    /// A perspective camera with +Y up.
    pub fn perspective(
        eye: Vec3,
        target: Vec3,
        yfov_deg: f32,
        near: f32,
        far: f32,
    ) -> Result<Self> {
        Self::new(eye, target, Vec3::Y, Projection::Perspective { yfov_deg }, near, far)
    }

    /// Where the camera is.
    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    /// The point in the middle of the image.
    pub fn target(&self) -> Vec3 {
        self.target
    }

    /// A direction that points upwards in the image.
    pub fn up(&self) -> Vec3 {
        self.up
    }

    /// How it projects.
    pub fn projection(&self) -> Projection {
        self.projection
    }

    /// The distance to the near plane.
    pub fn near(&self) -> f32 {
        self.near
    }

    /// The distance to the far plane.
    pub fn far(&self) -> f32 {
        self.far
    }

    /// Unit vectors at right angles: the image's right, the image's up, and forward.
    pub fn axes(&self) -> [DVec3; 3] {
        axes(self.target.as_dvec3() - self.eye.as_dvec3(), self.up)
    }

    /// This camera, carried around the vertical line through its target. One turn is a full circle,
    /// anticlockwise from above.
    pub fn orbit(self, turns: f64) -> Result<Self> {
        if turns == 0.0 {
            return Ok(self);
        }
        let (sin, cos) = libm::sincos(turns * std::f64::consts::TAU);
        let turn = |v: DVec3| DVec3::new(cos * v.x + sin * v.z, v.y, cos * v.z - sin * v.x);
        let target = self.target.as_dvec3();
        let eye = (target + turn(self.eye.as_dvec3() - target)).as_vec3();
        let up = turn(self.up.as_dvec3()).as_vec3();
        Self::new(eye, self.target, up, self.projection, self.near, self.far)
    }

    /// The same camera for a scene turned by [`Scene::upright`](crate::Scene::upright).
    pub fn upright(self, axis: UpAxis) -> Self {
        let [eye, target, up] = [self.eye, self.target, self.up].map(|v| axis.to_world(v));
        Self { eye, target, up, ..self }
    }
}

fn can_be_up(up: Vec3, view: DVec3) -> bool {
    view.normalize_or_zero().cross(up.as_dvec3().normalize_or_zero()).length() >= MIN_UP_SINE
}

fn axes(view: DVec3, up: Vec3) -> [DVec3; 3] {
    let forward = view.normalize();
    let right = forward.cross(up.as_dvec3()).normalize();
    [right, right.cross(forward), forward]
}
