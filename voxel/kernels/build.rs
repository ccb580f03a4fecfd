//! Fingerprints the sources and stages the PTX.

fn main() -> std::io::Result<()> {
    lanepipe_ptx::build_script()
}
