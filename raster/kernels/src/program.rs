//! Inlines a shader into the five stages that call one.

use lanepipe_intrinsics::Kernel;

use crate::rules::Painter;
use crate::stages::{blend, fine, peel, resolve, vertex};
use crate::{FragmentShader, VertexShader};

/// A vertex and fragment shader that has its kernels. [`raster_shader!`](crate::raster_shader)
/// implements it.
pub trait Shader: VertexShader + FragmentShader + Copy + Sync + 'static {
    #[doc(hidden)]
    fn program<'a>() -> Program<'a, Self>;
}

pub struct Program<'a, S> {
    pub vertex: Kernel<vertex::Job<'a, S>>,
    pub fine: Kernel<fine::Job<'a, Painter<'a, S>>>,
    pub shade: Kernel<resolve::ShadeJob<'a, S>>,
    pub blend: Kernel<blend::Job<'a, S>>,
    pub layers: Kernel<peel::BlendJob<'a, S>>,
}

/// Makes a [`Shader`] of a type that implements [`VertexShader`] and [`FragmentShader`].
///
/// The type is `#[repr(C)]`, and its fields are the shader's uniforms: plain values, no references.
/// Its crate calls `lanepipe_intrinsics::module!`, as any crate with kernels does.
#[macro_export]
macro_rules! raster_shader {
    ($shader:ident) => {
        const _: () = {
            use $crate::intrinsics::kernel;
            use $crate::rules::Painter;
            use $crate::stages::{blend, fine, peel, resolve, vertex, walk};

            kernel! {
                fn vertex_kernel(vertex::Job<'a, $shader>) = vertex::run,
                name = concat!(stringify!($shader), "_vertex"), threads = vertex::THREADS
            }
            kernel! {
                fn fine_kernel(fine::Job<'a, Painter<'a, $shader>>) = fine::run,
                name = concat!(stringify!($shader), "_fine"), threads = walk::THREADS, shared = fine::Scratch
            }
            kernel! {
                fn shade_kernel(resolve::ShadeJob<'a, $shader>) = resolve::shade,
                name = concat!(stringify!($shader), "_shade"), threads = resolve::THREADS
            }
            kernel! {
                fn blend_kernel(blend::Job<'a, $shader>) = blend::run,
                name = concat!(stringify!($shader), "_blend"), threads = walk::THREADS, shared = blend::Scratch
            }
            kernel! {
                fn layers_kernel(peel::BlendJob<'a, $shader>) = peel::blend,
                name = concat!(stringify!($shader), "_layers"), threads = resolve::THREADS
            }

            impl $crate::Shader for $shader {
                fn program<'a>() -> $crate::program::Program<'a, Self> {
                    $crate::program::Program {
                        vertex: vertex_kernel(),
                        fine: fine_kernel(),
                        shade: shade_kernel(),
                        blend: blend_kernel(),
                        layers: layers_kernel(),
                    }
                }
            }
        };
    };
}
