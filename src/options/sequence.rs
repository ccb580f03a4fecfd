//! What each frame shows: the scene's pose, and the camera.

use anyhow::{Context, Result, ensure};
use glam::{BVec3, Vec3};
use lanepipe_scenes::output::Outputs;
use lanepipe_scenes::{
    Animation, Bounds, CalibratedCamera, Camera, Cameras, Geometry, Scene, Size, Tables,
};
use lanepipe_shading::{Distortion, Lens, View};

use super::{CameraArgs, DEFAULT_SIZE, Frame, FrameArgs, OutputArgs, SceneArgs, ViewArgs};

pub struct Sequence<'a> {
    /// Those of this run.
    pub frames: Vec<Frame>,
    pub scene: &'a Scene,
    numbering: FrameArgs,
    wishes: &'a CameraArgs,
    rig: Rig,
    /// With the time that it starts at.
    playing: Option<(Animation, f32)>,
}

enum Rig {
    /// It circles the scene, unless an animation plays.
    LookAt(Camera, Size),
    /// One for each frame, or one for all.
    Calibrated(Vec<CalibratedCamera>),
}

/// A frame's camera.
#[derive(Clone, Copy)]
pub struct Shot {
    pub view: View,
    pub lens: Lens,
    pub size: Size,
}

impl<'a> Sequence<'a> {
    pub fn new(
        (frames, views): (&FrameArgs, &ViewArgs),
        source: &SceneArgs,
        wishes: &'a CameraArgs,
        scene: &'a Scene,
    ) -> Result<Self> {
        let playing =
            source.animation(scene)?.filter(|_| frames.are_many()).map(|it| (it, source.start()));
        let mut numbering = frames.clone();
        let rig = match (read_cameras(wishes, scene)?, views.views) {
            (_, Some(count)) => {
                let size = wishes.size.unwrap_or(DEFAULT_SIZE);
                let cameras =
                    Camera::around(scene, size.aspect(), wishes.fov, count).context("--views")?;
                numbering = frames.counting(cameras.len());
                Rig::Calibrated(
                    cameras
                        .iter()
                        .map(|it| CalibratedCamera::of_view(&it.view(size), scene))
                        .collect::<Result<_, _>>()?,
                )
            }
            (Some(Cameras::Many(cameras)), _) => {
                ensure!(
                    !frames.are_many(),
                    "--camera has {} views already: leave out --frames",
                    cameras.len()
                );
                numbering = frames.counting(cameras.len());
                Rig::Calibrated(cameras)
            }
            (Some(Cameras::Calibrated(camera)), _) => {
                ensure!(
                    playing.is_some() || !frames.are_many(),
                    "--frames circles a target, and a calibrated camera has none"
                );
                Rig::Calibrated(vec![camera])
            }
            (file, _) => {
                let file = if let Some(Cameras::LookAt(file)) = file { Some(file) } else { None };
                // An automatic camera holds the scene all through the turn or the animation.
                let moving = playing.as_ref().filter(|_| scene.camera().is_none());
                let poses = moving
                    .map(|(animation, start)| all_poses(scene, animation, *start, frames))
                    .transpose()?;
                let turns = frames.are_many() && playing.is_none();
                let (camera, size) = wishes.adjust(
                    file,
                    scene,
                    poses.as_ref().unwrap_or(scene),
                    turns,
                    DEFAULT_SIZE,
                )?;
                Rig::LookAt(camera, size)
            }
        };
        Ok(Self { frames: numbering.list(), scene, numbering, wishes, rig, playing })
    }

    /// Checks the outputs, and leaves out the frames that `--resume` keeps. It gives the file of poses,
    /// to be committed when the frames are done. Every shard writes the same one.
    pub fn prepare(&mut self, outputs: &OutputArgs, views: &ViewArgs) -> Result<Outputs> {
        outputs.check(&self.frames)?;
        let count = self.frames.len();
        self.frames
            .retain(|frame| !(views.resume && outputs.paths(frame).all(|path| path.is_file())));
        if self.frames.len() < count {
            note!("{} of {count} frames are there already", count - self.frames.len());
        }
        let Some(path) = &views.poses else { return Ok(Outputs::new()) };
        let view = |frame: Frame| {
            let camera = match &self.rig {
                Rig::Calibrated(cameras) => cameras[frame.number as usize % cameras.len()],
                Rig::LookAt(..) => CalibratedCamera::of_view(
                    &self.shot(&frame, self.pose(&frame)?.as_ref())?.view,
                    self.scene,
                )?,
            };
            Ok((camera, outputs.paths(&frame).next().expect("there is always an output")))
        };
        let all = self.numbering.all().map(view).collect::<Result<Vec<_>>>();
        all.and_then(|all| Ok(Cameras::stage(path, &all)?)).context("--poses")
    }

    /// Whether the geometry changes from frame to frame.
    pub fn plays(&self) -> bool {
        self.playing.is_some()
    }

    /// The pixels of the first frame.
    pub fn pixels(&self) -> usize {
        match &self.rig {
            Rig::LookAt(_, size) => size.pixels(),
            Rig::Calibrated(cameras) => cameras[0].size().pixels(),
        }
    }

    pub fn has_distortion(&self) -> bool {
        matches!(&self.rig, Rig::Calibrated(all) if all.iter().any(|it| it.distortion() != Distortion::None))
    }

    /// Poses `geometry`, which is of `tables`, and gives the frame's camera.
    pub fn set_up<'t>(
        &self,
        frame: &Frame,
        tables: &Tables<'t>,
        geometry: &mut Geometry<'t>,
    ) -> Result<Shot> {
        let pose = self.pose(frame)?;
        if let Some(pose) = &pose {
            geometry.set_pose(&tables.posed(pose)?)?;
        }
        self.shot(frame, pose.as_ref())
    }

    fn pose(&self, frame: &Frame) -> Result<Option<Scene>> {
        let pose = |(animation, start): &(Animation, f32)| {
            self.scene.posed(animation, frame.seconds(animation, *start))
        };
        Ok(self.playing.as_ref().map(pose).transpose()?)
    }

    fn shot(&self, frame: &Frame, pose: Option<&Scene>) -> Result<Shot> {
        let (camera, size) = match (&self.rig, pose) {
            (Rig::Calibrated(cameras), _) => {
                let camera = cameras[frame.number as usize % cameras.len()];
                let (view, lens) = camera.view(pose.unwrap_or(self.scene));
                return Ok(Shot { view, lens, size: camera.size() });
            }
            (_, Some(pose)) => self.camera_in(pose)?,
            (Rig::LookAt(camera, size), None) => {
                (camera.orbit(frame.progress).context("--frames")?, *size)
            }
        };
        Ok(Shot { view: camera.view(size), lens: Lens::default(), size })
    }

    /// The file's own camera may move with the pose.
    pub fn camera_in(&self, pose: &Scene) -> Result<(Camera, Size)> {
        match self.rig {
            Rig::LookAt(camera, size)
                if pose.camera().is_none() || self.wishes.camera.is_some() =>
            {
                Ok((camera, size))
            }
            _ => self.wishes.choose(pose),
        }
    }
}

fn read_cameras(wishes: &CameraArgs, scene: &Scene) -> Result<Option<Cameras>> {
    let Some(path) = &wishes.camera else { return Ok(None) };
    let (cameras, warnings) = Cameras::load(path, wishes.size, scene.origin())?;
    warnings.iter().for_each(|warning| warning!("{}: {warning}", path.display()));
    let is_adjusted = wishes.eye.is_some() || wishes.target.is_some() || wishes.fov.is_some();
    ensure!(
        !is_adjusted || matches!(cameras, Cameras::LookAt(_)),
        "--eye, --target and --fov cannot change a calibrated camera"
    );
    Ok(Some(cameras))
}

/// The corners of every frame's box, for a camera to frame the whole motion.
fn all_poses(
    scene: &Scene,
    animation: &Animation,
    start: f32,
    frames: &FrameArgs,
) -> Result<Scene> {
    let mut corners = Vec::new();
    for frame in frames.all() {
        let Bounds { min, max } = scene.posed(animation, frame.seconds(animation, start))?.bounds();
        let corner =
            |it: u8| Vec3::select(BVec3::new(it & 1 > 0, it & 2 > 0, it & 4 > 0), max, min);
        // The ninth completes a third triangle.
        corners.extend((0..9).map(corner));
    }
    let triangles =
        (0..corners.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Ok(Scene::new(corners, triangles)?)
}
