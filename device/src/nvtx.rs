//! Named ranges for NVIDIA's profilers, where the NVTX library can be loaded.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use libloading::Library;

/// Those of CUDA 13, and of earlier toolkits.
const LIBRARIES: [&str; 2] = if cfg!(windows) {
    ["nvtx3interop.dll", "nvToolsExt64_1.dll"]
} else {
    ["libnvtx3interop.so.1", "libnvToolsExt.so.1"]
};

struct Nvtx {
    push: unsafe extern "C" fn(*const c_char) -> i32,
    pop: unsafe extern "C" fn() -> i32,
    _library: Library,
}

static NVTX: LazyLock<Option<Nvtx>> = LazyLock::new(|| {
    // SAFETY: loading it has no preconditions, and these are the signatures in `nvToolsExt.h`.
    LIBRARIES.into_iter().find_map(|name| unsafe {
        let library = Library::new(name).ok()?;
        let (push, pop) =
            (*library.get("nvtxRangePushA").ok()?, *library.get("nvtxRangePop").ok()?);
        Some(Nvtx { push, pop, _library: library })
    })
});

/// It lasts until it is dropped. A thread's ranges must nest.
pub struct Range(Option<&'static Nvtx>);

impl Range {
    pub fn new(name: &str) -> Self {
        Self(NVTX.as_ref().inspect(|nvtx| {
            let name = CString::new(name).unwrap_or_default();
            // SAFETY: the library copies the text.
            unsafe { (nvtx.push)(name.as_ptr()) };
        }))
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        if let Some(nvtx) = self.0 {
            // SAFETY: it takes no arguments.
            unsafe { (nvtx.pop)() };
        }
    }
}
