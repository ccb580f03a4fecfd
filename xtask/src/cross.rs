//! Builds for other systems on Linux, and runs what an emulator here can.
//!
//! The standard library is built from `rust-src`, so no other target need be installed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const ARM: &str = "aarch64-unknown-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-gnu";
const CHECKED: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const BUILD: &str =
    "build --release --locked --bin lanepipe --no-default-features --features cli,cuda";

pub fn cross(root: &Path, system: &Path) -> Result<()> {
    let built =
        |target: &str, name: &str| crate::target(root).join(target).join("release").join(name);
    match system.to_str() {
        Some("arm") => {
            let mut build = cargo(root, BUILD, ARM);
            run(
                build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc")
            )?;
            check(root, &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"], &built(ARM, "lanepipe"))
        }
        Some("windows") => {
            let startup = startup_objects(root)?;
            run(cargo(root, BUILD, WINDOWS).env(
                "CARGO_ENCODED_RUSTFLAGS",
                [OsStr::new("-L"), startup.as_os_str()].join(OsStr::new("")),
            ))?;
            check(root, &["wine"], &built(WINDOWS, "lanepipe.exe"))
        }
        Some("types") => CHECKED.iter().try_for_each(|target| {
            run(&mut cargo(root, "check --locked --workspace --all-targets", target))
        }),
        _ => bail!("a system is arm, windows or types"),
    }
}

/// `verify`, and the suite's hashes on the cpu against the baseline's.
fn check(root: &Path, emulator: &[&str], program: &Path) -> Result<()> {
    let suite = program.with_file_name("suite.json");
    let lanepipe = |arguments: &str| {
        let mut command = Command::new(emulator[0]);
        command.args(&emulator[1..]).arg(program).args(arguments.split(' ')).current_dir(root);
        command
    };
    run(&mut lanepipe("devices"))?;
    run(&mut lanepipe("verify --device emu --quick"))?;
    run(lanepipe("bench suite --device cpu --no-times -o").arg(&suite))?;
    run(lanepipe("bench compare benches/baseline.json").arg(&suite))
}

/// Two objects that come with a target's standard library, and that `-Zbuild-std` does not make.
fn startup_objects(root: &Path) -> Result<PathBuf> {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output()?.stdout;
    let sources =
        Path::new(str::from_utf8(&sysroot)?.trim()).join("lib/rustlib/src/rust/library/rtstartup");
    let folder = crate::target(root).join(WINDOWS).join("startup");
    for name in ["rsbegin.rs", "rsend.rs"] {
        let mut rustc = Command::new("rustc");
        rustc.env("RUSTC_BOOTSTRAP", "1").args(["--emit=obj", "--target", WINDOWS, "--out-dir"]);
        run(rustc.arg(&folder).arg(sources.join(name)))?;
    }
    Ok(folder)
}

fn cargo(root: &Path, arguments: &str, target: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split(' ')).args(["-Zbuild-std", "--target", target]);
    command.env("RUSTC_BOOTSTRAP", "1").current_dir(root);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("{program} did not start"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
