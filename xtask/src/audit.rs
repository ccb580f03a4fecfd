//! What committed PTX must not contain, and what `ptxas` must say of it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lanepipe_ptx::ptxas::{Usage, assemble};

/// The oldest chip supported, and the one that the kernels are tuned for.
const CHIPS: [&str; 2] = ["sm_75", "sm_90"];

/// Kernels that may use `.approx` or `.ftz`, since no result depends on it.
const MAY_APPROXIMATE: &[&str] = &[];

/// It shows recursion, which needs a stack.
const RECURSES: &str = "call_functions";

/// The bytes that a kernel may spill if it shades glTF's extended materials, which need over 255 registers.
const FINISHED_SPILL: u32 = 256;

/// How the names of the kernels begin that have a traversal stack.
const TRAVERSALS: &[&str] = &["binary_", "wide_", "two_level_", "render_any", "render_closest"];

pub fn audit(path: &Path) -> Result<()> {
    let ptx = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let mut faults = forbidden_code(&ptx);
    faults.extend(local_memory_traffic(&ptx));
    for chip in CHIPS {
        for kernel in
            assemble(path, chip).with_context(|| format!("{} for {chip}", path.display()))?
        {
            let Usage { name, registers, stack_bytes, spilled_bytes } = kernel;
            println!("{chip} {name}: {registers} registers, {stack_bytes} bytes of stack");
            if name == RECURSES || name.ends_with("_finished") && stack_bytes <= FINISHED_SPILL {
                continue;
            }
            if spilled_bytes != 0 {
                faults.push(format!("{name} spills {spilled_bytes} bytes on {chip}"));
            } else if stack_bytes != own_stack(&name) && !is_traversal(&name) {
                faults.push(format!("{name} has {stack_bytes} bytes of stack on {chip}"));
            }
        }
    }
    ensure!(faults.is_empty(), "{}:\n  {}", path.display(), faults.join("\n  "));
    Ok(())
}

/// A point query keeps its whole stack in local memory, and nothing else.
fn own_stack(name: &str) -> u32 {
    if name.starts_with("points_") { 2048 } else { 0 }
}

fn is_traversal(name: &str) -> bool {
    TRAVERSALS.iter().any(|start| name.starts_with(start))
}

/// A traversal may use local memory only for its stack's overflow, which takes one store and one
/// load. Any more means that an array was not kept in registers, as in a loop over one by value.
fn local_memory_traffic(ptx: &str) -> Vec<String> {
    let kernels = ptx.split(".entry ").skip(1).filter_map(|kernel| kernel.split_once('('));
    let judge = |(name, code): (&str, &str)| {
        let [stores, loads, pointers] =
            ["st.local", "ld.local", "cvta.local"].map(|form| code.matches(form).count());
        (stores > 1 || loads > 1 || pointers > 0)
            .then(|| format!("{name} uses local memory for more than its stack's overflow"))
    };
    kernels.filter(|(name, _)| is_traversal(name)).filter_map(judge).collect()
}

/// Inexact instructions would give other bits than the host's; `libm` means a slow software routine.
fn forbidden_code(ptx: &str) -> Vec<String> {
    let mut faults = Vec::new();
    let mut function = "";
    for line in ptx.lines() {
        if line.contains(".entry ") || line.contains(".func ") {
            function = line.trim_end_matches('(').rsplit(' ').next().unwrap_or_default();
        }
        let is_inexact = [".approx", ".ftz", "div.full"].iter().any(|form| line.contains(form));
        if is_inexact && !MAY_APPROXIMATE.contains(&function) || line.contains("libm") {
            faults.push(format!("{function} has `{}`", line.trim()));
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inexact_instructions_are_found_with_their_kernel() {
        let ptx =
            ".visible .entry a(\n\tdiv.rn.f32 %f1;\n.visible .entry b(\n\trcp.approx.f32 %f1;\n";
        assert_eq!(forbidden_code(ptx), ["b has `rcp.approx.f32 %f1;`"]);
    }

    #[test]
    fn a_traversal_may_only_overflow_its_stack() {
        let overflow = "st.local.b32 [%rd1], %r1; ld.local.b32 %r1, [%rd1];";
        let ptx = format!(".entry wide_a( {overflow} .entry wide_b( {overflow} {overflow}");
        assert_eq!(
            local_memory_traffic(&ptx),
            ["wide_b uses local memory for more than its stack's overflow"]
        );
    }
}
