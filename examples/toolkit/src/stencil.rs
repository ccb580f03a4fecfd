//! A five-point binomial blur, for which one warp only fetches and two only compute.
//!
//! While the workers blur one tile in shared memory, the loader fills the other.

use lanepipe_intrinsics::dma::DoubleBuffer;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, shared, thread};

const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];
const TILE: u32 = 256;
/// A tile with the neighbours that its last outputs need.
const STAGED: u32 = TILE + WEIGHTS.len() as u32 - 1;

#[repr(C)]
struct Blur<'a> {
    input: ReadOnly<'a, u32>,
    output: Global<'a, u32>,
}

shared! { struct Tiles { values: [u32; 2 * STAGED] } }

kernel! { fn blur_staged(Blur<'a>) = blur, threads = 96, shared = Tiles }

#[inline(always)]
fn blur(Blur { input, output }: &Blur, tiles: Tiles) {
    DoubleBuffer::new(tiles.values, 1).run(
        thread::block_stride(output.len().div_ceil(TILE)),
        |number, tile, loader| {
            for index in loader.share(STAGED.min(input.len() - number * TILE)) {
                tile.store(index, input.load(number * TILE + index));
            }
        },
        |number, tile, worker| {
            for index in worker.share(TILE.min(output.len() - number * TILE)) {
                let terms =
                    (0..WEIGHTS.len()).map(|tap| WEIGHTS[tap] * tile.load(index + tap as u32));
                output.store(number * TILE + index, terms.sum());
            }
        },
    );
}

#[cfg(not(target_arch = "nvptx64"))]
pub use host::{launch, run};

#[cfg(not(target_arch = "nvptx64"))]
mod host {
    use lanepipe_device::{Buffer, Gpu, Result};

    use super::{Blur, WEIGHTS, blur_staged};

    /// Makes `output` the weighted sum of each five neighbours of `input`.
    pub fn launch(input: &Buffer<u32>, output: &mut Buffer<u32>, blocks: u32) -> Result<()> {
        output.resize(input.len().saturating_sub(WEIGHTS.len() - 1))?;
        let job = Blur { input: input.view(), output: output.view_mut() };
        input.gpu().launch(blur_staged(), blocks, &job)
    }

    /// The same, for values on the host.
    pub fn run(gpu: &Gpu, input: &[u32]) -> Result<Vec<u32>> {
        let mut output = gpu.alloc(0)?;
        launch(&gpu.upload(input)?, &mut output, 2)?;
        output.read()
    }
}
