//! The one operation behind all ways to rasterize: a geometry and some views, into arrays.

use std::fmt;

use lanepipe_device::Device;
use lanepipe_raster_kernels::rules::Painter;
use lanepipe_scenes::{Geometry, Result};
use lanepipe_shading::View;

use crate::cpu::{Canvases, CpuRasterizer};
use crate::gpu::{Buffers, Driver};
use crate::plan::{Plan, as_seen_by};
use crate::{DeviceImages, Options, Shader, Targets};

/// Draws any [`Geometry`] of one device, from many views at once, into the caller's arrays. It keeps
/// its working memory from call to call. On a GPU the host waits once for all views.
///
/// ```
/// use glam::Vec3;
/// use lanepipe_device::Device;
/// use lanepipe_raster::{BatchRasterizer, Options, StandardShader, Targets};
/// use lanepipe_scenes::{Camera, Geometry, Size};
///
/// let (device, size) = (Device::auto(), Size::new(8, 8)?);
/// let corners = [Vec3::NEG_X - Vec3::Y, Vec3::X - Vec3::Y, Vec3::Y];
/// let geometry = Geometry::new(&device, &corners, &[[0, 1, 2]])?;
/// let from = |z: f32| Camera::perspective(Vec3::Z * z, Vec3::ZERO, 20.0, 0.1, 9.0);
/// let views = [from(2.0)?.view(size), from(4.0)?.view(size)];
///
/// let mut depth = vec![0.0; views.len() * size.pixels()];
/// let (shader, targets) = (StandardShader::default(), Targets::default().depth(&mut depth));
/// BatchRasterizer::new(&device)?.draw(&geometry, &shader, &views, &Options::default(), targets)?;
/// assert_eq!([depth[36].round(), depth[64 + 36].round()], [2.0, 4.0]);
/// # Ok::<(), lanepipe_scenes::Error>(())
/// ```
pub struct BatchRasterizer {
    device: Device,
    engine: Engine,
}

enum Engine {
    Cpu(CpuRasterizer),
    /// With the images that go on to arrays on the host.
    Gpu(Box<(Driver, DeviceImages)>),
}

impl BatchRasterizer {
    /// One that has allocated nothing yet.
    pub fn new(device: &Device) -> Result<Self> {
        let engine = match device.gpu() {
            None => Engine::Cpu(CpuRasterizer::default()),
            Some(gpu) => Engine::Gpu((Driver::new(gpu)?, DeviceImages::new(gpu)?).into()),
        };
        Ok(Self { device: device.clone(), engine })
    }

    /// Draws each of `views`, which may differ in size. The `targets` say which images are made, in
    /// place of [`Options::outputs`].
    pub fn draw<S: Shader>(
        &mut self,
        geometry: &Geometry,
        shader: &S,
        views: &[View],
        options: &Options,
        mut targets: Targets,
    ) -> Result<()> {
        geometry.check_device(&self.device, "rasterizer")?;
        let geometry = &as_seen_by(shader, geometry)?;
        let plans = Plan::of_each(geometry, shader, views, &options.outputs(targets.wanted.0))?;
        targets.check(&self.device, plans.iter().map(|plan| plan.size.pixels()).sum())?;
        match &mut self.engine {
            Engine::Cpu(rasterizer) => {
                for plan in &plans {
                    let painter = Painter {
                        scene: geometry.view(),
                        view: plan.view,
                        shift: plan.options.lens.shift,
                        shader: *shader,
                    };
                    let canvases = Canvases::new(&mut targets, plan);
                    geometry.with_host_mesh(|positions, triangles| {
                        rasterizer.draw(
                            plan,
                            &painter,
                            (positions, triangles),
                            geometry.instancing().map(|it| &**it),
                            &canvases,
                        )
                    })??;
                }
            }
            Engine::Gpu(engine) => {
                let (driver, staging) = &mut **engine;
                driver.draw(
                    geometry,
                    shader,
                    &plans,
                    Buffers::staged(&mut targets, staging)?,
                    None,
                )?;
                targets.fetch(staging)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for BatchRasterizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchRasterizer").field("device", &self.device).finish_non_exhaustive()
    }
}
