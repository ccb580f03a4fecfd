//! The groups of options that several commands share.

mod camera;
mod device;
mod frames;
mod look;
mod outputs;
mod pipelines;
mod scene;
mod sequence;
mod values;
mod views;

pub use camera::{CameraArgs, DEFAULT_SIZE};
pub use device::{DeviceArgs, DeviceName, side_by_side};
pub use frames::{Frame, FrameArgs};
pub use lanepipe_benches::arguments::ending_in;
pub use look::LookArgs;
pub use outputs::{Images, OutputArgs, PictureFormat};
pub use pipelines::{BvhChoice, CullChoice, GridArgs, Integrator, RasterArgs, Shade, ShadeChoice};
pub use scene::SceneArgs;
pub use sequence::{Sequence, Shot};
pub use values::{numbers, parse_positive};
pub use views::{ViewArgs, with_many_views};
