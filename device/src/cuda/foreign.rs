//! Loads and launches a user's own PTX.

use cust::sys;

use super::status::Checked;
use super::{Card, jit};
use crate::Result;
use crate::hardware::{ForeignCode, Handle, MAIN_STREAM};

impl ForeignCode for Card {
    fn load_module(&self, ptx: &str) -> Result<Handle> {
        let _context = self.context.enter()?;
        jit::compile(ptx, "to compile the PTX")
    }

    unsafe fn unload_module(&self, module: Handle) {
        if let (Ok(_context), Ok(())) = (self.context.enter(), self.wait_for_all_streams()) {
            // SAFETY: the caller owns the module, and no launch still uses it.
            unsafe { sys::cuModuleUnload(module as sys::CUmodule) };
        }
    }

    unsafe fn launch_named(
        &self,
        module: Handle,
        name: &str,
        size: [u32; 3],
        arguments: &[*const u8],
    ) -> Result<()> {
        let _context = self.context.enter()?;
        // SAFETY: the caller vouches for the module and the arguments.
        unsafe {
            let function = jit::function(module, name, size[2])?;
            self.launch_raw(function, size, MAIN_STREAM, false, arguments)
        }
        .during(format_args!("to launch kernel {name}"))
    }
}
