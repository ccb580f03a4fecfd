//! This crate's kernels as cases of a regression suite.
//!
//!     cargo bench --bench guard -- --device emu -o run.json

use std::process::ExitCode;

use lanepipe_benches::Suite;
use lanepipe_toolkit_examples::{stencil, unrolling};

fn main() -> ExitCode {
    let mut suite = Suite::new();
    for len in [1 << 10, 1 << 14] {
        suite.sweep(format!("stencil, len = {len}"), "blocks", [1, 4], move |bench, &blocks| {
            let gpu = bench.gpu()?;
            let (input, mut output) = (gpu.upload(&Vec::from_iter(0..len))?, gpu.alloc(0)?);
            bench.measure(|| stencil::launch(&input, &mut output, blocks))?;
            bench.output(&output.read()?);
            Ok(())
        });
    }
    // Here the copies to and from the device are measured too.
    suite.sweep("polynomial", "unrolled", [false, true], |bench, &is_unrolled| {
        let (gpu, coefficients, mut values) = (bench.gpu()?, [0.5; 20], Vec::new());
        bench.input("coefficients", &coefficients);
        bench.measure(|| unrolling::run(&gpu, &coefficients, is_unrolled).map(|it| values = it))?;
        bench.output(&values);
        Ok(())
    });
    suite.main()
}
