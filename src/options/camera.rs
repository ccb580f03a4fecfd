//! Where the camera stands, and how large its picture is.

use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::DVec3;
use lanepipe_scenes::{Camera, CameraFile, CameraOverrides, Scene, Size};

/// The image size when neither `--size` nor a camera file gives one.
pub const DEFAULT_SIZE: Size = Size::FULL_HD;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArgs {
    /// A camera file [default: the scene's own camera, else one that frames it]
    #[arg(long, value_name = "F.json")]
    pub camera: Option<PathBuf>,
    /// The image size [default: the camera file's, else 1920x1080]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    /// Where the camera is
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    pub target: Option<DVec3>,
    /// Its vertical field of view
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    pub fov: Option<f32>,
}

impl CameraArgs {
    /// The camera and the image size for one picture of `scene`.
    pub fn choose(&self, scene: &Scene) -> Result<(Camera, Size)> {
        self.choose_for(scene, false, DEFAULT_SIZE)
    }

    /// The same for a camera that may circle the scene, with another default size.
    pub fn choose_for(
        &self,
        scene: &Scene,
        turntable: bool,
        usual: Size,
    ) -> Result<(Camera, Size)> {
        let load = |path| CameraFile::load_relative(path, scene.origin());
        self.adjust(self.camera.as_deref().map(load).transpose()?, scene, scene, turntable, usual)
    }

    /// The same once the camera file has been read, for a camera that is fitted to `framed`.
    pub fn adjust(
        &self,
        file: Option<CameraFile>,
        scene: &Scene,
        framed: &Scene,
        turntable: bool,
        usual: Size,
    ) -> Result<(Camera, Size)> {
        let [eye, target] =
            [self.eye, self.target].map(|point| Some((point? - scene.origin()).as_vec3()));
        let size = self.size.or(file.and_then(|file| file.size)).unwrap_or(usual);
        let mut wishes = CameraOverrides::default();
        (wishes.eye, wishes.target, wishes.yfov_deg) = (eye, target, self.fov);
        wishes.turntable = turntable;
        let camera = Camera::choose(framed, size.aspect(), file.map(|file| file.camera), wishes);
        Ok((camera.context("--eye, --target or --fov")?, size))
    }
}

fn parse_point(text: &str) -> Result<DVec3, &'static str> {
    let point = super::numbers(text).ok().map(DVec3::from_array);
    point
        .filter(|point| point.as_vec3().is_finite())
        .ok_or("write three finite numbers, such as 0,1.5,-4")
}
