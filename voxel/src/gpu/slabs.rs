//! Brings results to the host, a slab at a time if the device cannot hold them whole.

use lanepipe_device::Error as DeviceError;
use lanepipe_scenes::memory::Grow;
use lanepipe_scenes::{Error, Result};
use lanepipe_shading::SceneView;
use lanepipe_voxel_kernels::stages::Input;

use super::Driver;
use crate::results::check_value_count;
use crate::{Cutouts, Occupancy, ShadedFragment, ShaderKernels, Values};

impl Driver {
    pub fn fetch_occupancy(
        &mut self,
        input: &Input,
        cutouts: Cutouts,
        occupancy: &mut Occupancy,
    ) -> Result<()> {
        self.in_slabs(input, &mut |this, input| {
            occupancy.is_open |= this.draw(input, cutouts)?;
            this.read_words(input, occupancy)
        })?;
        occupancy.find_used_tiles();
        Ok(())
    }

    pub fn fetch_values<S: ShaderKernels>(
        &mut self,
        input: &Input,
        scene: &SceneView,
        cutouts: Cutouts,
        shader: &S,
        mut occupancy: Occupancy,
    ) -> Result<Values<S::Value>> {
        let mut values = Vec::new();
        self.in_slabs(input, &mut |this, input| {
            this.shade(input, scene, cutouts, shader)?;
            let first = values.len();
            let end = check_value_count((first + this.values.len()) as u64)?;
            values.try_resize(end, 0)?;
            this.values.read_into(0, &mut values[first..])?;
            this.read_words(input, &mut occupancy)
        })?;
        occupancy.find_used_tiles();
        let starts = occupancy.slice_starts()?;
        Ok(Values::new(occupancy, starts, values))
    }

    pub fn fetch_fragments<S: ShaderKernels>(
        &mut self,
        input: &Input,
        scene: &SceneView,
        cutouts: Cutouts,
        shader: &S,
    ) -> Result<Vec<ShadedFragment<S::Value>>> {
        let mut fragments = Vec::new();
        self.in_slabs(input, &mut |this, input| {
            let layout = this.list(input, scene, shader)?;
            fragments.make_room(this.values.len())?;
            let listed = this.scratch.keys.read()?.into_iter().zip(this.values.read()?);
            let passes = cutouts.map(|scene| this.test_list(input, scene, layout)).transpose()?;
            let is_kept = |index: usize| passes.as_ref().is_none_or(|passes| passes[index] != 0);
            let kept = listed.enumerate().filter(|&(index, _)| is_kept(index));
            fragments.extend(kept.map(|(_, (key, bits))| {
                let (voxel, triangle) = layout.unpack(key);
                ShadedFragment::new(voxel, triangle, bits)
            }));
            Ok(())
        })?;
        Ok(fragments)
    }

    fn read_words(&self, input: &Input, occupancy: &mut Occupancy) -> Result<()> {
        let first = occupancy.grid().slab().word_index(input.slab.voxels.first) as usize;
        Ok(self.words.read_into(0, &mut occupancy.words[first..][..self.words.len()])?)
    }

    /// Runs `work` on the whole grid or, while that is too much, on slabs half as thick.
    fn in_slabs(
        &mut self,
        input: &Input,
        work: &mut dyn FnMut(&mut Self, &Input) -> Result<()>,
    ) -> Result<()> {
        let (mut done, mut thickness) = (0, input.slab.tiles.x);
        while done < input.slab.tiles.x {
            let slab = input.slab.layers(done, thickness);
            match work(self, &Input { slab, ..*input }) {
                Ok(()) => done += slab.tiles.x,
                Err(Error::Device(DeviceError::OutOfMemory { .. } | DeviceError::TooBig(_)))
                    if slab.tiles.x > 1 =>
                {
                    thickness = slab.tiles.x.div_ceil(2);
                    *self = Self::new(&self.gpu)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
