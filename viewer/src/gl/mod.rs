//! OpenGL, with or without a window.
//!
//! The types here hold a `glow::Context` that must be current on their thread until they are dropped.
//! That is the whole safety argument of their GL calls, which pass no pointers but slices.

mod canvas;
mod headless;
pub mod interop;
mod shared;

use glutin::context::{ContextApi, Version};

pub use self::canvas::Canvas;
pub use self::headless::Headless;
pub use self::shared::SharedBuffers;

pub(crate) const API: ContextApi = ContextApi::OpenGl(Some(Version::new(3, 3)));
