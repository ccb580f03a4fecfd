//! A device that runs kernels.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use lanepipe_intrinsics::Kernel;

use crate::backend::{Backend, Launch};
use crate::emu::Emulator;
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
        #[cfg(feature = "cuda")]
        return Ok(Self { backend: Arc::new(crate::cuda::Card::open()?) });
        #[cfg(not(feature = "cuda"))]
        Err(Error::Unavailable("this build lacks the `cuda` feature".into()))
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
        if blocks > i32::MAX as u32 {
            return Err(Error::Invalid(format!(
                "a launch has at most 2^31 - 1 blocks, not {blocks}"
            )));
        }
        if blocks == 0 {
            return Ok(());
        }
        let run = || (kernel.run)(params);
        let params = std::ptr::from_ref(params).cast();
        self.backend.launch(Launch { entry: kernel.entry, blocks, params, run: &run })
    }

    /// Runs enough blocks of `kernel` to have `threads` threads.
    pub fn launch_for<P: Sync>(&self, kernel: Kernel<P>, threads: u32, params: &P) -> Result<()> {
        self.launch(kernel, threads.div_ceil(kernel.threads()), params)
    }

    /// How many blocks of `kernel` fill the device: the launch size for persistent blocks.
    pub fn resident_blocks<P>(&self, kernel: Kernel<P>) -> Result<u32> {
        self.backend.resident_blocks(kernel.entry)
    }

    /// Waits for all work so far.
    pub fn synchronize(&self) -> Result<()> {
        self.backend.synchronize()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}
