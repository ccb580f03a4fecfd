//! The list of a scene's tables, written once for host and device memory.

use std::borrow::Cow;
use std::convert::Infallible;
use std::marker::PhantomData;

use bytemuck::Pod;
use glam::{Vec2, Vec3};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::math::exp2;
use lanepipe_shading::tables::{
    Emitters, Environment, Level, Lights, Material, Punctual, Texture, Textures, Twins,
};
use lanepipe_shading::{Rgba, SceneView};

use crate::Bounds;
use crate::error::ensure;

/// A place where tables are kept.
pub(super) trait Memory {
    type Array<T: Pod>;

    fn view<T: Pod>(array: &Self::Array<T>) -> ReadOnly<'_, T>;
}

pub(super) struct OnHost<'a>(PhantomData<&'a ()>);

impl<'a> Memory for OnHost<'a> {
    type Array<T: Pod> = Cow<'a, [T]>;

    fn view<T: Pod>(array: &Self::Array<T>) -> ReadOnly<'_, T> {
        ReadOnly::from_slice(array)
    }
}

/// A way to bring a host table into the memory `M`.
pub(super) trait Transfer<'a, M: Memory> {
    type Error;

    fn transfer<T: Pod>(&self, table: &'a [T]) -> Result<M::Array<T>, Self::Error>;
}

pub(super) struct Borrow;

impl<'a> Transfer<'a, OnHost<'a>> for Borrow {
    type Error = Infallible;

    fn transfer<T: Pod>(&self, table: &'a [T]) -> Result<Cow<'a, [T]>, Infallible> {
        Ok(Cow::Borrowed(table))
    }
}

macro_rules! arrays {
    ($($name:ident: $element:ty,)*) => {
        pub(super) struct Arrays<M: Memory> {
            $(pub $name: M::Array<$element>,)*
        }

        impl Default for Arrays<OnHost<'_>> {
            fn default() -> Self {
                Self { $($name: Cow::default(),)* }
            }
        }

        impl Arrays<OnHost<'_>> {
            pub fn map<'a, M: Memory, T: Transfer<'a, M>>(&'a self, by: &T) -> Result<Arrays<M>, T::Error> {
                Ok(Arrays { $($name: by.transfer(&self.$name)?,)* })
            }
        }
    };
}

arrays! {
    positions: Vec3,
    triangles: [u32; 3],
    normals: Vec3,
    tangents: [f32; 4],
    first_uvs: Vec2,
    second_uvs: Vec2,
    colors: [f32; 4],
    material_ids: u32,
    materials: Material,
    twins: u32,
    textures: Texture,
    levels: Level,
    texels: u32,
    byte_values: f32,
    punctual: Punctual,
    emitters: u32,
    emitter_totals: f32,
    sky_levels: Level,
    sky_texels: Rgba,
    sky_totals: f32,
}

/// The parts of a [`SceneView`] that are not tables.
#[derive(Clone, Copy)]
pub(super) struct Constants {
    pub bounds: Bounds,
    pub white: f32,
    pub exposure: f32,
    pub light_flags: u32,
}

impl Constants {
    pub fn set_exposure(&mut self, stops: f32) -> crate::Result<()> {
        ensure!(stops.abs() <= 64.0, "an exposure is from -64 to 64 stops, not {stops}");
        self.exposure = exp2(stops) / self.white;
        Ok(())
    }
}

impl<M: Memory> Arrays<M> {
    pub fn view(&self, constants: &Constants) -> SceneView<'_> {
        SceneView {
            positions: M::view(&self.positions),
            triangles: M::view(&self.triangles),
            normals: M::view(&self.normals),
            tangents: M::view(&self.tangents),
            uvs: [M::view(&self.first_uvs), M::view(&self.second_uvs)],
            colors: M::view(&self.colors),
            material_ids: M::view(&self.material_ids),
            materials: M::view(&self.materials),
            textures: Textures {
                textures: M::view(&self.textures),
                levels: M::view(&self.levels),
                texels: M::view(&self.texels),
                byte_values: M::view(&self.byte_values),
                twins: Twins(M::view(&self.twins)),
            },
            lights: Lights {
                punctual: M::view(&self.punctual),
                emitters: Emitters {
                    triangles: M::view(&self.emitters),
                    totals: M::view(&self.emitter_totals),
                },
                environment: Environment {
                    levels: M::view(&self.sky_levels),
                    texels: M::view(&self.sky_texels),
                    totals: M::view(&self.sky_totals),
                },
                white: constants.white,
                exposure: constants.exposure,
                flags: constants.light_flags,
            },
            bounds: [constants.bounds.min, constants.bounds.max],
        }
    }
}
