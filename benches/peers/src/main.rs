//! Times the cpu path beside its peers, by turns in one process, and fails if their results disagree.

mod embree;
mod llvmpipe;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use lanepipe_benches::run::Machine;
use lanepipe_benches::timing::Timing;
use lanepipe_device::Device;
use lanepipe_raster::{Cull, NO_TRIANGLE, Options, Outputs, Rasterizer, Transparency};
use lanepipe_raytrace::sets::RaySet;
use lanepipe_raytrace::{Builder, Bvh, CpuBvh, Hit, Ray};
use lanepipe_scenes::{Camera, CameraFile, Scene, Size, Tables};

use self::embree::Embree;
use self::llvmpipe::Llvmpipe;

/// Peers round otherwise, and settle ties otherwise.
const LEAST_AGREEMENT: f64 = 0.99;

#[derive(Parser)]
struct Args {
    /// Each takes its camera from NAME.json beside it, if there is one
    #[arg(required = true)]
    scenes: Vec<PathBuf>,
    /// The image size
    #[arg(long, default_value = "1920x1080")]
    size: Size,
    /// How often each side is timed
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Leave out Embree
    #[arg(long)]
    only_raster: bool,
    /// Leave out llvmpipe
    #[arg(long, conflicts_with = "only_raster")]
    only_rays: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    println!("{}", Machine::of(&Device::Cpu).describe());
    for path in &args.scenes {
        let scene = Scene::load(path)?;
        let camera = camera_of(path, &scene, args.size)?;
        println!("{}: {} triangles", path.display(), scene.triangles().len());
        if !args.only_rays {
            raster(&args, &scene, camera)?;
        }
        if !args.only_raster {
            rays(&args, &scene, camera)?;
        }
    }
    Ok(())
}

fn camera_of(path: &Path, scene: &Scene, size: Size) -> Result<Camera> {
    let beside = path.with_extension("json");
    let file = beside.exists().then(|| CameraFile::load(beside)).transpose()?;
    Ok(Camera::choose(scene, size.aspect(), file.map(|file| file.camera), Default::default())?)
}

fn raster(args: &Args, scene: &Scene, camera: Camera) -> Result<()> {
    let (tables, view) = (Tables::new(scene)?, camera.view(args.size));
    let options = Options::default().cull(Cull::None).transparency(Transparency::Opaque);
    let options = options.outputs(Outputs::IDS | Outputs::DEPTH);
    let (mut ours, peer) =
        (Rasterizer::new(&Device::Cpu, &tables)?, Llvmpipe::new(scene, camera, args.size)?);
    race(
        "raster",
        "llvmpipe",
        args.runs,
        || Ok(ours.draw(&view, &options).map(drop)?),
        || peer.draw(),
    )?;

    let ids = &ours.draw(&view, &options)?.ids;
    for (side, ids) in [("lanepipe", ids), ("llvmpipe", &peer.ids())] {
        let covered = || ids.iter().filter(|&&id| id != NO_TRIANGLE);
        println!(
            "  {side} covers {} pixels with {} triangles",
            covered().count(),
            HashSet::<_>::from_iter(covered()).len()
        );
    }
    let either_covered = |&(&a, &b): &(&u32, &u32)| a & b != NO_TRIANGLE;
    agree(
        "ids with llvmpipe's",
        ids.iter().zip(&peer.ids()).filter(either_covered).map(|(a, b)| a == b),
    )?;

    let pixels = (0..view.height)
        .flat_map(|y| (0..view.width).map(move |x| (x as f32 + 0.5, y as f32 + 0.5)));
    let rays = Vec::from_iter(
        pixels.map(|(x, y)| view.ray(x, y)).map(|(from, along)| Ray::new(from, along)),
    );
    let hits = Bvh::build(&Device::Cpu, scene, Builder::Gpu)?.closest(&rays)?;
    agree("ids with the ray tracer's", ids.iter().zip(hits).map(|(&id, hit)| id == hit.id))
}

fn rays(args: &Args, scene: &Scene, camera: Camera) -> Result<()> {
    let build = || Bvh::build(&Device::Cpu, scene, Builder::Sah);
    let embree = Embree::load()?;
    race(
        "build",
        "Embree",
        args.runs,
        || Ok(build().map(drop)?),
        || embree.build(scene).map(drop),
    )?;

    let (bvh, peer) = (build()?, embree.build(scene)?);
    let Bvh::Cpu(ours) = &bvh else { bail!("the cpu's tree is a GPU's") };
    for set in RaySet::ALL {
        let rays = set.rays(&bvh, scene, &camera.view(args.size))?;
        let mut theirs = vec![Hit::MISS; rays.len()];
        if set == RaySet::Primary && (args.size.width() | args.size.height()).is_multiple_of(4) {
            let in_packets = || {
                peer.trace_image(&rays, args.size.width() as usize, &mut theirs);
                Ok(())
            };
            let hits =
                race_rays::<Hit>("primary, Embree's packets", args, ours, &rays, in_packets)?;
            agree(
                "hits with those packets'",
                hits.iter().zip(&theirs).map(|(a, b)| is_same_hit(a, b, scene)),
            )?;
        }
        let mut trace_theirs = || {
            peer.trace(&rays, set.is_any_hit(), &mut theirs);
            Ok(())
        };
        let name = format!("{set}, {} rays", rays.len());
        if set.is_any_hit() {
            let hits = race_rays::<u32>(&name, args, ours, &rays, &mut trace_theirs)?;
            let verdicts = hits.iter().zip(&theirs).map(|(&hit, it)| (hit != 0) == it.is_hit());
            agree("hits with Embree's", verdicts)?;
        } else {
            let hits = race_rays::<Hit>(&name, args, ours, &rays, &mut trace_theirs)?;
            let verdicts = hits.iter().zip(&theirs).map(|(a, b)| is_same_hit(a, b, scene));
            agree("t, u and v with Embree's", verdicts)?;
        }
    }
    Ok(())
}

/// Where faces coincide, either may be reported, and then only the distances compare.
fn is_same_hit(ours: &Hit, theirs: &Hit, scene: &Scene) -> bool {
    if !ours.is_hit() || !theirs.is_hit() {
        return ours.is_hit() == theirs.is_hit();
    }
    let weights_agree = (ours.u - theirs.u).abs().max((ours.v - theirs.v).abs()) < 1e-2;
    (ours.t - theirs.t).abs() <= 1e-5 * (ours.t + scene.bounds().diagonal())
        && (weights_agree || ours.id != theirs.id)
}

fn race_rays<A: lanepipe_raytrace::Answer>(
    name: &str,
    args: &Args,
    bvh: &CpuBvh,
    rays: &[Ray],
    peer: impl FnMut() -> Result<()>,
) -> Result<Vec<A>> {
    let mut answers = vec![A::zeroed(); rays.len()];
    let ours = || {
        bvh.answer(rays, &mut answers);
        Ok(())
    };
    race(name, "Embree", args.runs, ours, peer).map(|()| answers)
}

/// Takes turns, so that a slow spell of the machine falls on both. The first turn warms up.
fn race(
    name: &str,
    peer_name: &str,
    runs: u32,
    mut ours: impl FnMut() -> Result<()>,
    mut peer: impl FnMut() -> Result<()>,
) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..=runs {
        for (side, times) in
            [&mut ours as &mut dyn FnMut() -> _, &mut peer].into_iter().zip(&mut times)
        {
            let start = Instant::now();
            side()?;
            times.push(start.elapsed());
        }
    }
    let [ours, peer] = times.map(|times| Timing::of(&times[1..]).context("there were no runs"));
    let (ours, peer) = (ours?, peer?);
    println!(
        "  {name:<24} lanepipe {ours:>12}  {peer_name:<8} {peer:>12}  {:.2}x",
        peer.median_ms / ours.median_ms
    );
    Ok(())
}

fn agree(what: &str, verdicts: impl Iterator<Item = bool>) -> Result<()> {
    let (same, all) =
        verdicts.fold((0u64, 0u64), |(same, all), is_same| (same + u64::from(is_same), all + 1));
    let share = if all == 0 { 1.0 } else { same as f64 / all as f64 };
    println!("  agreement of {what}: {:.3}%", 100.0 * share);
    ensure!(share >= LEAST_AGREEMENT, "the agreement of {what} is too low");
    Ok(())
}
