//! The order of a frame's passes: for each strip, the picture, then the arrays, then the counts.

use glam::Vec3;
use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::{Global, ReadOnly, WARP_SIZE};
use lanepipe_primitives::Zeros;
use lanepipe_raster_kernels::rules::{Classes, Painter, Premultiplied, Strip, TILE_PIXELS};
use lanepipe_raster_kernels::stages::resolve::{
    self, ArraysJob, AverageJob, Mesh, Picture, ShadeJob,
};
use lanepipe_raster_kernels::stages::setup::Batch;
use lanepipe_raster_kernels::stages::target::{Target, Visibility};
use lanepipe_raster_kernels::stages::{blend, census, fine, peel};

use super::DeviceImages;
use super::passes::{DEPTH_COST, Passes, SHADER_COST};
use crate::plan::Plan;
use crate::{BlendOrder, Outputs, Pipeline, Shader};

/// The most times that a strip goes through the scene's triangles.
pub const PASSES_PER_STRIP: usize = 6;

pub struct Frame<'a, S> {
    pub gpu: &'a Gpu,
    pub plan: &'a Plan,
    pub painter: Painter<'a, S>,
    /// After the vertex stage.
    pub positions: ReadOnly<'a, Vec3>,
    /// The caller's place for the colour image.
    pub color: Option<Global<'a, u32>>,
    pub passes: &'a mut Passes,
    pub keys: &'a mut Zeros<u64>,
    pub colors: &'a mut Buffer<Premultiplied>,
    pub layers: &'a mut Layers,
    pub images: &'a mut DeviceImages,
}

/// The buffers of the [`peel`] stage.
pub struct Layers {
    keys: Buffer<u64>,
    blended: Buffer<u64>,
    goes_on: Buffer<u32>,
}

impl Layers {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { keys: gpu.alloc(0)?, blended: gpu.alloc(0)?, goes_on: gpu.alloc(1)? })
    }
}

impl<'a, S: Shader> Frame<'a, S> {
    /// Gives false if it has found on the way that the frame must be drawn again.
    pub fn draw(mut self) -> Result<bool> {
        let plan = self.plan;
        self.images.overdraw.clear()?;
        self.images.tile_load.clear()?;
        for strip in plan.strips() {
            if plan.wants(Outputs::PICTURES) {
                self.draw_opaque(strip, false)?;
                self.draw_tested(strip, plan.tested)?;
                if !self.paint(strip)? {
                    return Ok(false);
                }
            }
            if plan.wants(Outputs::ARRAYS) {
                self.draw_arrays(strip)?;
            }
            if plan.wants(Outputs::COUNTS) {
                self.take_census(strip.centres())?;
            }
        }
        Ok(true)
    }

    fn draw_arrays(&mut self, strip: Strip) -> Result<()> {
        let (plan, centres) = (self.plan, strip.centres());
        let is_all_opaque =
            !plan.has(Classes::NOT_OPAQUE) && self.batches(Classes::OPAQUE).next().is_some();
        if plan.wants(Outputs::PICTURES) && strip.samples.count == 1 {
            self.draw_tested(strip, plan.blended)?;
        } else if is_all_opaque && !plan.wants(Outputs::BARYCENTRICS) {
            return self.draw_opaque(centres, true);
        } else {
            self.draw_opaque(centres, false)?;
            self.draw_tested(centres, Classes::NOT_OPAQUE)?;
        }
        self.resolve_arrays(centres)
    }

    /// Begins the visibility buffer. If it `resolves`, its last pass writes the ids and depth instead.
    fn draw_opaque(&mut self, strip: Strip, resolves: bool) -> Result<()> {
        let is_binned = self.plan.options.pipeline == Pipeline::Binned;
        let count = self.batches(Classes::OPAQUE).count();
        let needs_keys = !(resolves && is_binned && count == 1);
        let batches = self.batches(Classes::OPAQUE);
        profile::stage("clear");
        let keys = self.keys.take(if needs_keys { sample_count(&strip) } else { 0 })?.view_mut();
        for (number, batch) in (1..).zip(batches) {
            let images = (resolves && number == count).then_some(&mut *self.images);
            let target = Target { keys, images: visibility(self.plan, images) };
            if is_binned {
                let queues = self.passes.sort_into_tiles(batch, strip, DEPTH_COST)?;
                profile::stage("fine");
                let job = fine::Job { queues, target, alpha_test: fine::Opaque };
                self.gpu.launch_for(fine::raster_fine(), warp_per_tile(&strip), &job)?;
            } else {
                self.passes.draw_unordered(batch, strip, target)?;
            }
        }
        if resolves {
            self.keys.note_zeroed();
        }
        Ok(())
    }

    fn draw_tested(&mut self, strip: Strip, classes: Classes) -> Result<()> {
        for batch in self.batches(classes) {
            let queues = self.passes.sort_into_tiles(batch, strip, SHADER_COST)?;
            profile::stage("alpha test");
            let target =
                Target { keys: self.keys.buffer.view_mut(), images: visibility(self.plan, None) };
            let job = fine::Job { queues, target, alpha_test: self.painter };
            self.gpu.launch_for(S::program().fine, warp_per_tile(&strip), &job)?;
        }
        Ok(())
    }

    fn paint(&mut self, strip: Strip) -> Result<bool> {
        let blends = self.plan.has(self.plan.blended);
        self.colors.resize(if blends { sample_count(&strip) } else { 0 })?;
        profile::stage("shade");
        let (keys, colors) = (self.keys.buffer.view(), self.colors.view_mut());
        let picture = picture(self.color, self.images);
        let job = ShadeJob { strip, keys, colors, picture, painter: self.painter };
        self.gpu.launch_for(S::program().shade, strip.layer_len(), &job)?;
        if !blends {
            return Ok(true);
        }
        if self.plan.options.blend == BlendOrder::Submitted {
            self.blend_as_submitted(strip)?;
        } else if !self.blend_by_depth(strip)? {
            return Ok(false);
        }
        profile::stage("resolve");
        let picture = self::picture(self.color, self.images);
        let job = AverageJob { strip, colors: self.colors.view(), picture };
        self.gpu.launch_for(resolve::raster_average(), strip.layer_len(), &job).map(|()| true)
    }

    fn blend_as_submitted(&mut self, strip: Strip) -> Result<()> {
        for batch in self.batches(self.plan.blended) {
            let queues = self.passes.sort_into_tiles(batch, strip, SHADER_COST)?;
            profile::stage("blend");
            let (keys, colors) = (self.keys.buffer.view(), self.colors.view_mut());
            let job = blend::Job { queues, keys, colors, painter: self.painter };
            self.gpu.launch_for(S::program().blend, warp_per_tile(&strip), &job)?;
        }
        Ok(())
    }

    fn blend_by_depth(&mut self, strip: Strip) -> Result<bool> {
        let samples = sample_count(&strip);
        self.layers.keys.resize(samples * peel::LAYERS as usize)?;
        self.layers.blended.resize(samples)?;
        let mut is_first = true;
        loop {
            self.layers.keys.clear()?;
            self.layers.goes_on.clear()?;
            for batch in self.batches(self.plan.blended) {
                let queues = self.passes.sort_into_tiles(batch, strip, DEPTH_COST)?;
                profile::stage("gather layers");
                let blended =
                    if is_first { &self.keys.buffer } else { &self.layers.blended }.view();
                let job = peel::GatherJob { queues, blended, layers: self.layers.keys.view_mut() };
                self.gpu.launch_for(peel::raster_gather_layers(), warp_per_tile(&strip), &job)?;
            }
            profile::stage("blend");
            let Layers { keys, blended, goes_on } = self.layers;
            let job = peel::BlendJob {
                strip,
                layers: keys.view(),
                colors: self.colors.view_mut(),
                blended: blended.view_mut(),
                goes_on: goes_on.view_mut(),
                painter: self.painter,
            };
            self.gpu.launch_for(S::program().layers, samples as u32, &job)?;
            let is_good = self.passes.checkpoint(self.plan)?;
            if !is_good || goes_on.get(0)? == 0 {
                return Ok(is_good);
            }
            is_first = false;
        }
    }

    fn resolve_arrays(&mut self, strip: Strip) -> Result<()> {
        profile::stage("resolve");
        let Painter { scene, view, .. } = self.painter;
        let DeviceImages { ids, depth, barycentrics, .. } = self.images;
        let (ids, depth) = (ids.view_mut(), depth.view_mut());
        let job = ArraysJob {
            strip,
            keys: self.keys.buffer.view(),
            images: Visibility { ids, depth, projection: self.plan.projection },
            mesh: Mesh { positions: self.positions, triangles: scene.triangles, view },
            barycentrics: barycentrics.view_mut(),
        };
        self.gpu.launch_for(resolve::raster_resolve(), strip.layer_len(), &job)
    }

    fn take_census(&mut self, strip: Strip) -> Result<()> {
        for batch in self.batches(Classes::ALL) {
            let queues = self.passes.sort_into_tiles(batch, strip, DEPTH_COST)?;
            profile::stage("census");
            let DeviceImages { overdraw, tile_load, .. } = self.images;
            let job = census::Job {
                queues,
                overdraw: overdraw.view_mut(),
                tile_load: tile_load.view_mut(),
            };
            self.gpu.launch_for(census::raster_census(), warp_per_tile(&strip), &job)?;
        }
        Ok(())
    }

    /// The triangles of `classes`, as many at a time as the queues are to take.
    fn batches(&self, classes: Classes) -> impl Iterator<Item = Batch<'a>> + use<'a, S> {
        let (positions, triangles) = (self.positions, self.painter.scene.triangles);
        let (projection, len) = (self.plan.projection, self.passes.batch_len());
        self.plan.select(&self.painter.scene, classes).into_iter().flat_map(move |selection| {
            (0..triangles.len()).step_by(len as usize).map(move |first| {
                let end = triangles.len().min(first + len);
                Batch { positions, triangles, selection, projection, first, end }
            })
        })
    }
}

fn picture<'a>(color: Option<Global<'a, u32>>, images: &'a mut DeviceImages) -> Picture<'a> {
    Picture { srgba8: color.unwrap_or(images.color.view_mut()), linear: images.linear.view_mut() }
}

fn visibility<'a>(plan: &Plan, images: Option<&'a mut DeviceImages>) -> Visibility<'a> {
    let (ids, depth) = match images {
        Some(DeviceImages { ids, depth, .. }) => (ids.view_mut(), depth.view_mut()),
        None => (Global::empty(), Global::empty()),
    };
    Visibility { ids, depth, projection: plan.projection }
}

fn sample_count(strip: &Strip) -> usize {
    (strip.layer_len() * strip.samples.count) as usize
}

/// The threads that give a warp to each sample of each tile.
fn warp_per_tile(strip: &Strip) -> u32 {
    strip.layer_len() / TILE_PIXELS * strip.samples.count * WARP_SIZE
}
