//! The device memory that frames are drawn into.

use lanepipe_device::{Buffer, Result};
use lanepipe_intrinsics::Global;
use lanepipe_shading::Rgba;

use super::DeviceImages;
use crate::Targets;
use crate::plan::Plan;
use crate::targets::with_each_image;

macro_rules! canvas {
    ($($name:ident: $element:ty, $flag:ident;)*) => {
        /// The images of all views of a batch. Those that are not wanted are empty.
        pub struct Buffers<'a> {
            $(pub $name: &'a mut Buffer<$element>,)*
        }

        /// Those of one view.
        #[derive(Clone, Copy)]
        pub struct Canvas<'a> {
            $(pub $name: Global<'a, $element>,)*
        }

        impl<'a> Buffers<'a> {
            pub fn of(images: &'a mut DeviceImages) -> Self {
                Self { $($name: &mut images.$name,)* }
            }

            /// The `targets` themselves, with `staging` in place of those that lie on the host.
            pub fn staged(targets: &'a mut Targets, staging: &'a mut DeviceImages) -> Result<Self> {
                Ok(Self { $($name: targets.$name.staged(&mut staging.$name)?,)* })
            }

            pub fn canvas(&mut self, plan: &Plan) -> Canvas<'_> {
                Canvas { $($name: part(self.$name, plan),)* }
            }
        }
    };
}

with_each_image!(canvas);

fn part<'a, T: bytemuck::Pod>(buffer: &'a mut Buffer<T>, plan: &Plan) -> Global<'a, T> {
    if buffer.is_empty() {
        Global::empty()
    } else {
        buffer.view_mut().slice(plan.first_pixel as u32, plan.size.pixels() as u32)
    }
}
