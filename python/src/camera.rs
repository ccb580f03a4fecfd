//! The package's `Camera`, field by field. Its points are in the file's coordinates.

use std::path::PathBuf;

use lanepipe::glam::{DAffine3, DMat3, DMat4, DVec3};
use lanepipe::scenes::{CalibratedCamera, CameraFile, CameraOverrides, Cameras, Projection};
use lanepipe::shading::{Distortion, Lens, View};
use lanepipe::{Scene, Size};
use pyo3::prelude::*;

use crate::error::{Result, invalid};

/// It is read from attributes, and given back as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
pub struct Camera {
    eye: [f64; 3],
    target: [f64; 3],
    up: [f64; 3],
    size: (u32, u32),
    fov: f32,
    ortho_height: Option<f32>,
    near: Option<f32>,
    far: Option<f32>,
    intrinsics: Option<[f64; 4]>,
    distortion: Vec<f32>,
    fisheye: bool,
}

impl Camera {
    pub fn new(camera: lanepipe::Camera, size: Size, origin: DVec3) -> Self {
        let (fov, ortho_height) = match camera.projection() {
            Projection::Perspective { yfov_deg } => (yfov_deg, None),
            Projection::Orthographic { height } => (0.0, Some(height)),
        };
        let [eye, target] =
            [camera.eye(), camera.target()].map(|it| (it.as_dvec3() + origin).into());
        let (up, size) = (camera.up().as_dvec3().into(), (size.width(), size.height()));
        let (near, far) = (Some(camera.near()), Some(camera.far()));
        Self {
            eye,
            target,
            up,
            size,
            fov,
            ortho_height,
            near,
            far,
            intrinsics: None,
            distortion: Vec::new(),
            fisheye: false,
        }
    }

    fn of_calibrated(camera: CalibratedCamera) -> Self {
        let (DAffine3 { matrix3, translation }, size) =
            (camera.world_to_camera().inverse(), camera.size());
        let (focal, centre, [near, far]) =
            (camera.focal(), camera.principal_point(), camera.planes());
        let (distortion, fisheye) = match camera.distortion() {
            Distortion::OpenCv(all) => (all.into(), false),
            Distortion::Fisheye(all) => (all.into(), true),
            _ => (Vec::new(), false),
        };
        Self {
            eye: translation.into(),
            target: (translation + matrix3.z_axis).into(),
            up: (-matrix3.y_axis).into(),
            size: (size.width(), size.height()),
            fov: 0.0,
            ortho_height: None,
            near,
            far,
            intrinsics: Some([focal.x, focal.y, centre.x, centre.y]),
            distortion,
            fisheye,
        }
    }

    fn calibrated(&self) -> Result<CalibratedCamera> {
        let (size, eye) = (Size::new(self.size.0, self.size.1)?, DVec3::from(self.eye));
        if self.ortho_height.is_some() {
            return Err(invalid("an orthographic camera has no focal length"));
        }
        let (half_width, half_height) =
            (f64::from(self.size.0) / 2.0, f64::from(self.size.1) / 2.0);
        let focal = half_height / (f64::from(self.fov).to_radians() / 2.0).tan();
        let [fx, fy, cx, cy] = self.intrinsics.unwrap_or([focal, focal, half_width, half_height]);
        let ahead = (DVec3::from(self.target) - eye).normalize();
        let right = ahead.cross(self.up.into()).normalize();
        let to_world = DAffine3::from_mat3_translation(
            DMat3::from_cols(right, ahead.cross(right), ahead),
            eye,
        );
        let coefficient = |index| self.distortion.get(index).copied().unwrap_or(0.0);
        let distortion = if self.fisheye {
            Distortion::Fisheye(std::array::from_fn(coefficient))
        } else {
            Distortion::OpenCv(std::array::from_fn(coefficient))
        };
        let camera =
            CalibratedCamera::new(size, [fx, fy].into(), [cx, cy].into(), to_world.inverse())?;
        Ok(camera.with_distortion(distortion)?.with_planes(self.near, self.far)?)
    }

    /// A plane that is not given cuts nothing off the scene.
    pub fn view(&self, scene: &Scene) -> Result<(View, Lens)> {
        if self.intrinsics.is_some() {
            return Ok(self.calibrated()?.view(scene));
        }
        let (size, up) = (Size::new(self.size.0, self.size.1)?, DVec3::from(self.up).as_vec3());
        let [eye, target] =
            [self.eye, self.target].map(|it| (DVec3::from(it) - scene.origin()).as_vec3());
        let projection = match self.ortho_height {
            Some(height) => Projection::Orthographic { height },
            None => Projection::Perspective { yfov_deg: self.fov },
        };
        let between = |near, far| lanepipe::Camera::new(eye, target, up, projection, near, far);
        let mut overrides = CameraOverrides::default();
        overrides.eye = Some(eye);
        let fitted =
            lanepipe::Camera::choose(scene, size.aspect(), Some(between(1.0, 2.0)?), overrides)?;
        let near = self.near.unwrap_or(fitted.near().min(self.far.unwrap_or(f32::MAX) / 2.0));
        Ok((
            between(near, self.far.unwrap_or(fitted.far().max(near * 2.0)))?.view(size),
            Lens::default(),
        ))
    }
}

/// The cameras, whether they are a dataset's, and the warnings.
#[pyfunction]
pub fn load_cameras(
    path: PathBuf,
    size: Option<(u32, u32)>,
    usual: (u32, u32),
) -> Result<(Vec<Camera>, bool, Vec<String>)> {
    let size = size.map(|(width, height)| Size::new(width, height)).transpose()?;
    Ok(match Cameras::load(&path, size, DVec3::ZERO)? {
        (Cameras::LookAt(rounded), warnings) => {
            // Read again about its own eye, a camera in survey coordinates keeps its digits.
            let far_out = Some(rounded.camera.eye().as_dvec3()).filter(|eye| {
                eye.length() > 1e4 * rounded.camera.eye().distance(rounded.camera.target()) as f64
            });
            let origin = far_out.unwrap_or_default();
            let file = CameraFile::load_relative(&path, origin)?;
            (
                vec![Camera::new(
                    file.camera,
                    size.or(file.size).unwrap_or(Size::new(usual.0, usual.1)?),
                    origin,
                )],
                false,
                warnings,
            )
        }
        (Cameras::Calibrated(camera), warnings) => {
            (vec![Camera::of_calibrated(camera)], false, warnings)
        }
        (Cameras::Many(all), warnings) => {
            (all.into_iter().map(Camera::of_calibrated).collect(), true, warnings)
        }
        _ => return Err(invalid("the package does not know this kind of camera")),
    })
}

#[pyfunction]
pub fn save_cameras(path: PathBuf, views: Vec<(Camera, PathBuf)>) -> Result<()> {
    let views = views.into_iter().map(|(camera, image)| Ok((camera.calibrated()?, image)));
    Ok(Cameras::save(path, &views.collect::<Result<Vec<_>>>()?)?)
}

/// Its intrinsics, and the rows of its pose.
#[pyfunction]
pub fn calibration(camera: Camera) -> Result<([f64; 4], [[f64; 4]; 4])> {
    let camera = camera.calibrated()?;
    let (focal, centre, pose) =
        (camera.focal(), camera.principal_point(), DMat4::from(camera.world_to_camera()));
    Ok(([focal.x, focal.y, centre.x, centre.y], pose.transpose().to_cols_array_2d()))
}

/// The camera with these intrinsics and the rows of this pose.
#[pyfunction]
pub fn posed_camera(size: (u32, u32), intrinsics: [f64; 4], pose: [[f64; 4]; 4]) -> Result<Camera> {
    let ([fx, fy, cx, cy], pose) =
        (intrinsics, DAffine3::from_mat4(DMat4::from_cols_array_2d(&pose).transpose()));
    Ok(Camera::of_calibrated(CalibratedCamera::new(
        Size::new(size.0, size.1)?,
        [fx, fy].into(),
        [cx, cy].into(),
        pose,
    )?))
}
