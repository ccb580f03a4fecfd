//! Draws one scene on one device, in any mode. Each pipeline is set up when it is first asked for.

use anyhow::Result;
use lanepipe_device::profile::{self, Profile};
use lanepipe_device::{Device, MappedGlBuffer};
use lanepipe_intrinsics::Global;
use lanepipe_raster::{
    BlendOrder, GpuRasterizer, Options, Outputs, Rasterizer, StandardShader, heat_map,
};
use lanepipe_raytrace::render::{self, Renderer, Settings};
use lanepipe_raytrace::{Builder, Bvh};
use lanepipe_scenes::{Camera, Geometry, Scene, Size, Tables};
use lanepipe_shading::{Rgba, ShadeMode};
use lanepipe_voxel::{Grid, MaterialColor, RayMarcher};

use crate::Look;
use crate::player::Moment;

const VOXELS: u32 = 256;
/// The rays that a viewer may expect to trace, for the choice of a builder.
const RAYS: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Raster,
    Occlusion,
    Path,
    Voxels,
    Bins,
    TileLoad,
    Overdraw,
    Steps,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Raster => "rasterizer",
            Self::Occlusion => "ambient occlusion",
            Self::Path => "path tracing",
            Self::Voxels => "voxels",
            Self::Bins => "bins and tiles",
            Self::TileLoad => "triangles per tile",
            Self::Overdraw => "overdraw",
            Self::Steps => "traversal steps",
        }
    }

    /// The samples at which its picture is finished.
    pub fn samples(self) -> u32 {
        match self {
            Self::Occlusion => 256,
            Self::Path => 1024,
            _ => 1,
        }
    }
}

/// All that decides a picture of a scene, but for its samples.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub camera: Camera,
    pub size: Size,
    pub mode: Mode,
    pub moment: Option<Moment>,
    /// Whether to show where it differs from the cpu's picture.
    pub compared: bool,
}

pub struct Frame {
    /// There are none if they went into the GL buffer.
    pub pixels: Option<Vec<u32>>,
    /// In each pixel, so far.
    pub samples: u32,
    /// Those of them that this frame added.
    pub added: u32,
    pub profile: Profile,
    pub remark: Option<String>,
    /// What the two ends of a heat map stand for.
    pub scale: Option<[String; 2]>,
}

pub struct Painter<'a> {
    scene: &'a Scene,
    tables: &'a Tables<'a>,
    device: Device,
    look: Look,
    /// All pipelines share it. It is in the pose of this moment.
    geometry: Option<(Geometry<'a>, Option<Moment>)>,
    raster: Option<Raster<'a>>,
    /// With the moment that its tree is fitted to.
    tracer: Option<(Renderer<'a>, Option<Moment>)>,
    /// What the tracer's samples are of.
    traced: Option<Subject>,
    marcher: Option<RayMarcher>,
    reference: Option<Box<Self>>,
}

#[allow(clippy::large_enum_variant)] // There is one for a whole scene.
enum Raster<'a> {
    Cpu(Rasterizer<'a>),
    Gpu(GpuRasterizer, Geometry<'a>),
}

impl<'a> Painter<'a> {
    pub fn new(scene: &'a Scene, tables: &'a Tables<'a>, device: Device, look: Look) -> Self {
        let (geometry, raster, tracer, traced, marcher, reference) = Default::default();
        Self { scene, tables, device, look, geometry, raster, tracer, traced, marcher, reference }
    }

    /// Adds up to `samples` samples. Kernels write into `target`, unless the host has to see the frame.
    pub fn draw(
        &mut self,
        subject: Subject,
        samples: u32,
        target: Option<&mut MappedGlBuffer>,
    ) -> Result<Frame> {
        self.set_up(subject)?;
        let target = target.filter(|_| !subject.compared);
        let target = target.map(|buffer| buffer.view_mut().slice(0, subject.size.pixels() as u32));
        let mut frame = Frame {
            pixels: None,
            samples: 1,
            added: 1,
            profile: Profile::default(),
            remark: None,
            scale: None,
        };
        let (drawn, profile) = profile::record(&self.device.clone(), || match subject.mode {
            Mode::Raster | Mode::Bins | Mode::TileLoad | Mode::Overdraw => {
                self.rasterize(subject, target, &mut frame)
            }
            Mode::Occlusion | Mode::Path | Mode::Steps => {
                self.trace(subject, samples, target, &mut frame)
            }
            Mode::Voxels => self.march(subject, target, &mut frame),
        })?;
        drawn?;
        if subject.compared {
            self.compare(subject, &mut frame)?;
        }
        Ok(Frame { profile, ..frame })
    }

    /// The geometry in the pose of `moment`.
    fn pose(&mut self, moment: Option<Moment>) -> Result<Geometry<'a>> {
        let (geometry, posed) = match &mut self.geometry {
            Some(geometry) => geometry,
            none => none.insert((self.tables.geometry().on(&self.device)?, None)),
        };
        if let Some(moment) = moment.filter(|_| moment != *posed) {
            geometry.set_pose(&self.tables.posed(&moment.pose(self.scene)?)?)?;
            (*posed, self.marcher) = (Some(moment), None);
        }
        Ok(geometry.clone())
    }

    fn set_up(&mut self, Subject { mode, moment, .. }: Subject) -> Result<()> {
        let geometry = self.pose(moment)?;
        let device = &self.device;
        match mode {
            Mode::Raster | Mode::Bins | Mode::TileLoad | Mode::Overdraw => {
                match (&mut self.raster, device.gpu()) {
                    (Some(Raster::Cpu(rasterizer)), _) => *rasterizer.geometry_mut() = geometry,
                    (Some(Raster::Gpu(_, drawn)), _) => *drawn = geometry,
                    (None, None) => self.raster = Some(Raster::Cpu(Rasterizer::of(&geometry)?)),
                    (None, Some(gpu)) => {
                        self.raster = Some(Raster::Gpu(GpuRasterizer::new(gpu)?, geometry))
                    }
                }
            }
            Mode::Occlusion | Mode::Path | Mode::Steps => match &mut self.tracer {
                Some((_, fitted)) if *fitted == moment => {}
                Some((tracer, fitted)) => {
                    tracer.set_geometry(&geometry)?;
                    (*fitted, self.traced) = (moment, None);
                }
                None => {
                    let builder = Builder::auto(device, geometry.triangle_count(), RAYS);
                    self.tracer =
                        Some((Renderer::of(&geometry, Bvh::new(&geometry, builder)?)?, moment));
                }
            },
            Mode::Voxels if self.marcher.is_none() => {
                let (grid, mode) =
                    (Grid::around(geometry.bounds(), [VOXELS; 3])?, Default::default());
                let marcher = RayMarcher::shaded(device, &geometry, &grid, mode, &MaterialColor)?;
                self.marcher = Some(marcher.with_backdrop(self.look.backdrop));
            }
            Mode::Voxels => {}
        }
        Ok(())
    }

    fn rasterize(
        &mut self,
        subject: Subject,
        target: Option<Global<u32>>,
        frame: &mut Frame,
    ) -> Result<()> {
        let (shader, view) = (
            StandardShader::new(ShadeMode::Lit, self.look.backdrop)
                .hides_environment(self.look.hides_environment),
            subject.camera.view(subject.size),
        );
        let options = Options::default().blend(BlendOrder::Sorted).outputs(match subject.mode {
            Mode::TileLoad => Outputs::TILE_LOAD,
            Mode::Overdraw => Outputs::OVERDRAW,
            _ => Outputs::COLOR,
        });
        let mut images = match (self.raster.as_mut().expect("it is set up"), target) {
            (Raster::Gpu(rasterizer, scene), Some(target)) if subject.mode == Mode::Raster => {
                return Ok(rasterizer
                    .draw_to(scene, &shader, &view, &options, Some(target))
                    .map(drop)?);
            }
            (Raster::Gpu(rasterizer, scene), _) => {
                rasterizer.draw_to(scene, &shader, &view, &options, None)?.read()?
            }
            (Raster::Cpu(rasterizer), _) => rasterizer.draw_with(&shader, &view, &options)?.clone(),
        };
        profile::stage("host");
        if subject.mode == Mode::Bins {
            rule_bins_and_tiles(&mut images.color, subject.size);
        } else if subject.mode != Mode::Raster {
            let (colors, most) = heat_map(&[images.overdraw, images.tile_load].concat());
            images.color = colors.into_iter().map(Rgba::to_srgba8).collect();
            frame.scale = Some(["0".into(), format!("{most} triangles")]);
        }
        frame.pixels = Some(images.color);
        Ok(())
    }

    fn trace(
        &mut self,
        subject: Subject,
        samples: u32,
        target: Option<Global<u32>>,
        frame: &mut Frame,
    ) -> Result<()> {
        let (tracer, _) = self.tracer.as_mut().expect("it is set up");
        if self.traced.take() != Some(subject) {
            let mut settings = Settings::new(match subject.mode {
                Mode::Occlusion => render::Mode::AmbientOcclusion,
                Mode::Steps => render::Mode::Steps,
                _ => render::Mode::Path,
            });
            (settings.backdrop, settings.hides_environment) =
                (self.look.backdrop, self.look.hides_environment);
            tracer.start(&subject.camera.view(subject.size), &settings)?;
        }
        frame.scale = (subject.mode == Mode::Steps).then(|| ["4", "512 steps"].map(String::from));
        frame.added = samples.min(subject.mode.samples() - tracer.samples());
        tracer.add_samples(frame.added)?;
        (frame.samples, self.traced) = (tracer.samples(), Some(subject));
        match target {
            Some(target) => tracer.write_srgba8(target.with_policy())?,
            None => frame.pixels = Some(tracer.read_srgba8()?),
        }
        Ok(())
    }

    fn march(
        &mut self,
        Subject { camera, size, .. }: Subject,
        target: Option<Global<u32>>,
        frame: &mut Frame,
    ) -> Result<()> {
        let marcher = self.marcher.as_mut().expect("it is set up");
        match target {
            Some(target) => marcher.draw_into(&camera, size, target.with_policy())?,
            None => frame.pixels = Some(marcher.draw(&camera, size)?.to_vec()),
        }
        frame.remark = Some(format!("{VOXELS} voxels along each side"));
        Ok(())
    }

    /// Dims the frame, and makes red what the cpu draws otherwise.
    fn compare(&mut self, subject: Subject, frame: &mut Frame) -> Result<()> {
        let on_cpu = || Self::new(self.scene, self.tables, Device::Cpu, self.look).into();
        let reference = self.reference.get_or_insert_with(on_cpu);
        if frame.samples == frame.added {
            reference.traced = None;
        }
        let expected =
            reference.draw(Subject { compared: false, ..subject }, frame.added, None)?.pixels;
        let mut differing = 0;
        for (pixel, expected) in
            frame.pixels.iter_mut().flatten().zip(expected.into_iter().flatten())
        {
            differing += usize::from(*pixel != expected);
            *pixel = if *pixel == expected {
                *pixel >> 2 & 0x003f_3f3f | 0xff00_0000
            } else {
                0xff20_20ff
            };
        }
        frame.remark = Some(format!("{differing} pixels differ from cpu"));
        Ok(())
    }
}

fn rule_bins_and_tiles(pixels: &mut [u32], size: Size) {
    const TILE: usize = 8;
    const BIN: usize = 64;
    for (y, row) in pixels.chunks_mut(size.width() as usize).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            if x % BIN == 0 || y % BIN == 0 {
                *pixel = 0xff20_c0ff;
            } else if x % TILE == 0 || y % TILE == 0 {
                *pixel = *pixel >> 1 & 0x007f_7f7f | 0xff00_0000;
            }
        }
    }
}
