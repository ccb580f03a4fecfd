//! One file for each subcommand, with its `Args` and its `run`.

mod bench;
mod completions;
mod demo;
mod devices;
mod explain;
mod info;
mod ptx;
mod raster;
mod scenes;
mod trace;
mod verify;
#[cfg(feature = "viewer")]
mod view;
mod voxelize;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a rasterized, a path-traced and a voxelized picture of built-in scenes
    Demo(demo::Args),
    /// Rasterize a scene into a picture, or into arrays of ids and depths
    Raster(raster::Args),
    /// Trace a picture, or a list of rays
    Trace(trace::Args),
    /// Turn a scene into voxels
    Voxelize(voxelize::Args),
    /// Show a scene in a window
    #[cfg(feature = "viewer")]
    View(view::Args),
    /// Describe a scene: counts, bounds, area, materials and camera
    Info(info::Args),
    /// List the built-in scenes
    Scenes(scenes::Args),
    /// List the devices, and what each card can do
    Devices(devices::Args),
    /// Check that the kernels give the cpu's bits, on a card or else on the emulator
    Verify(verify::Args),
    /// Measure speed, and guard it against regressions
    #[command(subcommand)]
    Bench(bench::Command),
    /// Follow one pixel, ray or voxel through the kernels on the emulator
    Explain(explain::Args),
    /// Build a crate's kernels into PTX, so that they run on cuda
    Ptx(ptx::Args),
    /// Print a script that completes lanepipe's commands and options in a shell
    Completions(completions::Args),
}

impl Command {
    fn is_interactive(&self) -> bool {
        #[cfg(feature = "viewer")]
        return matches!(self, Self::View(_));
        #[cfg(not(feature = "viewer"))]
        false
    }

    pub fn run(self) -> anyhow::Result<()> {
        if !self.is_interactive() {
            lanepipe_console::keep_log_alive();
        }
        match self {
            Self::Demo(args) => demo::run(args),
            Self::Raster(args) => raster::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Voxelize(args) => voxelize::run(args),
            #[cfg(feature = "viewer")]
            Self::View(args) => view::run(args),
            Self::Info(args) => info::run(args),
            Self::Scenes(args) => scenes::run(args),
            Self::Devices(args) => devices::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Bench(command) => bench::run(command),
            Self::Explain(args) => explain::run(args),
            Self::Ptx(args) => ptx::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
