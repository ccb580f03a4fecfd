//! Which kernels have run under the checks, in this process.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use lanepipe_intrinsics::kernel::Entry;

/// For each package of which a kernel has run, the others in its PTX.
static UNCHECKED: Mutex<BTreeMap<&str, Vec<&str>>> = Mutex::new(BTreeMap::new());

pub(super) fn note_checked(Entry { name, module, .. }: Entry) {
    let all = || {
        module.ptx.split(".entry ").skip(1).filter_map(|it| Some(it.split_once('(')?.0)).collect()
    };
    let mut unchecked = UNCHECKED.lock().unwrap_or_else(PoisonError::into_inner);
    unchecked.entry(module.package).or_insert_with(all).retain(|&other| other != name);
}

#[doc(hidden)]
pub fn unchecked_kernels() -> Vec<&'static str> {
    UNCHECKED.lock().unwrap_or_else(PoisonError::into_inner).values().flatten().copied().collect()
}
