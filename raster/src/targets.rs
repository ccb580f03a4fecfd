//! The caller's arrays that a batch of views is drawn into.

use lanepipe_device::{ArrayMut, Device, Result};
use lanepipe_shading::Rgba;

use crate::{DeviceImages, Images, Outputs};

/// Calls a macro with each image: its field, its element and its flag.
macro_rules! with_each_image {
    ($then:ident) => {
        $then! {
            color: u32, COLOR;
            linear: Rgba, LINEAR;
            ids: u32, IDS;
            depth: f32, DEPTH;
            barycentrics: [f32; 2], BARYCENTRICS;
            overdraw: u32, OVERDRAW;
            tile_load: u32, TILE_LOAD;
        }
    };
}

pub(crate) use with_each_image;

macro_rules! targets {
    ($($name:ident: $element:ty, $flag:ident;)*) => {
        /// Where a [`BatchRasterizer`](crate::BatchRasterizer) writes: the caller's arrays, on the host or
        /// on the device. Each holds one view's image after another's. Only those that are set are made.
        #[derive(Debug, Default)]
        #[must_use]
        pub struct Targets<'a> {
            $(pub(crate) $name: ArrayMut<'a, $element>,)*
            pub(crate) wanted: Wanted,
        }

        impl<'a> Targets<'a> {
            $(
                #[doc = concat!("Sets the array for [`Images::", stringify!($name), "`].")]
                pub fn $name(mut self, array: impl Into<ArrayMut<'a, $element>>) -> Self {
                    self.wanted.0 |= Outputs::$flag;
                    Self { $name: array.into(), ..self }
                }
            )*

            pub(crate) fn of_images(images: &'a mut Images, wanted: Outputs) -> Self {
                Self { $($name: (&mut images.$name).into(),)* wanted: Wanted(wanted) }
            }

            pub(crate) fn check(&self, device: &Device, pixels: usize) -> Result<()> {
                $(if self.wanted.0.contains(Outputs::$flag) {
                    self.$name.check(stringify!($name), device, pixels)?;
                })*
                Ok(())
            }

            /// Brings the images that were drawn into `staging` to the host's arrays.
            pub(crate) fn fetch(&mut self, staging: &DeviceImages) -> Result<()> {
                $(self.$name.fetch(&staging.$name)?;)*
                Ok(())
            }
        }
    };
}

with_each_image!(targets);

/// Unlike [`Outputs`], it is empty by default.
#[derive(Debug)]
pub(crate) struct Wanted(pub Outputs);

impl Default for Wanted {
    fn default() -> Self {
        Self(Outputs::empty())
    }
}
