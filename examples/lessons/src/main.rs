//! The course in `docs/lessons`, from its second week on. The short lessons have their examples and checks
//! in `lessons/`, and the projects theirs in `projects/`. What you finish is in `exercises/`, and one way
//! to do that in `solutions/`. All run on the emulator.

mod exercises;
mod lessons;
mod projects;
mod solutions;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use lanepipe_first_steps::{Task, sheet};

use crate::lessons::LESSONS;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    sheet: sheet::Args,
    /// Of a short lesson: check your answer, and do not run its example
    #[arg(long)]
    check: bool,
    /// Of a short lesson: also draw its example as a figure
    #[arg(long, value_name = "F.svg", conflicts_with = "check")]
    svg: Option<PathBuf>,
}

fn tasks() -> Vec<Task> {
    [lanepipe_first_steps::TASKS, &LESSONS.map(|(task, _)| task), projects::TASKS].concat()
}

fn main() -> ExitCode {
    sheet::exit_code(run(Args::parse()))
}

fn run(Args { sheet, check, svg }: Args) -> Result<()> {
    let Some((_, example)) = LESSONS.iter().find(|((name, _), _)| *name == sheet.task && !check)
    else {
        ensure!(svg.is_none(), "only a short lesson has a figure: leave out --svg");
        return sheet.run(&tasks());
    };
    let story = example()?;
    println!("{story}");
    svg.map_or(Ok(()), |path| {
        std::fs::write(&path, story.to_svg()).with_context(|| path.display().to_string())
    })
}

#[test]
fn every_solution_gets_full_marks() {
    for task in tasks() {
        assert_eq!(sheet::Score::of(&task, true).complaint(), None, "{}", task.0);
    }
}

#[test]
fn the_figures_are_what_the_examples_draw() {
    for ((name, _), example) in LESSONS {
        let path = format!("{}/../../docs/lessons/{name}.svg", env!("CARGO_MANIFEST_DIR"));
        let is_current = std::fs::read_to_string(path).unwrap() == example().unwrap().to_svg();
        assert!(is_current, "{name}.svg is stale: run `cargo xtask accept`");
    }
}
