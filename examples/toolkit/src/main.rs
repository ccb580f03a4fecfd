//! Runs every example, on a card if there is one and else on the emulator.

use lanepipe_device::{Gpu, Result};
use lanepipe_toolkit_examples::*;

fn main() -> Result<()> {
    let gpu = Gpu::cuda().unwrap_or_else(|_| Gpu::emu());
    eprintln!("on {}", gpu.name());

    let ones = std::array::from_fn(|limb| if limb < 31 { u128::MAX } else { 0 });
    let sum = big_numbers::run(&gpu, ones, std::array::from_fn(|limb| (limb == 0).into()))?;
    println!(
        "big numbers: adding 1 carried into limb {:?}",
        sum.iter().position(|&limb| limb != 0)
    );

    let image = |x: u32, y: u32| (x * x + 7 * y * y + x * y) as u8;
    let [x, y, difference] = block_matching::run(&gpu, image, |x, y| image(x + 13, y + 22))?;
    println!("block matching: found at {x},{y}, with a difference of {difference}");

    println!("stencil: a spike becomes {:?}", stencil::run(&gpu, &[0, 0, 0, 0, 1, 0, 0, 0, 0])?);
    let area = mapped_mesh::run(&gpu, 1000, |_| [[0.0; 3], [3.0, 0.0, 0.0], [0.0, 4.0, 0.0]])?;
    println!("mapped mesh: its area is {area}");
    let results = calls::run(&gpu)?;
    println!("calls: {results:?}");
    println!("doubles: pi is near {}", doubles::run(&gpu)?[31]);
    for unroll in [false, true] {
        println!("unrolling: 2^11 - 1 is {}", unrolling::run(&gpu, &[1.0; 11], unroll)?[2]);
    }
    println!("volume:");
    for row in volume::run(&gpu)?.chunks(volume::WIDTH as usize) {
        let shade = |&opacity: &f32| char::from(b" .:+#@"[(opacity * 5.99) as usize]);
        println!("{}", String::from_iter(row.iter().map(shade)).trim_end());
    }
    Ok(())
}
