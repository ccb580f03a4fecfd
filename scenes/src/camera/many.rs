//! Whatever may stand for cameras: one of either kind, NeRF's `transforms.json`, or a COLMAP model.

use std::path::{Path, PathBuf};

use glam::DVec3;
use json_comments::StripComments;
use serde_json::{Map, Value};

use super::{CalibratedCamera, CameraFile, colmap, nerf};
use crate::error::{ensure, in_file};
use crate::formats::{read_file, text};
use crate::{Result, Size};

/// What a file or a folder of cameras holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cameras {
    /// A camera with an eye and a target.
    LookAt(CameraFile),
    /// One with intrinsics and a pose.
    Calibrated(CalibratedCamera),
    /// A dataset's views: in the order of NeRF's frames, or of the names of COLMAP's images.
    Many(Vec<CalibratedCamera>),
}

/// A file that has an eye keeps that meaning, whatever else it has.
pub(super) fn is_calibrated(keys: &Map<String, Value>) -> bool {
    !keys.contains_key("eye")
        && ["frames", "fx", "world_to_camera"].iter().any(|key| keys.contains_key(*key))
}

impl Cameras {
    /// Reads a JSON file or a COLMAP folder, and gives warnings about what it ignores. Calibrated cameras
    /// are stretched to `size`, if there is one. A look-at camera is relative to the scene's
    /// [`origin`](crate::Scene::origin).
    pub fn load(
        path: impl AsRef<Path>,
        size: Option<Size>,
        origin: DVec3,
    ) -> Result<(Self, Vec<String>)> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let resized = |camera: CalibratedCamera| size.map_or(camera, |size| camera.resized(size));
        let many = |cameras: Vec<_>| {
            ensure!(!cameras.is_empty(), "it has no views");
            Ok(Self::Many(cameras.into_iter().map(resized).collect()))
        };
        if path.is_dir() {
            return in_file(path, || Ok((many(colmap::read(path)?)?, warnings)));
        }
        let json = text::decode(&in_file(path, || read_file(path))?).into_owned();
        let keys = serde_json::from_reader(StripComments::new(json.as_bytes())).unwrap_or_default();
        let cameras = if !is_calibrated(&keys) {
            if keys.contains_key("fx") || keys.contains_key("world_to_camera") {
                warnings.push(
                    "the camera has an eye, so its intrinsics and world_to_camera are ignored"
                        .into(),
                );
            }
            Self::LookAt(CameraFile::load_relative(path, origin)?)
        } else if keys.contains_key("frames") {
            in_file(path, || many(nerf::read_frames(&keys, size, &mut warnings)?))?
        } else {
            Self::Calibrated(resized(in_file(path, || nerf::read_single(&keys, &mut warnings))?))
        };
        Ok((cameras, warnings))
    }

    /// Writes views with the paths of their images: for NeRF if `path` ends in `.json`, and else as a
    /// COLMAP text model in that folder.
    pub fn save(path: impl AsRef<Path>, views: &[(CalibratedCamera, PathBuf)]) -> Result<()> {
        Self::stage(path.as_ref(), views)?.commit()
    }

    #[doc(hidden)]
    pub fn stage(
        path: &Path,
        views: &[(CalibratedCamera, PathBuf)],
    ) -> Result<crate::output::Outputs> {
        let is_json = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        if is_json { nerf::stage(path, views) } else { colmap::stage(path, views) }
    }
}
