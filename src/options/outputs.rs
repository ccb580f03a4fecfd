//! The files that a frame is saved in. They appear all together or not at all.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bytemuck::cast_slice;
use glam::{DVec3, Vec3};
use lanepipe_console::printable;
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{Geometry, Scene, Size, SurfaceTargets, memory};
use lanepipe_shading::{Rgba, ToneMap};

use super::{Frame, Shot, ending_in};

/// Where the picture goes when no output is named.
const DEFAULT_PICTURE: &str = "lanepipe.png";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The picture [default: lanepipe.png, if there is no other output]
    #[arg(short, long, value_name = "IMAGE", value_parser = ending_in(&["png", "exr"]))]
    pub output: Option<PathBuf>,
    /// The visible triangles, as uint32 [height, width]; 0xFFFFFFFF is none
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub ids: Option<PathBuf>,
    /// Their distance along the view axis, as float32 [height, width]; infinite at a miss
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub depth: Option<PathBuf>,
    /// The weights of their second and third corners, as float32 [height, width, 2]
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    pub barycentrics: Option<PathBuf>,
    /// Their unit shading normals in world space, as float32 [height, width, 3]; zero at a miss
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    normals: Option<PathBuf>,
    /// Their points in world space, likewise
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    positions: Option<PathBuf>,
    /// Their linear base colours, likewise
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    albedo: Option<PathBuf>,
    /// Their instances or OBJ objects, as uint32 [height, width]; 0xFFFFFFFF is none
    #[arg(long, value_name = "F.npy", value_parser = ending_in(&["npy"]))]
    objects: Option<PathBuf>,
    /// How a PNG shows bright light; none cuts it off, and keeps an unlit colour as it is
    #[arg(long, value_enum, default_value_t = ToneMapChoice::Neutral)]
    tone_map: ToneMapChoice,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ToneMapChoice {
    Neutral,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    /// Written from [`Images::srgba8`].
    Png,
    /// Written from [`Images::linear`].
    Exr,
}

/// What a command has drawn, in rows from the top. What no file needs may be left empty.
#[derive(Clone, Copy, Default)]
pub struct Images<'a> {
    pub srgba8: &'a [u32],
    /// Premultiplied by alpha.
    pub linear: &'a [Rgba],
    pub ids: &'a [u32],
    pub depth: &'a [f32],
    /// Zero at a miss.
    pub barycentrics: &'a [[f32; 2]],
    pub surfaces: Option<&'a Surfaces>,
}

/// Normals, positions and albedo.
pub struct Surfaces([Vec<Vec3>; 3]);

impl OutputArgs {
    /// The kind of picture that is wanted, if one is.
    pub fn picture_format(&self) -> Option<PictureFormat> {
        self.picture().map(format_of)
    }

    pub fn tone_map(&self) -> ToneMap {
        if self.tone_map == ToneMapChoice::None { ToneMap::None } else { ToneMap::Neutral }
    }

    /// Whether anything but a picture is wanted.
    pub fn wants_arrays(&self) -> bool {
        self.arrays().next().is_some()
    }

    /// Whether the ids are wanted, or anything that is made from them.
    pub fn needs_ids(&self) -> bool {
        [&self.ids, &self.normals, &self.positions, &self.albedo, &self.objects]
            .iter()
            .any(|it| it.is_some())
    }

    /// The names of one frame's files. The picture's comes first.
    pub fn paths(&self, frame: &Frame) -> impl Iterator<Item = PathBuf> {
        self.picture().into_iter().chain(self.arrays()).map(|path| frame.path(path))
    }

    /// Refuses files that could not be written. Call it before the work, which may be long, and
    /// again once the inputs have been read, since none of those may be replaced.
    pub fn check(&self, frames: &[Frame]) -> Result<()> {
        // Frame by frame, since each trial file is open until its set has been checked.
        Ok(frames.iter().try_for_each(|frame| Outputs::check(self.paths(frame)))?)
    }

    /// Those of the surface data that are wanted, for a frame with these `ids`.
    pub fn surfaces(
        &self,
        geometry: &Geometry,
        shot: &Shot,
        ids: &[u32],
    ) -> Result<Option<Surfaces>> {
        let image =
            |path: &Option<PathBuf>| memory::zeros(if path.is_some() { ids.len() } else { 0 });
        let mut images = [image(&self.normals)?, image(&self.positions)?, image(&self.albedo)?];
        if images.iter().all(Vec::is_empty) {
            return Ok(None);
        }
        let [normals, positions, albedo] = &mut images;
        let targets =
            SurfaceTargets::default().normals(normals).positions(positions).albedo(albedo);
        geometry.surfaces(&shot.view, &shot.lens, ids, targets)?;
        Ok(Some(Surfaces(images)))
    }

    /// Writes one frame's files.
    pub fn write(
        &self,
        frame: &Frame,
        (scene, size): (&Scene, Size),
        images: &Images,
    ) -> Result<()> {
        let mut files = Outputs::new();
        if let Some(path) = self.picture() {
            let path = frame.path(path);
            match format_of(&path) {
                PictureFormat::Png => files.png(path, size, images.srgba8)?,
                PictureFormat::Exr => files.exr(path, size, cast_slice(images.linear))?,
            }
        }
        let shape = [size.height() as usize, size.width() as usize];
        self.stage_arrays(&mut files, |path| frame.path(path), (scene, &shape), images)?;
        files.commit()?;
        if self.output.is_none() && !self.wants_arrays() {
            let path = frame.path(Path::new(DEFAULT_PICTURE));
            note!("wrote {}", printable(&path.to_string_lossy()));
        }
        Ok(())
    }

    /// Writes the arrays alone, in the `shape` of some rays.
    pub fn write_list(&self, scene: &Scene, shape: &[usize], images: &Images) -> Result<()> {
        let mut files = Outputs::new();
        self.stage_arrays(&mut files, Path::to_owned, (scene, shape), images)?;
        Ok(files.commit()?)
    }

    fn stage_arrays(
        &self,
        files: &mut Outputs,
        name: impl Fn(&Path) -> PathBuf,
        (scene, shape): (&Scene, &[usize]),
        images: &Images,
    ) -> Result<()> {
        if let Some(path) = &self.ids {
            files.npy(name(path), shape, images.ids)?;
        }
        if let Some(path) = &self.depth {
            files.npy(name(path), shape, images.depth)?;
        }
        if let Some(path) = &self.barycentrics {
            files.npy(name(path), &[shape, &[2]].concat(), images.barycentrics.as_flattened())?;
        }
        if let Some(path) = &self.objects {
            files.npy(
                name(path),
                shape,
                &Vec::from_iter(images.ids.iter().map(|&id| scene.object_of(id))),
            )?;
        }
        let Some(Surfaces([normals, positions, albedo])) = images.surfaces else { return Ok(()) };
        let (shape, is_far_out) = ([shape, &[3]].concat(), scene.origin() != DVec3::ZERO);
        for (path, image) in [
            (self.normals.as_ref(), normals),
            (self.albedo.as_ref(), albedo),
            (self.positions.as_ref().filter(|_| !is_far_out), positions),
        ] {
            path.map_or(Ok(()), |path| files.npy::<f32>(name(path), &shape, cast_slice(image)))?;
        }
        if let Some(path) = self.positions.as_ref().filter(|_| is_far_out) {
            let in_file = |(at, &id): (&Vec3, &u32)| {
                if id == u32::MAX { DVec3::ZERO } else { at.as_dvec3() + scene.origin() }
            };
            files.npy::<f64>(
                name(path),
                &shape,
                cast_slice(&Vec::from_iter(positions.iter().zip(images.ids).map(in_file))),
            )?;
        }
        Ok(())
    }

    fn picture(&self) -> Option<&Path> {
        self.output.as_deref().or((!self.wants_arrays()).then_some(Path::new(DEFAULT_PICTURE)))
    }

    fn arrays(&self) -> impl Iterator<Item = &Path> {
        let Self { ids, depth, barycentrics, normals, positions, albedo, objects, .. } = self;
        [ids, depth, barycentrics, normals, positions, albedo, objects]
            .into_iter()
            .filter_map(Option::as_deref)
    }
}

fn format_of(path: &Path) -> PictureFormat {
    let is_exr = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("exr"));
    if is_exr { PictureFormat::Exr } else { PictureFormat::Png }
}
