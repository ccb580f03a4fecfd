//! What the emulator counted.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

/// Exact counts of a kernel's work, by name. They repeat from run to run and from host to host.
///
/// | name | counts |
/// | --- | --- |
/// | `launch:kernels`, `launch:blocks`, `launch:threads` | launches and their sizes |
/// | `INSTRUCTION:lanes` | executions by single threads |
/// | `INSTRUCTION:warps` | executions by warps, of a memory instruction or a collective |
/// | `INSTRUCTION:sectors` | the 32-byte sectors of global memory that those touched |
/// | `INSTRUCTION:passes` | the passes that those took through the banks of shared memory |
/// | `collective:warps`, `collective:lanes` | all collectives; the ratio is their active lanes |
/// | `barrier:warps` | arrivals at barriers |
/// | `queue:entries` | queue slots reserved |
///
/// An instruction is named as in PTX: `ld.global.nc`, `st.global.cg`, `atom.shared`, `shfl`,
/// `vote.ballot`, `prmt`; the five lane masks are `lanemask`. Kernels add names of their own with
/// `probe::count`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters(BTreeMap<String, u64>);

impl Counters {
    /// The count called `name`, which is 0 if nothing was counted.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// All counts above 0, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, &count)| (name.as_str(), count))
    }

    /// Whether nothing was counted.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn add(&mut self, name: impl Into<String>, count: u64) {
        if count != 0 {
            *self.0.entry(name.into()).or_default() += count;
        }
    }
}

impl AddAssign<&Counters> for Counters {
    fn add_assign(&mut self, other: &Counters) {
        other.iter().for_each(|(name, count)| self.add(name, count));
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(name, count)| writeln!(f, "{count:>12}  {name}"))
    }
}
