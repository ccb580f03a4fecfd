//! The lessons of `docs/lessons`. Each has its example and its check in `lessons/`, a function for
//! you to finish in `exercises/`, and one way to do that in `solutions/`. All run on the emulator.

mod exercises;
mod lessons;
mod solutions;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use lanepipe_explain::story::Story;

#[derive(Parser)]
struct Args {
    /// The lesson whose example to run
    lesson: Lesson,
    /// Check your answer in src/exercises instead
    #[arg(long)]
    check: bool,
    /// Also draw the example as a figure
    #[arg(long, value_name = "F.svg", conflicts_with = "check")]
    svg: Option<PathBuf>,
}

macro_rules! lessons {
    ($($variant:ident: $module:ident),*) => {
        #[derive(Clone, Copy, Debug, ValueEnum)]
        enum Lesson {
            $($variant),*
        }

        impl Lesson {
            fn example(self) -> Result<Story> {
                match self {
                    $(Self::$variant => lessons::$module::example()),*
                }
            }

            fn check(self, solved: bool) -> Result<()> {
                match self {
                    $(Self::$variant => lessons::$module::check(
                        if solved { solutions::$module::answer } else { exercises::$module::answer }
                    )),*
                }
            }
        }
    };
}

lessons!(Warps: warps, Queues: queues, Prmt: prmt, Raster: raster, Voxels: voxels, Bvh: bvh);

fn main() -> ExitCode {
    let Err(error) = run(Args::parse()) else { return ExitCode::SUCCESS };
    eprintln!("{error:#}");
    ExitCode::FAILURE
}

fn run(Args { lesson, check, svg }: Args) -> Result<()> {
    if check {
        return lesson.check(false).context("not yet").map(|()| println!("correct"));
    }
    let story = lesson.example()?;
    println!("{story}");
    svg.map_or(Ok(()), |path| {
        std::fs::write(&path, story.to_svg()).with_context(|| path.display().to_string())
    })
}

#[test]
fn every_solution_passes_its_check() {
    for lesson in Lesson::value_variants() {
        lesson.check(true).with_context(|| format!("{lesson:?}")).unwrap();
    }
}

#[test]
fn the_figures_are_what_the_examples_draw() {
    for lesson in Lesson::value_variants() {
        let name = format!("{lesson:?}").to_lowercase();
        let path = format!("{}/../../docs/lessons/{name}.svg", env!("CARGO_MANIFEST_DIR"));
        let is_current =
            std::fs::read_to_string(path).unwrap() == lesson.example().unwrap().to_svg();
        assert!(is_current, "{name}.svg is stale: run `cargo xtask accept`");
    }
}
