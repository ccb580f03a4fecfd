//! `lanepipe bench`

mod card;
mod compare;
mod history;
#[cfg(feature = "viewer")]
mod interop;
mod intrinsics;
mod pipelines;
mod single;
mod suite;
mod sweep;
mod task;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Time visibility: clear, transform, ids and depth
    Raster(single::Args<task::Raster>),
    /// Time a set of rays or a picture, and the tree's build
    Trace(single::Args<task::Trace>),
    /// Time one bit for each voxel, with the clear
    Voxelize(single::Args<task::Voxelize>),
    /// Time closest points, inside tests or signed distances, without the build
    Points(single::Args<task::Points>),
    /// Time a step of differentiable rendering, forward and backward
    Gradients(single::Args<task::Gradients>),
    /// Record the hashes, times and counters of the regression scenes
    Suite(suite::Args),
    /// Compare two runs of the suite, and fail on a changed output or a regression
    Compare(compare::Args),
    /// Follow each case through many runs, and find where it changed
    History(history::Args),
    /// Measure each toolkit operation, and what it is worth inside the pipelines
    Intrinsics(pipelines::Args),
    /// Time other values of the kernels' thresholds and launch shapes
    Sweep(pipelines::Args),
    /// Check and time everything on an NVIDIA card, in under 8 minutes, for a report
    Card(card::Args),
    /// Time GL interop against a copy through the host, with no window
    #[cfg(feature = "viewer")]
    Interop(interop::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Raster(args) => single::run(args),
        Command::Trace(args) => single::run(args),
        Command::Voxelize(args) => single::run(args),
        Command::Points(args) => single::run(args),
        Command::Gradients(args) => single::run(args),
        Command::Suite(args) => suite::run(args),
        Command::Compare(args) => compare::run(args),
        Command::History(args) => history::run(args),
        Command::Intrinsics(args) => intrinsics::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Card(args) => card::run(args),
        #[cfg(feature = "viewer")]
        Command::Interop(args) => interop::run(args),
    }
}

#[derive(Clone, Copy, clap::Args)]
struct RunsArgs {
    /// How often to time it, after warming up [default: as many as fit in a moment]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
}

impl RunsArgs {
    fn repeats(self) -> lanepipe_benches::measure::Repeats {
        use lanepipe_benches::measure::Repeats;
        self.runs.map_or(Repeats::USUAL, Repeats::exactly)
    }
}
