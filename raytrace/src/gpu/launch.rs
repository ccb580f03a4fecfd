//! Tracing rays that lie in a GPU's memory.

use lanepipe_device::{Error, Result, profile};
use lanepipe_intrinsics::{Atomic, Kernel, ReadOnly, Streaming};
use lanepipe_raytrace_kernels::traverse::{self, Batch};

use super::GpuBvh;
use crate::{Answer, Coherence, Hit, HitFilter, Opaque, Ray, Steps};

/// The rays from the host that go to the device at a time: 128 MiB.
const BATCH: usize = 1 << 22;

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
    fn traversal<'a>(coherence: Coherence) -> Traversal<'a, Self>;
}

macro_rules! queries {
    ($($answer:ty: $binary:ident, $wide:ident;)*) => {$(
        impl Query for $answer {
            fn traversal<'a>(coherence: Coherence) -> Traversal<'a, Self> {
                match coherence {
                    Coherence::Coherent => Traversal::Binary(traverse::$binary()),
                    Coherence::Incoherent => Traversal::Wide(traverse::$wide()),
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
    /// Traces `rays` into `answers`, without waiting for the result.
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
        self.launch_filtered(A::traversal(coherence), rays, count, answers, Opaque)
    }

    /// Like [`Self::launch`], with a kernel that was declared for the type of `filter`.
    #[doc(hidden)]
    pub fn launch_filtered<'a, A: Answer, F: HitFilter + Sync>(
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
        let (kernel, most_blocks) = match traversal {
            Traversal::Binary(kernel) => (kernel, u32::MAX),
            Traversal::Wide(kernel) => (kernel, self.gpu.resident_blocks(kernel)?),
        };
        let mut buffer = self.queue.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        // SAFETY: only the lifetime changes, to the one that the kernel's type names. The view is
        // gone before the lock is.
        let queue =
            unsafe { std::mem::transmute::<Atomic<'_, u32>, Atomic<'a, u32>>(buffer.view_mut()) };
        let batch = Batch { bvh: self.layout.view(), rays, count, answers, queue, filter };
        self.gpu.launch(kernel, rays.len().div_ceil(kernel.threads()).min(most_blocks), &batch)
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
