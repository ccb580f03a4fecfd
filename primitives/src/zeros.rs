//! A buffer that kernels leave as they found it.

use bytemuck::Pod;
use lanepipe_device::{Buffer, Gpu, Result};

/// A buffer that must be zeros when a run begins. If the run's last kernel zeroes it again, the
/// next run needs no clear. After any other run, or a failed one, it gets one.
#[derive(Debug)]
pub struct Zeros<T> {
    /// As the last run left it.
    pub buffer: Buffer<T>,
    /// How many of the first elements are known to be zero.
    known: usize,
}

impl<T: Pod> Zeros<T> {
    /// An empty one.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { buffer: gpu.alloc(0)?, known: 0 })
    }

    /// The buffer with `len` zeros, for kernels to write.
    pub fn take(&mut self, len: usize) -> Result<&mut Buffer<T>> {
        let known = std::mem::take(&mut self.known);
        self.buffer.resize(len)?;
        if len > known {
            self.buffer.clear()?;
        }
        Ok(&mut self.buffer)
    }

    /// Says that a launch has been submitted that leaves only zeros.
    pub fn note_zeroed(&mut self) {
        self.known = self.buffer.len();
    }
}
