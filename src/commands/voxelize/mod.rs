//! `lanepipe voxelize`

mod distance;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use glam::DVec3;
use lanepipe_device::Device;
use lanepipe_raster::NO_TRIANGLE;
use lanepipe_scenes::output::{Outputs, note_input};
use lanepipe_scenes::{Camera, Scene, Size, Tables};
use lanepipe_voxel::{
    FragmentCount, Grid, Inside, MaterialColor, Mode, Normal, Occupancy, RayMarcher, Rgba8,
    ShaderKernels, TriangleId, Values, Voxelizer, output, parts_overlap,
};

use crate::options::{
    CameraArgs, DeviceArgs, Frame, FrameArgs, GridArgs, SceneArgs, Sequence, ending_in,
};

const EXTENSIONS: [&str; 5] = ["npy", "binvox", "vox", "ply", "png"];

#[derive(clap::Args)]
#[command(mut_arg("frames", |frames| frames.help("Play the --animation in N frames, all in one grid; a.npy becomes a-0000.npy, ...")))]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// An .npy array [x, y, z], .binvox, MagicaVoxel .vox, a .ply of the exposed faces, or a .png
    #[arg(short, long, value_name = "FILE", value_parser = ending_in(&EXTENSIONS))]
    output: PathBuf,
    #[command(flatten)]
    grid: GridArgs,
    /// What --mode solid takes for the inside [default: parity]
    #[arg(long, value_enum)]
    inside: Option<InsideChoice>,
    /// Leave the holes of cut-out textures empty
    #[arg(long)]
    alpha_test: bool,
    /// What each voxel holds [default: color for .vox and .png, else occupancy]
    #[arg(long, value_enum)]
    target: Option<Target>,
    /// Write the A-buffer in place of a grid: uint32 [n, 5] of x, y, z, triangle and the value's bits
    #[arg(long)]
    fragments: bool,
    /// The camera of a .png
    #[arg(long, value_name = "F.json")]
    camera: Option<PathBuf>,
    /// The size of a .png [default: the camera file's, else 1920x1080]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    #[command(flatten)]
    frames: FrameArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// bool: whether it is set
    Occupancy,
    /// uint32: the lowest triangle's id, or 0xFFFFFFFF
    Id,
    /// uint32: the number of triangles
    Count,
    /// 4 x uint8: the mean normal n, as (n + 1) / 2
    Normal,
    /// 4 x uint8: the materials' mean sRGB colour and opacity
    Color,
    /// float32: the distance from its centre to the surface, negative inside
    Distance,
}

#[derive(Clone, Copy, ValueEnum)]
enum InsideChoice {
    /// Behind an odd number of faces; overlapping parts and doubled faces cancel
    Parity,
    /// A winding number over 1/2; right for overlaps, cavities and holes
    Winding,
    /// Not reachable from outside; right for faces that point either way, or both
    Enclosed,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Binvox,
    Vox,
    Ply,
    Png,
}

/// A scene on its way into one file.
struct Export<'a> {
    args: &'a Args,
    path: PathBuf,
    tables: Tables<'a>,
    grid: Grid,
    voxelizer: Voxelizer,
    files: Outputs,
}

pub fn run(args: Args) -> Result<()> {
    let (format, _) = args.format_and_target()?;
    args.grid.explicit(DVec3::ZERO)?;
    let is_solid = args.grid.mode() == Mode::Solid;
    ensure!(is_solid || args.inside.is_none(), "--inside needs --mode solid");
    ensure!(!(is_solid && args.alpha_test), "--alpha-test is for surfaces, not for --mode solid");
    let plays = args.scene.animation.is_some() || args.scene.time.is_some();
    ensure!(plays || !args.frames.are_many(), "--frames plays an animation: add --animation");
    note_input(&args.scene.scene);
    let check = || {
        args.frames
            .own()
            .map(|frame| frame.path(&args.output))
            .try_for_each(|path| Outputs::check([path]))
    };
    check()?;
    let device = args.device.open()?;
    let scene = args.scene.load()?;
    check()?;
    let animation = args.scene.animation(&scene)?.filter(|_| args.frames.are_many());
    let pose = |frame: &Frame| match &animation {
        Some(animation) => scene.posed(animation, frame.seconds(animation, args.scene.start())),
        None => Ok(scene.clone()),
    };
    let bounds = args
        .frames
        .all()
        .try_fold(scene.bounds(), |all, frame| pose(&frame).map(|it| all.union(it.bounds())))?;
    let grid = args.grid.grid_around(bounds, scene.origin())?;
    if format == Format::Binvox {
        output::check_binvox(&grid)?;
    }
    let wishes =
        CameraArgs { camera: args.camera.clone(), size: args.size, ..CameraArgs::default() };
    let sequence = (format == Format::Png)
        .then(|| Sequence::new((&args.frames, &Default::default()), &args.scene, &wishes, &scene))
        .transpose()?;
    let (tables, frames) = (Tables::new(&scene)?, args.frames.list());
    args.device.run(device, |device| {
        frames.iter().try_for_each(|frame| {
            let pose = pose(frame)?;
            export(
                &args,
                device,
                (&pose, sequence.as_ref()),
                tables.posed(&pose)?,
                grid,
                frame.path(&args.output),
            )
        })
    })
}

/// Only pictures have a sequence, which gives their cameras.
fn export(
    args: &Args,
    device: &Device,
    (scene, sequence): (&Scene, Option<&Sequence>),
    tables: Tables,
    grid: Grid,
    path: PathBuf,
) -> Result<()> {
    let (format, target) = args.format_and_target()?;
    if target == Target::Distance {
        let mut files = Outputs::new();
        distance::stage(&mut files, &path, device, tables.geometry(), &grid)?;
        return Ok(files.commit()?);
    }
    let voxelizer = args.voxelizer(device)?;
    if args.grid.mode() == Mode::Solid {
        warn_of_cancelling(args.inside(), scene, &tables, &grid)?;
    }
    let mut export = Export { args, path, tables, grid, voxelizer, files: Outputs::new() };
    match (sequence, target) {
        (Some(it), _) => {
            let (camera, size) = it.camera_in(scene)?;
            export.picture(device, &camera, size, target)?
        }
        (_, Target::Occupancy | Target::Count) if args.fragments => {
            export.fragments(&FragmentCount)?
        }
        (_, Target::Id) if args.fragments => export.fragments(&TriangleId)?,
        (_, Target::Normal) if args.fragments => export.fragments(&Normal)?,
        (_, Target::Color) if args.fragments => export.fragments(&MaterialColor)?,
        (_, Target::Id) => export.numbers(&TriangleId, NO_TRIANGLE)?,
        (_, Target::Count) => export.numbers(&FragmentCount, 0)?,
        _ => export.shape(format, target)?,
    }
    Ok(export.files.commit()?)
}

impl Args {
    fn inside(&self) -> Inside {
        let rules = [Inside::Parity, Inside::Winding, Inside::Enclosed];
        self.inside.map_or(Inside::Parity, |choice| rules[choice as usize])
    }

    fn voxelizer(&self, device: &Device) -> Result<Voxelizer> {
        Ok(Voxelizer::new(device)?.with_inside(self.inside()).with_alpha_test(self.alpha_test))
    }

    fn format_and_target(&self) -> Result<(Format, Target)> {
        let extension = self.output.extension().unwrap_or_default();
        let Some(place) = EXTENSIONS.iter().position(|known| extension.eq_ignore_ascii_case(known))
        else {
            bail!("{}: the name must end in .{}", self.output.display(), EXTENSIONS.join(" or ."));
        };
        let format = [Format::Npy, Format::Binvox, Format::Vox, Format::Ply, Format::Png][place];
        let is_a_picture = matches!(format, Format::Vox | Format::Png);
        let target =
            self.target.unwrap_or(if is_a_picture { Target::Color } else { Target::Occupancy });
        let fits = match target {
            Target::Occupancy => true,
            Target::Id | Target::Count | Target::Distance => format == Format::Npy,
            Target::Normal | Target::Color => format != Format::Binvox,
        };
        ensure!(fits, "--target: a .{} file cannot hold that; use .npy", EXTENSIONS[place]);
        ensure!(!self.fragments || format == Format::Npy, "--fragments needs an .npy file");
        let is_plain =
            self.grid.mode() == Mode::Conservative && !self.fragments && !self.alpha_test;
        ensure!(
            is_plain || target != Target::Distance,
            "--target distance takes no --mode, --inside, --alpha-test or --fragments: it measures every voxel, and takes the inside from the winding number"
        );
        Ok((format, target))
    }
}

impl Export<'_> {
    fn fragments(&mut self, shader: &impl ShaderKernels) -> Result<()> {
        let fragments =
            self.voxelizer.fragments(&self.tables, &self.grid, self.args.grid.mode(), shader)?;
        note!("{} fragments", fragments.len());
        Ok(output::npy_fragments(&mut self.files, &self.path, &fragments)?)
    }

    fn numbers(&mut self, shader: &impl ShaderKernels<Value = u32>, empty: u32) -> Result<()> {
        let values =
            self.voxelizer.values(&self.tables, &self.grid, self.args.grid.mode(), shader)?;
        describe(values.occupancy());
        Ok(output::npy_values(&mut self.files, &self.path, &values, empty)?)
    }

    fn colors(&mut self, target: Target, mode: Mode) -> Result<Option<Values<Rgba8>>> {
        let Self { voxelizer, tables, grid, .. } = self;
        Ok(match target {
            Target::Normal => Some(voxelizer.values(tables, grid, mode, &Normal)?),
            Target::Color => Some(voxelizer.values(tables, grid, mode, &MaterialColor)?),
            _ => None,
        })
    }

    /// Where only its outside shows, a solid takes the colours of its surface.
    fn shape(&mut self, format: Format, target: Target) -> Result<()> {
        let (mode, path) = (self.args.grid.mode(), &self.path.clone());
        let is_coated = mode == Mode::Solid && format != Format::Npy;
        let colors = self.colors(target, if is_coated { Mode::Conservative } else { mode })?;
        let voxels = match &colors {
            Some(colors) if !is_coated => colors.occupancy(),
            _ => &self.voxelizer.occupancy(&self.tables, &self.grid, mode)?,
        };
        describe(voxels);
        Ok(match (format, &colors) {
            (Format::Binvox, _) => output::binvox(&mut self.files, path, voxels),
            (Format::Vox, _) => output::vox(&mut self.files, path, voxels, colors.as_ref()),
            (Format::Ply, _) => output::ply(&mut self.files, path, voxels, colors.as_ref()),
            (_, Some(colors)) => output::npy_colors(&mut self.files, path, colors),
            (_, None) => output::npy(&mut self.files, path, voxels),
        }?)
    }

    fn picture(
        &mut self,
        device: &Device,
        camera: &Camera,
        size: Size,
        target: Target,
    ) -> Result<()> {
        let Self { args, tables, grid, .. } = self;
        let mode = args.grid.mode();
        let voxelizer = args.voxelizer(device)?;
        let mut marcher = match target {
            Target::Normal => {
                RayMarcher::shaded_with_voxelizer(voxelizer, tables, grid, mode, &Normal)
            }
            Target::Color => {
                RayMarcher::shaded_with_voxelizer(voxelizer, tables, grid, mode, &MaterialColor)
            }
            _ => RayMarcher::with_voxelizer(voxelizer, tables, grid, mode),
        }?;
        warn_if_open(marcher.is_from_open_mesh());
        Ok(self.files.png(&self.path, size, marcher.draw(camera, size)?)?)
    }
}

/// What `--bounds` takes to give this grid again.
fn bounds_of(grid: &Grid) -> String {
    let ends = [grid.min(), grid.max()].map(|end| (end + grid.origin()).to_array()).concat();
    ends.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

fn describe(voxels: &Occupancy) {
    warn_if_open(voxels.is_from_open_mesh());
    let (bounds, size) = (bounds_of(voxels.grid()), voxels.grid().size());
    note!(
        "{} of {}x{}x{} voxels are set, within --bounds={bounds}",
        voxels.count(),
        size.x,
        size.y,
        size.z
    );
}

fn warn_of_cancelling(inside: Inside, scene: &Scene, tables: &Tables, grid: &Grid) -> Result<()> {
    let twins = scene.twin_count();
    if twins > 0 && inside != Inside::Enclosed {
        warning!(
            "{twins} triangles are of faces that are listed for both sides, which cancel; \
             if the solid lacks parts, use --inside enclosed"
        );
    }
    if inside == Inside::Parity && parts_overlap(tables, grid)? {
        warning!("parts of the mesh overlap, and are hollow where they do; use --inside winding");
    }
    Ok(())
}

fn warn_if_open(is_open: bool) {
    if is_open {
        warning!(
            "the mesh is not closed, so its inside was settled by a vote across the axes; see --inside"
        );
    }
}
