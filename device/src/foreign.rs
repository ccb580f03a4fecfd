//! Kernels that come as PTX text: written by hand, or by another compiler.

use bytemuck::Pod;
use lanepipe_intrinsics::memory::View;

use crate::hardware::{Handle, Hardware};
use crate::{Error, Gpu, Result};

/// PTX that the driver has compiled for a card.
///
/// ```no_run
/// # use {lanepipe_device::{Gpu, PtxArgument}, lanepipe_intrinsics::Global};
/// let gpu = Gpu::cuda()?;
/// let module = gpu.load_ptx(&std::fs::read_to_string("scale.ptx")?)?;
/// let mut values = gpu.upload(&[1.0f32; 256])?;
/// let view: Global<f32> = values.view_mut();
/// // SAFETY: `scale(float *values, float factor)` touches one value for each thread.
/// unsafe { module.launch("scale", 1, 256, 0, &[view.into(), PtxArgument::value(2.0f32)]) }?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct PtxModule {
    gpu: Gpu,
    handle: Handle,
}

/// One parameter of a [`PtxModule`]'s kernel. A view becomes a pointer to its first element.
#[derive(Clone, Debug)]
pub struct PtxArgument(Vec<u8>);

impl PtxArgument {
    /// A number or a struct, passed by value.
    pub fn value<T: Pod>(value: T) -> Self {
        Self(bytemuck::bytes_of(&value).to_vec())
    }
}

impl<T: Pod, P> From<View<'_, T, P>> for PtxArgument {
    fn from(view: View<'_, T, P>) -> Self {
        Self::value(view.as_ptr().addr() as u64)
    }
}

impl Gpu {
    /// Compiles `ptx` for the card. An error carries the compiler's messages. The emulator runs
    /// Rust and not PTX, and refuses.
    pub fn load_ptx(&self, ptx: &str) -> Result<PtxModule> {
        let handle = card(self)?.load_module(ptx.strip_prefix('\u{feff}').unwrap_or(ptx))?;
        Ok(PtxModule { gpu: self.clone(), handle })
    }
}

impl PtxModule {
    /// Runs the entry called `name` in `blocks` blocks of `threads` threads, each block with
    /// `shared_bytes` of dynamic shared memory.
    ///
    /// # Safety
    /// The entry takes just these arguments, and writes only where its views allow. Their buffers
    /// are still alive.
    pub unsafe fn launch(
        &self,
        name: &str,
        blocks: u32,
        threads: u32,
        shared_bytes: u32,
        arguments: &[PtxArgument],
    ) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0.as_ptr()).collect();
        // SAFETY: the module is loaded, and the caller vouches for the rest.
        unsafe {
            card(&self.gpu)?.launch_named(
                self.handle,
                name,
                [blocks, threads, shared_bytes],
                &arguments,
            )
        }
    }
}

impl Drop for PtxModule {
    fn drop(&mut self) {
        if let Ok(card) = card(&self.gpu) {
            // SAFETY: `load_ptx` loaded it.
            unsafe { card.unload_module(self.handle) }
        }
    }
}

fn card(gpu: &Gpu) -> Result<&dyn Hardware> {
    let refusal = || Error::Invalid("PTX needs a card: the emulator runs only Rust kernels".into());
    gpu.backend.hardware().ok_or_else(refusal)
}
