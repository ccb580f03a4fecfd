//! An OpenGL context with no window and no display, through EGL.

use std::any::Any;
use std::rc::Rc;

use anyhow::Result;

/// A context that is current on this thread. Drop what was made with `gl` before it.
pub struct Headless {
    pub gl: Rc<glow::Context>,
    _context: Box<dyn Any>,
}

impl Headless {
    /// Tries each of EGL's devices until one passes `check`.
    #[cfg(not(target_vendor = "apple"))]
    pub fn open(check: impl Fn(&Rc<glow::Context>) -> Result<()>) -> Result<Self> {
        use anyhow::{Context, anyhow};
        use glutin::api::egl::device::Device;
        use glutin::api::egl::display::Display;
        use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
        use glutin::context::ContextAttributesBuilder;
        use glutin::prelude::*;

        let open = |device: Device| {
            let template =
                ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty());
            let wanted = ContextAttributesBuilder::new().with_context_api(super::API).build(None);
            // SAFETY: no native display or window is involved, and the context stays current.
            let headless = unsafe {
                let display = Display::with_device(&device, None)?;
                let config = display
                    .find_configs(template.build())?
                    .next()
                    .context("no configuration fits")?;
                let context =
                    display.create_context(&config, &wanted)?.make_current_surfaceless()?;
                let gl =
                    glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
                Self { gl: Rc::new(gl), _context: Box::new(super::Current(context)) }
            };
            check(&headless.gl).map(|()| headless)
        };
        let mut failure = anyhow!("EGL has no device");
        for device in Device::query_devices().context("EGL")? {
            match open(device) {
                Ok(headless) => return Ok(headless),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    #[cfg(target_vendor = "apple")]
    pub fn open(_: impl Fn(&Rc<glow::Context>) -> Result<()>) -> Result<Self> {
        anyhow::bail!("macOS has no EGL")
    }
}
