//! Many views of one scene, and the files that say where their cameras stood.

use std::path::PathBuf;

use super::frames::MAX_FRAMES;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Frames")]
pub struct ViewArgs {
    /// Draw N views, spread over a sphere around the model
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_FRAMES))]
    #[arg(group = "many", conflicts_with_all = ["frames", "camera", "eye", "target"])]
    pub views: Option<u32>,
    /// Write the cameras of all views: NeRF's transforms.json, or a COLMAP model in a folder
    #[arg(long, value_name = "F.json|FOLDER")]
    pub poses: Option<PathBuf>,
    /// Keep the frames whose files are all there already
    #[arg(long)]
    pub resume: bool,
}

/// Lets `--camera` name many views, in a command that has [`ViewArgs`].
pub fn with_many_views(argument: clap::Arg) -> clap::Arg {
    const HELP: &str = "A camera file, NeRF's transforms.json or a COLMAP folder [default: the scene's own camera, else one that frames it]";
    if argument.get_id() == "camera" {
        argument.group("many").value_name("F.json|FOLDER").help(HELP)
    } else {
        argument
    }
}
