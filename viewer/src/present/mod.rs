//! The two ways from a frame to the screen.

mod through_gl;
mod through_pixels;

use anyhow::{Context, Result};
use lanepipe_device::{Choice, Device, Gpu, MappedGlBuffer};
use lanepipe_scenes::Size;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use self::through_gl::ThroughGl;
use self::through_pixels::ThroughPixels;
use crate::overlay::Panel;
use crate::picture::Picture;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Present {
    /// GL interop where it works, else `Pixels`.
    Auto,
    Gl,
    Pixels,
}

/// A window, and the frame that it shows.
pub trait Presenter {
    fn window(&self) -> &Window;
    fn name(&self) -> &'static str;
    fn set_frame(&mut self, frame: Picture);
    fn frame(&self) -> Option<Picture>;
    /// Shows the frame, enlarged `zoom` times, under the panels.
    fn show(&mut self, window: Size, zoom: u32, panels: &[Panel]) -> Result<()>;

    /// A buffer with room for the window, into which `card` can draw the next frame.
    fn lend(&mut self, _card: &Gpu, _window: Size) -> Result<Option<MappedGlBuffer>> {
        Ok(None)
    }

    /// `drawn` is the size of the frame that the buffer now holds, if it holds one.
    fn take_back(&mut self, _buffer: MappedGlBuffer, _drawn: Option<Size>) -> Result<()> {
        Ok(())
    }
}

/// Opens a window, and says why it presents as it does.
pub fn open(
    events: &ActiveEventLoop,
    attributes: WindowAttributes,
    choice: Present,
    device: &Device,
) -> Result<(Box<dyn Presenter>, String)> {
    const SHARED: &str = "frames stay on the card";
    let card = device.gpu().filter(|gpu| gpu.kind() == Choice::Cuda);
    let on_host = format!("{} draws into the host's memory", device.kind());
    let why = match (choice, card) {
        (Present::Pixels, _) => "as asked".into(),
        (Present::Auto, None) => on_host,
        (Present::Auto, Some(card)) => {
            let opened = ThroughGl::open(events, attributes.clone());
            match opened.and_then(|mut gl| gl.try_sharing(card).map(|()| gl)) {
                Ok(gl) => return Ok((Box::new(gl), SHARED.into())),
                // `pixels` needs a window that has had no GL surface.
                Err(error) => format!("GL interop was refused ({error:#})"),
            }
        }
        (Present::Gl, _) => {
            let mut gl = ThroughGl::open(events, attributes).context("--present gl")?;
            let why = card.map_or(on_host, |card| match gl.try_sharing(card) {
                Ok(()) => SHARED.into(),
                Err(error) => format!("GL interop was refused ({error:#})"),
            });
            return Ok((Box::new(gl), why));
        }
    };
    let pixels = ThroughPixels::open(events, attributes);
    Ok((Box::new(pixels.context("cannot present through pixels; try --present gl")?), why))
}
