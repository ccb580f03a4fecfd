//! Prefix sums and compaction.

use lanepipe_device::{Error, Gpu, Result};
use lanepipe_intrinsics::{Global, ReadOnly};
use lanepipe_primitives_kernels::compact::{self, Compact};
use lanepipe_primitives_kernels::scan::{self, Scan};

use crate::ChainBuffer;

/// Runs prefix sums and compactions, each in one launch, and keeps their scratch memory.
///
/// ```
/// let gpu = lanepipe_device::Gpu::emu();
/// let (mut values, mut total) = (gpu.upload(&[3, 1, 4, 1])?, gpu.alloc(1)?);
/// lanepipe_primitives::Scanner::new(&gpu)?.exclusive_sum(values.view_mut(), total.view_mut())?;
/// assert_eq!(values.read()?, [0, 3, 4, 8]);
/// assert_eq!(total.read()?, [9]);
/// # Ok::<(), lanepipe_device::Error>(())
/// ```
#[derive(Debug)]
pub struct Scanner {
    gpu: Gpu,
    chain: ChainBuffer,
}

impl Scanner {
    /// A scanner for the buffers of `gpu`.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), chain: ChainBuffer::new(gpu)? })
    }

    /// Replaces each value by the wrapping sum of those before it, and puts the sum of all in `total[0]`.
    pub fn exclusive_sum(&mut self, values: Global<u32>, total: Global<u32>) -> Result<()> {
        require(!total.is_empty(), "a scan needs a place for its total")?;
        let blocks = values.len().div_ceil(scan::TILE).max(1);
        let chain = self.chain.for_launch(blocks)?;
        self.gpu.launch(scan::exclusive_sum(), blocks, &Scan { values, total, chain })
    }

    /// Lists the indices of the non-zero `flags` in `kept`, ascending, and puts their number in `count[0]`.
    pub fn compact(
        &mut self,
        flags: ReadOnly<u32>,
        kept: Global<u32>,
        count: Global<u32>,
    ) -> Result<()> {
        require(!count.is_empty(), "a compaction needs a place for its count")?;
        require(kept.len() >= flags.len(), "a compaction needs room for an index per flag")?;
        let blocks = flags.len().div_ceil(compact::TILE).max(1);
        let chain = self.chain.for_launch(blocks)?;
        self.gpu.launch(compact::compact(), blocks, &Compact { flags, kept, count, chain })
    }
}

fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(otherwise.into())) }
}
