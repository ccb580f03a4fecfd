//! The order of a frame's passes: for each strip, the picture, then the arrays, then the counts.

use glam::Vec3;
use lanepipe_device::{Buffer, Gpu, Result, profile};
use lanepipe_intrinsics::{Global, ReadOnly, WARP_SIZE};
use lanepipe_primitives::Zeros;

use lanepipe_raster_kernels::rules::{
    Classes, ClipMesh, Painter, Premultiplied, Strip, TILE_PIXELS,
};
use lanepipe_raster_kernels::stages::instances::{self, Group, Visible};
use lanepipe_raster_kernels::stages::resolve::{
    self, ArraysJob, AverageJob, Mesh, Picture, ShadeJob,
};
use lanepipe_raster_kernels::stages::setup::Batch;
use lanepipe_raster_kernels::stages::target::{Target, Visibility};
use lanepipe_raster_kernels::stages::{blend, fine, overdraw, peel};
use lanepipe_shading::tables;

use super::canvas::Canvas;
use super::groups::Part;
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
    pub parts: &'a [Part],
    pub visible: ReadOnly<'a, Visible>,
    pub placed: Global<'a, Vec3>,
    pub canvas: Canvas<'a>,
    pub passes: &'a mut Passes,
    pub keys: &'a mut Zeros<u64>,
    pub colors: &'a mut Buffer<Premultiplied>,
    pub layers: &'a mut Layers,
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
                self.count_overdraw(strip.centres())?;
            }
        }
        Ok(true)
    }

    fn draw_arrays(&mut self, strip: Strip) -> Result<()> {
        let (plan, centres) = (self.plan, strip.centres());
        let is_all_opaque = !plan.has(Classes::NOT_OPAQUE) && self.batch_count(Classes::OPAQUE) > 0;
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
        let count = self.batch_count(Classes::OPAQUE);
        let needs_keys = !(resolves && is_binned && count == 1);
        let (batches, images) =
            (self.batches(Classes::OPAQUE), [self.visibility(false), self.visibility(resolves)]);
        profile::stage("clear");
        let keys = self.keys.take(if needs_keys { sample_count(&strip) } else { 0 })?.view_mut();
        for (number, batch) in (1..).zip(batches) {
            let (batch, target) =
                (batch?, Target { keys, images: images[usize::from(number == count)] });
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
        let images = self.visibility(false);
        for batch in self.batches(classes) {
            let queues = self.passes.sort_into_tiles(batch?, strip, SHADER_COST)?;
            profile::stage("alpha test");
            let target = Target { keys: self.keys.buffer.view_mut(), images };
            let job = fine::Job { queues, target, alpha_test: self.painter };
            self.gpu.launch_for(
                S::program(self.painter.scene.form()).fine,
                warp_per_tile(&strip),
                &job,
            )?;
        }
        Ok(())
    }

    fn paint(&mut self, strip: Strip) -> Result<bool> {
        let blends = self.plan.has(self.plan.blended);
        self.colors.resize(if blends { sample_count(&strip) } else { 0 })?;
        profile::stage("shade");
        let (keys, colors) = (self.keys.buffer.view(), self.colors.view_mut());
        let picture = Picture { srgba8: self.canvas.color, linear: self.canvas.linear };
        let job = ShadeJob { strip, keys, colors, picture, painter: self.painter };
        self.gpu.launch_for(
            S::program(self.painter.scene.form()).shade,
            strip.layer_len(),
            &job,
        )?;
        if !blends {
            return Ok(true);
        }
        if self.plan.options.blend == BlendOrder::Submitted {
            self.blend_as_submitted(strip)?;
        } else if !self.blend_by_depth(strip)? {
            return Ok(false);
        }
        profile::stage("resolve");

        let job = AverageJob { strip, colors: self.colors.view(), picture };
        self.gpu.launch_for(resolve::raster_average(), strip.layer_len(), &job).map(|()| true)
    }

    fn blend_as_submitted(&mut self, strip: Strip) -> Result<()> {
        for batch in self.batches(self.plan.blended) {
            let queues = self.passes.sort_into_tiles(batch?, strip, SHADER_COST)?;
            profile::stage("blend");
            let (keys, colors) = (self.keys.buffer.view(), self.colors.view_mut());
            let job = blend::Job { queues, keys, colors, painter: self.painter };
            self.gpu.launch_for(
                S::program(self.painter.scene.form()).blend,
                warp_per_tile(&strip),
                &job,
            )?;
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
                let queues = self.passes.sort_into_tiles(batch?, strip, DEPTH_COST)?;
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
            self.gpu.launch_for(
                S::program(self.painter.scene.form()).layers,
                samples as u32,
                &job,
            )?;
            let is_good = self.passes.checkpoint()?;
            if !is_good || goes_on.get(0)? == 0 {
                return Ok(is_good);
            }
            is_first = false;
        }
    }

    fn resolve_arrays(&mut self, strip: Strip) -> Result<()> {
        profile::stage("resolve");
        let Painter { scene, view, shift, .. } = self.painter;

        let job = ArraysJob {
            strip,
            keys: self.keys.buffer.view(),
            images: self.visibility(true),
            mesh: Mesh {
                triangles: tables::Mesh { positions: self.positions, ..scene.mesh() },
                view,
                shift,
            },
            barycentrics: self.canvas.barycentrics,
        };
        self.gpu.launch_for(resolve::raster_resolve(), strip.layer_len(), &job)
    }

    fn count_overdraw(&mut self, strip: Strip) -> Result<()> {
        for batch in self.batches(Classes::ALL) {
            let queues = self.passes.sort_into_tiles(batch?, strip, DEPTH_COST)?;
            profile::stage("census");
            let Canvas { overdraw, tile_load, .. } = self.canvas;
            let job = overdraw::Job {
                queues,
                overdraw: overdraw.with_policy(),
                tile_load: tile_load.with_policy(),
            };
            self.gpu.launch_for(overdraw::raster_overdraw(), warp_per_tile(&strip), &job)?;
        }
        Ok(())
    }

    /// Where a pass writes ids and depths, if it `resolves` them.
    fn visibility(&self, resolves: bool) -> Visibility<'a> {
        let (ids, depth) = if resolves {
            (self.canvas.ids, self.canvas.depth)
        } else {
            (Global::empty(), Global::empty())
        };
        Visibility { ids, depth, projection: self.plan.projection }
    }

    fn batch_count(&self, classes: Classes) -> usize {
        let batches =
            self.parts.iter().map(|part| part.triangles.div_ceil(self.passes.batch_len()) as usize);
        self.plan.select(&self.painter.scene, classes).map_or(0, |_| batches.sum())
    }

    /// The triangles of `classes`, as many at a time as the queues are to take. Each batch must be
    /// launched before the next is asked for, since a group's first one places its vertices.
    fn batches(&self, classes: Classes) -> impl Iterator<Item = Result<Batch<'a>>> + use<'a, S> {
        let Self { gpu, positions, parts, visible, placed, .. } = *self;
        let (mesh, projection, len) =
            (self.painter.scene.mesh(), self.plan.projection, self.passes.batch_len());
        let selection = self.plan.select(&self.painter.scene, classes);
        let firsts = parts.iter().flat_map(move |part| {
            (0..part.triangles).step_by(len as usize).map(move |first| (part, first))
        });
        firsts.zip(selection.into_iter().cycle()).map(move |((part, first), selection)| {
            let visible = visible.slice(part.entries.start, part.entries.len() as u32);
            let (group, placed) =
                (Group { visible, spans: mesh.instances.spans }, placed.slice(0, part.vertices));
            if first == 0 && !visible.is_empty() {
                profile::stage("vertex");
                gpu.launch_for(
                    instances::raster_place(),
                    part.vertices,
                    &instances::Job { mesh, group, placed },
                )?;
            }
            // SAFETY: only the launch above writes them, and that does not read them.
            let placed = unsafe { placed.assume_read_only() };
            let positions = if visible.is_empty() { positions } else { placed };
            let end = part.triangles.min(first + len);
            Ok(Batch {
                positions,
                triangles: mesh.triangles,
                group,
                selection,
                projection,
                clip_space: ClipMesh::NONE,
                first,
                end,
            })
        })
    }
}

pub fn sample_count(strip: &Strip) -> usize {
    (strip.layer_len() * strip.samples.count) as usize
}

/// The threads that give a warp to each sample of each tile.
pub fn warp_per_tile(strip: &Strip) -> u32 {
    strip.layer_len() / TILE_PIXELS * strip.samples.count * WARP_SIZE
}
