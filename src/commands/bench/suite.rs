//! `lanepipe bench suite`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lanepipe_benches::manifest::{self, Entry};
use lanepipe_benches::suite::{self, Benchmark, Options};
use lanepipe_benches::{Bencher, report};
use lanepipe_scenes::CameraFile;
use lanepipe_scenes::output::note_input;

use super::task::Parsed;
use crate::options::{DeviceArgs, ending_in};

#[derive(clap::Args)]
pub struct Args {
    /// Where the run is recorded
    #[arg(short, long, value_name = "RUN.json", value_parser = ending_in(&["json"]))]
    #[arg(required_unless_present = "list")]
    output: Option<PathBuf>,
    /// Add the cases and the policy of this manifest
    #[arg(long, value_name = "F.toml")]
    manifest: Vec<PathBuf>,
    /// Leave out the built-in cases
    #[arg(long, requires = "manifest")]
    no_builtin: bool,
    /// Make the built-in cases large enough to load a card
    #[arg(long, conflicts_with = "no_builtin")]
    large: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut entries = if args.no_builtin { Vec::new() } else { manifest::builtin(args.large) };
    let mut policy = Vec::new();
    for path in &args.manifest {
        let manifest = manifest::load(path)?;
        entries.extend(manifest.cases);
        policy.extend(manifest.policy);
    }
    ensure!(!entries.is_empty(), "--no-builtin: the manifests have no [[case]]");
    let (options, output) = (&args.options, args.output.as_deref());
    // Cameras are read as their cases run, which is too late to refuse an output.
    let parsed = entries.iter().filter_map(|entry| Parsed::new(entry).ok());
    parsed.for_each(|parsed| parsed.camera_file().into_iter().for_each(note_input));
    entries.retain(|entry| entry.name.contains(options.only.as_deref().unwrap_or_default()));
    let benchmarks = entries.into_iter().map(benchmark).collect::<Result<Vec<_>>>()?;
    let Some(benchmarks) = suite::prepare(&benchmarks, options, output)? else { return Ok(()) };

    let record = |device: &_| suite::record(&benchmarks, options, device);
    let (mut run, timeline) = args.device.run(args.device.open()?, record)?;
    run.policy = policy;
    suite::save(&run, output, &timeline, options)?;
    report::text::run(&run, false).iter().try_for_each(|line| say!("{line}"))
}

/// The scene is loaded anew for each call, so that only one is in memory at a time.
fn benchmark(entry: Entry) -> Result<Benchmark<'static>> {
    let parsed = Parsed::new(&entry).with_context(|| format!("case {:?}", entry.name))?;
    let (definition, name) = (entry.definition(), entry.name);
    let body = move |bench: &mut Bencher| {
        let task = parsed.load()?;
        if let Some(path) = parsed.camera_file() {
            let camera = CameraFile::load_relative(path, task.scene.origin())?;
            bench.input("camera", camera.to_json().as_bytes());
        }
        bench.task(&task)
    };
    Ok(Benchmark { name, definition, body: Box::new(body) })
}
