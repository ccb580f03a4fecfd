//! Tracing rays that lie in a GPU's memory.

use lanepipe_device::{Array, ArrayMut, Error, Result, profile};
use lanepipe_intrinsics::{Atomic, Kernel, ReadOnly, Streaming, WARP_SIZE};
use lanepipe_raytrace_kernels::traverse::two_level::Forest;
use lanepipe_raytrace_kernels::traverse::{self, Batch, Quorum, RayQueue};

use super::GpuBvh;
use crate::{Answer, Coherence, Hit, HitFilter, Opaque, Ray, Steps};

/// The rays from the host that go to the device at a time: 128 MiB.
const BATCH: usize = 1 << 22;

/// The warp instructions of one step of a traversal: a node, or a round of triangles.
const STEP_COST: u64 = 256;

/// The kernels for one kind of answer and filter.
#[derive(Debug)]
pub struct Traversal<'a, A, F = Opaque> {
    /// It runs `wide::trace`, or else `binary::trace`.
    pub flat: Kernel<Batch<'a, A, F>>,
    /// Which of the two.
    pub is_wide: bool,
    /// It runs `two_level::trace`.
    pub instanced: Kernel<Batch<'a, A, F, Forest<'a>>>,
}

/// What [`GpuBvh::launch`] can ask of each ray: its closest [`Hit`], a `u32` that is 1 if it hits
/// anything, or the [`Steps`] to its closest hit.
pub trait Query: Answer {
    #[doc(hidden)]
    fn traversal<'a>(is_wide: bool) -> Traversal<'a, Self>;
}

macro_rules! queries {
    ($($answer:ty: $binary:ident, $wide:ident, $instanced:ident;)*) => {$(
        impl Query for $answer {
            fn traversal<'a>(is_wide: bool) -> Traversal<'a, Self> {
                let flat = if is_wide { traverse::$wide() } else { traverse::$binary() };
                Traversal { flat, is_wide, instanced: traverse::$instanced() }
            }
        }
    )*};
}

queries! {
    Hit: binary_closest, wide_closest, two_level_closest;
    u32: binary_any, wide_any, two_level_any;
    Steps: binary_steps, wide_steps, two_level_steps;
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
        let (Traversal { flat, is_wide, instanced }, work) =
            (traversal, (rays, count, answers, filter));
        match &self.forest {
            Some(forest) => self.run(instanced, false, forest.view(), work),
            None => self.run(flat, is_wide, self.layout.view(), work),
        }
    }

    fn run<'a, A: Answer, F: Copy + Sync, T: Copy + Sync>(
        &'a self,
        kernel: Kernel<Batch<'a, A, F, T>>,
        is_persistent: bool,
        bvh: T,
        (rays, count, answers, filter): (ReadOnly<'a, Ray>, ReadOnly<'a, u32>, Streaming<'a, A>, F),
    ) -> Result<()> {
        let resident = self.gpu.resident_blocks(kernel)?;
        let warps = u64::from(resident * kernel.threads() / WARP_SIZE);
        let step_limit = self.gpu.items_per_launch(warps * STEP_COST, STEP_COST);
        let is_limited = step_limit != RayQueue::NO_LIMIT;
        let mut blocks = rays.len().div_ceil(kernel.threads());
        if is_limited || is_persistent {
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
            let queue = RayQueue { words, step_limit };
            let batch = Batch { bvh, rays, count, answers, queue, quorum, filter };
            self.gpu.launch(kernel, blocks, &batch)?;
            if !is_limited || buffer.get(RayQueue::TAKEN as usize)? == 0 {
                return Ok(());
            }
        }
    }

    /// Traces rays into answers, of which either lies on the device. Rays that lie there cannot be
    /// sampled without a wait, so they count as incoherent.
    pub(crate) fn cast<A: Query>(&self, rays: Array<Ray>, mut answers: ArrayMut<A>) -> Result<()> {
        let (mut there, mut back) = (self.gpu.alloc(0)?, self.gpu.alloc(0)?);
        let (rays, target) =
            (rays.staged(&mut there)?.view(), answers.staged(&mut back)?.view_mut());
        profile::stage("trace");
        self.launch(Coherence::Incoherent, rays, ReadOnly::empty(), target)?;
        answers.fetch(&back)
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
