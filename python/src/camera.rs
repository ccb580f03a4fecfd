//! The package's `Camera`, field by field.

use std::path::PathBuf;

use lanepipe::scenes::{CameraFile, CameraOverrides, Projection};
use lanepipe::shading::View;
use lanepipe::{Scene, Size};
use pyo3::prelude::*;

use crate::error::Result;

/// It is read from attributes, and given back as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
pub struct Camera {
    eye: [f32; 3],
    target: [f32; 3],
    up: [f32; 3],
    size: (u32, u32),
    fov: f32,
    ortho_height: Option<f32>,
    near: Option<f32>,
    far: Option<f32>,
}

impl Camera {
    pub fn new(camera: lanepipe::Camera, size: Size) -> Self {
        let (fov, ortho_height) = match camera.projection() {
            Projection::Perspective { yfov_deg } => (yfov_deg, None),
            Projection::Orthographic { height } => (0.0, Some(height)),
        };
        let [eye, target, up] = [camera.eye(), camera.target(), camera.up()].map(Into::into);
        let (near, far) = (Some(camera.near()), Some(camera.far()));
        Self { eye, target, up, size: (size.width(), size.height()), fov, ortho_height, near, far }
    }

    /// A plane that is not given cuts nothing off the scene.
    pub fn view(&self, scene: &Scene) -> Result<View> {
        let size = Size::new(self.size.0, self.size.1)?;
        let [eye, target, up] = [self.eye, self.target, self.up].map(Into::into);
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
        Ok(between(near, self.far.unwrap_or(fitted.far().max(near * 2.0)))?.view(size))
    }
}

#[pyfunction]
pub fn load_camera(path: PathBuf, size: (u32, u32)) -> Result<Camera> {
    let file = CameraFile::load(path)?;
    Ok(Camera::new(file.camera, file.size.unwrap_or(Size::new(size.0, size.1)?)))
}
