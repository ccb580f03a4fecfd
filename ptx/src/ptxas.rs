//! What NVIDIA's assembler says of each kernel of a module.

use std::io;
use std::path::Path;
use std::process::Command;

/// What one kernel needs.
#[derive(Debug, Default, PartialEq)]
pub struct Usage {
    pub name: String,
    pub registers: u32,
    pub stack_bytes: u32,
    pub spilled_bytes: u32,
}

/// Assembles the PTX file at `path` for `chip`, such as `sm_90`.
pub fn assemble(path: &Path, chip: &str) -> io::Result<Vec<Usage>> {
    let discard = if cfg!(windows) { "NUL" } else { "/dev/null" };
    let report = run(Command::new("ptxas").args(["-v", "-arch", chip, "-o", discard]).arg(path))?;
    Ok(read_report(&report))
}

/// Such as `V13.0.88`.
pub fn version() -> io::Result<String> {
    let text = run(Command::new("ptxas").arg("--version"))?;
    let is_version = |word: &&str| word.starts_with('V') && word.contains('.');
    Ok(text.split_whitespace().find(is_version).unwrap_or_default().to_owned())
}

fn run(command: &mut Command) -> io::Result<String> {
    let output = command.output().map_err(|error| {
        io::Error::other(format!(
            "cannot run ptxas ({error}); it comes with the CUDA toolkit, or conda-forge's cuda-nvcc-tools"
        ))
    })?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(io::Error::other(text.trim())) }
}

fn read_report(report: &str) -> Vec<Usage> {
    let read_kernel = |section: &str| {
        let numbers_before = |unit: &str| -> Vec<u32> {
            let starts = section.match_indices(unit).map(|(at, _)| &section[..at]);
            starts.filter_map(|text| text.rsplit(' ').next()?.parse().ok()).collect()
        };
        Usage {
            name: section.split('\'').next().unwrap_or_default().to_owned(),
            registers: numbers_before(" registers").into_iter().max().unwrap_or(0),
            stack_bytes: numbers_before(" bytes stack frame").into_iter().sum(),
            spilled_bytes: numbers_before(" bytes spill stores").into_iter().sum(),
        }
    };
    report.split("Compiling entry function '").skip(1).map(read_kernel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_gives_registers_and_spills() {
        let report = "ptxas info    : Compiling entry function 'fine' for 'sm_90'\n    \
                      16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n\
                      ptxas info    : Used 40 registers, used 1 barriers\n";
        let expected =
            Usage { name: "fine".into(), registers: 40, stack_bytes: 16, spilled_bytes: 8 };
        assert_eq!(read_report(report), [expected]);
    }
}
