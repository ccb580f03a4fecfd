//! What each frame shows: the scene's pose, and the camera.

use anyhow::{Context, Result};
use lanepipe_scenes::{Animation, Camera, Geometry, Scene, Size, Tables};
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
    pub fn first_camera(
        frames: &FrameArgs,
        source: &SceneArgs,
        wishes: &CameraArgs,
        scene: &Scene,
    ) -> Result<(Camera, Size)> {
        match source.animation(scene)? {
            Some(animation) if frames.are_many() && scene.camera().is_none() => wishes
                .choose_framing(
                    scene,
                    &all_poses(scene, &animation, source.start())?,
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
        // The file's own camera may move too.
        let is_files = pose.camera().is_some() && self.wishes.camera.is_none();
        Ok(if is_files { self.wishes.choose(&pose)?.0 } else { self.first_camera }.view(self.size))
    }
}

/// Some triangles of each of some poses, for a camera to frame the whole motion.
fn all_poses(scene: &Scene, animation: &Animation, start: f32) -> Result<Scene> {
    const STEPS: u16 = 24;
    const TRIANGLES_EACH: u32 = 20_000;
    let mut corners = Vec::new();
    for step in 0..=STEPS {
        let pose = scene.posed(
            animation,
            start + (animation.duration() - start) * f32::from(step) / f32::from(STEPS),
        )?;
        let (mesh, count) = (pose.mesh(), pose.triangle_count() as u32);
        corners.extend(
            (0..count)
                .step_by(count.div_ceil(TRIANGLES_EACH) as usize)
                .flat_map(|id| mesh.corners(id)),
        );
    }
    let triangles =
        (0..corners.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Ok(Scene::new(corners, triangles)?)
}
