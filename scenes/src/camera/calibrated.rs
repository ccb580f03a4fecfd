//! Cameras as OpenCV and COLMAP describe them: intrinsics, distortion and a pose.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};
use lanepipe_shading::{Distortion, Lens, View};

use super::framing::planes_around;
use crate::error::ensure;
use crate::{Result, Scene, Size};

/// How far a rotation's columns may be from unit length and right angles, as after printing few digits.
const ROTATION_TOLERANCE: f64 = 2e-3;

/// A pinhole with intrinsics and a pose. Its axes are OpenCV's: x right, y down and z ahead. The top
/// left pixel's centre is `(0.5, 0.5)`, as in COLMAP; add 0.5 to a principal point from OpenCV.
///
/// Its pose is in the file's coordinates, so [`Scene::origin`] is accounted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalibratedCamera {
    size: Size,
    focal: DVec2,
    principal_point: DVec2,
    distortion: Distortion,
    /// From the camera's axes to the world's.
    rotation: DQuat,
    eye: DVec3,
    planes: [Option<f32>; 2],
}

impl CalibratedCamera {
    /// `focal` is `(fx, fy)` and `principal_point` is `(cx, cy)`, in pixels. The pose must be rigid.
    pub fn new(
        size: Size,
        focal: DVec2,
        principal_point: DVec2,
        world_to_camera: DAffine3,
    ) -> Result<Self> {
        let (matrix, usual) = (world_to_camera.matrix3, 1e-3..1e9);
        ensure!(
            usual.contains(&focal.x) && usual.contains(&focal.y),
            "the focal lengths {focal} must be from 0.001 to 1e9 pixels"
        );
        ensure!(
            principal_point.abs().cmplt(DVec2::splat(1e6)).all(),
            "the principal point {principal_point} lies too far from the image"
        );
        ensure!(world_to_camera.is_finite(), "the camera's pose is not finite");
        ensure!(
            (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE),
            "the camera's pose scales or shears: it must only turn and move"
        );
        ensure!(
            matrix.determinant() > 0.0,
            "the camera's pose mirrors: one axis has the wrong sign"
        );
        let (rotation, eye) = (
            DQuat::from_mat3(&matrix.transpose()).normalize(),
            world_to_camera.inverse().translation,
        );
        Ok(Self {
            size,
            focal,
            principal_point,
            distortion: Distortion::None,
            rotation,
            eye,
            planes: [None; 2],
        })
    }

    /// The camera of a perspective `view` of `scene`.
    pub fn of_view(view: &View, scene: &Scene) -> Result<Self> {
        ensure!(!view.is_orthographic(), "an orthographic camera has no focal length");
        let (size, half) = (
            Size::new(view.width, view.height)?,
            DVec2::new(view.width.into(), view.height.into()) / 2.0,
        );
        let axes =
            DMat3::from_cols(view.right.as_dvec3(), -view.up.as_dvec3(), view.forward.as_dvec3());
        let to_world = DAffine3::from_mat3_translation(axes, view.eye.as_dvec3() + scene.origin());
        // Square pixels are worth more to a reader than the last bit of `scale`.
        let focal = view.scale.as_dvec2() * half;
        let focal =
            if (focal.x / focal.y - 1.0).abs() < 2e-7 { DVec2::splat(focal.y) } else { focal };
        Self::new(size, focal, half, to_world.inverse())?
            .with_planes(Some(view.near), Some(view.far.min(f32::MAX)))
    }

    /// The same with lens distortion. Coefficients that are all zero are none, except for a fisheye.
    pub fn with_distortion(self, distortion: Distortion) -> Result<Self> {
        let coefficients = Self { distortion, ..self }.coefficients();
        ensure!(coefficients.iter().all(|it| it.is_finite()), "the lens distortion is not finite");
        Ok(Self {
            distortion: if distortion == Distortion::OpenCv([0.0; 8]) {
                Distortion::None
            } else {
                distortion
            },
            ..self
        })
    }

    /// The same with a near and a far plane. One that is not given cuts nothing off the scene.
    pub fn with_planes(self, near: Option<f32>, far: Option<f32>) -> Result<Self> {
        let (least, most) = (near.unwrap_or(f32::MIN_POSITIVE), far.unwrap_or(f32::MAX));
        ensure!(
            0.0 < least && least < most && most.is_finite(),
            "the camera needs 0 < near < far, not {least} and {most}"
        );
        Ok(Self { planes: [near, far], ..self })
    }

    /// The same view, stretched to another size.
    pub fn resized(self, size: Size) -> Self {
        let scale = extent(size) / extent(self.size);
        Self {
            size,
            focal: self.focal * scale,
            principal_point: self.principal_point * scale,
            ..self
        }
    }

    /// The size of its image.
    pub fn size(&self) -> Size {
        self.size
    }

    /// `(fx, fy)`.
    pub fn focal(&self) -> DVec2 {
        self.focal
    }

    /// `(cx, cy)`.
    pub fn principal_point(&self) -> DVec2 {
        self.principal_point
    }

    /// Its lens distortion.
    pub fn distortion(&self) -> Distortion {
        self.distortion
    }

    /// The near and the far plane, if it has been given them.
    pub fn planes(&self) -> [Option<f32>; 2] {
        self.planes
    }

    /// Its pose.
    pub fn world_to_camera(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.eye).inverse()
    }

    /// What the pipelines take to draw `scene` with it.
    pub fn view(&self, scene: &Scene) -> (View, Lens) {
        let (eye, half) = ((self.eye - scene.origin()).as_vec3(), extent(self.size) / 2.0);
        let [right, up, forward] =
            [DVec3::X, DVec3::NEG_Y, DVec3::Z].map(|axis| (self.rotation * axis).as_vec3());
        let ([near, far], fitted) = (self.planes, planes_around(scene.bounds(), eye));
        let near = near.unwrap_or(fitted[0].min(far.unwrap_or(f32::MAX) / 2.0));
        let (far, scale) =
            (far.unwrap_or(fitted[1].max(2.0 * near)), (self.focal / half).as_vec2());
        let (width, height) = (self.size.width(), self.size.height());
        let view =
            View { eye, right, up, forward, scale, near, far, width, height, orthographic: 0 };
        (view, Lens { shift: (self.principal_point - half).as_vec2(), distortion: self.distortion })
    }

    /// COLMAP's name for its model, which NeRF's files use too.
    pub(super) fn model(&self) -> &'static str {
        match self.distortion {
            Distortion::OpenCv([_, _, _, _, rest @ ..]) if rest != [0.0; 4] => "FULL_OPENCV",
            Distortion::OpenCv(_) => "OPENCV",
            Distortion::Fisheye(_) => "OPENCV_FISHEYE",
            _ => "PINHOLE",
        }
    }

    /// Those of that model.
    pub(super) fn coefficients(&self) -> Vec<f32> {
        match self.distortion {
            Distortion::OpenCv(all) => all[..if self.model() == "OPENCV" { 4 } else { 8 }].into(),
            Distortion::Fisheye(all) => all.into(),
            _ => Vec::new(),
        }
    }
}

fn extent(size: Size) -> DVec2 {
    DVec2::new(size.width().into(), size.height().into())
}
