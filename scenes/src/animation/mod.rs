//! Animations: keyframes that move a file's nodes, and the poses that they give.

mod keyframes;

use std::fmt;
use std::sync::Arc;

pub(crate) use self::keyframes::{Interpolation, Keyframes};
use crate::error::{ensure, invalid};
use crate::formats::gltf::Model;
use crate::{Result, Scene};

/// One of a glTF file's animations. [`Scene::posed`] plays it.
#[derive(Clone)]
pub struct Animation {
    pub(crate) name: String,
    pub(crate) channels: Arc<[Channel]>,
    pub(crate) model: Arc<Model>,
}

/// Keyframes for one property of one node.
#[derive(Clone)]
pub(crate) struct Channel {
    pub node: usize,
    pub property: Property,
    pub keyframes: Arc<Keyframes>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    /// Those of its mesh's morph targets.
    Weights,
}

impl Animation {
    /// Its name in the file, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of its last keyframe, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().map(|channel| channel.keyframes.end()).fold(0.0, f32::max)
    }
}

/// Two are equal if they are the same animation of the same scene.
impl PartialEq for Animation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.channels, &other.channels)
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Animation")
            .field("name", &self.name)
            .field("duration", &self.duration())
            .finish_non_exhaustive()
    }
}

impl Scene {
    /// The file's animations, in its order.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// The animation that has this name, or else this number, counted from 0. `all` plays them
    /// together; where two move the same thing, the later one wins.
    pub fn animation(&self, name: &str) -> Result<Animation> {
        let all = self.animations();
        let first = all.first().ok_or_else(|| invalid!("the scene has no animations"))?;
        let named = all.iter().find(|animation| animation.name == name);
        match named.or_else(|| all.get(name.parse::<usize>().ok()?)) {
            Some(animation) => Ok(animation.clone()),
            None if name == "all" => {
                let channels =
                    all.iter().flat_map(|animation| animation.channels.iter().cloned()).collect();
                Ok(Animation { name: name.into(), channels, model: first.model.clone() })
            }
            None => {
                let list: Vec<_> =
                    (0..).zip(all).take(20).map(|(i, it)| format!("{i} {:?}", it.name)).collect();
                let more = if all.len() > list.len() { ", and more" } else { "" };
                Err(invalid!("there is no animation {name:?}; there are {}{more}", list.join(", ")))
            }
        }
    }

    /// The scene at a time of one of its animations. Before the first keyframe and after the last,
    /// it stands still.
    ///
    /// The triangles, lights and camera come from the file, and triangles keep their ids. The
    /// materials, textures and environment are this scene's.
    pub fn posed(&self, animation: &Animation, seconds: f32) -> Result<Self> {
        let is_own =
            self.animations.first().is_some_and(|own| Arc::ptr_eq(&own.model, &animation.model));
        ensure!(is_own, "the animation is of another scene");
        ensure!(seconds.is_finite(), "the time {seconds} is not finite");
        self.in_pose(animation.model.posed(&animation.channels, seconds)?)
    }
}
