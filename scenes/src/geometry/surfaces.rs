//! Normals, positions and albedo, from the ids that a picture's own pass has found.

use glam::Vec3;
use lanepipe_device::{Array, ArrayMut, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::memory::View as MemoryView;
use lanepipe_scenes_kernels::{Surfaces, scene_surfaces};
use lanepipe_shading::{Lens, View};
use rayon::prelude::*;

use crate::error::ensure;
use crate::{Error, Geometry, Result, Size};

const NAMES: [&str; 3] = ["normals", "positions", "albedo"];

/// The caller's arrays for [`Geometry::surfaces`], each with an entry for every pixel. Only those that
/// are set are made, and all are zero at a miss.
#[derive(Debug, Default)]
#[must_use]
pub struct SurfaceTargets<'a>([ArrayMut<'a, Vec3>; 3]);

impl<'a> SurfaceTargets<'a> {
    /// Unit shading normals in world space, with normal maps, on the side that the camera sees.
    pub fn normals(self, array: impl Into<ArrayMut<'a, Vec3>>) -> Self {
        self.with(0, array.into())
    }

    /// Points in world space.
    pub fn positions(self, array: impl Into<ArrayMut<'a, Vec3>>) -> Self {
        self.with(1, array.into())
    }

    /// Linear base colours, with their textures and vertex colours.
    pub fn albedo(self, array: impl Into<ArrayMut<'a, Vec3>>) -> Self {
        self.with(2, array.into())
    }

    fn with(mut self, index: usize, array: ArrayMut<'a, Vec3>) -> Self {
        self.0[index] = array;
        self
    }
}

impl Geometry<'_> {
    /// What the surface is like at each pixel's centre, given the `ids` that the rasterizer or the ray
    /// tracer has found there with the same view and lens.
    pub fn surfaces<'b>(
        &self,
        view: &View,
        lens: &Lens,
        ids: impl Into<Array<'b, u32>>,
        SurfaceTargets(mut images): SurfaceTargets,
    ) -> Result<()> {
        let (ids, device, pixels) =
            (ids.into(), self.device(), Size::new(view.width, view.height)?.pixels());
        lens.fault(view).map_or(Ok(()), |fault| Err(Error::invalid(fault)))?;
        ids.check_device("ids", device)?;
        ensure!(ids.len() == pixels, "there are {} ids for {pixels} pixels", ids.len());
        for (name, image) in NAMES.iter().zip(&images).filter(|(_, it)| !it.as_array().is_empty()) {
            image.check(name, device, pixels)?;
        }
        profile::stage("surfaces");
        let (scene, view, lens) = (self.view(), *view, *lens);
        let Some(gpu) = device.gpu() else {
            let Array::Host(ids) = ids else { unreachable!("its device has been checked") };
            let images = images.each_mut().map(|image| MemoryView::from_mut_slice(image.on_host()));
            let job = Surfaces { scene, view, lens, ids: ReadOnly::from_slice(ids), images };
            (0..pixels as u32).into_par_iter().with_min_len(1024).for_each(|pixel| job.fill(pixel));
            return Ok(());
        };
        let (mut spare_ids, mut spares) =
            (gpu.alloc(0)?, [gpu.alloc(0)?, gpu.alloc(0)?, gpu.alloc(0)?]);
        let ([normals, positions, albedo], [a, b, c]) = (&mut images, &mut spares);
        let views = [
            normals.staged(a)?.view_mut(),
            positions.staged(b)?.view_mut(),
            albedo.staged(c)?.view_mut(),
        ];
        let job =
            Surfaces { scene, view, lens, ids: ids.staged(&mut spare_ids)?.view(), images: views };
        gpu.launch_for(scene_surfaces(), pixels as u32, &job)?;
        Ok(images.iter_mut().zip(&spares).try_for_each(|(image, spare)| image.fetch(spare))?)
    }
}
