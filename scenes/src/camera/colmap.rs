//! COLMAP's models. It reads `cameras` and `images` as text or binary, and writes them as text.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use glam::{DAffine3, DQuat, DVec2, DVec3};
use lanepipe_shading::Distortion;

use super::CalibratedCamera;
use crate::error::{ensure, invalid};
use crate::formats::{read_file, text};
use crate::output::Outputs;
use crate::{Result, Size};

/// By their numbers: the name, the parameters, and whether the first of those is both focal lengths.
const MODELS: [(&str, usize, bool); 11] = [
    ("SIMPLE_PINHOLE", 3, true),
    ("PINHOLE", 4, false),
    ("SIMPLE_RADIAL", 4, true),
    ("RADIAL", 5, true),
    ("OPENCV", 8, false),
    ("OPENCV_FISHEYE", 8, false),
    ("FULL_OPENCV", 12, false),
    ("FOV", 5, false),
    ("SIMPLE_RADIAL_FISHEYE", 4, true),
    ("RADIAL_FISHEYE", 5, true),
    ("THIN_PRISM_FISHEYE", 12, false),
];

struct Intrinsics {
    model: String,
    size: [u64; 2],
    parameters: Vec<f64>,
}

struct Image {
    name: String,
    camera: u32,
    /// The quaternion's w, x, y and z, and the translation.
    pose: [f64; 7],
}

type Model = (BTreeMap<u32, Intrinsics>, Vec<Image>);

pub(super) fn read(folder: &Path) -> Result<Vec<CalibratedCamera>> {
    let places = ["", "sparse/0", "sparse", "0"].map(|it| folder.join(it));
    let found = places
        .iter()
        .flat_map(|it| ["bin", "txt"].map(|kind| (it, kind)))
        .find(|(place, kind)| place.join(format!("cameras.{kind}")).exists());
    let (place, kind) = found.ok_or_else(|| {
        invalid!(
            "the folder has no COLMAP model: no cameras.bin or cameras.txt, also not in sparse/0"
        )
    })?;
    let file = |name: &str| {
        read_file(&place.join(format!("{name}.{kind}")))
            .map_err(|cause| cause.at(format_args!("{name}.{kind}")))
    };
    let parse = if kind == "bin" { parse_binary } else { parse_text };
    let (cameras, mut images) = parse(&file("cameras")?, &file("images")?)?;
    images.sort_by(|a, b| a.name.cmp(&b.name));
    let camera = |image: &Image| {
        let intrinsics = cameras
            .get(&image.camera)
            .ok_or_else(|| invalid!("there is no camera {}", image.camera));
        intrinsics
            .and_then(|it| it.posed(image.pose))
            .map_err(|cause| cause.at(format_args!("image {}", text::quoted(&image.name))))
    };
    images.iter().map(camera).collect()
}

impl Intrinsics {
    fn posed(&self, [w, x, y, z, translation @ ..]: [f64; 7]) -> Result<CalibratedCamera> {
        let is_supported =
            |name: &str| name == self.model && !["FOV", "THIN_PRISM_FISHEYE"].contains(&name);
        let model = MODELS.iter().find(|(name, ..)| is_supported(name));
        let &(name, count, has_one_focal) = model.ok_or_else(|| {
            invalid!("the camera model {} is not supported", text::quoted(&self.model))
        })?;
        ensure!(
            self.parameters.len() == count,
            "a {name} camera has {count} parameters, not {}",
            self.parameters.len()
        );
        let all =
            [&self.parameters[..usize::from(has_one_focal)], &self.parameters, &[0.0; 8]].concat();
        let coefficient = |index: usize| all[4 + index] as f32;
        let distortion = if name.ends_with("FISHEYE") {
            Distortion::Fisheye(std::array::from_fn(coefficient))
        } else {
            Distortion::OpenCv(std::array::from_fn(coefficient))
        };
        let pose = DAffine3::from_rotation_translation(
            DQuat::from_xyzw(x, y, z, w).normalize(),
            translation.into(),
        );
        CalibratedCamera::new(
            Size::from_wide(self.size[0], self.size[1])?,
            DVec2::from_slice(&all),
            DVec2::from_slice(&all[2..]),
            pose,
        )?
        .with_distortion(distortion)
    }
}

/// Reads each line that has content.
fn each_line(name: &str, bytes: &[u8], mut read: impl FnMut(&[&str]) -> Option<()>) -> Result<()> {
    for (number, line) in (1..).zip(text::lines(&text::decode(bytes))) {
        let words = Vec::from_iter(line.split_whitespace());
        if words.first().is_some_and(|first| !first.starts_with('#')) {
            read(&words).ok_or_else(|| {
                invalid!("{name}, line {number}: {} is not in COLMAP's format", text::quoted(line))
            })?;
        }
    }
    Ok(())
}

fn parse_text(cameras_text: &[u8], images_text: &[u8]) -> Result<Model> {
    let numbers =
        |words: &[&str]| words.iter().map(|it| it.parse().ok()).collect::<Option<Vec<f64>>>();
    let (mut cameras, mut images) = Model::default();
    each_line("cameras.txt", cameras_text, |words| {
        let [id, model, width, height, rest @ ..] = words else { return None };
        let size = [width.parse().ok()?, height.parse().ok()?];
        cameras.insert(
            id.parse().ok()?,
            Intrinsics { model: model.to_string(), size, parameters: numbers(rest)? },
        );
        Some(())
    })?;
    each_line("images.txt", images_text, |words| {
        // An image's second line lists its points. If that is blank, editors and scripts often drop it.
        if !words.len().is_multiple_of(3) || numbers(words).is_none() {
            let (pose, camera) =
                (numbers(words.get(1..8)?)?.try_into().ok()?, words.get(8)?.parse().ok()?);
            images.push(Image { name: words.get(9).map(|_| words[9..].join(" "))?, camera, pose });
        }
        Some(())
    })?;
    Ok((cameras, images))
}

/// A binary file's name, and what is left of it.
struct Reader<'a>(&'static str, &'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.1.split_off(..len).ok_or_else(|| invalid!("{} is truncated", self.0))
    }

    fn next<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }
}

fn parse_binary(cameras_bytes: &[u8], images_bytes: &[u8]) -> Result<Model> {
    const POINT_BYTES: usize = 24;
    let ((mut cameras, mut images), mut file) =
        (Model::default(), Reader("cameras.bin", cameras_bytes));
    for _ in 0..file.next::<u64>()? {
        let ([id, number], size): ([u32; 2], _) = (file.next()?, file.next()?);
        let &(model, count, _) = MODELS
            .get(number as usize)
            .ok_or_else(|| invalid!("the camera model number {number} is not supported"))?;
        let parameters = (0..count).map(|_| file.next()).collect::<Result<_>>()?;
        cameras.insert(id, Intrinsics { model: model.into(), size, parameters });
    }
    let mut file = Reader("images.bin", images_bytes);
    for _ in 0..file.next::<u64>()? {
        let (_id, pose, camera): (u32, _, _) = (file.next()?, file.next()?, file.next()?);
        let len = file.1.iter().take_while(|&&byte| byte != 0).count();
        images.push(Image {
            name: String::from_utf8_lossy(&file.take(len + 1)?[..len]).into(),
            camera,
            pose,
        });
        let points = file.next::<u64>()?;
        file.take((points as usize).saturating_mul(POINT_BYTES))?;
    }
    Ok((cameras, images))
}

pub(super) fn stage(folder: &Path, views: &[(CalibratedCamera, PathBuf)]) -> Result<Outputs> {
    // An empty list of points is what this function leaves.
    let holds_points = |name| std::fs::metadata(folder.join(name)).is_ok_and(|it| it.len() > 0);
    ensure!(
        !["points3D.txt", "points3D.bin", "cameras.bin"].into_iter().any(holds_points),
        "{} holds a reconstruction, which would be lost: name another folder",
        folder.display()
    );
    let (mut cameras, mut images) = (BTreeMap::new(), String::new());
    for (id, (camera, image)) in (1..).zip(views) {
        let name = image.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            !name.contains(char::is_whitespace),
            "COLMAP cannot read an image name with a space, as {} has",
            text::quoted(&name)
        );
        let (size, [fx, fy], [cx, cy]) =
            (camera.size(), camera.focal().to_array(), camera.principal_point().to_array());
        let coefficients =
            String::from_iter(camera.coefficients().iter().map(|it| format!(" {it}")));
        let line = format!(
            "{} {} {} {fx} {fy} {cx} {cy}{coefficients}",
            camera.model(),
            size.width(),
            size.height()
        );
        let (next, pose) = (cameras.len() + 1, camera.world_to_camera());
        let number = *cameras.entry(line).or_insert(next);
        let ([x, y, z, w], DVec3 { x: tx, y: ty, z: tz }) =
            (DQuat::from_mat3(&pose.matrix3).to_array(), pose.translation);
        images += &format!("{id} {w} {x} {y} {z} {tx} {ty} {tz} {number} {name}\n\n");
    }
    crate::error::in_file(folder, || Ok(std::fs::create_dir_all(folder)?))?;
    let mut outputs = Outputs::new();
    outputs.file(folder.join("cameras.txt"), |file| {
        cameras.iter().try_for_each(|(line, number)| writeln!(file, "{number} {line}"))
    })?;
    outputs.file(folder.join("images.txt"), |file| file.write_all(images.as_bytes()))?;
    outputs.file(folder.join("points3D.txt"), |_| Ok(())).map(|()| outputs)
}
