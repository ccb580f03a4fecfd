//! `lanepipe explain`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use lanepipe_device::Gpu;
use lanepipe_explain::story::Story;
use lanepipe_raytrace::Ray;
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{Scene, Tables};

use crate::options::{BvhChoice, CameraArgs, CullChoice, GridArgs, SceneArgs, ending_in, numbers};
use lanepipe_console::printable;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("subject").args(["pixel", "ray", "voxel"]).required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// Follow this pixel through the rasterizer; row 0 is the top
    #[arg(long, value_name = "X,Y", value_parser = numbers::<u32, 2>)]
    pixel: Option<[u32; 2]>,
    /// Follow the pixel's ray through the BVH, or with =OX,OY,OZ,TMIN,DX,DY,DZ,TMAX that ray
    #[arg(long, value_name = "RAY", require_equals = true, value_parser = numbers::<f64, 8>)]
    ray: Option<Option<[f64; 8]>>,
    /// Follow this voxel through the voxelizer
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<u32, 3>, conflicts_with_all = ["pixel", "ray"])]
    voxel: Option<[u32; 3]>,
    /// Also draw it as a slide
    #[arg(short = 'o', long, value_name = "F.svg", value_parser = ending_in(&["svg"]))]
    svg: Option<PathBuf>,
    /// The faces that the rasterizer leaves out
    #[arg(long, value_enum, default_value_t = CullChoice::Material)]
    cull: CullChoice,
    /// How the ray's tree is built
    #[arg(long, value_enum, default_value_t = BvhChoice::Sah)]
    bvh: BvhChoice,
    #[command(flatten)]
    grid: GridArgs,
    #[command(flatten)]
    camera: CameraArgs,
    /// Only the emulator reports what kernels do
    #[arg(long, value_parser = ["auto", "emu"], hide = true)]
    device: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    Outputs::check(&args.svg)?;
    let story = tell(&args, &args.scene.load()?.expanded()?)?;
    if let Some(path) = &args.svg {
        let mut files = Outputs::new();
        files.file(path, |file| file.write_all(story.to_svg().as_bytes()))?;
        files.commit()?;
    }
    say!("{story}")
}

fn tell(args: &Args, scene: &Scene) -> Result<Story> {
    let name = printable(&args.scene.scene.file_name().unwrap_or_default().to_string_lossy());
    let follow_ray = |ray| {
        let builder = args.bvh.builder(&Gpu::emu().into(), scene, 1);
        Ok(lanepipe_explain::ray(&name, scene, builder, ray)?)
    };
    if let Some(voxel) = args.voxel {
        let (tables, grid) = (Tables::new(scene)?, args.grid.grid(scene)?);
        return Ok(lanepipe_explain::voxel(&name, &tables, &grid, args.grid.mode(), voxel.into())?);
    }
    if let Some(Some(mut numbers)) = args.ray {
        (0..3).for_each(|axis| numbers[axis] -= scene.origin()[axis]);
        return follow_ray(bytemuck::cast(numbers.map(|number| number as f32)));
    }
    let [x, y] = args.pixel.context("--ray needs a --pixel, or the ray's eight numbers")?;
    let (camera, size) = args.camera.choose(scene)?;
    ensure!(x < size.width() && y < size.height(), "--pixel {x},{y} lies outside the {size} image");
    let view = camera.view(size);
    if args.ray.is_some() {
        let (origin, direction) = view.ray(x as f32 + 0.5, y as f32 + 0.5);
        return follow_ray(Ray::new(origin, direction));
    }
    Ok(lanepipe_explain::pixel(&name, &Tables::new(scene)?, &view, args.cull.into(), [x, y])?)
}
