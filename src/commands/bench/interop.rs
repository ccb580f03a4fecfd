//! `lanepipe bench interop`

use std::path::PathBuf;

use anyhow::{Context, Result};
use lanepipe_benches::report::or_dash;
use lanepipe_benches::run::Machine;
use lanepipe_benches::timing::Timing;
use lanepipe_device::Gpu;
use lanepipe_scenes::{Tables, UpAxis};
use lanepipe_viewer::gl::interop::Interop;
use serde_json::{Map, json};

use super::RunsArgs;
use crate::options::{CameraArgs, SceneArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The scene to draw
    #[arg(default_value = "builtin:showcase")]
    scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    runs: RunsArgs,
    /// Only a card shares buffers with OpenGL
    #[arg(long, value_parser = ["auto", "cuda"], hide = true)]
    device: Option<String>,
    #[command(flatten)]
    camera: CameraArgs,
}

pub fn run(args: Args) -> Result<()> {
    let card = Gpu::cuda().context("GL interop needs a card")?;
    let interop = Interop::open(&card)?;
    let scene = SceneArgs::new(args.scene, UpAxis::Y).load()?;
    let (camera, size) = args.camera.choose(&scene)?;
    let times = interop.time(&Tables::new(&scene)?, camera, size, args.runs.repeats().most)?;
    let times = times.iter().map(|(name, times)| (*name, Timing::of(times)));
    let machine = Machine::of(&card.into());
    if args.json {
        let times = Map::from_iter(times.map(|(name, timing)| (name.to_owned(), json!(timing))));
        return say_json!(
            "{:#}",
            json!({ "device": machine, "size": [size.width(), size.height()], "times": times })
        );
    }
    say!("{size} on {}, until both the card and OpenGL are idle", machine.describe())?;
    times.into_iter().try_for_each(|(name, timing)| say!("{name:<32}{:>13}", or_dash(timing)))
}
