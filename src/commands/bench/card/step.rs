//! Runs one `lanepipe` command until a deadline, and keeps what it printed.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;

/// What `bench interop` says on a machine that has no OpenGL for its card.
const NO_GL: &str = "could not get a GL context";
const POLL: Duration = Duration::from_millis(20);

/// What a step's output is to the summary.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Facts,
    Verify,
    Interop,
    Case,
    Sweep,
    Ablations,
    Scene { row: String, column: &'static str },
}

pub struct Step {
    pub name: String,
    kind: Kind,
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Failed,
    /// The machine lacks something else than the card.
    Skipped,
    OutOfTime,
}

#[derive(Serialize)]
pub struct Record {
    pub name: String,
    #[serde(skip)]
    pub kind: Kind,
    arguments: Vec<String>,
    pub status: Status,
    pub seconds: f64,
    /// Its standard output: the JSON, or else the lines.
    pub result: Value,
    /// The lines of its standard error.
    pub notes: Vec<String>,
}

impl Record {
    /// A timing may be left out, but not the checks.
    pub fn has_failed(&self) -> bool {
        self.status == Status::Failed
            || self.status == Status::OutOfTime && self.kind == Kind::Verify
    }
}

impl Step {
    /// `words` are split at spaces.
    pub fn new(kind: Kind, name: &str, words: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            arguments: words.split_whitespace().map(Into::into).collect(),
        }
    }

    pub fn with(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    pub fn run(self, deadline: Instant) -> Record {
        let start = Instant::now();
        let (status, output, notes) = match self.spawn(deadline) {
            Ok((None, output, notes)) => (Status::OutOfTime, output, notes),
            Ok((Some(exit), output, notes)) if exit.success() => (Status::Ok, output, notes),
            Ok((Some(exit), output, notes)) if exit.code() != Some(1) => {
                (Status::Failed, output, format!("{notes}error: it ended with {exit}"))
            }
            Ok((_, output, notes)) if notes.contains(NO_GL) => (Status::Skipped, output, notes),
            Ok((_, output, notes)) => (Status::Failed, output, notes),
            Err(error) => (Status::Failed, String::new(), format!("error: {error}")),
        };
        Record {
            name: self.name,
            kind: self.kind,
            arguments: self.arguments.iter().map(|it| it.display().to_string()).collect(),
            status,
            seconds: start.elapsed().as_secs_f64(),
            result: serde_json::from_str(&output).unwrap_or_else(|_| output.lines().collect()),
            notes: notes.lines().map(Into::into).collect(),
        }
    }

    /// Gives its exit status unless it was stopped, and both its outputs.
    fn spawn(&self, deadline: Instant) -> io::Result<(Option<ExitStatus>, String, String)> {
        if Instant::now() >= deadline {
            return Ok(Default::default());
        }
        // Files, since a pipe that nobody reads would hold the command up.
        let (output, notes) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = Command::new(std::env::current_exe()?)
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(notes.try_clone()?)
            .spawn()?;
        while child.try_wait()?.is_none() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        let exit = child.try_wait()?;
        child.kill()?;
        child.wait()?;
        Ok((exit, text_of(output)?, text_of(notes)?))
    }
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["ok", "FAILED", "skipped", "out of time"][*self as usize])
    }
}
