//! Packs the program with its docs and licences.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::cargo;

/// Packs `program`, or else a release build, and prints the archive's path.
pub fn dist(root: &Path, program: Option<&Path>) -> Result<()> {
    let target = crate::target(root);
    let program_name = format!("lanepipe{EXE_SUFFIX}");
    let release = target.join("release").join(&program_name);
    if program.is_none() {
        cargo(root, "build --release --locked --bin lanepipe")?;
    }
    let name = format!("lanepipe-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let (folder, path) = (Path::new(&name), target.join("dist").join(format!("{name}.tar.gz")));
    fs::create_dir_all(target.join("dist"))?;

    let mut archive =
        tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::default()));
    archive.append_path_with_name(program.unwrap_or(&release), folder.join(program_name))?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        archive.append_path_with_name(root.join(file), folder.join(file))?;
    }
    archive.append_dir_all(folder.join("docs"), root.join("docs"))?;
    archive.into_inner()?.finish()?;
    println!("{}", path.display());
    Ok(())
}
