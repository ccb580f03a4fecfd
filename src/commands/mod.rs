//! One file for each subcommand, with its `Args` and its `run`.

mod info;
mod scenes;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Describe a scene: counts, bounds, area, materials and camera
    Info(info::Args),
    /// List the built-in scenes
    Scenes(scenes::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Info(args) => info::run(args),
            Self::Scenes(args) => scenes::run(args),
        }
    }
}
