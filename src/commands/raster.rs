//! `lanepipe raster`

use anyhow::Result;
use lanepipe_device::Device;
use lanepipe_raster::{Outputs, Rasterizer, StandardShader, heat_map};
use lanepipe_scenes::{Size, Tables};
use lanepipe_shading::ShadeMode;

use crate::options::{
    CameraArgs, DeviceArgs, Frame, Images, LookArgs, OutputArgs, PictureFormat, RasterArgs,
    SceneArgs, Shade, TurntableArgs,
};
use lanepipe_console::progress;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// What the picture shows; overdraw is a heat map of the triangles that cover each pixel
    #[arg(long, default_value = "lit", value_parser = Shade::parser("overdraw"))]
    shade: Shade,
    #[command(flatten)]
    raster: RasterArgs,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    turntable: TurntableArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.outputs.check(&args.turntable)?;
    let device = args.device.open()?;
    let scene = args.look.load(&args.scene)?;
    let (frames, size) = args.turntable.frames(&args.camera, &scene)?;
    args.outputs.check(&args.turntable)?;
    let tables = args.look.tables(&scene)?;
    args.device.run(device, |device| draw(&args, device, &tables, &frames, size))
}

fn draw(args: &Args, device: &Device, tables: &Tables, frames: &[Frame], size: Size) -> Result<()> {
    let mode = if let Shade::Surface(mode) = args.shade { mode } else { ShadeMode::Lit };
    let shader = StandardShader::new(mode, args.look.backdrop());
    let options = args.raster.options().outputs(wanted(args));
    let mut rasterizer = Rasterizer::new(device, tables)?;
    let bar = progress(frames.len() as u64, "drawing");
    for frame in frames {
        let drawn = rasterizer.draw_with(&shader, &frame.camera.view(size), &options)?;
        let (heat, most) = heat_map(&drawn.overdraw);
        let heat_bytes: Vec<_> = heat.iter().map(|color| color.to_srgba8()).collect();
        let (srgba8, linear) =
            if heat.is_empty() { (&drawn.color, &drawn.linear) } else { (&heat_bytes, &heat) };
        let images = Images {
            srgba8,
            linear,
            ids: &drawn.ids,
            depth: &drawn.depth,
            barycentrics: &drawn.barycentrics,
        };
        bar.suspend(|| {
            if !heat.is_empty() {
                note!("the brightest pixel is covered by {most} triangles");
            }
            args.outputs.write(frame, size, &images)
        })?;
        bar.inc(1);
    }
    Ok(())
}

fn wanted(Args { outputs, shade, .. }: &Args) -> Outputs {
    let mut wanted = match outputs.picture_format() {
        None => Outputs::empty(),
        Some(_) if *shade == Shade::Heat => Outputs::OVERDRAW,
        Some(PictureFormat::Png) => Outputs::COLOR,
        Some(PictureFormat::Exr) => Outputs::LINEAR,
    };
    wanted.set(Outputs::IDS, outputs.ids.is_some());
    wanted.set(Outputs::DEPTH, outputs.depth.is_some());
    wanted.set(Outputs::BARYCENTRICS, outputs.barycentrics.is_some());
    wanted
}
