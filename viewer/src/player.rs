//! Playing, pausing and scrubbing the scene's animations.

use std::time::Instant;

use lanepipe_scenes::{Animation, Result, Scene};

/// The steps in which the arrow keys go through an animation.
const SCRUB_STEPS: f32 = 48.0;

/// A time in an animation.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    /// The number after the last one's stands for all together.
    animation: usize,
    seconds: f32,
}

impl Moment {
    const START: Self = Self { animation: 0, seconds: 0.0 };

    pub fn of(scene: &Scene, animation: &Animation, seconds: f32) -> Self {
        let number = scene.animations().iter().position(|it| it == animation);
        Self { animation: number.unwrap_or(scene.animations().len()), seconds }
    }

    fn animation(self, scene: &Scene) -> Result<Animation> {
        scene.animations().get(self.animation).cloned().map_or_else(|| scene.animation("all"), Ok)
    }

    pub(crate) fn pose(self, scene: &Scene) -> Result<Scene> {
        scene.posed(&self.animation(scene)?, self.seconds)
    }

    pub(crate) fn describe(self, scene: &Scene) -> Option<String> {
        let it = self.animation(scene).ok()?;
        Some(format!(
            "animation {} {}: {:.2} of {:.2} s",
            self.animation,
            it.name(),
            self.seconds,
            it.duration()
        ))
    }
}

#[derive(Clone, Copy)]
pub enum Control {
    PlayOrPause,
    /// By this many steps, forwards or backwards.
    Scrub(f32),
    NextAnimation,
}

#[derive(Default)]
pub struct Player {
    /// When the moment was last advanced, if it is playing.
    ticked: Option<Instant>,
}

impl Player {
    /// The moment after `control`. There is none if the scene has no animations.
    pub fn control(
        &mut self,
        control: Control,
        now: Option<Moment>,
        scene: &Scene,
    ) -> Option<Moment> {
        let moment = now.unwrap_or(Moment::START);
        let duration = moment.animation(scene).ok()?.duration();
        match control {
            Control::PlayOrPause => {
                self.ticked = self.ticked.is_none().then(Instant::now);
                Some(moment)
            }
            Control::Scrub(steps) => {
                self.ticked = None;
                Some(Moment {
                    seconds: (moment.seconds + steps * duration / SCRUB_STEPS).clamp(0.0, duration),
                    ..moment
                })
            }
            Control::NextAnimation => {
                let count = scene.animations().len();
                let choices = if count > 1 { count + 1 } else { 1 };
                Some(Moment {
                    animation: now.map_or(0, |it| it.animation + 1) % choices,
                    seconds: 0.0,
                })
            }
        }
    }

    /// The moment that the clock has reached, if it is playing. It goes round and round.
    pub fn tick(&mut self, moment: Moment, scene: &Scene) -> Option<Moment> {
        let elapsed = std::mem::replace(self.ticked.as_mut()?, Instant::now()).elapsed();
        let duration = moment.animation(scene).ok()?.duration();
        (duration > 0.0).then(|| Moment {
            seconds: (moment.seconds + elapsed.as_secs_f32()) % duration,
            ..moment
        })
    }
}
