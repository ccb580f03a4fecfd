//! Copies the project for students, with no solutions and no history.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const IN_PLACE_OF_SOLUTIONS: &str =
    "//! This copy has no solutions.\n\npub use crate::exercises::*;\n";

pub fn handout(root: &Path, folder: &Path) -> Result<()> {
    let listed =
        Command::new("git").args(["ls-files", "-z"]).current_dir(root).output().context("git")?;
    ensure!(listed.status.success(), "a handout is made from a clone, and this is none");
    fs::create_dir(folder).with_context(|| folder.display().to_string())?;
    for file in str::from_utf8(&listed.stdout)?.split_terminator('\0').map(Path::new) {
        let (target, is_solution) =
            (folder.join(file), file.iter().any(|part| part == "solutions"));
        fs::create_dir_all(target.with_file_name(""))?;
        if !is_solution {
            fs::copy(root.join(file), target).with_context(|| file.display().to_string())?;
        } else if file.ends_with("mod.rs") {
            fs::write(target, IN_PLACE_OF_SOLUTIONS)?;
        }
    }
    Ok(())
}
