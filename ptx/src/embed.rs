//! The build script of a crate whose code runs in kernels.

use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::PTX_FILE;

/// Fingerprints the crate's sources and stages its `kernels.ptx`, for the toolkit's `module!` and
/// `fingerprint!` macros. A crate with no PTX yet still builds, and runs on cpu and emu.
pub fn build_script() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(lanepipe_entries)");
    println!("cargo::rustc-env=LANEPIPE_FINGERPRINT={:x}", fingerprint(Path::new("src"))?);
    // With no `rerun-if-changed`, cargo runs this when any file of the package changes or appears.

    let out_dir = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    let staged = PathBuf::from(out_dir).join(PTX_FILE);
    match fs::read(PTX_FILE) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::write(staged, ""),
        ptx => fs::write(staged, ptx?),
    }
}

/// A hash of the library's code. Layout, comment lines and programs do not count, since they cannot
/// change a kernel.
fn fingerprint(sources: &Path) -> io::Result<u64> {
    let programs = [sources.join("main.rs"), sources.join("bin")];
    let walk = walkdir::WalkDir::new(sources).sort_by_file_name().into_iter();
    let mut hasher = fnv::FnvHasher::default();
    for entry in walk.filter_entry(|entry| !programs.iter().any(|program| program == entry.path()))
    {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(path)?;
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            code.flat_map(str::split_whitespace).for_each(|word| hasher.write(word.as_bytes()));
        }
    }
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint_of(files: &[(&str, &str)]) -> u64 {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        fingerprint(folder.path()).unwrap()
    }

    #[test]
    fn only_library_code_changes_the_fingerprint() {
        let plain = fingerprint_of(&[("lib.rs", "fn f() {\n    1\n}\n")]);
        assert_eq!(
            plain,
            fingerprint_of(&[
                ("lib.rs", "/// One.\r\nfn f() { 1 }\r\n"),
                ("main.rs", "fn main() {}")
            ])
        );
        assert_ne!(plain, fingerprint_of(&[("lib.rs", "fn f() { 2 }")]));
    }
}
