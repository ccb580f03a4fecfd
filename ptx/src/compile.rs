//! Runs cargo for the NVPTX target.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use serde_json::Value;

use crate::PTX_FILE;
use crate::polish::polish;

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Turing is the oldest chip supported; the driver compiles the PTX for newer ones. A panic is a `trap`.
const RUSTFLAGS: [&str; 7] = [
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx78",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // These three passes run before a collective is inlined and known to be convergent, and would
    // copy the call to it into both sides of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=--opt-disable=callsite-splitting",
    "-Cllvm-args=--simplifycfg-max-small-block-size=0",
];

/// With fat LTO and one codegen unit, rustc writes the whole program as one PTX file. The profile
/// is set here so that a crate's own settings cannot change its PTX.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "lto='fat'",
    "codegen-units=1",
    "opt-level=3",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
    "strip='none'",
];

/// Why PTX could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder is not a crate.
    #[error("{}: not a crate's folder: it has no Cargo.toml with a [package]", .0.display())]
    NotACrate(PathBuf),
    /// Cargo or rustc could not be started.
    #[error("cannot run {0} ({1}); install Rust from https://rustup.rs")]
    NoToolchain(String, io::Error),
    /// The standard library's sources are not installed.
    #[error("building kernels needs Rust's library sources: run `rustup component add rust-src`")]
    NoRustSrc,
    /// Cargo failed, and has said why.
    #[error("{}: `{}` failed; its messages are above", .0.display(), .1)]
    Cargo(PathBuf, String),
    /// The crate built, but holds no kernel.
    #[error("{}: the crate defines no kernel; use `kernel!` or a shader macro in its library", .0.display())]
    NoKernels(PathBuf),
    /// A file could not be read or written.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
}

/// A crate whose library holds kernels.
#[derive(Debug)]
pub struct KernelCrate {
    folder: PathBuf,
    build_folder: PathBuf,
}

impl KernelCrate {
    /// Finds the crate in `folder`, and checks that the toolchain can build kernels.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let manifest = fs::read(folder.join("Cargo.toml")).unwrap_or_default();
        if !String::from_utf8_lossy(&manifest).contains("[package]") {
            return Err(Error::NotACrate(folder.to_owned()));
        }
        let sysroot = output_of(Command::new("rustc").args(["--print", "sysroot"]), folder)?;
        let sources = env::var_os("__CARGO_TESTS_ONLY_SRC_ROOT").map_or_else(
            || Path::new(sysroot.trim()).join("lib/rustlib/src/rust/library"),
            PathBuf::from,
        );
        if !sources.is_dir() {
            return Err(Error::NoRustSrc);
        }
        let metadata =
            output_of(cargo().args(["metadata", "--no-deps", "--format-version=1"]), folder)?;
        let metadata: Value = serde_json::from_str(&metadata).unwrap_or_default();
        let target = metadata["target_directory"]
            .as_str()
            .ok_or_else(|| Error::NotACrate(folder.to_owned()))?;
        Ok(Self { folder: folder.to_owned(), build_folder: Path::new(target).join("ptx") })
    }

    /// Where the crate's PTX belongs.
    pub fn ptx_path(&self) -> PathBuf {
        self.folder.join(PTX_FILE)
    }

    /// Builds the crate's kernels and returns their PTX.
    pub fn compile(&self) -> Result<String, Error> {
        let mut command = self.cargo_for_gpu("rustc");
        command.args(["--crate-type=staticlib", "--message-format=json-render-diagnostics"]);
        command.args(["--", "--emit=asm", "--cfg=lanepipe_entries"]);
        let messages = output_of(&mut command, &self.folder)?;
        let assembly =
            assembly_path(&messages).ok_or_else(|| Error::NoKernels(self.folder.clone()))?;
        let raw = fs::read_to_string(&assembly).map_err(|error| Error::File(assembly, error))?;
        polish(&raw).ok_or_else(|| Error::NoKernels(self.folder.clone()))
    }

    /// Builds the kernels and writes `kernels.ptx`, unless it is current. Says whether it changed.
    pub fn generate(&self) -> Result<bool, Error> {
        let (ptx, path) = (self.compile()?, self.ptx_path());
        if fs::read_to_string(&path).is_ok_and(|old| old == ptx) {
            return Ok(false);
        }
        let staged = path.with_extension("ptx.part");
        let written = fs::write(&staged, ptx).and_then(|()| fs::rename(&staged, &path));
        written.map(|()| true).map_err(|error| Error::File(path, error))
    }

    /// Runs clippy on the GPU's side of the crate, with warnings denied.
    pub fn lint(&self) -> Result<(), Error> {
        output_of(self.cargo_for_gpu("clippy").args(["--", "-Dwarnings"]), &self.folder).map(drop)
    }

    fn cargo_for_gpu(&self, subcommand: &str) -> Command {
        let mut command = cargo();
        // The NVPTX back end ships with stable rustc, but building `core` for it is unstable.
        command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
        command.args([
            subcommand,
            "--lib",
            "--profile=ptx",
            "-Zbuild-std=core",
            "--target",
            TARGET,
        ]);
        command.arg("--target-dir").arg(&self.build_folder);
        command.args(PROFILE.map(|setting| format!("--config=profile.ptx.{setting}")));
        command
    }
}

fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn output_of(command: &mut Command, folder: &Path) -> Result<String, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.current_dir(folder).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| Error::NoToolchain(program, error))?;
    if !output.status.success() {
        let name =
            Path::new(command.get_program()).file_stem().unwrap_or_default().to_string_lossy();
        let subcommand = command.get_args().next().unwrap_or_default().to_string_lossy();
        return Err(Error::Cargo(folder.to_owned(), format!("{name} {subcommand}")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Cargo reports only the static library. The assembly lies in `deps`, beside a twin of that
/// library, under a hashed name; builds with other settings may have left more of them.
fn assembly_path(messages: &str) -> Option<PathBuf> {
    let mut messages =
        messages.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let library =
        messages.find_map(|message| message["filenames"][0].as_str().map(PathBuf::from))?;
    let contents = fs::read(&library).ok()?;
    let prefix = format!("{}-", library.file_stem()?.to_str()?);
    fs::read_dir(library.with_file_name("deps")).ok()?.flatten().find_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let stem = name
            .strip_suffix(".a")
            .filter(|stem| stem.starts_with(&prefix))?
            .strip_prefix("lib")?;
        (fs::read(entry.path()).ok()? == contents)
            .then(|| entry.path().with_file_name(format!("{stem}.s")))
    })
}
