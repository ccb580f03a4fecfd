//! The passes for triangles in clip space: `hybrid` for the first layer, and `binned` for those
//! behind it.

use lanepipe_device::{Gpu, Result, profile};
use lanepipe_intrinsics::{Global, ReadOnly};
use lanepipe_primitives::Zeros;
use lanepipe_raster_kernels::rules::{Projection, Selection, Strip};
use lanepipe_raster_kernels::stages::fine::{self, Behind};
use lanepipe_raster_kernels::stages::instances::Group;
use lanepipe_raster_kernels::stages::setup::Batch;
use lanepipe_raster_kernels::stages::target::{Target, Visibility};

use super::frame::{sample_count, warp_per_tile};
use super::passes::{DEPTH_COST, Passes};
use crate::clip_space::ClipView;

pub struct GpuClipRasterizer {
    gpu: Gpu,
    passes: Passes,
    keys: Zeros<u64>,
}

impl GpuClipRasterizer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), passes: Passes::new(gpu)?, keys: Zeros::new(gpu)? })
    }

    pub fn draw(&mut self, views: &[ClipView]) -> Result<()> {
        let most = views.iter().map(|view| view.triangles.len()).max().unwrap_or(0);
        loop {
            self.passes.begin(most, |len| {
                views.iter().map(|view| view.strips().len() * view.batches(len).len()).sum()
            })?;
            for view in views {
                view.strips().try_for_each(|strip| self.draw_strip(view, strip))?;
            }
            if self.passes.end()? {
                return Ok(());
            }
        }
    }

    fn draw_strip(&mut self, view: &ClipView, strip: Strip) -> Result<()> {
        let keys = self.keys.take(sample_count(&strip))?.view_mut();
        let unwritten =
            Visibility { ids: Global::empty(), depth: Global::empty(), ..view.images() };
        for ids in view.batches(self.passes.batch_len()) {
            let batch = Batch {
                positions: ReadOnly::empty(),
                triangles: ReadOnly::empty(),
                group: Group { visible: ReadOnly::empty(), spans: ReadOnly::empty() },
                selection: Selection::ALL,
                projection: Projection::CLIP_SPACE,
                clip_space: view.mesh(),
                first: ids.start,
                end: ids.end,
            };
            let is_last = ids.end == view.triangles.len();
            let target = Target { keys, images: if is_last { view.images() } else { unwritten } };
            if view.last.is_empty() || ids.is_empty() {
                self.passes.draw_unordered(batch, strip, target)?;
            } else {
                let queues = self.passes.sort_into_tiles(batch, strip, DEPTH_COST)?;
                profile::stage("fine");
                let alpha_test = Behind { last: view.last, size: view.size };
                let job = fine::Job { queues, target, alpha_test };
                self.gpu.launch_for(fine::raster_fine_behind(), warp_per_tile(&strip), &job)?;
            }
        }
        self.keys.note_zeroed();
        Ok(())
    }
}
