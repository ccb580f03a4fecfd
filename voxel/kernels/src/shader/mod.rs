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
/// lanepipe::voxel_shader!(Height);
/// lanepipe::intrinsics::module!(lanepipe);
/// ```
pub trait VoxelShader: Copy + Send + Sync + 'static {
    /// `u32`, `f32` or [`Rgba8`].
    type Value: Value;

    /// How the values of one voxel's fragments become one.
    const BLEND: Blend;

    /// The value of one fragment.
    fn shade(&self, scene: &SceneView, fragment: &Fragment) -> Self::Value;

    /// Whether it reads the scene's arrays itself, such as `scene.positions`, or calls `scene.vertex`.
    /// Instances are then expanded for it. Say false if it only calls methods that take a triangle.
    fn reads_arrays(&self) -> bool {
        true
    }
}

/// A shader with kernels of its own. [`voxel_shader!`](crate::voxel_shader) implements it.
pub trait ShaderKernels: VoxelShader {
    #[doc(hidden)]
    fn kernels<'a>(has_instances: bool) -> (Kernel<Shade<'a, Self>>, Kernel<ShadeList<'a, Self>>);
}

/// It holds in every launch. Asking lets the compiler drop the code that a kernel's form never runs.
#[inline(always)]
pub(crate) fn suits<const INSTANCED: bool>(shader: &impl VoxelShader, scene: &SceneView) -> bool {
    if INSTANCED { !shader.reads_arrays() } else { !scene.has_instances() }
}

/// Inlines a [`VoxelShader`] into the kernels that run it.
///
/// The crate needs `lanepipe::intrinsics::module!` at its root. It then runs on cpu and emu, and on
/// cuda after `lanepipe ptx` has built its PTX.
#[macro_export]
macro_rules! voxel_shader {
    ($shader:ident) => {
        const _: () = {
            use $crate::intrinsics::{Kernel, kernel};
            use $crate::stages::{abuffer, jobs, shade};

            impl $crate::ShaderKernels for $shader {
                fn kernels<'a>(
                    has_instances: bool,
                ) -> (Kernel<shade::Shade<'a, Self>>, Kernel<abuffer::ShadeList<'a, Self>>)
                {
                    if has_instances {
                        $crate::voxel_shader!(@kernels $shader, true, "instanced_")
                    } else {
                        $crate::voxel_shader!(@kernels $shader, false, "")
                    }
                }
            }
        };
    };
    (@kernels $shader:ident, $instanced:literal, $form:literal) => {{
        kernel! {
            fn blend_kernel(shade::Shade<'a, $shader>) = shade::run::<_, $instanced>,
            name = concat!("voxel_blend_", $form, stringify!($shader)),
            threads = jobs::THREADS, min_blocks = 2, shared = shade::Memory
        }
        kernel! {
            fn list_kernel(abuffer::ShadeList<'a, $shader>) = abuffer::shade::<_, $instanced>,
            name = concat!("voxel_shade_list_", $form, stringify!($shader)), threads = 128
        }
        (blend_kernel(), list_kernel())
    }};
}
