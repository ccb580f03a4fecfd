//! Choosing a camera for a scene, when the user gives none or only part of one.

use glam::{DVec2, DVec3, DVec4, Vec3};

use super::{Camera, Projection, axes, can_be_up};
use crate::{Bounds, Result, Scene};

/// A long lens distorts little.
const DEFAULT_YFOV_DEG: f32 = 35.0;
/// The share of the image's width or height that a framed model fills.
const FILL: f64 = 0.88;
/// From the model to the eye: in front, to the right and a little above.
const THREE_QUARTER_VIEW: DVec3 = DVec3::new(0.55, 0.36, 0.85);
/// A model thinner than this share of its length is seen mostly face on.
const FLAT: f32 = 0.05;
/// The least near, as a share of the scene's radius. Reversed-Z keeps its precision however small this is.
const MIN_NEAR: f64 = 1e-4;

/// The parts of a camera that a user has asked for: see [`Camera::choose`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CameraOverrides {
    /// Where the camera is.
    pub eye: Option<Vec3>,
    /// What it looks at.
    pub target: Option<Vec3>,
    /// Its vertical field of view, in degrees.
    pub yfov_deg: Option<f32>,
    /// Whether it will [`orbit`](Camera::orbit), so that a framing must hold the scene from all sides.
    pub turntable: bool,
}

impl Camera {
    /// A three-quarter view that the scene just fills, in an image of this width over height.
    pub fn framing(scene: &Scene, aspect: f32) -> Self {
        frame(scene, aspect, DEFAULT_YFOV_DEG, false).unwrap_or(Self {
            // Only a scene near the end of f32's range leaves no room for an eye.
            eye: Vec3::Z,
            target: Vec3::ZERO,
            up: Vec3::Y,
            projection: Projection::Perspective { yfov_deg: DEFAULT_YFOV_DEG },
            near: 0.1,
            far: f32::MAX,
        })
    }

    /// Starts from `given`, else the scene's own camera, else a framing, and applies `overrides`.
    ///
    /// If the eye or the target is overridden, near and far are chosen anew so that they cut nothing off.
    pub fn choose(
        scene: &Scene,
        aspect: f32,
        given: Option<Self>,
        overrides: CameraOverrides,
    ) -> Result<Self> {
        let CameraOverrides { eye, target, yfov_deg, turntable } = overrides;
        let start = match (given.or(scene.camera()), eye) {
            (Some(camera), _) => camera,
            (None, Some(_)) => {
                Self { target: scene.bounds().center(), ..Self::framing(scene, aspect) }
            }
            (None, None) => frame(scene, aspect, yfov_deg.unwrap_or(DEFAULT_YFOV_DEG), turntable)
                .unwrap_or_else(|_| Self::framing(scene, aspect)),
        };
        let projection =
            yfov_deg.map_or(start.projection, |yfov_deg| Projection::Perspective { yfov_deg });
        if eye.is_none() && target.is_none() && (start.near > 0.0 || yfov_deg.is_none()) {
            return Self::new(start.eye, start.target, start.up, projection, start.near, start.far);
        }
        let (eye, target) = (eye.unwrap_or(start.eye), target.unwrap_or(start.target));
        // Looking straight down is a fair wish: the far side of the scene is then at the top.
        let view = target.as_dvec3() - eye.as_dvec3();
        let up =
            [start.up, Vec3::Y].into_iter().find(|&up| can_be_up(up, view)).unwrap_or(Vec3::NEG_Z);
        Self::seeing(scene.bounds(), eye, target, up, projection)
    }

    /// A camera whose near and far planes leave all of `bounds` between them.
    pub(crate) fn seeing(
        bounds: Bounds,
        eye: Vec3,
        target: Vec3,
        up: Vec3,
        projection: Projection,
    ) -> Result<Self> {
        let [near, far] = planes_around(bounds, eye);
        Self::new(eye, target, up, projection, near, far)
    }

    /// `count` views from all around, evenly spread over a sphere, that each hold the whole scene.
    /// They are all as far from its centre, and wind down from above.
    pub fn around(
        scene: &Scene,
        aspect: f32,
        yfov_deg: Option<f32>,
        count: u32,
    ) -> Result<Vec<Self>> {
        let (bounds, yfov_deg) = (scene.bounds(), yfov_deg.unwrap_or(DEFAULT_YFOV_DEG));
        let (center, projection) =
            (bounds.center().as_dvec3(), Projection::Perspective { yfov_deg });
        let [reach] = scene.greatest(|point: Vec3| [point.as_dvec3().distance(center)]);
        let slope = f64::from(aspect.min(1.0))
            * FILL.sqrt()
            * libm::tan(f64::from(yfov_deg).to_radians() / 2.0);
        let distance = reach.clamp(radius(bounds) / 2.0, radius(bounds))
            * (1.0 + slope * slope).sqrt()
            / slope;
        // A Fibonacci lattice: even steps in height, and turns by the golden angle.
        let camera = |number: u32| {
            let height = 1.0 - f64::from(2 * number + 1) / f64::from(count);
            let (sin, cos) =
                libm::sincos(f64::from(number) * std::f64::consts::PI * (3.0 - 5_f64.sqrt()));
            let direction =
                (DVec3::new(sin, 0.0, cos) * (1.0 - height * height).sqrt()).with_y(height);
            Self::seeing(
                bounds,
                (center + direction * distance).as_vec3(),
                bounds.center(),
                Vec3::Y,
                projection,
            )
        };
        // A wrong field of view is to be blamed as such, and not as a wrong eye.
        Self::new(Vec3::Z, Vec3::ZERO, Vec3::Y, projection, 1.0, 2.0)?;
        (0..count).map(camera).collect()
    }
}

/// A near and a far plane that leave all of `bounds` between them.
pub(super) fn planes_around(bounds: Bounds, eye: Vec3) -> [f32; 2] {
    let radius = radius(bounds);
    let distance = eye.as_dvec3().distance(bounds.center().as_dvec3());
    // Half the gap to the bounding sphere would do in the middle of the image; corners of wide views need less.
    let near = ((distance - radius) / 100.0).max(radius * MIN_NEAR) as f32;
    [near.max(f32::MIN_POSITIVE), ((2.0 * (distance + radius)) as f32).min(f32::MAX)]
}

/// The radius of the bounding sphere. A point gets a size at which an eye can stand apart from it.
fn radius(bounds: Bounds) -> f64 {
    let radius = bounds.min.as_dvec3().distance(bounds.max.as_dvec3()) / 2.0;
    let resolvable = f64::from(bounds.center().abs().max_element() * f32::EPSILON) * 16.0;
    (if radius > 0.0 { radius } else { 1.0 }).max(resolvable)
}

fn towards_eye(bounds: Bounds) -> DVec3 {
    let extent = bounds.extent();
    let thin = extent.cmplt(Vec3::splat(FLAT * extent.max_element()));
    match <[bool; 3]>::from(thin) {
        [true, false, false] => DVec3::new(1.0, 0.2, 0.3),
        [false, true, false] => DVec3::new(0.3, 1.0, 0.7),
        [false, false, true] => DVec3::new(0.3, 0.2, 1.0),
        _ => THREE_QUARTER_VIEW,
    }
}

/// Slides each side plane of the frustum inwards until it touches a vertex; the eye is where they meet.
/// On a `turntable`, each vertex stands for its whole circle about the scene's vertical axis.
fn frame(scene: &Scene, aspect: f32, yfov_deg: f32, turntable: bool) -> Result<Camera> {
    let bounds = scene.bounds();
    let (center, radius) = (bounds.center().as_dvec3(), radius(bounds));
    let [right, up, forward] = axes(-towards_eye(bounds), Vec3::Y);
    let aspect = if aspect > 0.0 && aspect.is_finite() { aspect.into() } else { 1.0 };
    let slope = DVec2::new(aspect, 1.0) * FILL * libm::tan(f64::from(yfov_deg).to_radians() / 2.0);

    // How far a point lies beyond the right, left, top and bottom planes of a frustum with its apex at the centre.
    let (sideways, upwards) = (forward * slope.x, forward * slope.y);
    let normals = [right - sideways, -right - sideways, up - upwards, -up - upwards];
    let beyond = |point: Vec3| {
        let offset = point.as_dvec3() - center;
        let level = |v: DVec3| (v.x * v.x + v.z * v.z).sqrt();
        let along = |normal: DVec3| {
            if turntable {
                level(offset) * level(normal) + offset.y * normal.y
            } else {
                offset.dot(normal)
            }
        };
        let [right, left, top, bottom] = normals.map(along);
        [right, left, top, bottom, along(-forward)]
    };
    let [reach @ .., front] = scene.greatest(beyond);
    let (reach, front) = (DVec4::from(reach), front.max(0.0));
    let reach = if reach.is_finite() { reach } else { DVec4::splat(radius) };

    let target = center + right * (reach.x - reach.y) / 2.0 + up * (reach.z - reach.w) / 2.0;
    let fitted = (DVec2::new(reach.x + reach.y, reach.z + reach.w) / (2.0 * slope)).max_element();
    let eye = target - forward * fitted.max(front + radius / 4.0);
    // An orbit turns about the target, so that slides along the view to the scene's axis.
    let slide = (center - target).with_y(0.0).dot(forward) / forward.with_y(0.0).length_squared();
    let target = if turntable { target + forward * slide } else { target };
    Camera::seeing(
        bounds,
        eye.as_vec3(),
        target.as_vec3(),
        Vec3::Y,
        Projection::Perspective { yfov_deg },
    )
}
