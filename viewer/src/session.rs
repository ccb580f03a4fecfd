//! What the user wants to see, and how far the window has got with it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use lanepipe_device::{Choice, Device, Gpu};
use lanepipe_scenes::{Camera, Scene, Size};

use crate::pace::Pace;
use crate::painter::{Frame, Mode, Subject};
use crate::player::Player;
use crate::worker::Request;

/// A picture at the window's size, with what it is of and what draws it.
#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub subject: Subject,
    /// Counts the scenes that have been loaded.
    scene: u32,
    device: Choice,
}

/// A wish, drawn at some zoom.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub wish: Wish,
    pub zoom: u32,
}

pub struct Session {
    pub path: PathBuf,
    pub scene: Arc<Scene>,
    pub first_camera: Camera,
    pub device: Device,
    /// It stays open, so that the GL buffers stay registered with it.
    pub card: Option<Gpu>,
    pub wish: Wish,
    pub pace: Pace,
    pub player: Player,
    /// What is on the screen. Its pixels have gone to the presenter.
    pub shown: Option<(Attempt, Frame)>,
    /// A wish that could not be drawn is not tried again.
    pub failed: Option<Wish>,
}

impl Session {
    pub fn new(path: PathBuf, scene: Scene, device: Device, subject: Subject) -> Self {
        Self {
            path,
            scene: scene.into(),
            first_camera: subject.camera,
            card: device.gpu().filter(|gpu| gpu.kind() == Choice::Cuda).cloned(),
            wish: Wish { subject, scene: 0, device: device.kind() },
            device,
            pace: Pace::new(),
            player: Player::default(),
            shown: None,
            failed: None,
        }
    }

    /// A file that is loaded again keeps the camera, unless the model has moved far.
    pub fn replace_scene(&mut self, path: PathBuf, scene: Scene) {
        if path != self.path || scene.origin() != self.scene.origin() {
            let aspect = self.wish.subject.size.aspect();
            self.first_camera = scene.camera().unwrap_or_else(|| Camera::framing(&scene, aspect));
            self.wish.subject.camera = self.first_camera;
        }
        (self.path, self.scene, self.pace) = (path, scene.into(), Pace::new());
        self.wish.scene += 1;
        (self.wish.subject.moment, self.player) = (None, Player::default());
    }

    /// From cuda to cpu to emu, and back to cuda if there is a card that works.
    pub fn next_device(&mut self) {
        self.device = match self.device.kind() {
            Choice::Cuda => Device::Cpu,
            Choice::Cpu => Gpu::emu().into(),
            _ => {
                self.card = self.card.take().or_else(|| Gpu::cuda().ok());
                self.card.clone().filter(|card| !card.is_lost()).map_or(Device::Cpu, Device::Gpu)
            }
        };
        (self.wish.device, self.pace) = (self.device.kind(), Pace::new());
    }

    /// Moves a playing animation on to the present.
    pub fn play_on(&mut self) {
        if let Some(moment) =
            self.wish.subject.moment.and_then(|it| self.player.tick(it, &self.scene))
        {
            self.wish.subject.moment = Some(moment);
            self.pace.note_move();
        }
    }

    pub fn show(&mut self, mode: Mode) {
        (self.wish.subject.mode, self.pace) = (mode, Pace::new());
    }

    /// The frame on the screen, if it is of the present wish.
    fn current(&self) -> Option<&(Attempt, Frame)> {
        self.shown.as_ref().filter(|(attempt, _)| attempt.wish == self.wish)
    }

    pub fn is_sharp(&self) -> bool {
        self.current().is_some_and(|(attempt, _)| attempt.zoom == 1)
    }

    pub fn is_finished(&self) -> bool {
        let has_all = |(_, frame): &(_, Frame)| frame.samples >= self.wish.subject.mode.samples();
        self.failed == Some(self.wish) || self.is_sharp() && self.current().is_some_and(has_all)
    }

    /// The next frame to draw, unless there is nothing to do just now.
    pub fn next_request(&self) -> Result<Option<(Attempt, Request)>> {
        let shown_zoom = self.current().map(|(attempt, _)| attempt.zoom);
        if self.is_finished() || shown_zoom.is_some() && self.pace.settles_at().is_some() {
            return Ok(None);
        }
        let (zoom, window) = (self.pace.zoom(shown_zoom), self.wish.subject.size);
        let size = Size::new(window.width().div_ceil(zoom), window.height().div_ceil(zoom))?;
        let request = Request {
            scene: self.scene.clone(),
            device: self.device.clone(),
            subject: Subject { size, ..self.wish.subject },
            samples: if self.is_sharp() { self.pace.samples } else { 1 },
            target: None,
        };
        Ok(Some((Attempt { wish: self.wish, zoom }, request)))
    }

    /// The lines of the overlay that tell of the frame on the screen.
    pub fn status(&self) -> Vec<String> {
        let name = self.path.file_name().unwrap_or_default().display();
        let triangles = self.scene.triangle_count();
        let mut lines = vec![format!("{name}: {triangles} triangles"), self.device.to_string()];
        let Some((Attempt { wish, zoom }, frame)) = &self.shown else { return lines };
        let Subject { size, mode, moment, .. } = wish.subject;
        lines.extend(moment.and_then(|moment| moment.describe(&self.scene)));
        let (width, height) = (size.width().div_ceil(*zoom), size.height().div_ceil(*zoom));
        let seconds = frame.profile.total.as_secs_f64();
        let millions = |count: f64| count / seconds / 1e6;
        let samples = f64::from(width * height) * f64::from(frame.added);
        lines.push(format!("{}, {width}x{height}", mode.name()));
        lines.extend(
            (mode.samples() > 1)
                .then(|| format!("{} of {} samples", frame.samples, mode.samples())),
        );
        lines.extend(frame.remark.clone());
        lines.push(format!(
            "{:<12}{:>9.2} ms  {:.0} frames/s",
            "frame",
            seconds * 1e3,
            1.0 / seconds
        ));
        lines.extend(frame.profile.stages.iter().map(|stage| {
            format!("  {:<10}{:>9.2} ms", stage.name, stage.time.as_secs_f64() * 1e3)
        }));
        lines.push(match mode {
            Mode::Raster | Mode::Bins => {
                format!("{:.3} million triangles/s", millions(triangles as f64))
            }
            _ => format!("{:.3} million samples/s", millions(samples)),
        });
        lines
    }
}
