//! Loads each crate's PTX at its first launch, and remembers its kernels.

use std::collections::{HashMap, hash_map};

use cust::sys::{self, CUfunction_attribute};
use lanepipe_intrinsics::kernel::Entry;

use super::jit;
use super::status::Checked;
use crate::hardware::Handle;
use crate::{Error, Result};

/// Leaves the choice to the driver.
const DEFAULT_CARVE_OUT: i32 = -1;

/// The card's context must be current wherever this is used.
pub struct Kernels {
    functions: HashMap<(u64, &'static str), Loaded>,
    /// By fingerprint.
    modules: HashMap<u64, Handle>,
    rewrite: fn(&str) -> String,
}

struct Loaded {
    function: Handle,
    /// What the driver was last told.
    carve_out: Option<u8>,
}

impl Kernels {
    pub fn new(rewrite: fn(&str) -> String) -> Self {
        Self { functions: HashMap::new(), modules: HashMap::new(), rewrite }
    }

    /// The function stays loaded for as long as `self` lives.
    pub fn get(&mut self, entry: Entry) -> Result<sys::CUfunction> {
        let loaded = self.load(entry)?;
        let function = loaded.function as sys::CUfunction;
        if loaded.carve_out != entry.carve_out {
            let attribute =
                CUfunction_attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
            let percent = entry.carve_out.map_or(DEFAULT_CARVE_OUT, i32::from);
            // SAFETY: the function is loaded.
            unsafe { sys::cuFuncSetAttribute(function, attribute, percent) }
                .during(format_args!("to set the carve-out of kernel {}", entry.name))?;
            loaded.carve_out = entry.carve_out;
        }
        Ok(function)
    }

    fn load(&mut self, entry: Entry) -> Result<&mut Loaded> {
        let Entry { name, module: source, shared_bytes, .. } = entry;
        let slot = match self.functions.entry((source.fingerprint, name)) {
            hash_map::Entry::Occupied(function) => return Ok(function.into_mut()),
            hash_map::Entry::Vacant(slot) => slot,
        };
        let module = match self.modules.entry(source.fingerprint) {
            hash_map::Entry::Occupied(module) => *module.get(),
            hash_map::Entry::Vacant(_) if !source.is_current() => {
                return Err(Error::StalePtx(source.package));
            }
            hash_map::Entry::Vacant(slot) => {
                *slot.insert(jit::compile_package(&(self.rewrite)(source.ptx), source.package)?)
            }
        };
        // SAFETY: only `unload` unloads a module.
        let function = unsafe { jit::function(module, name, shared_bytes) }? as Handle;
        Ok(slot.insert(Loaded { function, carve_out: None }))
    }
    /// # Safety
    /// No launch is under way, and there will be none.
    pub unsafe fn unload(&mut self) {
        for (_, module) in self.modules.drain() {
            // SAFETY: it is loaded, and the caller vouches for the rest.
            unsafe { sys::cuModuleUnload(module as sys::CUmodule) };
        }
    }
}
