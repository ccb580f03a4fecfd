//! A device that runs kernels.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use lanepipe_intrinsics::kernel::Entry;
use lanepipe_intrinsics::{Kernel, WARP_SIZE};

use crate::backend::{Backend, Launch};
use crate::emu::Emulator;
use crate::hardware::{Handle, MAIN_STREAM};
use crate::tuning::Tuning;
use crate::{Buffer, Choice, EmuOptions, Error, Result, profile};

/// A quarter of a second for an SM that issues one instruction in each cycle at 1 GHz, which is
/// slow for any card. A display's watchdog allows two seconds.
const LAUNCH_BUDGET: u64 = 1 << 28;
/// The cycles for each instruction of a warp that has no others to hide its waits.
const LONE_WARP_CYCLES: u64 = 8;

/// An NVIDIA card or the emulator. Clones share the device.
///
/// Launches and copies take effect in the order of the calls. On a card a launch returns at once,
/// so a kernel's failure is reported by a later call.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) backend: Arc<dyn Backend>,
    tuning: Arc<Tuning>,
    /// The warp instructions that each SM may spend on one launch, if there is a watchdog.
    launch_budget: Option<u64>,
    /// Whether a buffer may be larger than the free memory, if the driver allows it.
    pub(crate) may_oversubscribe: bool,
}

impl Gpu {
    /// The first NVIDIA card, or the reason why it cannot be used.
    pub fn cuda() -> Result<Self> {
        Self::cuda_at(0)
    }

    /// The NVIDIA card at this place in [`cards`](crate::cards). It works in the card's primary
    /// context, and every call leaves the thread's current context as it was.
    pub fn cuda_at(ordinal: usize) -> Result<Self> {
        Self::cuda_rewriting(ordinal, str::to_owned)
    }

    /// Like [`cuda_at`](Self::cuda_at), with each crate's PTX passed through `rewrite` as it is loaded.
    #[doc(hidden)]
    pub fn cuda_rewriting(_ordinal: usize, _rewrite: fn(&str) -> String) -> Result<Self> {
        #[cfg(feature = "cuda")]
        return Ok(Self::new(crate::cuda::Card::open(_ordinal, _rewrite)?));
        #[cfg(not(feature = "cuda"))]
        Err(no_cuda_feature())
    }

    /// The SIMT emulator.
    pub fn emu() -> Self {
        Self::emu_with(EmuOptions::default())
    }

    /// The SIMT emulator, with other limits, or as a checker and counter.
    pub fn emu_with(options: EmuOptions) -> Self {
        Self::new(Emulator::new(options))
    }

    fn new(backend: impl Backend) -> Self {
        let launch_budget = backend.has_watchdog().then_some(LAUNCH_BUDGET);
        Self {
            backend: Arc::new(backend),
            tuning: Arc::default(),
            launch_budget,
            may_oversubscribe: true,
        }
    }

    /// The same device, with other choices for the pipelines that are made from it.
    #[doc(hidden)]
    pub fn tuned(&self, tuning: Tuning) -> Self {
        Self { tuning: Arc::new(tuning), ..self.clone() }
    }

    #[doc(hidden)]
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The same device, as if a watchdog left each SM this many warp instructions for a launch.
    #[doc(hidden)]
    pub fn with_launch_budget(&self, instructions: u64) -> Self {
        Self { launch_budget: Some(instructions), ..self.clone() }
    }

    /// The same device, which refuses a buffer that is larger than its free memory. On Windows and
    /// WSL the driver would put it in the host's memory, where kernels reach it slowly.
    #[doc(hidden)]
    pub fn within_free_memory(&self) -> Self {
        Self { may_oversubscribe: false, ..self.clone() }
    }

    /// Whether launches must be kept short, as on a card that drives a display.
    #[doc(hidden)]
    pub fn has_watchdog(&self) -> bool {
        self.launch_budget.is_some()
    }

    /// How many items one launch may take, so that a display's watchdog does not end it. Each costs
    /// up to `in_all` warp instructions, and `in_one_warp` of those cannot be shared among warps.
    /// With no watchdog it is `u32::MAX`.
    #[doc(hidden)]
    pub fn items_per_launch(&self, in_all: u64, in_one_warp: u64) -> u32 {
        let Some(budget) = self.launch_budget else { return u32::MAX };
        let shared = budget * u64::from(self.backend.multiprocessors()) / in_all.max(1);
        let serial = budget / (in_one_warp * LONE_WARP_CYCLES).max(1);
        shared.min(serial).clamp(1, u64::from(u32::MAX) - 1) as u32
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

    /// Whether a kernel's fault, or a watchdog, has cost the card its context. All later work then
    /// fails, until the program starts again.
    pub fn is_lost(&self) -> bool {
        self.backend.is_lost()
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

    /// Runs `blocks` blocks of `kernel`; none is fine.
    ///
    /// The views in `params` must be of this device's buffers, or of a
    /// [peer's](Self::enable_peer_access). That is not checked: a card faults on any other, and loses
    /// its context. A card does not check the kernel's indices either, so run a new kernel on the
    /// emulator first.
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

    /// The registers that a card gives each thread of a kernel.
    #[doc(hidden)]
    pub fn registers(&self, kernel: Entry) -> Result<Option<u32>> {
        self.backend.registers(kernel)
    }

    /// Waits for this device's work so far, that of [`with_streams`](Self::with_streams) included.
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
            1..0x8000_0000 => {
                profile::note_launch(launch.entry);
                self.backend.launch(launch)
            }
            blocks => {
                Err(Error::TooBig(format!("a launch has at most 2^31 - 1 blocks, not {blocks}")))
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
