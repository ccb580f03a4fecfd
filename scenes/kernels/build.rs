//! Fingerprints the kernels' sources, and embeds their PTX.

fn main() -> std::io::Result<()> {
    lanepipe_ptx::build_script()
}
