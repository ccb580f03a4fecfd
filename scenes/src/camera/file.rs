//! Camera files: a small JSON object.

use std::io::Write;
use std::path::Path;

use glam::Vec3;
use json_comments::StripComments;
use serde::{Deserialize, Serialize};

use super::{Camera, Projection};
use crate::error::{in_file, invalid};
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
struct Fields {
    eye: [f32; 3],
    target: [f32; 3],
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
        let path = path.as_ref();
        in_file(path, || Self::from_json(&text::decode(&read_file(path)?)))
    }

    /// Writes a camera file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut outputs = Outputs::new();
        outputs.file(path, |file| writeln!(file, "{}", self.to_json()))?;
        outputs.commit()
    }

    /// Parses the text of a camera file.
    pub fn from_json(json: &str) -> Result<Self> {
        let mut parser = serde_json::Deserializer::from_reader(StripComments::new(json.as_bytes()));
        let fields: Fields = serde_path_to_error::deserialize(&mut parser).map_err(not_a_camera)?;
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
        let [eye, target, up] = [fields.eye, fields.target, fields.up].map(Vec3::from);
        Ok(Self {
            camera: Camera::new(eye, target, up, projection, fields.near, fields.far)?,
            size,
        })
    }

    /// The text of a camera file, on one line.
    pub fn to_json(&self) -> String {
        let Camera { eye, target, up, projection, near, far } = self.camera;
        let (yfov_deg, ortho_height) = match projection {
            Projection::Perspective { yfov_deg } => (Some(yfov_deg), None),
            Projection::Orthographic { height } => (None, Some(height)),
        };
        let [eye, target, up] = [eye, target, up].map(Into::into);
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
