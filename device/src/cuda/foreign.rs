//! Loads and launches a user's own PTX.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cust::sys::{self, CUjit_option};

use super::Card;
use super::kernels::allow_shared;
use super::status::Checked;
use crate::hardware::{ForeignCode, Handle, MAIN_STREAM, Transfers};
use crate::{Error, Result};

const LOG_BYTES: usize = 4096;

impl ForeignCode for Card {
    fn load_module(&self, ptx: &str) -> Result<Handle> {
        self.enter()?;
        let ptx = c_string(ptx, "PTX")?;
        let (mut module, mut log) = (ptr::null_mut(), [0u8; LOG_BYTES]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), (LOG_BYTES - 1) as *mut c_void];
        // SAFETY: the driver writes one handle, and no more of the log than it was told of.
        let loaded = unsafe {
            sys::cuModuleLoadDataEx(
                &raw mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        match loaded.during("to compile the PTX") {
            Err(Error::Driver { during, cause }) if !log.trim().is_empty() => {
                Err(Error::Driver { during, cause: format!("{cause}: {}", log.trim()) })
            }
            loaded => loaded.map(|()| module as Handle),
        }
    }

    unsafe fn unload_module(&self, module: Handle) {
        if self.wait_for_all_streams().is_ok() {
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
        self.enter()?;
        let (mut function, c_name) = (ptr::null_mut(), c_string(name, "a kernel's name")?);
        // SAFETY: the caller vouches for the module and the arguments.
        unsafe {
            sys::cuModuleGetFunction(&raw mut function, module as sys::CUmodule, c_name.as_ptr())
                .during(format_args!("to find kernel {name}"))?;
            allow_shared(function, name, size[2])?;
            self.launch_raw(function, size, MAIN_STREAM, false, arguments)
        }
        .during(format_args!("to launch kernel {name}"))
    }
}

fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid(format!("{what} is text, and holds no NUL byte")))
}
