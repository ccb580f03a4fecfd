//! Many frames: from a camera that circles the scene, or of an animation.

use std::path::{Path, PathBuf};

use lanepipe_scenes::Animation;

pub const MAX_FRAMES: i64 = 100_000;
/// Frame numbers are padded to at least this, so that the files sort in order.
const MIN_DIGITS: usize = 4;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Frames", group(clap::ArgGroup::new("many").multiple(true)))]
pub struct FrameArgs {
    /// Circle the camera's target in N frames, or play the --animation; a.png becomes a-0000.png, a-0001.png, ...
    #[arg(long, value_name = "N", group = "many", value_parser = clap::value_parser!(u32).range(1..=MAX_FRAMES))]
    frames: Option<u32>,
    /// Draw only part I of N of the frames, counting from 1
    #[arg(long, value_name = "I/N", requires = "many", value_parser = parse_shard)]
    shard: Option<(u32, u32)>,
}

/// One of the frames.
pub struct Frame {
    pub number: u32,
    /// How far it is through the turn or the animation, from 0 up to 1.
    pub progress: f64,
    /// What goes before the extension of its files.
    suffix: String,
}

impl FrameArgs {
    /// This run's frames. Without `--frames` there is one.
    pub fn list(&self) -> Vec<Frame> {
        let frames: Vec<_> = self.own().collect();
        if frames.is_empty() {
            warning!("this shard has no frames: there are more shards than frames");
        }
        frames
    }

    /// The first of them, for a check that is to come before the scene is read.
    pub fn first(&self) -> Vec<Frame> {
        self.own().take(1).collect()
    }

    /// Those of this shard.
    pub fn own(&self) -> impl Iterator<Item = Frame> {
        self.numbers().map(|number| self.frame(number))
    }

    /// Those of every shard.
    pub fn all(&self) -> impl Iterator<Item = Frame> {
        (0..self.count()).map(|number| self.frame(number))
    }

    /// The same shard of this many frames.
    pub fn counting(&self, count: usize) -> Self {
        Self { frames: Some(count as u32), ..*self }
    }

    pub fn are_many(&self) -> bool {
        self.frames.is_some()
    }

    fn frame(&self, number: u32) -> Frame {
        Frame {
            number,
            progress: f64::from(number) / f64::from(self.count()),
            suffix: self.suffix(number),
        }
    }

    fn count(&self) -> u32 {
        self.frames.unwrap_or(1)
    }

    /// Shards take turns, so that each gets its share of the costly views.
    fn numbers(&self) -> impl Iterator<Item = u32> + use<> {
        let (shard, shards) = self.shard.unwrap_or((1, 1));
        (shard - 1..self.count()).step_by(shards as usize)
    }

    fn suffix(&self, number: u32) -> String {
        let digits = (self.count() - 1).to_string().len().max(MIN_DIGITS);
        self.frames.map(|_| format!("-{number:0digits$}")).unwrap_or_default()
    }
}

impl Frame {
    /// The frame of a picture that was interrupted: `a.png` becomes `a.partial.png`.
    pub fn partial(&self) -> Self {
        Self { suffix: format!("{}.partial", self.suffix), ..*self }
    }

    /// Its time in `animation`, played from `start`. The end is left out, so that a loop has no stutter.
    pub fn seconds(&self, animation: &Animation, start: f32) -> f32 {
        (f64::from(start) + f64::from((animation.duration() - start).max(0.0)) * self.progress)
            as f32
    }

    /// The name that `path` takes in this frame.
    pub fn path(&self, path: &Path) -> PathBuf {
        with_suffix(path, &self.suffix)
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let Some(stem) = path.file_stem().filter(|_| !suffix.is_empty()) else { return path.into() };
    let mut name = stem.to_owned();
    name.push(suffix);
    if let Some(extension) = path.extension() {
        name.extend([".".as_ref(), extension]);
    }
    path.with_file_name(name)
}

fn parse_shard(text: &str) -> Result<(u32, u32), &'static str> {
    let number = |digits: &str| digits.trim().parse::<u32>().ok();
    text.split_once('/')
        .and_then(|(shard, shards)| number(shard).zip(number(shards)))
        .filter(|(shard, shards)| (1..=*shards).contains(shard))
        .ok_or("write I/N with I from 1 to N, such as 2/8")
}
