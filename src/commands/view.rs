//! `lanepipe view`

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum;
use lanepipe_device::Choice;
use lanepipe_scenes::Size;
use lanepipe_viewer::{Look, Mode, Moment, Opening, Present};

use crate::options::{CameraArgs, DeviceArgs, LookArgs, SceneArgs};
use lanepipe_console::{printable, write_note};

#[derive(clap::Args)]
#[command(mut_arg("size", |size| size.help("The window's size [default: the camera file's, else 1280x720]")))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// What it shows first
    #[arg(long, value_enum, default_value_t = FirstMode::Raster)]
    mode: FirstMode,
    /// How frames reach the screen; auto takes GL interop on cuda, and else pixels
    #[arg(long, value_enum, default_value_t = PresentChoice::Auto)]
    present: PresentChoice,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FirstMode {
    Raster,
    Ao,
    Path,
    Voxels,
}

#[derive(Clone, Copy, ValueEnum)]
enum PresentChoice {
    Auto,
    Gl,
    Pixels,
}

pub fn run(Args { scene: source, mode, present, camera, look, device }: Args) -> Result<()> {
    lanepipe_viewer::run(|| {
        let falls_back = device.device.kind() == Choice::Auto;
        let (device, scene) = (device.open()?, look.load(&source)?);
        let (camera, size) = camera.choose_for(&scene, false, Size::new(1280, 720)?)?;
        let moment = source.animation(&scene)?.map(|it| Moment::of(&scene, &it, source.start()));
        Ok(Opening {
            moment,
            path: source.scene,
            scene,
            camera,
            size,
            mode: [Mode::Raster, Mode::Occlusion, Mode::Path, Mode::Voxels][mode as usize],
            look: Look {
                lighting: look.lighting,
                exposure: look.exposure,
                backdrop: look.backdrop(),
                hides_environment: look.hides_environment(),
            },
            device,
            falls_back,
            present: [Present::Auto, Present::Gl, Present::Pixels][present as usize],
            load: Arc::new(move |path: &Path| look.load(&SceneArgs::new(path.into(), source.up))),
            tell: |line| write_note(format_args!("{}", printable(line))),
        })
    })
}
