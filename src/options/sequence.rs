//! What each frame shows: the scene's pose, and the camera.

use anyhow::{Context, Result};
use glam::{BVec3, Vec3};
use lanepipe_scenes::{Animation, Bounds, Camera, Geometry, Scene, Size, Tables};
use lanepipe_shading::View;

use super::{CameraArgs, DEFAULT_SIZE, Frame, FrameArgs, SceneArgs};

pub struct Sequence<'a> {
    pub frames: Vec<Frame>,
    pub size: Size,
    scene: &'a Scene,
    wishes: &'a CameraArgs,
    first_camera: Camera,
    /// With the time that it starts at. If there is none, the camera circles.
    playing: Option<(Animation, f32)>,
}

impl<'a> Sequence<'a> {
    pub fn new(
        frames: &FrameArgs,
        source: &SceneArgs,
        wishes: &'a CameraArgs,
        scene: &'a Scene,
    ) -> Result<Self> {
        let playing =
            source.animation(scene)?.filter(|_| frames.are_many()).map(|it| (it, source.start()));
        let (first_camera, size) = Self::first_camera(frames, source, wishes, scene)?;
        Ok(Self { frames: frames.list(), size, scene, wishes, first_camera, playing })
    }

    /// An automatic camera holds the scene all through the turn or the animation.
    fn first_camera(
        frames: &FrameArgs,
        source: &SceneArgs,
        wishes: &CameraArgs,
        scene: &Scene,
    ) -> Result<(Camera, Size)> {
        match source.animation(scene)? {
            Some(animation) if frames.are_many() && scene.camera().is_none() => wishes
                .choose_framing(
                    scene,
                    &all_poses(scene, &animation, source.start(), frames)?,
                    false,
                    DEFAULT_SIZE,
                ),
            animation => {
                wishes.choose_for(scene, frames.are_many() && animation.is_none(), DEFAULT_SIZE)
            }
        }
    }

    /// Whether the geometry changes from frame to frame.
    pub fn plays(&self) -> bool {
        self.playing.is_some()
    }

    /// Poses `geometry`, which is of `tables`, and gives the frame's view.
    pub fn set_up<'t>(
        &self,
        frame: &Frame,
        tables: &Tables<'t>,
        geometry: &mut Geometry<'t>,
    ) -> Result<View> {
        let Some((animation, start)) = &self.playing else {
            return Ok(self
                .first_camera
                .orbit(frame.progress)
                .context("--frames")?
                .view(self.size));
        };
        let pose = self.scene.posed(animation, frame.seconds(animation, *start))?;
        geometry.set_pose(&tables.posed(&pose)?)?;
        Ok(self.camera_in(&pose)?.view(self.size))
    }

    /// The file's own camera may move with the pose.
    pub fn camera_in(&self, pose: &Scene) -> Result<Camera> {
        let is_files = pose.camera().is_some() && self.wishes.camera.is_none();
        Ok(if is_files { self.wishes.choose(pose)?.0 } else { self.first_camera })
    }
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
