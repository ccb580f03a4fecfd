//! The emulator runs sound kernels, and names the fault in unsound ones.

mod buffers;
mod checks;
mod collectives;
mod faults;
mod races;
mod watching;

use lanepipe_device::{Gpu, Result};
use lanepipe_intrinsics::kernel::Module;
use lanepipe_intrinsics::{Atomic, Shared, kernel, shared, thread};

/// These kernels have no PTX.
static MODULE: Module = Module { package: "emulator-tests", ptx: "", fingerprint: 0 };

const THREADS: u32 = 64;
const BLOCKS: u32 = 2;

shared! {
    struct Scratch {
        words: [u32; 2],
    }
}

/// A kernel body, given a zeroed global word and two shared ones. Its result is kept.
type Body = fn(Atomic<u32>, Shared<u32>) -> u32;

struct Trial<'a> {
    body: Body,
    word: Atomic<'a, u32>,
    results: Atomic<'a, u32>,
}

fn run_body(trial: &Trial, scratch: Scratch) {
    trial.results.store(thread::global_index(), (trial.body)(trial.word, scratch.words));
}

kernel! { fn trial(Trial<'a>) = run_body, threads = THREADS, shared = Scratch }

fn run_on(gpu: &Gpu, body: Body) -> Result<Vec<u32>> {
    let (mut word, mut results) = (gpu.zeroed(1)?, gpu.alloc((BLOCKS * THREADS) as usize)?);
    gpu.launch(
        trial(),
        BLOCKS,
        &Trial { body, word: word.view_mut(), results: results.view_mut() },
    )?;
    results.read()
}

fn run(body: Body) -> Result<Vec<u32>> {
    run_on(&Gpu::emu(), body)
}
