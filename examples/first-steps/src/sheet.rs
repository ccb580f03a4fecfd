//! The command that checks one task or all, and its score sheet.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use crate::lab::Cost;
use crate::{Lab, Task};

/// One for a right answer with no race, and one more if it keeps to its budgets.
const POINTS: u32 = 2;

#[derive(clap::Parser)]
#[group(skip)]
pub struct Args {
    /// The task to check, or `all` for a score sheet
    pub task: String,
    /// Check the solution in place of your answer
    #[arg(long)]
    solved: bool,
    /// Print the score sheet as JSON
    #[arg(long)]
    json: bool,
    /// Where your picture goes, beside the goal and the differences [default: TASK.png]
    #[arg(short, long, value_name = "F.png")]
    output: Option<PathBuf>,
    /// Draw the goals again that this folder has pictures of
    #[arg(long, hide = true)]
    goals: Option<PathBuf>,
}

pub struct Score {
    name: &'static str,
    lab: Lab,
    fault: Option<String>,
}

impl Score {
    pub fn of(&(name, check): &Task, is_solved: bool) -> Self {
        let mut lab = Lab::default();
        lab.is_solved = is_solved;
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&mut lab)))
            .unwrap_or_else(|_| Err(anyhow!("it panicked")));
        Self { name, lab, fault: outcome.err().map(|error| format!("{error:#}")) }
    }

    /// Why it lacks a point, if it does.
    pub fn complaint(&self) -> Option<String> {
        let missed = self.lab.costs.iter().find(|cost| !cost.budget.contains(&cost.used));
        self.fault
            .clone()
            .or(missed.map(|cost| format!("the result is right, but it takes {}", describe(cost))))
    }

    fn points(&self) -> u32 {
        u32::from(self.fault.is_none()) + u32::from(self.complaint().is_none())
    }

    fn to_json(&self) -> Value {
        let cost = |Cost { counter, used, budget, .. }: &Cost| json!({"counter": counter, "used": used, "least": budget.start(), "most": budget.end()});
        let costs = Vec::from_iter(self.lab.costs.iter().map(cost));
        json!({"task": self.name, "points": self.points(), "complaint": self.complaint(), "costs": costs})
    }
}

fn describe(Cost { counter, meaning, used, budget }: &Cost) -> String {
    let range = match (budget.start(), budget.end()) {
        (0, most) => format!("at most {most}"),
        (least, most) => format!("{least} to {most}"),
    };
    format!("{used} {meaning} ({counter}); a good answer takes {range}")
}

impl Args {
    pub fn run(&self, tasks: &[Task]) -> Result<()> {
        let chosen = tasks.iter().filter(|(name, _)| ["all", name].contains(&self.task.as_str()));
        let scores = Vec::from_iter(chosen.map(|task| Score::of(task, self.solved)));
        if let Some(folder) = &self.goals {
            let goals = scores.iter().filter_map(|it| {
                Some((folder.join(format!("{}.png", it.name)), &it.lab.pictures.as_ref()?.1))
            });
            return goals
                .filter(|(path, _)| path.exists())
                .try_for_each(|(path, goal)| goal.enlarged().save(&path));
        }
        match &scores[..] {
            [] => {
                let names = Vec::from_iter(tasks.iter().map(|(name, _)| *name));
                bail!("there is no task {:?}; there are: all, {}", self.task, names.join(", "))
            }
            [one] if !self.json => self.report(one),
            all => self.print_sheet(all),
        }
    }

    fn report(&self, score: &Score) -> Result<()> {
        if let Some((yours, goal)) = &score.lab.pictures {
            let path = self.output.clone().unwrap_or(format!("{}.png", score.name).into());
            yours.enlarged().beside(&goal.enlarged()).save(&path)?;
            println!("{} shows your picture, the goal, and their differences", path.display());
        }
        score.complaint().map_or(Ok(()), |complaint| Err(anyhow!(complaint))).context("not yet")?;
        score
            .lab
            .costs
            .iter()
            .filter(|_| score.lab.pictures.is_some())
            .for_each(|cost| println!("{}", describe(cost)));
        println!("correct");
        Ok(())
    }

    fn print_sheet(&self, scores: &[Score]) -> Result<()> {
        anyhow::ensure!(self.output.is_none(), "a score sheet has no picture: leave out --output");
        let (points, most) =
            (scores.iter().map(Score::points).sum::<u32>(), POINTS * scores.len() as u32);
        if self.json {
            let tasks = Vec::from_iter(scores.iter().map(Score::to_json));
            println!("{:#}", json!({"points": points, "most": most, "tasks": tasks}));
            return Ok(());
        }
        for score in scores {
            let complaint = score.complaint().unwrap_or("correct".into());
            println!(
                "{:<22}{}/{POINTS}  {}",
                score.name,
                score.points(),
                complaint.trim().lines().next().unwrap_or_default()
            );
        }
        println!("{:<22}{points}/{most}", "total");
        Ok(())
    }
}

pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("{error:#}");
    ExitCode::FAILURE
}
