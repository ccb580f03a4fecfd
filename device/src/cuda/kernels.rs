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
/// Leaves the choice to the driver.
const DEFAULT_CARVE_OUT: i32 = -1;

pub struct Kernels {
    // They borrow from `modules`, so they are declared, and dropped, first.
    functions: HashMap<(u64, &'static str), Loaded>,
    /// By fingerprint. Boxed, so that they stay put.
    modules: HashMap<u64, Box<Module>>,
    rewrite: fn(&str) -> String,
}

struct Loaded {
    function: Function<'static>,
    /// What the driver was last told.
    carve_out: Option<u8>,
}

impl Kernels {
    pub fn new(rewrite: fn(&str) -> String) -> Self {
        Self { functions: HashMap::new(), modules: HashMap::new(), rewrite }
    }

    pub fn get(&mut self, entry: Entry) -> Result<&Function<'_>> {
        let loaded = self.load(entry)?;
        if loaded.carve_out != entry.carve_out {
            let attribute =
                CUfunction_attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
            let percent = entry.carve_out.map_or(DEFAULT_CARVE_OUT, i32::from);
            // SAFETY: the function is loaded.
            unsafe { sys::cuFuncSetAttribute(loaded.function.to_raw(), attribute, percent) }
                .during(format_args!("to set the carve-out of kernel {}", entry.name))?;
            loaded.carve_out = entry.carve_out;
        }
        Ok(&loaded.function)
    }

    fn load(&mut self, entry: Entry) -> Result<&mut Loaded> {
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
                let loaded = Module::from_ptx((self.rewrite)(source.ptx), &[]);
                slot.insert(
                    loaded.during(format_args!("to load the PTX of {}", source.package))?.into(),
                )
            }
        };
        // SAFETY: a module is never removed, and outlives `functions`.
        let module: &'static Module = unsafe { &*std::ptr::from_ref(&**module) };
        let function = module.get_function(name).during(format_args!("to find kernel {name}"))?;
        // SAFETY: the function is loaded.
        unsafe { allow_shared(function.to_raw(), name, shared_bytes) }?;
        Ok(slot.insert(Loaded { function, carve_out: None }))
    }
}

/// # Safety
/// `function` is loaded.
pub unsafe fn allow_shared(function: sys::CUfunction, name: &str, bytes: u32) -> Result<()> {
    if bytes <= DEFAULT_SHARED_BYTES {
        return Ok(());
    }
    let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    // SAFETY: the caller vouches for the function.
    unsafe { sys::cuFuncSetAttribute(function, limit, bytes as i32) }
        .during(format_args!("to give kernel {name} {bytes} bytes of shared memory"))
}
