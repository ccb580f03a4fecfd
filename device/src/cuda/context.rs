//! A card's primary context, which every CUDA library in the process shares.

use std::ptr;

use cust::context::{Context, ContextHandle};
use cust::device::Device;
use cust::sys;

use super::status::Checked;
use crate::Result;

pub struct Primary(Context);

impl Primary {
    pub fn retain(device: Device) -> Result<Self> {
        // cust makes the context current as it retains it.
        let _restored = Entered { previous: Some(current()?) };
        Context::new(device).during("to create a context").map(Self)
    }

    pub fn raw(&self) -> sys::CUcontext {
        self.0.get_inner()
    }

    /// Makes it this thread's current context for as long as the result lives.
    pub fn enter(&self) -> Result<Entered> {
        let previous = Some(current()?).filter(|&previous| previous != self.raw());
        if previous.is_some() {
            // SAFETY: the context is retained.
            unsafe { sys::cuCtxSetCurrent(self.raw()) }.during("to select the card")?;
        }
        Ok(Entered { previous })
    }
}

/// Gives the thread back the context that it had, which may be another library's.
#[must_use]
pub struct Entered {
    previous: Option<sys::CUcontext>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: it was current a moment ago, or is null.
            unsafe { sys::cuCtxSetCurrent(previous) };
        }
    }
}

fn current() -> Result<sys::CUcontext> {
    let mut context = ptr::null_mut();
    // SAFETY: the driver writes one handle.
    unsafe { sys::cuCtxGetCurrent(&raw mut context) }.during("to find the current context")?;
    Ok(context)
}
