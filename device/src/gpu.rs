//! A device that runs kernels.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use lanepipe_intrinsics::{Kernel, WARP_SIZE};

use crate::backend::{Backend, Launch};
use crate::emu::Emulator;
use crate::hardware::{Handle, MAIN_STREAM};
use crate::{Buffer, Choice, EmuOptions, Error, Result};

/// An NVIDIA card or the emulator. Clones share the device.
///
/// Launches and copies take effect in the order of the calls. On a card a launch returns at once,
/// so a kernel's failure is reported by a later call.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) backend: Arc<dyn Backend>,
}

impl Gpu {
    /// The first NVIDIA card, or the reason why none can be used. `CUDA_VISIBLE_DEVICES` picks another.
    pub fn cuda() -> Result<Self> {
        Self::cuda_rewriting(str::to_owned)
    }

    /// Like [`cuda`](Self::cuda), with each crate's PTX passed through `rewrite` as it is loaded.
    #[doc(hidden)]
    pub fn cuda_rewriting(_rewrite: fn(&str) -> String) -> Result<Self> {
        #[cfg(feature = "cuda")]
        return Ok(Self { backend: Arc::new(crate::cuda::Card::open(_rewrite)?) });
        #[cfg(not(feature = "cuda"))]
        Err(no_cuda_feature())
    }

    /// The SIMT emulator.
    pub fn emu() -> Self {
        Self::emu_with(EmuOptions::default())
    }

    /// The SIMT emulator, with other limits, or as a checker and counter.
    pub fn emu_with(options: EmuOptions) -> Self {
        Self { backend: Arc::new(Emulator::new(options)) }
    }

    /// [`Choice::Cuda`] or [`Choice::Emu`].
    pub fn kind(&self) -> Choice {
        let backend: &dyn Any = &*self.backend;
        if backend.is::<Emulator>() { Choice::Emu } else { Choice::Cuda }
    }

    /// The card's name, or a description of the emulator.
    pub fn name(&self) -> &str {
        self.backend.name()
    }

    /// Whether `other` is this device or a clone of it, so that they can share buffers.
    pub fn is(&self, other: &Gpu) -> bool {
        Arc::ptr_eq(&self.backend, &other.backend)
    }

    /// The bytes that can still be allocated.
    pub fn free_memory(&self) -> Result<usize> {
        self.backend.free_memory()
    }

    /// A buffer of `len` elements with arbitrary contents.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len)
    }

    /// A buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        buffer.clear().map(|()| buffer)
    }

    /// A buffer with a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(values.len())?;
        buffer.write(values).map(|()| buffer)
    }

    /// Runs `blocks` blocks of `kernel`; none is fine. The views in `params` must be of this
    /// device's buffers.
    pub fn launch<P: Sync>(&self, kernel: Kernel<P>, blocks: u32, params: &P) -> Result<()> {
        self.submit(kernel, blocks, params, MAIN_STREAM, false)
    }

    /// Runs enough blocks of `kernel` to have `threads` threads.
    pub fn launch_for<P: Sync>(&self, kernel: Kernel<P>, threads: u32, params: &P) -> Result<()> {
        self.launch(kernel, threads.div_ceil(kernel.threads()), params)
    }

    /// Runs as many blocks of `kernel` as fill the device. This is the launch for work whose count
    /// only the device knows: the kernel reads it, and loops with `thread::grid_stride` or
    /// `thread::block_stride`, so the host never waits for it.
    pub fn launch_persistent<P: Sync>(&self, kernel: Kernel<P>, params: &P) -> Result<()> {
        self.launch(kernel, self.resident_blocks(kernel)?, params)
    }

    /// Like [`launch`](Self::launch), with all blocks running at once, as a `GridBarrier` needs.
    /// They are at most [`resident_blocks`](Self::resident_blocks).
    pub fn launch_together<P: Sync>(
        &self,
        kernel: Kernel<P>,
        blocks: u32,
        params: &P,
    ) -> Result<()> {
        let (name, most) = (kernel.name(), self.resident_blocks(kernel)?);
        if blocks > most {
            return Err(Error::Invalid(format!(
                "at most {most} blocks of kernel {name} can run together, not {blocks}"
            )));
        }
        self.submit(kernel, blocks, params, MAIN_STREAM, true)
    }

    /// `kernel` with the block size, up to its own, that keeps the most threads resident. It must
    /// be one that [`Kernel::with_threads`] suits.
    pub fn fit_block_size<P>(&self, kernel: Kernel<P>) -> Result<Kernel<P>> {
        let mut best = (0, kernel);
        for sized in (1..).map_while(|warps| kernel.with_threads(warps * WARP_SIZE)) {
            let resident = self.resident_blocks(sized)? * sized.threads();
            best = if resident >= best.0 { (resident, sized) } else { best };
        }
        Ok(best.1)
    }

    /// How many blocks of `kernel` fill the device: the launch size for persistent blocks.
    pub fn resident_blocks<P>(&self, kernel: Kernel<P>) -> Result<u32> {
        self.backend.resident_blocks(kernel.entry)
    }

    /// Waits for all work so far.
    pub fn synchronize(&self) -> Result<()> {
        self.backend.synchronize()
    }

    pub(crate) fn submit<P: Sync>(
        &self,
        kernel: Kernel<P>,
        blocks: u32,
        params: &P,
        stream: Handle,
        together: bool,
    ) -> Result<()> {
        let run = || (kernel.run)(params);
        let params = std::ptr::from_ref(params).cast();
        self.enqueue(Launch { entry: kernel.entry, blocks, params, run: &run, stream, together })
    }

    pub(crate) fn enqueue(&self, launch: Launch) -> Result<()> {
        match launch.blocks {
            0 => Ok(()),
            1..0x8000_0000 => self.backend.launch(launch),
            blocks => {
                Err(Error::Invalid(format!("a launch has at most 2^31 - 1 blocks, not {blocks}")))
            }
        }
    }

    pub(crate) fn check_owns(&self, other: &Gpu, what: &str) -> Result<()> {
        let refusal = || Error::Invalid(format!("the {what} lie on different devices"));
        self.is(other).then_some(()).ok_or_else(refusal)
    }
}

#[cfg(not(feature = "cuda"))]
pub(crate) fn no_cuda_feature() -> Error {
    Error::Unavailable("this build lacks the `cuda` feature".into())
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}
