//! Each pipeline's own options, which its command shares with `bench` and `explain`.

use anyhow::{Context, Result};
use clap::ValueEnum;
use glam::{DVec3, UVec3};
use lanepipe_device::Device;
use lanepipe_raster::{BlendOrder, Cull, Options, Pipeline, Samples};
use lanepipe_raytrace::Builder;
use lanepipe_scenes::{Bounds, Scene};
use lanepipe_shading::ShadeMode;
use lanepipe_voxel::{Grid, Mode};

use super::numbers;

#[derive(Clone, Copy, clap::Args)]
pub struct RasterArgs {
    /// The way of opaque triangles through the kernels. It changes no bit
    #[arg(long, value_enum, default_value_t = PipelineChoice::Auto)]
    pipeline: PipelineChoice,
    /// Samples in each pixel of the picture
    #[arg(long, value_name = "1|2|4|8", default_value = "1", value_parser = parse_samples)]
    msaa: Samples,
    /// The faces to leave out
    #[arg(long, value_enum, default_value_t = CullChoice::Material)]
    cull: CullChoice,
    /// The order in which translucent triangles are blended
    #[arg(long, value_enum, default_value_t = BlendChoice::Submitted)]
    blend: BlendChoice,
}

#[derive(Clone, Copy, ValueEnum)]
enum BlendChoice {
    /// As the file lists them
    Submitted,
    /// By depth, in each pixel
    Sorted,
}

#[derive(Clone, Copy, ValueEnum)]
enum PipelineChoice {
    Auto,
    Binned,
    Hybrid,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CullChoice {
    Material,
    None,
    Back,
    Front,
}

/// What both the rasterizer and primary rays can show.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ShadeChoice {
    Lit,
    Normal,
    Uv,
    Id,
    Depth,
    Wire,
}

/// A [`ShadeChoice`], or the one heat map that a command adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Shade {
    Surface(ShadeMode),
    Heat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BvhChoice {
    Auto,
    Sah,
    Sbvh,
    Gpu,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Integrator {
    Primary,
    Ao,
    Path,
}

#[derive(Clone, Copy, clap::Args)]
pub struct GridArgs {
    /// The voxels along each axis
    #[arg(long, value_name = "N|XxYxZ", default_value = "128", value_parser = parse_grid)]
    grid: [u64; 3],
    /// Every voxel that a triangle touches, a 6-separating surface, or the inside
    #[arg(long, value_enum, default_value_t = VoxelChoice::Conservative)]
    mode: VoxelChoice,
    /// The grid's corners [default: the cube around the scene]
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true)]
    #[arg(value_parser = numbers::<f64, 6>)]
    bounds: Option<[f64; 6]>,
}

#[derive(Clone, Copy, ValueEnum)]
enum VoxelChoice {
    Conservative,
    Thin,
    Solid,
}

impl RasterArgs {
    pub fn options(self) -> Options {
        let blend = [BlendOrder::Submitted, BlendOrder::Sorted][self.blend as usize];
        let options = Options::default().samples(self.msaa).cull(self.cull.into()).blend(blend);
        options.pipeline(match self.pipeline {
            PipelineChoice::Auto => Pipeline::Auto,
            PipelineChoice::Binned => Pipeline::Binned,
            PipelineChoice::Hybrid => Pipeline::Hybrid,
        })
    }
}

impl From<CullChoice> for Cull {
    fn from(choice: CullChoice) -> Self {
        [Self::Material, Self::None, Self::Back, Self::Front][choice as usize]
    }
}

impl From<ShadeChoice> for ShadeMode {
    fn from(choice: ShadeChoice) -> Self {
        [Self::Lit, Self::Normal, Self::Uv, Self::Id, Self::Depth, Self::Wire][choice as usize]
    }
}

impl Shade {
    pub fn parser(heat: &'static str) -> impl clap::builder::TypedValueParser<Value = Self> {
        use clap::builder::{PossibleValuesParser, TypedValueParser};
        let names = ShadeChoice::value_variants().iter().filter_map(ValueEnum::to_possible_value);
        PossibleValuesParser::new(names.chain([heat.into()])).map(|name| {
            ShadeChoice::from_str(&name, false)
                .map_or(Self::Heat, |mode| Self::Surface(mode.into()))
        })
    }
}

impl BvhChoice {
    pub fn builder(self, device: &Device, scene: &Scene, rays: u64) -> Builder {
        match self {
            Self::Auto => Builder::auto(device, scene.triangle_count(), rays),
            Self::Sah => Builder::Sah,
            Self::Sbvh => Builder::Sbvh,
            Self::Gpu => Builder::Gpu,
        }
    }
}

impl From<Integrator> for lanepipe_raytrace::render::Mode {
    fn from(choice: Integrator) -> Self {
        [Self::Primary, Self::AmbientOcclusion, Self::Path][choice as usize]
    }
}

impl GridArgs {
    pub fn mode(self) -> Mode {
        [Mode::Conservative, Mode::Thin, Mode::Solid][self.mode as usize]
    }

    /// The grid, if it does not depend on the scene. This refuses what it can before a scene is loaded.
    pub fn explicit(self, origin: DVec3) -> Result<Option<Grid>> {
        let size = self.size()?;
        let between = |ends: [f64; 6]| {
            let [min, max] = [&ends[..3], &ends[3..]].map(|end| DVec3::from_slice(end) - origin);
            Grid::new(min, max, size)
        };
        self.bounds.map(between).transpose().context("--bounds")
    }

    pub fn grid(self, scene: &Scene) -> Result<Grid> {
        self.grid_around(scene.bounds(), scene.origin())
    }

    pub fn grid_around(self, bounds: Bounds, origin: DVec3) -> Result<Grid> {
        let grid = match self.explicit(origin)? {
            Some(grid) => grid,
            None => Grid::around(bounds, self.size()?)?,
        };
        Ok(grid.with_origin(origin))
    }

    fn size(self) -> Result<UVec3> {
        Grid::check_size(self.grid).context("--grid")
    }
}

fn parse_samples(text: &str) -> Result<Samples, &'static str> {
    let all = [Samples::One, Samples::Two, Samples::Four, Samples::Eight];
    all.into_iter().find(|&samples| text.parse() == Ok(samples as u32)).ok_or("write 1, 2, 4 or 8")
}

fn parse_grid(text: &str) -> Result<[u64; 3], &'static str> {
    let sides: Result<Vec<u64>, _> =
        text.split(['x', 'X']).map(|side| side.trim().parse()).collect();
    match sides.as_deref() {
        Ok(&[side]) => Ok([side; 3]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("write one whole number or three, such as 256 or 64x32x128"),
    }
}
