//! The project's chores. Run them with `cargo xtask`.

mod accept;
mod audit;
mod cross;
mod dist;
mod gallery;
mod handout;
mod ptx;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  ptx [FOLDER..]        regenerate the PTX of these kernel crates, or of all
  audit [FOLDER..]      have ptxas judge their committed PTX, and list each kernel's registers
  check-ptx [FOLDER..]  regenerate and compare, audit, and run clippy for the GPU
  accept                accept changed hashes and counters, and draw the lessons' figures again
  gallery MODELS        draw the docs' pictures, from a folder with Khronos's sample models
  cross SYSTEM          arm or windows: build, and check under qemu or Wine; types: type-check Windows and macOS
  handout FOLDER        copy the project for students, with no solutions
  dist [PROGRAM]        pack a release build, or PROGRAM, into an archive";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((task, paths)) = arguments.split_first() else { bail!(USAGE) };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace");
    let paths: Vec<_> = paths.iter().map(PathBuf::from).collect();
    let for_each_crate = |chore: fn(&Path) -> Result<()>| {
        let folders = if paths.is_empty() { ptx::kernel_crates(root)? } else { paths.clone() };
        folders.iter().try_for_each(|folder| chore(folder))
    };
    match (task.as_str(), &paths[..]) {
        ("ptx", _) => for_each_crate(ptx::generate),
        ("audit", _) => for_each_crate(|folder| audit::audit(&folder.join("kernels.ptx"))),
        ("check-ptx", _) => for_each_crate(ptx::check),
        ("accept", []) => accept::accept(root),
        ("gallery", [models]) => gallery::gallery(root, models),
        ("cross", [system]) => cross::cross(root, system),
        ("handout", [folder]) => handout::handout(root, folder),
        ("dist", []) => dist::dist(root, None),
        ("dist", [program]) => dist::dist(root, Some(program)),
        _ => bail!(USAGE),
    }
}

/// Where cargo builds.
fn target(root: &Path) -> PathBuf {
    root.join(std::env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from))
}

/// Runs cargo with `arguments`, which are split at spaces.
fn cargo(root: &Path, arguments: &str) -> Result<()> {
    cargo_with(root, arguments, [])
}

fn cargo_with<const N: usize>(root: &Path, arguments: &str, more: [OsString; N]) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .args(more)
        .current_dir(root)
        .status()?;
    ensure!(status.success(), "`cargo {arguments}` failed");
    Ok(())
}
