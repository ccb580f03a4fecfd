//! OpenGL, with or without a window.
//!
//! The types here hold a `glow::Context` that must be current on their thread until they are dropped.
//! That is the whole safety argument of their GL calls, which pass no pointers but slices.

mod canvas;
mod headless;
pub mod interop;
mod shared;

use glutin::context::{ContextApi, PossiblyCurrentGlContext, Version};

pub use self::canvas::Canvas;
pub use self::headless::Headless;
pub use self::shared::SharedBuffers;

pub(crate) const API: ContextApi = ContextApi::OpenGl(Some(Version::new(3, 3)));

/// A current context, which lets go of its thread when it is dropped. One that is only destroyed
/// stays current, and then no context of another kind, such as `pixels` makes, can be.
pub(crate) struct Current<C: PossiblyCurrentGlContext>(pub C);

impl<C: PossiblyCurrentGlContext> Drop for Current<C> {
    fn drop(&mut self) {
        let _ = self.0.make_not_current_in_place();
    }
}
