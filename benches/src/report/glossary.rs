//! What each counter means.

use crate::compare::{PTX_INSTRUCTIONS, REGISTERS};

/// Counters that are explained as a whole.
const NAMES: &[(&str, &str)] = &[
    (PTX_INSTRUCTIONS, "Instructions in the kernel's PTX, however often each runs."),
    (REGISTERS, "Registers of each thread. More of them leave room for fewer warps."),
    ("launch:kernels", "Kernel launches. Each costs the host some microseconds."),
    ("launch:blocks", "Blocks launched."),
    ("launch:threads", "Threads launched."),
    ("queue:entries", "Slots reserved in queues."),
    ("fragments", "Samples or voxels that triangles cover, visible or not."),
    ("nodes", "Tree nodes that rays visit."),
    ("triangles", "Ray-triangle tests."),
    ("stack spills", "Times that a ray's stack overflows shared memory."),
    ("pairs", "Pairs of a triangle and a tile of voxels."),
    ("rows", "Rows of voxels that are scanned."),
];

/// By how their names begin. The first that fits counts.
const INSTRUCTIONS: &[(&str, &str)] = &[
    ("ld.global.nc", "Read-only loads from global memory"),
    ("ld.global.cg", "Loads from global memory that bypass the SM's cache"),
    ("ld.shared", "Loads from shared memory"),
    ("st.shared", "Stores to shared memory"),
    ("atom.shared", "Atomics in shared memory"),
    ("atom", "Atomics in global memory"),
    ("ld", "Loads"),
    ("st", "Stores"),
    ("tex", "Texture samples"),
    ("shfl", "Shuffles between lanes"),
    ("vote", "Votes among lanes"),
    ("match", "Searches for lanes with equal values"),
    ("bar.warp", "Barriers within a warp"),
    ("barrier", "Barriers within a block"),
    ("collective", "All shuffles, votes, matches and barriers within a warp"),
    ("fence", "Memory fences"),
    ("lanemask", "Reads of a lane mask"),
    ("prmt", "Byte permutations"),
];

const UNITS: &[(&str, &str)] = &[
    ("lanes", "counted for each thread"),
    ("warps", "counted for each warp, which is what they cost to issue"),
    ("sectors", "the 32-byte sectors that they touch; scattered accesses touch more"),
    ("passes", "their passes through the banks; conflicts add passes"),
];

pub fn meaning(counter: &str) -> String {
    let named = || NAMES.iter().find(|it| it.0 == counter).map(|it| it.1.to_owned());
    let composed = || {
        let (instruction, unit) = counter.rsplit_once(':')?;
        let what = INSTRUCTIONS.iter().find(|it| instruction.starts_with(it.0))?.1;
        Some(format!("{what}: {}.", UNITS.iter().find(|it| it.0 == unit)?.1))
    };
    named().or_else(composed).unwrap_or("The kernel's own count, from probe::count.".into())
}

#[test]
fn every_counter_of_the_pipelines_is_explained() {
    let baseline = crate::run::Run::from_json(include_str!("../../baseline.json")).unwrap();
    let stages = baseline.cases.iter().flat_map(|case| &case.stages);
    for counter in stages.flat_map(|stage| stage.counters.keys()) {
        assert_ne!(meaning(counter), meaning("unknown"), "{counter}");
    }
}
