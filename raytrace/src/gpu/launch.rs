//! Tracing rays that lie in a GPU's memory.

use lanepipe_device::{Error, Result, profile};
use lanepipe_intrinsics::{Atomic, Kernel, ReadOnly, Streaming, WARP_SIZE};
use lanepipe_raytrace_kernels::traverse::{self, Batch, Quorum, RayQueue};

use super::GpuBvh;
use crate::{Answer, Coherence, Hit, HitFilter, Opaque, Ray, Steps};

/// The rays from the host that go to the device at a time: 128 MiB.
const BATCH: usize = 1 << 22;

/// The warp instructions of one step of a traversal: a node, or a round of triangles.
const STEP_COST: u64 = 256;

/// A kernel that runs one of the two traversals.
#[derive(Debug)]
pub enum Traversal<'a, A, F = Opaque> {
    /// It runs `binary::trace`.
    Binary(Kernel<Batch<'a, A, F>>),
    /// It runs `wide::trace`.
    Wide(Kernel<Batch<'a, A, F>>),
}

/// What [`GpuBvh::launch`] can ask of each ray: its closest [`Hit`], a `u32` that is 1 if it hits
/// anything, or the [`Steps`] to its closest hit.
pub trait Query: Answer {
    #[doc(hidden)]
    fn traversal<'a>(is_wide: bool) -> Traversal<'a, Self>;
}

macro_rules! queries {
    ($($answer:ty: $binary:ident, $wide:ident;)*) => {$(
        impl Query for $answer {
            fn traversal<'a>(is_wide: bool) -> Traversal<'a, Self> {
                match is_wide {
                    false => Traversal::Binary(traverse::$binary()),
                    true => Traversal::Wide(traverse::$wide()),
                }
            }
        }
    )*};
}

queries! {
    Hit: binary_closest, wide_closest;
    u32: binary_any, wide_any;
    Steps: binary_steps, wide_steps;
}

impl GpuBvh {
    /// Traces `rays` into `answers`. It does not wait for the result, except on a card with a
    /// display's watchdog, where costly rays take several launches.
    ///
    /// If `count` is not empty, only the first `count[0]` rays are traced. The kernel reads it, so
    /// an earlier kernel can fill a queue of rays with no wait for the host between them.
    pub fn launch<A: Query>(
        &self,
        coherence: Coherence,
        rays: ReadOnly<Ray>,
        count: ReadOnly<u32>,
        answers: Streaming<A>,
    ) -> Result<()> {
        let width = match coherence {
            Coherence::Coherent => self.gpu.tuning().coherent_tree_width,
            Coherence::Incoherent => self.gpu.tuning().incoherent_tree_width,
        };
        self.launch_filtered(A::traversal(width > 2), rays, count, answers, Opaque)
    }

    /// Like [`Self::launch`], with a kernel that was declared for the type of `filter`.
    #[doc(hidden)]
    pub fn launch_filtered<'a, A: Answer, F: HitFilter + Copy + Sync>(
        &'a self,
        traversal: Traversal<'a, A, F>,
        rays: ReadOnly<'a, Ray>,
        count: ReadOnly<'a, u32>,
        answers: Streaming<'a, A>,
        filter: F,
    ) -> Result<()> {
        if answers.len() < rays.len() {
            let (rays, answers) = (rays.len(), answers.len());
            return Err(Error::Invalid(format!("{rays} rays do not fit {answers} answers")));
        }
        let (Traversal::Binary(kernel) | Traversal::Wide(kernel)) = traversal;
        let resident = self.gpu.resident_blocks(kernel)?;
        let warps = u64::from(resident * kernel.threads() / WARP_SIZE);
        let step_limit = self.gpu.items_per_launch(warps * STEP_COST, STEP_COST);
        let is_limited = step_limit != RayQueue::NO_LIMIT;
        let mut blocks = rays.len().div_ceil(kernel.threads());
        if is_limited || matches!(traversal, Traversal::Wide(_)) {
            blocks = blocks.min(resident);
        }
        let tuning = self.gpu.tuning();
        let quorum = Quorum {
            refill: tuning.refill_lanes,
            triangles: tuning.triangle_lanes,
            leaves: tuning.leaf_lanes,
        };

        let mut buffer = self.queue.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        loop {
            // SAFETY: only the lifetime changes, to the one that the kernel's type names. The view
            // is gone before the buffer is used again.
            let words = unsafe {
                std::mem::transmute::<Atomic<'_, u32>, Atomic<'a, u32>>(buffer.view_mut())
            };
            let (bvh, queue) = (self.layout.view(), RayQueue { words, step_limit });
            let batch = Batch { bvh, rays, count, answers, queue, quorum, filter };
            self.gpu.launch(kernel, blocks, &batch)?;
            if !is_limited || buffer.get(RayQueue::TAKEN as usize)? == 0 {
                return Ok(());
            }
        }
    }

    /// Traces rays from the host, each batch with the traversal that suits it.
    pub(crate) fn answer<A: Query>(&self, rays: &[Ray], answers: &mut [A]) -> Result<()> {
        let size = (self.layout.bounds.high - self.layout.bounds.low).max_element();
        let (mut there, mut back) = (self.gpu.alloc(0)?, self.gpu.alloc(0)?);
        for (rays, answers) in rays.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
            profile::stage("upload");
            there.resize(rays.len())?;
            back.resize(rays.len())?;
            there.write(rays)?;
            profile::stage("trace");
            self.launch(
                Coherence::of(rays, size),
                there.view(),
                ReadOnly::empty(),
                back.view_mut(),
            )?;
            profile::stage("download");
            back.read_into(0, answers)?;
        }
        Ok(())
    }
}
