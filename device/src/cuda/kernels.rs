//! Loads each crate's PTX at its first launch, and remembers its kernels.

use std::collections::{HashMap, hash_map};

use cust::function::Function;
use cust::module::Module;
use cust::sys::{self, CUfunction_attribute};
use lanepipe_intrinsics::kernel::Entry;

use super::status::Checked;
use crate::{Error, Result};

/// A kernel must ask for shared memory beyond this.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

#[derive(Default)]
pub struct Kernels {
    // They borrow from `modules`, so they are declared, and dropped, first.
    functions: HashMap<(u64, &'static str), Function<'static>>,
    /// By fingerprint. Boxed, so that they stay put.
    modules: HashMap<u64, Box<Module>>,
}

impl Kernels {
    pub fn get(&mut self, entry: Entry) -> Result<&Function<'_>> {
        let Entry { name, module: source, shared_bytes, .. } = entry;
        let slot = match self.functions.entry((source.fingerprint, name)) {
            hash_map::Entry::Occupied(function) => return Ok(function.into_mut()),
            hash_map::Entry::Vacant(slot) => slot,
        };
        let module = match self.modules.entry(source.fingerprint) {
            hash_map::Entry::Occupied(module) => module.into_mut(),
            hash_map::Entry::Vacant(_) if !source.is_current() => {
                return Err(Error::StalePtx(source.package));
            }
            hash_map::Entry::Vacant(slot) => {
                let loaded = Module::from_ptx(source.ptx, &[]);
                slot.insert(
                    loaded.during(format_args!("to load the PTX of {}", source.package))?.into(),
                )
            }
        };
        // SAFETY: a module is never removed, and outlives `functions`.
        let module: &'static Module = unsafe { &*std::ptr::from_ref(&**module) };
        let function = module.get_function(name).during(format_args!("to find kernel {name}"))?;
        if shared_bytes > DEFAULT_SHARED_BYTES {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { sys::cuFuncSetAttribute(function.to_raw(), limit, shared_bytes as i32) }
                .during(format_args!(
                    "to give kernel {name} {shared_bytes} bytes of shared memory"
                ))?;
        }
        Ok(slot.insert(function))
    }
}
