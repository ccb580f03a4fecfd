//! `lanepipe demo`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use lanepipe_device::Device;
use lanepipe_raster::{Options, Rasterizer, Samples};
use lanepipe_raytrace::render::{Mode, Renderer, Settings};
use lanepipe_raytrace::{Builder, Bvh};
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{Camera, Scene, Size, Tables};
use lanepipe_voxel::{Grid, MaterialColor, RayMarcher};

use crate::options::DeviceArgs;

const PATH_SAMPLES: u32 = 24;
const VOXELS: u32 = 96;

type Draw = fn(&Device, &Scene, Camera, Size) -> Result<Vec<u32>>;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the three pictures
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    /// Their size
    #[arg(long, value_name = "WxH", default_value = "640x360")]
    size: Size,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(Args { output, size, device }: Args) -> Result<()> {
    let pictures: [(_, _, _, Draw); 3] = [
        ("raster", "showcase", "rasterized with 4 samples".to_owned(), rasterize),
        ("path", "showcase", format!("path traced with {PATH_SAMPLES} samples"), trace),
        ("voxels", "knot", format!("voxelized at {VOXELS}^3 and ray marched"), voxelize),
    ];
    let path = |name: &str| output.join(format!("lanepipe-{name}.png"));
    Outputs::check(pictures.iter().map(|picture| path(picture.0)))?;
    device.run(device.open()?, |device| {
        for (name, builtin, how, draw) in &pictures {
            let scene = Scene::load(format!("builtin:{builtin}"))?;
            let camera = scene.camera().unwrap_or_else(|| Camera::framing(&scene, size.aspect()));
            let start = Instant::now();
            let pixels = draw(device, &scene, camera, size)?;
            let (milliseconds, triangles) =
                (start.elapsed().as_secs_f64() * 1e3, scene.triangle_count());
            let mut files = Outputs::new();
            files.png(path(name), size, &pixels)?;
            files.commit()?;
            say!("{}: {triangles} triangles {how} in {milliseconds:.0} ms", path(name).display())?;
        }
        Ok(())
    })
}

fn rasterize(device: &Device, scene: &Scene, camera: Camera, size: Size) -> Result<Vec<u32>> {
    let (tables, options) = (Tables::new(scene)?, Options::default().samples(Samples::Four));
    Ok(Rasterizer::new(device, &tables)?.draw(&camera.view(size), &options)?.color.clone())
}

fn trace(device: &Device, scene: &Scene, camera: Camera, size: Size) -> Result<Vec<u32>> {
    let tables = Tables::new(scene)?;
    let mut renderer = Renderer::new(&tables, Bvh::build(device, scene, Builder::Sah)?)?;
    let mut settings = Settings::new(Mode::Path);
    // With so few samples, caustics would be specks.
    settings.clamp = Some(4.0);
    renderer.start(&camera.view(size), &settings)?;
    renderer.add_samples(PATH_SAMPLES)?;
    Ok(renderer.read_srgba8()?)
}

fn voxelize(device: &Device, scene: &Scene, camera: Camera, size: Size) -> Result<Vec<u32>> {
    let (tables, grid) = (Tables::new(scene)?, Grid::around(scene.bounds(), [VOXELS; 3])?);
    let mut marcher =
        RayMarcher::shaded(device, &tables, &grid, Default::default(), &MaterialColor)?;
    Ok(marcher.draw(&camera, size)?.to_vec())
}
