//! The files that a frame is saved in. They appear all together or not at all.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lanepipe_scenes::Size;
use lanepipe_scenes::output::Outputs;
use lanepipe_shading::Rgba;

use super::{Frame, FrameArgs, ending_in};
use lanepipe_console::printable;

/// Where the picture goes when no output is named.
const DEFAULT_PICTURE: &str = "lanepipe.png";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The picture [default: lanepipe.png, if there is no other output]
    #[arg(short, long, value_name = "IMAGE", value_parser = ending_in(&["png", "exr"]))]
    pub output: Option<PathBuf>,
    /// The visible triangles, as uint32 [height, width]; 0xFFFFFFFF is none
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub ids: Option<PathBuf>,
    /// Their distance along the view axis, as float32 [height, width]; infinite at a miss
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub depth: Option<PathBuf>,
    /// The weights of their second and third corners, as float32 [height, width, 2]
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub barycentrics: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// Written from [`Images::srgba8`].
    Png,
    /// Written from [`Images::linear`].
    Exr,
}

/// What a command has drawn, in rows from the top. What no file needs may be left empty.
#[derive(Clone, Copy, Default)]
pub struct Images<'a> {
    pub srgba8: &'a [u32],
    pub linear: &'a [Rgba],
    pub ids: &'a [u32],
    pub depth: &'a [f32],
    /// Zero at a miss.
    pub barycentrics: &'a [[f32; 2]],
}

impl OutputArgs {
    /// The kind of picture that is wanted, if one is.
    pub fn picture_format(&self) -> Option<PictureFormat> {
        self.picture().map(format_of)
    }

    /// Whether any of ids, depth and barycentrics is wanted.
    pub fn wants_arrays(&self) -> bool {
        self.arrays().next().is_some()
    }

    /// Refuses files that could not be written. Call it before the work, which may be long, and
    /// again once the inputs have been read, since none of those may be replaced.
    pub fn check(&self, frames: &FrameArgs) -> Result<()> {
        let paths = self.picture().into_iter().chain(self.arrays());
        let mut names: Vec<_> = paths.map(|path| frames.paths(path)).collect();
        // Frame by frame, since each trial file is open until its set has been checked.
        while let Some(frame) = names.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            Outputs::check(frame)?;
        }
        Ok(())
    }

    /// Writes one frame's files.
    pub fn write(&self, frame: &Frame, size: Size, images: &Images) -> Result<()> {
        let mut files = Outputs::new();
        if let Some(path) = self.picture() {
            let path = frame.path(path);
            match format_of(&path) {
                PictureFormat::Png => files.png(path, size, images.srgba8)?,
                PictureFormat::Exr => files.exr(path, size, bytemuck::cast_slice(images.linear))?,
            }
        }
        let shape = [size.height() as usize, size.width() as usize];
        self.stage_arrays(&mut files, |path| frame.path(path), &shape, images)?;
        files.commit()?;
        if self.output.is_none() && !self.wants_arrays() {
            let path = frame.path(Path::new(DEFAULT_PICTURE));
            note!("wrote {}", printable(&path.to_string_lossy()));
        }
        Ok(())
    }

    /// Writes the arrays alone, as a list of rays has them: one entry for each id.
    pub fn write_list(&self, images: &Images) -> Result<()> {
        let mut files = Outputs::new();
        self.stage_arrays(&mut files, Path::to_owned, &[images.ids.len()], images)?;
        Ok(files.commit()?)
    }

    fn stage_arrays(
        &self,
        files: &mut Outputs,
        name: impl Fn(&Path) -> PathBuf,
        shape: &[usize],
        images: &Images,
    ) -> Result<()> {
        if let Some(path) = &self.ids {
            files.npy(name(path), shape, images.ids)?;
        }
        if let Some(path) = &self.depth {
            files.npy(name(path), shape, images.depth)?;
        }
        if let Some(path) = &self.barycentrics {
            files.npy(name(path), &[shape, &[2]].concat(), images.barycentrics.as_flattened())?;
        }
        Ok(())
    }

    fn picture(&self) -> Option<&Path> {
        self.output.as_deref().or((!self.wants_arrays()).then_some(Path::new(DEFAULT_PICTURE)))
    }

    fn arrays(&self) -> impl Iterator<Item = &Path> {
        [&self.ids, &self.depth, &self.barycentrics].into_iter().filter_map(Option::as_deref)
    }
}

fn format_of(path: &Path) -> PictureFormat {
    let is_exr = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("exr"));
    if is_exr { PictureFormat::Exr } else { PictureFormat::Png }
}
