//! Fingerprints the sources, which end up in other crates' PTX.

fn main() -> std::io::Result<()> {
    lanepipe_ptx::build_script()
}
