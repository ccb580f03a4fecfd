//! `lanepipe ptx`

use std::path::PathBuf;

use anyhow::Result;
use lanepipe_ptx::KernelCrate;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a crate whose library has kernels or shaders
    #[arg(value_name = "CRATE")]
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Result<()> {
    let kernels = KernelCrate::open(&folder)?;
    let verdict = if kernels.generate()? {
        "written; build the crate again to embed it"
    } else {
        "unchanged"
    };
    say!("{}: {verdict}", kernels.ptx_path().display())
}
