//! Counters that kernels add to, and the host reads at the end.

use lanepipe_device::{Gpu, PinnedBuffer, Result};
use lanepipe_intrinsics::Atomic;
use lanepipe_primitives_kernels::tallies::{Report, report_tallies};

use crate::Zeros;

/// The counters of one run of a pipeline. One launch writes them to mapped host memory and zeroes
/// them, which takes the place of a copy at the end of this run and a clear before the next.
#[derive(Debug)]
pub struct Tallies {
    words: Zeros<u32>,
    mailbox: PinnedBuffer<u32>,
}

impl Tallies {
    /// An empty one.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { words: Zeros::new(gpu)?, mailbox: gpu.pinned(0)? })
    }

    /// Begins a run with `len` zeros.
    pub fn begin(&mut self, len: usize) -> Result<()> {
        self.words.take(len).map(drop)
    }

    /// The counters, for kernels to add to.
    pub fn words(&mut self) -> Atomic<'_, u32> {
        self.words.buffer.view_mut()
    }

    /// Waits for the run so far, and gives its first `reported` words. The run may go on.
    pub fn peek(&self, reported: usize) -> Result<Vec<u32>> {
        let mut words = vec![0; reported];
        self.words.buffer.read_into(0, &mut words).map(|()| words)
    }

    /// Waits for the run, and gives its first `reported` words.
    pub fn finish(&mut self, reported: usize) -> Result<&[u32]> {
        let gpu = self.words.buffer.gpu().clone();
        if self.mailbox.len() < reported {
            self.mailbox = gpu.pinned(reported)?;
        }
        let words = self.words.buffer.view_mut();
        let report = Report { words, mailbox: self.mailbox.view_mut().slice(0, reported as u32) };
        gpu.launch_for(report_tallies(), words.len(), &report)?;
        self.words.note_zeroed();
        Ok(&self.mailbox.as_slice()?[..reported])
    }
}
