//! The groups of options that several commands share.

mod camera;
mod device;
mod look;
mod outputs;
mod scene;
mod turntable;

pub use camera::{CameraArgs, DEFAULT_SIZE};
pub use device::DeviceArgs;
pub use look::LookArgs;
pub use outputs::{Images, OutputArgs, PictureFormat};
pub use scene::SceneArgs;
pub use turntable::{Frame, TurntableArgs};
