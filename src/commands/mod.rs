//! One file for each subcommand, with its `Args` and its `run`.

mod info;
mod scenes;
mod trace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ray trace a picture, or a list of rays
    Trace(Box<trace::Args>),
    /// Describe a scene: counts, bounds, area, materials and camera
    Info(info::Args),
    /// List the built-in scenes
    Scenes(scenes::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Trace(args) => trace::run(*args),
            Self::Info(args) => info::run(args),
            Self::Scenes(args) => scenes::run(args),
        }
    }
}
