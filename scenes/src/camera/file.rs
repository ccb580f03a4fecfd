//! Camera files: a small JSON object.

use std::io::Write;
use std::path::Path;

use glam::{DVec3, Vec3};
use json_comments::StripComments;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Camera, Projection};
use crate::error::{ensure, in_file, invalid};
use crate::formats::{read_file, text};
use crate::output::Outputs;
use crate::{Error, Result, Size};

/// What a camera file holds. Saving and loading it gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraFile {
    /// The camera.
    pub camera: Camera,
    /// The image size, if the file gives one.
    pub size: Option<Size>,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with eye, target, up, yfov_deg, near and far")]
struct Fields<Coordinate> {
    eye: [Coordinate; 3],
    target: [Coordinate; 3],
    up: [f32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    yfov_deg: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ortho_height: Option<f32>,
    near: f32,
    far: f32,
    // Any number, because scripts write 1920.0 as readily as 1920.
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<serde_json::Number>,
}

impl CameraFile {
    /// A camera, with or without an image size.
    pub fn new(camera: Camera, size: Option<Size>) -> Self {
        Self { camera, size }
    }

    /// Reads a camera file. Comments, and keys that it does not know, are ignored.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_relative(path.as_ref(), DVec3::ZERO)
    }

    /// Reads a camera file for a scene with this [origin](crate::Scene::origin).
    #[doc(hidden)]
    pub fn load_relative(path: &Path, origin: DVec3) -> Result<Self> {
        in_file(path, || {
            let bytes = read_file(path)?;
            let json = text::decode(&bytes);
            if origin == DVec3::ZERO {
                return Self::from_json(&json);
            }
            Self::parse(&json, |point| (DVec3::from_array(point) - origin).as_vec3())
        })
    }

    /// Writes a camera file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_relative(path.as_ref(), DVec3::ZERO)
    }

    /// Writes the camera of a scene with this [origin](crate::Scene::origin).
    #[doc(hidden)]
    pub fn save_relative(&self, path: &Path, origin: DVec3) -> Result<()> {
        let mut outputs = Outputs::new();
        outputs.file(path, |file| writeln!(file, "{}", self.to_json_relative(origin)))?;
        outputs.commit()
    }

    /// Parses the text of a camera file.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json, Vec3::from_array)
    }

    fn parse<T: DeserializeOwned>(json: &str, to_scene: impl Fn([T; 3]) -> Vec3) -> Result<Self> {
        let keys = serde_json::from_reader(StripComments::new(json.as_bytes())).unwrap_or_default();
        ensure!(
            !super::many::is_calibrated(&keys),
            "this is a calibrated camera, which only raster, trace and `Cameras::load` take"
        );
        let mut parser = serde_json::Deserializer::from_reader(StripComments::new(json.as_bytes()));
        let fields: Fields<T> =
            serde_path_to_error::deserialize(&mut parser).map_err(not_a_camera)?;
        parser.end().map_err(not_a_camera)?;
        let projection = match (fields.yfov_deg, fields.ortho_height) {
            (Some(yfov_deg), None) => Projection::Perspective { yfov_deg },
            (None, Some(height)) => Projection::Orthographic { height },
            (None, None) => return Err(invalid!("the camera has no yfov_deg (or ortho_height)")),
            (Some(_), Some(_)) => {
                return Err(invalid!("the camera has both yfov_deg and ortho_height: keep one"));
            }
        };
        let size = match (&fields.width, &fields.height) {
            (Some(width), Some(height)) => {
                Some(Size::from_wide(side("width", width)?, side("height", height)?)?)
            }
            (None, None) => None,
            _ => {
                return Err(invalid!(
                    "the camera has only one of width and height: give both or neither"
                ));
            }
        };
        let [eye, target, up] = [to_scene(fields.eye), to_scene(fields.target), fields.up.into()];
        Ok(Self {
            camera: Camera::new(eye, target, up, projection, fields.near, fields.far)?,
            size,
        })
    }

    /// The text of a camera file, on one line.
    pub fn to_json(&self) -> String {
        self.print(|point| point.to_array())
    }

    /// The text for the camera of a scene with this [origin](crate::Scene::origin).
    #[doc(hidden)]
    pub fn to_json_relative(&self, origin: DVec3) -> String {
        if origin == DVec3::ZERO {
            return self.to_json();
        }
        self.print(|point| (point.as_dvec3() + origin).to_array())
    }

    fn print<T: Serialize>(&self, to_file: impl Fn(Vec3) -> [T; 3]) -> String {
        let Camera { eye, target, up, projection, near, far } = self.camera;
        let (yfov_deg, ortho_height) = match projection {
            Projection::Perspective { yfov_deg } => (Some(yfov_deg), None),
            Projection::Orthographic { height } => (None, Some(height)),
        };
        let (eye, target, up) = (to_file(eye), to_file(target), up.into());
        let width = self.size.map(|size| size.width().into());
        let height = self.size.map(|size| size.height().into());
        let fields = Fields { eye, target, up, yfov_deg, ortho_height, near, far, width, height };
        serde_json::to_string(&fields).expect("a struct of numbers always serialises")
    }
}

fn not_a_camera(cause: impl ToString) -> Error {
    Error::invalid(cause).at("not a camera file")
}

fn side(name: &str, number: &serde_json::Number) -> Result<u64> {
    let whole = number.as_f64().filter(|value| *value >= 0.0 && value.fract() == 0.0);
    whole.map(|value| value as u64).ok_or_else(|| {
        invalid!("the camera's {name} must be a whole number of pixels, not {number}")
    })
}
