//! Has the driver compile PTX for the card.

use std::ffi::{CStr, CString, c_void};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{ptr, thread};

use cust::sys::{self, CUjit_option};

use super::status::Checked;
use crate::hardware::Handle;
use crate::notices::SLOW_COMPILE;
use crate::{Error, Result};

const LOG_BYTES: usize = 4096;
/// A module from the driver's cache loads sooner than this.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// A module of the PTX version and the target that kernels are built for.
const PROBE: &str =
    ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry probe() { ret; }\n";

/// Some containers have the driver, but not its compiler.
pub fn probe() -> Result<Handle> {
    compile(PROBE, "to compile PTX")
}

/// Like [`compile`], and tells the user if that takes long.
pub fn compile_package(ptx: &str, package: &str) -> Result<Handle> {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        if let Some(tell) = SLOW_COMPILE.get() {
            scope.spawn(move || {
                if ended.recv_timeout(NOTICEABLE) == Err(RecvTimeoutError::Timeout) {
                    tell(package);
                }
            });
        }
        let module = compile(ptx, &format!("to load the PTX of {package}"));
        drop(running);
        module
    })
}

/// Loads a module into the current context. A failure comes with the compiler's log.
pub fn compile(ptx: &str, doing: &str) -> Result<Handle> {
    let ptx = c_string(ptx, "PTX")?;
    let (mut module, mut log) = (ptr::null_mut(), [0u8; LOG_BYTES]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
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
    match loaded.during(doing) {
        Err(Error::Driver { during, cause }) if !log.trim().is_empty() => {
            let log = Vec::from_iter(log.trim().lines()).join("; ");
            Err(Error::Driver { during, cause: format!("{cause}: {log}") })
        }
        loaded => loaded.map(|()| module as Handle),
    }
}

/// Finds a kernel in a module, and lets it have `shared_bytes` of shared memory.
///
/// # Safety
/// `module` is loaded.
pub unsafe fn function(module: Handle, name: &str, shared_bytes: u32) -> Result<sys::CUfunction> {
    /// A kernel must ask for shared memory beyond this.
    const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
    let (mut function, c_name) = (ptr::null_mut(), c_string(name, "a kernel's name")?);
    // SAFETY: the caller vouches for the module, and the driver writes one handle.
    unsafe {
        sys::cuModuleGetFunction(&raw mut function, module as sys::CUmodule, c_name.as_ptr())
    }
    .during(format_args!("to find kernel {name}"))?;
    if shared_bytes > DEFAULT_SHARED_BYTES {
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function was just found.
        unsafe { sys::cuFuncSetAttribute(function, limit, shared_bytes as i32) }
            .during(format_args!("to give kernel {name} {shared_bytes} bytes of shared memory"))?;
    }
    Ok(function)
}

fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid(format!("{what} is text, and holds no NUL byte")))
}
