//! Puts frames from the host on the screen with `pixels`, which draws through wgpu.

use std::sync::Arc;

use anyhow::Result;
use lanepipe_scenes::Size;
use pixels::wgpu::BlendState;
use pixels::{Pixels, PixelsBuilder, SurfaceTexture};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use super::Presenter;
use crate::overlay::Panel;
use crate::picture::{Picture, Placement};

pub struct ThroughPixels {
    pixels: Pixels<'static>,
    window: Arc<Window>,
    /// Of the surface and of the buffer, which are kept alike so that `pixels` scales nothing.
    size: Option<Size>,
    frame: Option<Picture>,
}

impl ThroughPixels {
    pub fn open(events: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self> {
        let window = Arc::new(events.create_window(attributes)?);
        let (width, height) = (window.inner_size().width.max(1), window.inner_size().height.max(1));
        let surface = SurfaceTexture::new(width, height, window.clone());
        let pixels =
            PixelsBuilder::new(width, height, surface).blend_state(BlendState::REPLACE).build()?;
        Ok(Self { pixels, window, size: None, frame: None })
    }
}

impl Presenter for ThroughPixels {
    fn window(&self) -> &Window {
        &self.window
    }

    fn name(&self) -> &'static str {
        "pixels"
    }

    fn set_frame(&mut self, frame: Picture) {
        self.frame = Some(frame);
    }

    fn frame(&self) -> Option<Picture> {
        self.frame.clone()
    }

    fn show(&mut self, window: Size, zoom: u32, panels: &[Panel]) -> Result<()> {
        if self.size.replace(window) != Some(window) {
            self.pixels.resize_surface(window.width(), window.height())?;
            self.pixels.resize_buffer(window.width(), window.height())?;
        }
        let (target, _) = self.pixels.frame_mut().as_chunks_mut();
        target.fill([0, 0, 0, 255]);
        let frame = self.frame.iter().map(|frame| (frame, Placement { left: 0, top: 0, zoom }));
        for (picture, placement) in frame.chain(panels.iter().map(|(panel, at)| (panel, *at))) {
            picture.copy_to(target, window.width(), placement);
        }
        Ok(self.pixels.render()?)
    }
}
