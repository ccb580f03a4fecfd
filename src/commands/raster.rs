//! `lanepipe raster`

use anyhow::{Result, ensure};
use lanepipe_device::Device;
use lanepipe_raster::{Outputs, Rasterizer, StandardShader, heat_map};
use lanepipe_scenes::Tables;
use lanepipe_shading::{Rgba, ShadeMode};

use crate::options::{
    CameraArgs, DeviceArgs, Frame, FrameArgs, Images, LookArgs, OutputArgs, PictureFormat,
    RasterArgs, SceneArgs, Sequence, Shade, ViewArgs, side_by_side, with_many_views,
};
use lanepipe_console::{ProgressBar, progress};

#[derive(clap::Args)]
#[command(mut_args(with_many_views))]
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
    frames: FrameArgs,
    #[command(flatten)]
    views: ViewArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.outputs.check(&args.frames.first())?;
    let devices = args.device.open_all()?;
    let scene = args.look.load(&args.scene)?;
    let mut sequence =
        Sequence::new((&args.frames, &args.views), &args.scene, &args.camera, &scene)?;
    ensure!(
        !sequence.has_distortion(),
        "--camera has lens distortion, which raster cannot apply: use trace"
    );
    let poses = sequence.prepare(&args.outputs, &args.views)?;
    let tables = args.look.tables(&scene)?;
    if devices.len() > 1 && sequence.frames.len() == 1 {
        note!("one frame is drawn by one card: --frames would give the others work");
    }
    args.device.run_all(&devices, |devices| {
        let bar = progress(sequence.frames.len() as u64, "drawing");
        let turns = devices.iter().enumerate().take(sequence.frames.len());
        side_by_side(turns, |(turn, device)| {
            let frames = sequence.frames.iter().skip(turn).step_by(devices.len());
            draw(&args, device, &tables, &sequence, frames, &bar)
        })
        .map(drop)
    })?;
    Ok(poses.commit()?)
}

fn draw<'a>(
    args: &Args,
    device: &Device,
    tables: &Tables,
    sequence: &Sequence,
    frames: impl Iterator<Item = &'a Frame>,
    bar: &ProgressBar,
) -> Result<()> {
    let mode = if let Shade::Surface(mode) = args.shade { mode } else { ShadeMode::Lit };
    let shader = match args.outputs.picture_format() {
        Some(PictureFormat::Exr) => StandardShader::new(mode, Rgba::default()).raw(),
        _ => StandardShader::new(mode, args.look.backdrop()).tone_map(args.outputs.tone_map()),
    };
    let shader = shader.hides_environment(args.look.hides_environment());
    let options = args.raster.options().outputs(wanted(args));
    let mut rasterizer = Rasterizer::new(device, tables)?;

    for frame in frames {
        let shot = sequence.set_up(frame, tables, rasterizer.geometry_mut())?;
        let geometry = rasterizer.geometry_mut().clone();
        let drawn = rasterizer.draw_with(&shader, &shot.view, &options.lens(shot.lens))?;
        let surfaces = args.outputs.surfaces(&geometry, &shot, &drawn.ids)?;
        let premultiplied =
            Vec::from_iter(drawn.linear.iter().map(|it| Rgba::new(it.rgb * it.alpha, it.alpha)));
        let (heat, most) = heat_map(&drawn.overdraw);
        let heat_bytes: Vec<_> = heat.iter().map(|color| color.to_srgba8()).collect();
        let (srgba8, linear) =
            if heat.is_empty() { (&drawn.color, &premultiplied) } else { (&heat_bytes, &heat) };
        let images = Images {
            srgba8,
            linear,
            ids: &drawn.ids,
            depth: &drawn.depth,
            barycentrics: &drawn.barycentrics,
            surfaces: surfaces.as_ref(),
        };
        bar.suspend(|| {
            if !heat.is_empty() {
                note!("the brightest pixel is covered by {most} triangles");
            }
            args.outputs.write(frame, (sequence.scene, shot.size), &images)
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
    wanted.set(Outputs::IDS, outputs.needs_ids());
    wanted.set(Outputs::DEPTH, outputs.depth.is_some());
    wanted.set(Outputs::BARYCENTRICS, outputs.barycentrics.is_some());
    wanted
}
