//! A card's scalar instructions against their host models.

use lanepipe_device::Gpu;
use lanepipe_device::conformance::{Effort, Failure};
use lanepipe_operations_kernels::scalar::{Job, Operands, apply_scalars, for_each_result};

use crate::testing_word;

pub fn check(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let count = effort.pick(1 << 12, 1 << 18);
    let mut operands: Vec<Operands> = vec![[0; 8], [u32::MAX; 8]];
    operands
        .extend((2..count).map(|set| std::array::from_fn(|word| testing_word(word as u32, set))));
    let mut rows = 0;
    for_each_result(operands[0], |_, _| rows += 1);

    let (on_device, mut results) = (gpu.upload(&operands)?, gpu.alloc(rows * operands.len())?);
    let job = Job { operands: on_device.view(), results: results.view_mut() };
    gpu.launch_for(apply_scalars(), count, &job)?;
    let results = results.read()?;

    let mut differences = Vec::<(&str, String)>::new();
    for (set, &words) in operands.iter().enumerate() {
        let mut row = 0;
        for_each_result(words, |name, expected| {
            let found = results[row * operands.len() + set];
            row += 1;
            if found != expected && differences.iter().all(|(known, _)| *known != name) {
                let what =
                    format!("{name} of {words:x?}: expected {expected:#x}, found {found:#x}");
                differences.push((name, what));
            }
        });
    }
    let lines: Vec<_> = differences.into_iter().map(|(_, what)| what).collect();
    if lines.is_empty() { Ok(()) } else { Err(lines.join("; ").into()) }
}
