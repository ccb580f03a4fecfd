//! The working memory of a GPU, and the launches of a scatter.

use lanepipe_device::{Buffer, Gpu, Result};
use lanepipe_gradients_kernels::sum::{Finish, Kernels, Pass, Scatter, Sums, sum_finish};
use lanepipe_intrinsics::Global;
use lanepipe_primitives::Zeros;

pub(crate) struct Engine {
    pub ids: Buffer<u32>,
    exponents: Zeros<u32>,
    totals: Zeros<i64>,
}

impl Engine {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { ids: gpu.alloc(0)?, exponents: Zeros::new(gpu)?, totals: Zeros::new(gpu)? })
    }

    pub fn scatter<J: Scatter>(
        &mut self,
        kernels: Kernels<J>,
        job: J,
        results: &[Global<f32>],
    ) -> Result<()> {
        let gpu = self.ids.gpu();
        // The longest so far, so that sums of other lengths in turn need no clear.
        let len =
            results.iter().map(|it| it.len() as usize).sum::<usize>().max(self.totals.buffer.len());
        let (exponents, totals) =
            (self.exponents.take(len)?.view_mut(), self.totals.take(len)?.view_mut());
        // SAFETY: the views end with this function.
        let sums = unsafe { Sums { exponents: exponents.unbound(), totals: totals.unbound() } };
        for kernel in kernels {
            gpu.launch_for(kernel, job.images().pixels() as u32, &Pass { sums, job })?;
        }
        let mut first = 0;
        for &results in results {
            let exponents = sums.exponents.slice(first, results.len()).with_policy();
            let totals = sums.totals.slice(first, results.len()).with_policy();
            gpu.launch_for(sum_finish(), results.len(), &Finish { exponents, totals, results })?;
            first += results.len();
        }
        self.exponents.note_zeroed();
        self.totals.note_zeroed();
        Ok(())
    }
}
