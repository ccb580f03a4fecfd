//! Generates the committed PTX, and checks that it is what the sources give.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lanepipe_ptx::KernelCrate;
use walkdir::WalkDir;

/// Every folder with a `kernels.ptx`.
pub fn kernel_crates(root: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut folders = Vec::new();
    for entry in
        walk.filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != ".git")
    {
        let path = entry?.into_path();
        if path.ends_with("kernels.ptx") {
            folders.extend(path.parent().map(Path::to_owned));
        }
    }
    Ok(folders)
}

pub fn generate(folder: &Path) -> Result<()> {
    let kernels = KernelCrate::open(folder)?;
    let verdict = if kernels.generate()? { "written" } else { "unchanged" };
    println!("{}: {verdict}", kernels.ptx_path().display());
    Ok(())
}

pub fn check(folder: &Path) -> Result<()> {
    let kernels = KernelCrate::open(folder)?;
    let path = kernels.ptx_path();
    ensure!(
        kernels.compile()? == fs::read_to_string(&path)?,
        "{} is stale: run `cargo xtask ptx`",
        path.display()
    );
    crate::audit::audit(&path)?;
    Ok(kernels.lint()?)
}
