//! Kernels written in place, for trying things out.

use std::sync::{Mutex, PoisonError};

use lanepipe_intrinsics::kernel::{Entry, Module};
use lanepipe_intrinsics::memory::SharedLayout;
use lanepipe_intrinsics::{WARP_SIZE, thread};

use crate::backend::Launch;
use crate::hardware::MAIN_STREAM;
use crate::{Choice, Error, Gpu, Result};

static NO_PTX: Module = Module { package: "sketch", ptx: "", fingerprint: 0 };

pub(crate) fn is_sketch(entry: Entry) -> bool {
    std::ptr::eq(entry.module, &NO_PTX)
}

impl Gpu {
    /// Runs a closure as a kernel, and returns each thread's result. It takes the block's
    /// `shared!` memory, or `()`. A closure has no PTX, so this needs the emulator. A race is an
    /// error, unless that has a seed or has its [checks](crate::EmuOptions::checks) turned off.
    ///
    /// ```
    /// # use {lanepipe_device::Gpu, lanepipe_intrinsics::{LaneMask, lane, warp}};
    /// let ranks = Gpu::emu().sketch(1, 32, |()| warp::ballot(LaneMask::ALL, lane::id() % 2 == 0).rank())?;
    /// assert_eq!(ranks[..5], [0, 1, 1, 2, 2]);
    /// # Ok::<(), lanepipe_device::Error>(())
    /// ```
    pub fn sketch<S: SharedLayout, T: Send>(
        &self,
        blocks: u32,
        threads: u32,
        body: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>> {
        let results = Mutex::new(Vec::new());
        let run = || {
            let result = ((thread::block_index(), thread::index()), body(S::get()));
            results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
        };
        self.run_sketch(blocks, threads, S::BYTES, &run)?;
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|&(place, _)| place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn run_sketch(
        &self,
        blocks: u32,
        threads: u32,
        shared_bytes: u32,
        run: &(dyn Fn() + Sync),
    ) -> Result<()> {
        if self.kind() != Choice::Emu {
            return Err(Error::Invalid("a closure has no PTX: sketch on the emulator".into()));
        }
        if !threads.is_multiple_of(WARP_SIZE) || !(1..=1024).contains(&threads) {
            return Err(Error::Invalid(format!(
                "a block is 1 to 32 whole warps, not {threads} threads"
            )));
        }
        let entry =
            Entry { name: "sketch", threads, shared_bytes, carve_out: None, module: &NO_PTX };
        let (params, stream) = (std::ptr::null(), MAIN_STREAM);
        self.enqueue(Launch { entry, blocks, params, run, stream, together: true })
    }
}
