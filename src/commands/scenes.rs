//! `lanepipe scenes`

use anyhow::Result;
use lanepipe_scenes::builtins;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(Args {}: Args) -> Result<()> {
    for builtin in builtins() {
        let count = builtin.default_count().map(|count| format!("[:{count}]")).unwrap_or_default();
        say!("{:<32}{}", format!("builtin:{}{count}", builtin.name()), builtin.description())?;
    }
    note!("A count in brackets is the default number of triangles: try builtin:huge:8.");
    Ok(())
}
