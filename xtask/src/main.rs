//! The project's chores. Run them with `cargo xtask`.

mod audit;
mod ptx;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK
  ptx [FOLDER..]        regenerate the PTX of these kernel crates, or of all
  audit [FOLDER..]      have ptxas judge their committed PTX, and list each kernel's registers
  check-ptx [FOLDER..]  regenerate and compare, audit, and run clippy for the GPU";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((task, folders)) = arguments.split_first() else { bail!(USAGE) };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace");
    let folders = match folders {
        [] => ptx::kernel_crates(root)?,
        named => named.iter().map(PathBuf::from).collect(),
    };
    match task.as_str() {
        "ptx" => folders.iter().try_for_each(|folder| ptx::generate(folder)),
        "audit" => folders.iter().try_for_each(|folder| audit::audit(&folder.join("kernels.ptx"))),
        "check-ptx" => folders.iter().try_for_each(|folder| ptx::check(folder)),
        _ => bail!(USAGE),
    }
}
