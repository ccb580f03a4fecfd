//! Fragment shaders: what a triangle contributes to each voxel that it sets.

pub mod builtin;
mod fragment;
mod value;

use lanepipe_intrinsics::Kernel;
use lanepipe_shading::SceneView;

pub use self::fragment::Fragment;
pub use self::value::{Accumulator, Blend, Operation, Rgba8, Value};
use crate::stages::abuffer::ShadeList;
use crate::stages::shade::Shade;

/// Gives a value to each fragment: each pair of a triangle and a voxel that it sets.
///
/// The shader's fields are its uniforms. They are copied to the device, so make the struct
/// `#[repr(C)]` and keep references out of it. For the same bits on every device, use
/// `lanepipe_shading::math` in place of the standard library's float functions.
///
/// ```text
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// pub struct Height { pub floor: f32 }
///
/// impl VoxelShader for Height {
///     type Value = f32;
///     const BLEND: Blend = Blend::Max;
///
///     #[inline(always)]
///     fn shade(&self, scene: &SceneView, fragment: &Fragment) -> f32 {
///         fragment.point(scene).position.y - self.floor
///     }
/// }
///
/// lanepipe_voxel_kernels::voxel_shader!(Height);
/// lanepipe_intrinsics::module!(lanepipe_voxel_kernels);
/// ```
pub trait VoxelShader: Copy + Send + Sync + 'static {
    /// `u32`, `f32` or [`Rgba8`].
    type Value: Value;

    /// How the values of one voxel's fragments become one.
    const BLEND: Blend;

    /// The value of one fragment.
    fn shade(&self, scene: &SceneView, fragment: &Fragment) -> Self::Value;
}

/// A shader with kernels of its own. [`voxel_shader!`](crate::voxel_shader) implements it.
pub trait ShaderKernels: VoxelShader {
    #[doc(hidden)]
    fn blend_kernel<'a>() -> Kernel<Shade<'a, Self>>;
    #[doc(hidden)]
    fn list_kernel<'a>() -> Kernel<ShadeList<'a, Self>>;
}

/// Inlines a [`VoxelShader`] into the kernels that run it.
///
/// The crate needs `lanepipe_intrinsics::module!` at its root. It then runs on cpu and emu, and on
/// cuda after `lanepipe ptx` has built its PTX.
#[macro_export]
macro_rules! voxel_shader {
    ($shader:ident) => {
        impl $crate::ShaderKernels for $shader {
            $crate::intrinsics::kernel! {
                fn blend_kernel($crate::stages::shade::Shade<'a, $shader>) = $crate::stages::shade::shade_jobs,
                name = concat!("voxel_blend_", stringify!($shader)),
                threads = $crate::stages::jobs::THREADS,
                min_blocks = 2,
                shared = $crate::stages::shade::Memory
            }

            $crate::intrinsics::kernel! {
                fn list_kernel($crate::stages::abuffer::ShadeList<'a, $shader>) = $crate::stages::abuffer::shade,
                name = concat!("voxel_shade_list_", stringify!($shader)),
                threads = 128
            }
        }
    };
}
