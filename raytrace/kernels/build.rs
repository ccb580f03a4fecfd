//! Fingerprints the sources and embeds the PTX.

fn main() -> std::io::Result<()> {
    lanepipe_ptx::build_script()
}
