//! Calibrated cameras in JSON: NeRF's `transforms.json`, and our own file of one.

use std::io::Write;
use std::path::{self, Path, PathBuf};

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3};
use lanepipe_shading::Distortion;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::CalibratedCamera;
use crate::error::{ensure, invalid};
use crate::formats::text;
use crate::output::Outputs;
use crate::{Error, Result, Size};

type Object = Map<String, Value>;

/// The side of the images of NeRF's synthetic scenes, whose files do not give it.
const SYNTHETIC_SIDE: u32 = 800;
/// Between OpenGL's camera axes and OpenCV's, either way.
const FLIP: DMat3 = DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0));
const OPENCV: [&str; 8] = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"];
const FISHEYE: [&str; 4] = ["k1", "k2", "k3", "k4"];

/// A frame's keys, and behind them the file's.
struct Keys<'a>([&'a Object; 2]);

impl Keys<'_> {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.iter().find_map(|keys| keys.get(key)).filter(|it| !it.is_null());
        value.map(T::deserialize).transpose().map_err(|cause| Error::invalid(cause).at(key))
    }

    fn need<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| invalid!("the camera has no {key}"))
    }

    fn size(&self, [width, height]: [&str; 2]) -> Result<Size> {
        let [width, height]: [f64; 2] = [self.need(width)?, self.need(height)?];
        ensure!(
            width.fract() == 0.0 && height.fract() == 0.0,
            "the image's size {width} x {height} is not in whole pixels"
        );
        Size::from_wide(width as u64, height as u64)
    }

    /// Three or four rows.
    fn matrix(&self, key: &str) -> Result<DAffine3> {
        let (mut rows, last) = (self.need::<Vec<[f64; 4]>>(key)?, [0.0, 0.0, 0.0, 1.0]);
        rows.extend((rows.len() == 3).then_some(last));
        let rows = <[_; 4]>::try_from(rows)
            .map_err(|rows| invalid!("{key} has {} rows, not 4", rows.len()))?;
        let is_affine = rows[3].iter().zip(last).all(|(found, right)| (found - right).abs() < 1e-5);
        ensure!(is_affine, "the last row of {key} is not 0, 0, 0, 1: is it transposed?");
        Ok(DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose()))
    }

    fn distortion(&self, usual_model: &str) -> Result<Distortion> {
        let model = self.get::<String>("camera_model")?.unwrap_or(usual_model.into());
        let mut all = [0.0; 8];
        for (value, key) in all.iter_mut().zip(OPENCV) {
            *value = self.get(key)?.unwrap_or(0.0);
        }
        let [k1, k2, p1, p2, k3, k4, ..] = all;
        if model == "OPENCV_FISHEYE" || self.get("is_fisheye")? == Some(true) {
            ensure!([p1, p2] == [0.0; 2], "a fisheye lens has no p1 and p2");
            return Ok(Distortion::Fisheye([k1, k2, k3, k4]));
        }
        let is_known =
            ["SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV"]
                .contains(&model.as_str());
        ensure!(is_known, "the camera model {} is not supported", text::quoted(&model));
        // NeRF's programs do not agree on what these mean in any other model.
        ensure!(
            model == "FULL_OPENCV" || all[5..] == [0.0; 3],
            "k4 to k6 need the camera_model FULL_OPENCV or OPENCV_FISHEYE"
        );
        Ok(Distortion::OpenCv(all))
    }
}

pub(super) fn read_single(file: &Object, warnings: &mut Vec<String>) -> Result<CalibratedCamera> {
    const KNOWN: [&str; 11] = [
        "fx",
        "fy",
        "cx",
        "cy",
        "width",
        "height",
        "world_to_camera",
        "near",
        "far",
        "camera_model",
        "is_fisheye",
    ];
    let unknown =
        file.keys().filter(|key| !KNOWN.contains(&key.as_str()) && !OPENCV.contains(&key.as_str()));
    warnings.extend(unknown.map(|key| format!("the key {} is ignored", text::quoted(key))));
    let keys = Keys([file; 2]);
    let pair = |x, y| Ok::<_, Error>(DVec2::new(keys.need(x)?, keys.need(y)?));
    CalibratedCamera::new(
        keys.size(["width", "height"])?,
        pair("fx", "fy")?,
        pair("cx", "cy")?,
        keys.matrix("world_to_camera")?,
    )?
    .with_distortion(keys.distortion("FULL_OPENCV")?)?
    .with_planes(keys.get("near")?, keys.get("far")?)
}

pub(super) fn read_frames(
    file: &Object,
    size: Option<Size>,
    warnings: &mut Vec<String>,
) -> Result<Vec<CalibratedCamera>> {
    if file.contains_key("applied_transform") {
        warnings.push("applied_transform is ignored: the poses are taken as they stand".into());
    }
    let usual = size.map_or_else(|| Size::new(SYNTHETIC_SIDE, SYNTHETIC_SIDE), Ok)?;
    let frames: Vec<Object> = Keys([file; 2]).need("frames")?;
    let read = |(number, frame)| {
        read_frame(&Keys([frame, file]), usual)
            .map_err(|cause| cause.at(format_args!("frame {number}")))
    };
    frames.iter().enumerate().map(read).collect()
}

fn read_frame(keys: &Keys, usual: Size) -> Result<CalibratedCamera> {
    let is_sized = keys.get::<f64>("w")?.is_some();
    ensure!(
        is_sized || keys.get::<f64>("fl_x")?.is_none(),
        "it has fl_x in pixels, but no w and h"
    );
    let size = if is_sized { keys.size(["w", "h"])? } else { usual };
    let half = DVec2::new(size.width().into(), size.height().into()) / 2.0;
    let focal = |length, angle, half: f64| -> Result<Option<f64>> {
        Ok(keys.get(length)?.or(keys.get::<f64>(angle)?.map(|angle| half / libm::tan(angle / 2.0))))
    };
    let (fx, fy) =
        (focal("fl_x", "camera_angle_x", half.x)?, focal("fl_y", "camera_angle_y", half.y)?);
    let (fx, fy) =
        fx.or(fy).zip(fy.or(fx)).ok_or_else(|| invalid!("it has no fl_x and no camera_angle_x"))?;
    let centre = DVec2::new(keys.get("cx")?.unwrap_or(half.x), keys.get("cy")?.unwrap_or(half.y));
    // A camera that was scaled with its scene in Blender sees the same.
    let DAffine3 { matrix3, translation } = keys.matrix("transform_matrix")?;
    let to_world =
        DAffine3::from_mat3_translation(matrix3 / matrix3.z_axis.length() * FLIP, translation);
    CalibratedCamera::new(size, DVec2::new(fx, fy), centre, to_world.inverse())?
        .with_distortion(keys.distortion("OPENCV")?)
}

fn intrinsics(camera: &CalibratedCamera) -> Value {
    let (size, focal, centre) = (camera.size(), camera.focal(), camera.principal_point());
    let mut keys = json!({
        "camera_model": camera.model(), "w": size.width(), "h": size.height(),
        "fl_x": focal.x, "fl_y": focal.y, "cx": centre.x, "cy": centre.y,
        "camera_angle_x": 2.0 * libm::atan(f64::from(size.width()) / 2.0 / focal.x),
    });
    let names = if camera.model() == "OPENCV_FISHEYE" { &FISHEYE[..] } else { &OPENCV };
    names.iter().zip(camera.coefficients()).for_each(|(&name, value)| keys[name] = value.into());
    keys
}

/// Intrinsics stand at the top if all views share them, since the oldest readers look only there.
pub(super) fn stage(path: &Path, views: &[(CalibratedCamera, PathBuf)]) -> Result<Outputs> {
    let shared = views
        .first()
        .map(|(camera, _)| intrinsics(camera))
        .filter(|first| views.iter().all(|(it, _)| intrinsics(it) == *first));
    let folder = path::absolute(path)?.with_file_name("");
    let frame = |(camera, image): &(CalibratedCamera, PathBuf)| {
        let mut frame = if shared.is_some() { json!({}) } else { intrinsics(camera) };
        let to_world = camera.world_to_camera().inverse() * DAffine3::from_mat3(FLIP);
        let image = path::absolute(image)?;
        let image = pathdiff::diff_paths(&image, &folder).unwrap_or(image);
        frame["file_path"] = image.to_string_lossy().replace(path::MAIN_SEPARATOR, "/").into();
        frame["transform_matrix"] = json!(DMat4::from(to_world).transpose().to_cols_array_2d());
        Ok(frame)
    };
    let frames = views.iter().map(frame).collect::<Result<Vec<_>>>()?;
    let (mut file, mut outputs) = (shared.unwrap_or(json!({})), Outputs::new());
    file["frames"] = frames.into();
    outputs.file(path, |out| writeln!(out, "{file:#}")).map(|()| outputs)
}
