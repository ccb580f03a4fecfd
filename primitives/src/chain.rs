//! The host's side of a [`Chain`].

use lanepipe_device::{Buffer, Gpu, Result};
use lanepipe_intrinsics::queue::Chain;

/// The memory behind a [`Chain`], for any number of launches. It is cleared only when it grows.
#[derive(Debug)]
pub struct ChainBuffer {
    words: Buffer<u64>,
    launch: u32,
}

impl ChainBuffer {
    /// An empty one.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { words: gpu.alloc(0)?, launch: 0 })
    }

    /// A chain for one launch of `blocks` blocks.
    pub fn for_launch(&mut self, blocks: u32) -> Result<Chain<'_>> {
        let words = blocks as usize + 1;
        if self.words.len() < words || self.launch == Chain::LAST_LAUNCH {
            self.words.reserve(words)?;
            self.words.clear()?;
            self.launch = 0;
        }
        self.launch += 1;
        Ok(Chain::new(self.words.view_mut(), self.launch))
    }
}
