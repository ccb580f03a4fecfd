//! What the machine's cards can do.

use crate::Result;

/// One NVIDIA card, as its driver describes it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CardFacts {
    /// Its name.
    pub name: String,
    /// Why lanepipe cannot use it, if so.
    pub refusal: Option<String>,
    /// The CUDA version that the driver offers: major and minor.
    pub cuda_version: (u32, u32),
    /// Major and minor.
    pub compute_capability: (u32, u32),
    /// Its SMs.
    pub multiprocessors: u32,
    /// The threads that one SM holds at once.
    pub threads_per_multiprocessor: u32,
    /// All its memory.
    pub memory_bytes: usize,
    /// Its L2 cache.
    pub l2_bytes: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes_per_block: u32,
    /// Whether error correction is on.
    pub ecc: bool,
    /// How many copies can run beside kernels.
    pub copy_engines: u32,
    /// Whether the kernels of different streams can overlap.
    pub concurrent_kernels: bool,
    /// Whether kernels can reach pinned host memory.
    pub maps_host_memory: bool,
    /// Whether [`Gpu::launch_together`](crate::Gpu::launch_together) works.
    pub cooperative_launch: bool,
    /// The other cards whose memory it can reach, by their place in the list.
    pub peers: Vec<usize>,
}

/// Every NVIDIA card, or the reason why there is none. [`Gpu::cuda`](crate::Gpu::cuda) opens the first.
pub fn cards() -> Result<Vec<CardFacts>> {
    #[cfg(feature = "cuda")]
    return crate::cuda::cards();
    #[cfg(not(feature = "cuda"))]
    Err(crate::gpu::no_cuda_feature())
}

/// Whether an NVIDIA driver is installed, and this build can use one.
pub fn has_driver() -> bool {
    #[cfg(feature = "cuda")]
    return crate::cuda::has_driver();
    #[cfg(not(feature = "cuda"))]
    false
}
