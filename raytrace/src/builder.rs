//! The ways to build a tree, and the choice among them.

use std::fmt;
use std::str::FromStr;

use lanepipe_device::{Choice, Device, Error, Result};

/// How a [`Bvh`](crate::Bvh) is built. It parses from, and prints as, `sah`, `sbvh` or `gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builder {
    /// On the host, by the surface area heuristic.
    Sah,
    /// Like `Sah`, but it may also cut triangles. It builds slower, and traces faster among long or
    /// large triangles. It alone may settle a near-tie between two triangles differently.
    Sbvh,
    /// In kernels, by clustering along a Morton curve. [`Device::Cpu`] runs no kernels, and splits
    /// that curve instead.
    Gpu,
}

const NAMES: [(Builder, &str); 3] =
    [(Builder::Sah, "sah"), (Builder::Sbvh, "sbvh"), (Builder::Gpu, "gpu")];

impl Builder {
    /// The builder that is expected to finish first, counting the build and that many rays. It is
    /// never `Sbvh`, so the choice cannot change a hit.
    pub fn auto(device: &Device, triangles: usize, rays: u64) -> Self {
        let rays_per_triangle_that_repay_sah = match device.kind() {
            // An estimate: the host takes as long for a triangle as a card for some 200 rays, and
            // its tree saves about a tenth of each.
            Choice::Cuda => 2000,
            Choice::Cpu => 1,
            // Emulated kernels build slower than the host.
            _ => 0,
        };
        if rays / triangles.max(1) as u64 >= rays_per_triangle_that_repay_sah {
            Self::Sah
        } else {
            Self::Gpu
        }
    }
}

impl FromStr for Builder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = NAMES.iter().find(|(_, name)| *name == text).map(|&(builder, _)| builder);
        named.ok_or_else(|| Error::Invalid(format!("a builder is sah, sbvh or gpu, not {text:?}")))
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}
