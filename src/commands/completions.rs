//! `lanepipe completions`

use anyhow::Result;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(Args { shell }: Args) -> Result<()> {
    // Written to memory first, since the generator panics when a pipe closes.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::command_line(), "lanepipe", &mut script);
    say!("{}", String::from_utf8(script)?.trim_end())
}
