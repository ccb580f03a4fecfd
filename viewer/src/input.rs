//! What the keys and the pointer mean.

use std::collections::HashSet;
use std::time::Instant;

use glam::{DVec2, DVec3, UVec2};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::painter::Mode;
use crate::player::Control;
use crate::rig::Move;

pub const HELP: [&str; 6] = [
    "drag orbit   right-drag pan   shift-drag look   wheel zoom   WASD QE fly",
    "1 raster   2 occlusion   3 paths   4 voxels   G next device",
    "5 bins   6 triangles per tile   7 overdraw   8 steps   9 difference from cpu",
    "P save picture   C save camera   R reload   F first view",
    "Space play or pause   arrows scrub   N next animation",
    "click explain a pixel   H hide this   Esc quit",
];

/// Diagonals of the scene in a second.
const FLYING_SPEED: f64 = 0.25;
const ZOOM_PER_NOTCH: f64 = 0.88;
const PIXELS_PER_NOTCH: f64 = 40.0;

/// Keys go by their place, so that these lie together on any keyboard.
const FLIGHT: [(KeyCode, DVec3); 6] = [
    (KeyCode::KeyW, DVec3::Z),
    (KeyCode::KeyS, DVec3::NEG_Z),
    (KeyCode::KeyD, DVec3::X),
    (KeyCode::KeyA, DVec3::NEG_X),
    (KeyCode::KeyE, DVec3::Y),
    (KeyCode::KeyQ, DVec3::NEG_Y),
];

pub enum Action {
    Move(Move),
    Explain(UVec2),
    Show(Mode),
    Animate(Control),
    ToggleComparison,
    NextDevice,
    SavePicture,
    SaveCamera,
    Reload,
    FirstView,
    ToggleOverlay,
    Quit,
}

#[derive(Default)]
pub struct Input {
    held: HashSet<KeyCode>,
    button: Option<MouseButton>,
    pointer: Option<DVec2>,
    /// Where the left button went down.
    pressed_at: Option<DVec2>,
    is_shifted: bool,
    flown_until: Option<Instant>,
}

impl Input {
    /// `height` is the window's, in pixels.
    pub fn interpret(&mut self, event: &WindowEvent, height: u32) -> Option<Action> {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } => {
                return self.key(event);
            }
            WindowEvent::CursorMoved { position, .. } => {
                let now = DVec2::new(position.x, position.y);
                let drag = (now - self.pointer.replace(now)?) / f64::from(height);
                return Some(Action::Move(match self.button? {
                    MouseButton::Left if self.is_shifted => Move::Look(drag),
                    MouseButton::Left => Move::Orbit(drag),
                    _ => Move::Pan(drag),
                }));
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                };
                return Some(Action::Move(Move::Zoom(ZOOM_PER_NOTCH.powf(notches))));
            }
            WindowEvent::CloseRequested => return Some(Action::Quit),
            WindowEvent::MouseInput { state, button, .. } => {
                self.button = state.is_pressed().then_some(button);
                let now = self.pointer.filter(|_| self.button == Some(MouseButton::Left));
                let before = std::mem::replace(&mut self.pressed_at, now);
                return before
                    .filter(|_| before == self.pointer && !state.is_pressed())
                    .map(|at| Action::Explain(at.as_uvec2()));
            }
            WindowEvent::ModifiersChanged(keys) => self.is_shifted = keys.state().shift_key(),
            // The releases will go to another window.
            WindowEvent::Focused(false) => *self = Self::default(),
            _ => {}
        }
        None
    }

    /// How far the held keys have flown since the last call.
    pub fn flight(&mut self) -> Option<Move> {
        let way: DVec3 =
            FLIGHT.iter().filter(|(key, _)| self.held.contains(key)).map(|(_, way)| way).sum();
        let now = (way != DVec3::ZERO).then(Instant::now);
        let since = std::mem::replace(&mut self.flown_until, now);
        let seconds = now?.duration_since(since.or(now)?).as_secs_f64();
        Some(Move::Fly(way * seconds * FLYING_SPEED))
    }

    fn key(&mut self, event: &KeyEvent) -> Option<Action> {
        let PhysicalKey::Code(code) = event.physical_key else { return None };
        if !event.state.is_pressed() {
            self.held.remove(&code);
            return None;
        }
        self.held.insert(code);
        Some(match code {
            KeyCode::ArrowLeft => Action::Animate(Control::Scrub(-1.0)),
            KeyCode::ArrowRight => Action::Animate(Control::Scrub(1.0)),
            _ if event.repeat => return None,
            KeyCode::Space => Action::Animate(Control::PlayOrPause),
            KeyCode::KeyN => Action::Animate(Control::NextAnimation),
            KeyCode::Digit1 => Action::Show(Mode::Raster),
            KeyCode::Digit2 => Action::Show(Mode::Occlusion),
            KeyCode::Digit3 => Action::Show(Mode::Path),
            KeyCode::Digit4 => Action::Show(Mode::Voxels),
            KeyCode::Digit5 => Action::Show(Mode::Bins),
            KeyCode::Digit6 => Action::Show(Mode::TileLoad),
            KeyCode::Digit7 => Action::Show(Mode::Overdraw),
            KeyCode::Digit8 => Action::Show(Mode::Steps),
            KeyCode::Digit9 => Action::ToggleComparison,
            KeyCode::KeyG => Action::NextDevice,
            KeyCode::KeyP => Action::SavePicture,
            KeyCode::KeyC => Action::SaveCamera,
            KeyCode::KeyR => Action::Reload,
            KeyCode::KeyF => Action::FirstView,
            KeyCode::KeyH => Action::ToggleOverlay,
            KeyCode::Escape => Action::Quit,
            _ => return None,
        })
    }
}
