//! The host's side of the kernels, for cuda and emu. Each method here works on one slab.

mod queues;
mod slabs;

use lanepipe_device::{Buffer, Error, Gpu, Result, profile};
use lanepipe_primitives::{Scanner, Sorter};
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::Accumulator;
use lanepipe_voxel_kernels::layout::TILE;
use lanepipe_voxel_kernels::rules::parity::Faces;
use lanepipe_voxel_kernels::stages::Input;
use lanepipe_voxel_kernels::stages::abuffer::{Keys, List, ShadeList, voxel_list};
use lanepipe_voxel_kernels::stages::alpha::{
    DrawTested, TestList, voxel_draw_tested, voxel_test_list,
};
use lanepipe_voxel_kernels::stages::fine::{Fine, voxel_fine};
use lanepipe_voxel_kernels::stages::index::{CountSlices, voxel_count_slices};
use lanepipe_voxel_kernels::stages::shade::{Resolve, Shade, voxel_resolve};
use lanepipe_voxel_kernels::stages::solid::{
    CarryFaces, CrossFaces, Fill, voxel_carry_faces, voxel_cross_faces, voxel_fill_crossed,
    voxel_fill_plain,
};

use self::queues::{Jobs, Queues, launch_jobs};
use crate::{Cutouts, Mode, ShaderKernels};

/// The most warp instructions for a triangle in a tile: to draw it, to list its voxels or find
/// where rays cross it, and to shade it.
const DRAW_COST: u64 = 1 << 10;
const CROSS_COST: u64 = 1 << 13;
const SHADE_COST: u64 = 1 << 15;

pub struct Driver {
    pub gpu: Gpu,
    pub words: Buffer<u32>,
    /// The number of set voxels before each slice, and after the last.
    pub starts: Buffer<u32>,
    pub values: Buffer<u32>,
    scratch: Scratch,
}

struct Scratch {
    queues: Queues,
    faces: Buffer<u32>,
    merged: Buffer<u32>,
    sums: Buffer<u64>,
    keys: Buffer<u64>,
    total: Buffer<u64>,
    wrapped_total: Buffer<u32>,
    scanner: Scanner,
    sorter: Sorter,
}

impl Scratch {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            queues: Queues::new(gpu)?,
            faces: gpu.alloc(0)?,
            merged: gpu.alloc(0)?,
            sums: gpu.alloc(0)?,
            keys: gpu.alloc(0)?,
            total: gpu.alloc(0)?,
            wrapped_total: gpu.alloc(0)?,
            scanner: Scanner::new(gpu)?,
            sorter: Sorter::new(gpu)?,
        })
    }
}

impl Driver {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        // Thinner slabs are faster than memory that the driver has put on the host.
        let gpu = &gpu.within_free_memory();
        let (words, starts, values) = (gpu.alloc(0)?, gpu.alloc(0)?, gpu.alloc(0)?);
        Ok(Self { gpu: gpu.clone(), words, starts, values, scratch: Scratch::new(gpu)? })
    }

    pub fn free_scratch(&mut self) -> Result<()> {
        self.scratch = Scratch::new(&self.gpu)?;
        Ok(())
    }

    /// Fills `words`, and says whether the mesh of a solid is open.
    pub fn draw(&mut self, input: &Input, cutouts: Cutouts) -> Result<bool> {
        if input.mode == Mode::Solid {
            self.until_pairs_fit(Jobs::Done, |this| this.launch_solid(input))
        } else {
            self.until_pairs_fit(Jobs::Done, |this| this.launch_surface(input, cutouts, true))
        }
    }

    fn until_pairs_fit(
        &mut self,
        jobs: Jobs,
        launch: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        loop {
            launch(self)?;
            if let Some(is_open) = self.scratch.queues.finish(jobs)? {
                return Ok(is_open);
            }
        }
    }

    /// Unless small triangles may go `direct`, the jobs hold them all for a second pass.
    fn launch_surface(&mut self, input: &Input, cutouts: Cutouts, direct: bool) -> Result<()> {
        profile::stage("clear");
        zero(&mut self.words, input.slab.word_count() as usize)?;
        let (queues, words) = (&mut self.scratch.queues, self.words.view_mut());
        queues.fill(input, (direct && cutouts.is_none()).then_some(words))?;
        profile::stage("fine");
        if let Some(&scene) = cutouts {
            let draw = |bins| DrawTested { input: *input, bins, scene, words };
            return launch_jobs(&self.gpu, voxel_draw_tested(), queues.bins(), SHADE_COST, draw);
        }
        let fine = |bins| Fine { input: *input, bins, words };
        launch_jobs(&self.gpu, voxel_fine(input), queues.bins(), DRAW_COST, fine)
    }

    fn launch_solid(&mut self, input: &Input) -> Result<()> {
        let (gpu, Scratch { queues, faces, merged, .. }) = (&self.gpu, &mut self.scratch);
        let (input, slab) = (*input, input.slab);
        self.words.resize(slab.word_count() as usize)?;
        profile::stage("clear");
        zero(faces, Faces(slab).word_count() as usize)?;
        queues.fill(&input, None)?;
        let bins = queues.bins();
        profile::stage("cross");
        let crossed = faces.view_mut();
        let cross = |bins| CrossFaces { input, bins, faces: crossed };
        launch_jobs(gpu, voxel_cross_faces(&input), bins, CROSS_COST, cross)?;
        profile::stage("carry");
        let carry = CarryFaces { slab, faces: faces.view_mut() };
        gpu.launch_for(voxel_carry_faces(), CarryFaces::threads(slab), &carry)?;
        profile::stage("fill");
        zero(merged, (bins.pairs.len() / bins.job_size) as usize * Fill::MERGED_WORDS as usize)?;
        let (merged, faces, words) = (merged.view_mut(), faces.view(), self.words.view_mut());
        let fill = |bins| Fill { input, bins, merged, faces, words };
        launch_jobs(gpu, voxel_fill_crossed(&input), bins, CROSS_COST, fill)?;
        gpu.launch_for(voxel_fill_plain(), slab.tile_count() * TILE, &fill(bins))
    }

    /// Fills `starts` from `words`, and gives the number of set voxels.
    pub fn index(&mut self) -> Result<u64> {
        profile::stage("index");
        let Scratch { total, wrapped_total, scanner, .. } = &mut self.scratch;
        self.starts.resize(self.words.len() / TILE as usize + 1)?;
        zero(total, 1)?;
        wrapped_total.resize(1)?;
        let counts = self.starts.view_mut();
        let params = CountSlices { words: self.words.view(), counts, total: total.view_mut() };
        self.gpu.launch_for(voxel_count_slices(), counts.len(), &params)?;
        scanner.exclusive_sum(counts, wrapped_total.view_mut())?;
        total.get(0)
    }

    /// Fills `words`, `starts` and `values`.
    pub fn shade<S: ShaderKernels>(
        &mut self,
        input: &Input,
        scene: &SceneView,
        cutouts: Cutouts,
        shader: &S,
    ) -> Result<()> {
        self.until_pairs_fit(Jobs::Kept, |this| this.launch_surface(input, cutouts, false))?;
        let (count, accumulator) = (self.index()? as usize, Accumulator::of::<S>());
        let Scratch { queues, sums, .. } = &mut self.scratch;
        self.values.resize(count)?;

        profile::stage("shade");
        zero(sums, count * accumulator.words() as usize)?;
        let (words, starts, blended) = (self.words.view(), self.starts.view(), sums.view_mut());
        let (input, scene, shader, tests_alpha) = (*input, *scene, *shader, cutouts.is_some());
        let shade =
            |bins| Shade { input, bins, scene, words, starts, sums: blended, tests_alpha, shader };
        let (kernel, _) = S::kernels(scene.has_instances());
        launch_jobs(&self.gpu, kernel, queues.bins(), SHADE_COST, shade)?;
        profile::stage("resolve");
        let resolve = Resolve { sums: sums.view(), values: self.values.view_mut(), accumulator };
        self.gpu.launch_for(voxel_resolve(), count as u32, &resolve)
    }

    /// Fills `keys` with the sorted fragments, and `values` with theirs.
    fn list<S: ShaderKernels>(
        &mut self,
        input: &Input,
        scene: &SceneView,
        shader: &S,
    ) -> Result<Keys> {
        let layout = self.list_keys(input)?;
        let keys = self.scratch.keys.view();
        self.values.resize(keys.len() as usize)?;
        profile::stage("shade");
        let (scene, lattice, values) = (*scene, input.lattice, self.values.view_mut());
        let shade = ShadeList { scene, lattice, layout, keys, values, shader: *shader };
        let (_, kernel) = S::kernels(scene.has_instances());
        self.gpu.launch_for(kernel, keys.len(), &shade).map(|()| layout)
    }

    /// For each of `keys`, 1 if it passes the alpha test. It overwrites `values`.
    fn test_list(&mut self, input: &Input, &scene: &SceneView, layout: Keys) -> Result<Vec<u32>> {
        let (keys, passes) = (self.scratch.keys.view(), self.values.view_mut());
        let test = TestList { scene, lattice: input.lattice, layout, keys, passes };
        self.gpu.launch_for(voxel_test_list(), keys.len(), &test)?;
        self.values.read()
    }

    fn list_keys(&mut self, input: &Input) -> Result<Keys> {
        let layout = Keys::new(&input.slab, input.mesh.triangle_count());
        if layout.bits() > u64::BITS {
            return Err(Error::TooBig("a fragment's voxel and triangle must fit 64 bits".into()));
        }
        loop {
            self.until_pairs_fit(
                Jobs::Done,
                |Self { gpu, scratch: Scratch { queues, keys, total, .. }, .. }| {
                    queues.fill(input, None)?;
                    profile::stage("list");
                    zero(total, 1)?;
                    let (keys, total) = (keys.view_mut(), total.view_mut());
                    let list = |bins| List { input: *input, bins, layout, keys, total };
                    launch_jobs(gpu, voxel_list(), queues.bins(), CROSS_COST, list)
                },
            )?;
            let Scratch { keys, total, sorter, .. } = &mut self.scratch;
            let (count, room) = (total.get(0)? as usize, keys.len());
            keys.resize(count)?;
            if count <= room {
                profile::stage("sort");
                return sorter.sort(keys, 0..layout.bits()).map(|()| layout);
            }
        }
    }
}

fn zero<T: bytemuck::Pod>(buffer: &mut Buffer<T>, len: usize) -> Result<()> {
    buffer.resize(len)?;
    buffer.clear()
}
