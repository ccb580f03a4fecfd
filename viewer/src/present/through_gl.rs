//! Puts frames on the screen with OpenGL. Those that a card draws never visit the host.

use std::num::NonZeroU32;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use glow::HasContext;
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextAttributesBuilder, PossiblyCurrentContext};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use lanepipe_device::{Gpu, MappedGlBuffer};
use lanepipe_scenes::Size;
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowAttributes};

use super::Presenter;
use crate::gl::{self, Canvas, Current, SharedBuffers};
use crate::overlay::Panel;
use crate::picture::{Picture, Placement};

/// The fields are dropped in this order, each before what it needs.
pub struct ThroughGl {
    shared: Option<SharedBuffers>,
    frame: Canvas,
    panel: Canvas,
    gl: Rc<glow::Context>,
    context: Current<PossiblyCurrentContext>,
    surface: Surface<WindowSurface>,
    window: Window,
    is_refused: bool,
    is_frame_shared: bool,
}

impl ThroughGl {
    pub fn open(events: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self> {
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(events, ConfigTemplateBuilder::new().with_alpha_size(0), |configs| {
                // A blit cannot go to a multisampled window.
                let plainest =
                    configs.min_by_key(|config| (config.num_samples(), config.alpha_size()));
                plainest.expect("glutin fails before it offers no configuration")
            })
            .map_err(|error| anyhow!("OpenGL cannot open a window: {error}"))?;
        let (window, display) = (window.context("OpenGL gave no window")?, config.display());
        let wanted = ContextAttributesBuilder::new().with_context_api(gl::API);
        let wanted = wanted.build(Some(window.window_handle()?.as_raw()));
        // SAFETY: the window outlives the context and the surface. The context stays current on
        // this thread for as long as there are GL objects.
        let (surface, context, gl) = unsafe {
            let surface = display.create_window_surface(
                &config,
                &window.build_surface_attributes(Default::default())?,
            )?;
            let context = display.create_context(&config, &wanted)?.make_current(&surface)?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            (surface, Current(context), Rc::new(gl))
        };
        // Where this is refused, frames are only shown sooner than they need be.
        let _ = surface.set_swap_interval(&context.0, SwapInterval::Wait(NonZeroU32::MIN));
        let (frame, panel) = (Canvas::new(&gl)?, Canvas::new(&gl)?);
        Ok(Self {
            shared: None,
            frame,
            panel,
            gl,
            context,
            surface,
            window,
            is_refused: false,
            is_frame_shared: false,
        })
    }

    /// Finds out whether `card` can share buffers with this window.
    pub fn try_sharing(&mut self, card: &Gpu) -> Result<()> {
        let size = self.window.inner_size();
        self.share(card, Size::new(size.width.max(1), size.height.max(1))?)?;
        self.is_frame_shared = true;
        Ok(())
    }

    fn share(&mut self, card: &Gpu, window: Size) -> Result<()> {
        (self.shared, self.is_refused) = (None, true);
        (self.shared, self.is_refused) = (Some(SharedBuffers::new(&self.gl, card, window)?), false);
        Ok(())
    }
}

impl Presenter for ThroughGl {
    fn window(&self) -> &Window {
        &self.window
    }

    fn name(&self) -> &'static str {
        if self.is_frame_shared { "GL interop" } else { "GL" }
    }

    fn set_frame(&mut self, frame: Picture) {
        self.frame.upload(frame.size, &frame.pixels);
        self.is_frame_shared = false;
    }

    fn frame(&self) -> Option<Picture> {
        self.frame.read().map(|(size, pixels)| Picture { size, pixels })
    }

    fn show(&mut self, window: Size, zoom: u32, panels: &[Panel]) -> Result<()> {
        let side = |pixels| NonZeroU32::new(pixels).unwrap_or(NonZeroU32::MIN);
        self.surface.resize(&self.context.0, side(window.width()), side(window.height()));
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None);
            self.gl.viewport(0, 0, window.width() as i32, window.height() as i32);
            self.gl.clear_color(0.0, 0.0, 0.0, 1.0);
            self.gl.clear(glow::COLOR_BUFFER_BIT);
        }
        self.frame.blit(window, Placement { left: 0, top: 0, zoom });
        for (panel, placement) in panels {
            self.panel.upload(panel.size, &panel.pixels);
            self.panel.blit(window, *placement);
        }
        Ok(self.surface.swap_buffers(&self.context.0)?)
    }

    fn lend(&mut self, card: &Gpu, window: Size) -> Result<Option<MappedGlBuffer>> {
        let fits = self.shared.as_ref().is_some_and(|shared| shared.size() == window);
        // After a refusal frames go through the host, and the overlay says so.
        if self.is_refused || !fits && self.share(card, window).is_err() {
            return Ok(None);
        }
        self.shared.as_mut().map(SharedBuffers::map_next).transpose()
    }

    fn take_back(&mut self, buffer: MappedGlBuffer, drawn: Option<Size>) -> Result<()> {
        let shared = self.shared.as_mut().context("no buffer was lent")?;
        shared.unmap(buffer).inspect_err(|_| self.is_refused = true)?;
        if let Some(size) = drawn {
            shared.copy_to(&mut self.frame, size);
            self.is_frame_shared = true;
        }
        Ok(())
    }
}
