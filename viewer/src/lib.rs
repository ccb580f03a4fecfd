//! The window of `lanepipe view`, and OpenGL without one. It is no part of the library's interface.
//!
//! The window's thread only handles input and shows frames. A second thread draws them, one at a
//! time, so that a slow device never holds up the window.

#![doc(hidden)]
#![allow(missing_docs)]

mod app;
pub mod gl;
mod input;
mod inspect;
mod overlay;
mod pace;
mod painter;
mod picture;
mod player;
mod present;
mod rig;
mod session;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use lanepipe_device::Device;
use lanepipe_scenes::{Camera, Lighting, Scene, Size};
use lanepipe_shading::Rgba;
use winit::event_loop::EventLoop;

pub use self::painter::Mode;
pub use self::player::Moment;
pub use self::present::Present;

/// Loads a file that is dropped on the window.
pub type Loader = Arc<dyn Fn(&Path) -> Result<Scene> + Send + Sync>;

/// What the window opens with.
pub struct Opening {
    pub path: PathBuf,
    pub scene: Scene,
    /// The pose that the scene is in, unless it is at rest.
    pub moment: Option<Moment>,
    pub camera: Camera,
    /// In the display's own pixels.
    pub size: Size,
    pub mode: Mode,
    pub look: Look,
    pub device: Device,
    /// Whether the cpu takes over when the card cannot draw a frame.
    pub falls_back: bool,
    pub present: Present,
    pub load: Loader,
    /// Tells the user one line.
    pub tell: fn(&str),
}

#[derive(Clone, Copy)]
pub struct Look {
    pub lighting: Lighting,
    pub exposure: f32,
    pub backdrop: Rgba,
    pub hides_environment: bool,
}

/// Shows the window until it is closed. `open` is called once there is known to be a display.
pub fn run(open: impl FnOnce() -> Result<Opening>) -> Result<()> {
    let events = EventLoop::with_user_event().build().map_err(|_| {
        anyhow!("there is no display to open a window on; `lanepipe raster` draws into a file")
    })?;
    let mut app = app::App::new(open()?, events.create_proxy());
    events.run_app(&mut app)?;
    app.finish()
}
