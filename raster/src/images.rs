//! A frame's results on the host.

use std::path::Path;

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_device::Error;
use lanepipe_scenes::{Size, memory, output};
use lanepipe_shading::math::log2;
use lanepipe_shading::{Rgba, heat};
use rayon::prelude::*;

use crate::Outputs;

/// A frame's images, in rows from the top. Those that were not asked for are empty.
///
/// All but the two colour images are taken at the pixels' centres, however many samples there are,
/// and treat blended triangles as alpha-tested.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Images {
    /// Their size.
    pub size: Size,
    /// sRGB bytes, red lowest, with alpha on top.
    pub color: Vec<u32>,
    /// The same colours before they were encoded.
    pub linear: Vec<Rgba>,
    /// The visible triangle, or [`NO_TRIANGLE`](crate::NO_TRIANGLE).
    pub ids: Vec<u32>,
    /// Its distance along the view axis, or infinity.
    pub depth: Vec<f32>,
    /// The weights of its second and third corner, or zeros.
    pub barycentrics: Vec<[f32; 2]>,
    /// How many triangles cover the pixel, before any depth or alpha test.
    pub overdraw: Vec<u32>,
    /// How many cover some pixel of its 8 x 8 tile.
    pub tile_load: Vec<u32>,
}

impl Images {
    /// Writes [`color`](Self::color) as a PNG file.
    pub fn save_png(&self, path: impl AsRef<Path>) -> lanepipe_scenes::Result<()> {
        let mut files = output::Outputs::new();
        files.png(path, self.size, &self.color)?;
        files.commit()
    }

    pub(crate) fn new() -> Self {
        Self {
            size: Size::FULL_HD,
            color: Vec::new(),
            linear: Vec::new(),
            ids: Vec::new(),
            depth: Vec::new(),
            barycentrics: Vec::new(),
            overdraw: Vec::new(),
            tile_load: Vec::new(),
        }
    }

    pub(crate) fn resize(&mut self, size: Size, wanted: Outputs) -> Result<(), Error> {
        self.size = size;
        resize(&mut self.color, wanted.len_of(Outputs::COLOR, size))?;
        resize(&mut self.linear, wanted.len_of(Outputs::LINEAR, size))?;
        resize(&mut self.ids, wanted.len_of(Outputs::IDS, size))?;
        resize(&mut self.depth, wanted.len_of(Outputs::DEPTH, size))?;
        resize(&mut self.barycentrics, wanted.len_of(Outputs::BARYCENTRICS, size))?;
        resize(&mut self.overdraw, wanted.len_of(Outputs::OVERDRAW, size))?;
        resize(&mut self.tile_load, wanted.len_of(Outputs::TILE_LOAD, size))
    }
}

/// Colours [`Images::overdraw`] or [`Images::tile_load`]: black for none, then from cold to hot on
/// a logarithmic scale that ends at the largest count. Returns the colours and that count.
pub fn heat_map(counts: &[u32]) -> (Vec<Rgba>, u32) {
    let most = counts.iter().copied().max().unwrap_or(0);
    let level = |count: u32| log2((count + 1) as f32);
    let color = |&count: &u32| match count {
        0 => Rgba::opaque(Vec3::ZERO),
        _ => Rgba::opaque(heat(level(count) / level(most))),
    };
    (counts.par_iter().map(color).collect(), most)
}

/// The contents are arbitrary afterwards. Fresh pages are left for the workers to touch.
pub(crate) fn resize<T: Pod>(values: &mut Vec<T>, len: usize) -> Result<(), Error> {
    if len > values.capacity() {
        *values = memory::zeros(len).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    values.resize(len, T::zeroed());
    Ok(())
}
