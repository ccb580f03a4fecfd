//! Radix sort.

use std::ops::Range;

use lanepipe_device::{Buffer, Error, Gpu, Result};
use lanepipe_primitives_kernels::sort::{self, Count, DIGITS, Field, PASSES, Pass, TILE};

/// Sorts 64-bit keys by some of their bits, and keeps the scratch memory. The other bits ride
/// along, so a key can carry its value.
///
/// ```
/// let gpu = lanepipe_device::Gpu::emu();
/// let mut keys = gpu.upload(&[0x3_0a, 0x1_0c, 0x3_01, 0x2_0b])?;
/// lanepipe_primitives::Sorter::new(&gpu)?.sort(&mut keys, 8..10)?;
/// assert_eq!(keys.read()?, [0x1_0c, 0x2_0b, 0x3_0a, 0x3_01]);
/// # Ok::<(), lanepipe_device::Error>(())
/// ```
#[derive(Debug)]
pub struct Sorter {
    spare: Buffer<u64>,
    totals: Buffer<u32>,
    links: Buffer<u64>,
}

impl Sorter {
    /// A sorter for the buffers of `gpu`.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let totals = gpu.alloc((PASSES * DIGITS) as usize)?;
        Ok(Self { spare: gpu.alloc(0)?, totals, links: gpu.alloc(0)? })
    }

    /// Orders `keys` by the number in their `bits`, ascending. Equal ones keep their order. It takes
    /// a launch for each 8 bits, and one more.
    pub fn sort(&mut self, keys: &mut Buffer<u64>, bits: Range<u32>) -> Result<()> {
        let gpu = self.totals.gpu().clone();
        if bits.start > bits.end || bits.end > u64::BITS {
            return Err(Error::Invalid(format!("a key has the bits 0..64, not {bits:?}")));
        }
        if !gpu.is(keys.gpu()) {
            return Err(Error::Invalid("the keys lie on another device than the sorter".into()));
        }
        let field = Field { low: bits.start, high: bits.end };
        let tiles = keys.view().len().div_ceil(TILE);
        self.spare.resize(keys.len())?;
        self.links.resize((PASSES + tiles * DIGITS) as usize)?;
        self.links.clear()?;
        self.totals.clear()?;

        let blocks = gpu.resident_blocks(sort::count_digits())?.min(tiles);
        let count = Count { keys: keys.view(), totals: self.totals.view_mut(), field };
        gpu.launch(sort::count_digits(), blocks, &count)?;
        for pass in 0..field.passes() {
            let (from, to) = (keys.view(), self.spare.view_mut());
            let (totals, links) = (self.totals.view(), self.links.view_mut());
            gpu.launch(sort::sort_digit(), tiles, &Pass { from, to, totals, links, field, pass })?;
            std::mem::swap(keys, &mut self.spare);
        }
        Ok(())
    }
}
