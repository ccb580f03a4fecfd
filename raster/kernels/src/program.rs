//! Inlines a shader into the five stages that call one.

use lanepipe_intrinsics::Kernel;

pub use lanepipe_shading::tables::form;

use crate::rules::Painter;
use crate::stages::{blend, fine, peel, resolve, vertex};
use crate::{FragmentShader, VertexShader};

/// A vertex and fragment shader that has its kernels. [`raster_shader!`](crate::raster_shader)
/// implements it.
pub trait Shader: VertexShader + FragmentShader + Copy + Sync + 'static {
    #[doc(hidden)]
    fn vertex_kernel<'a>() -> Kernel<vertex::Job<'a, Self>>;

    /// The kernels of a [`form`].
    #[doc(hidden)]
    fn program<'a>(form: u32) -> Program<'a, Self>;
}

pub struct Program<'a, S> {
    pub fine: Kernel<fine::Job<'a, Painter<'a, S>>>,
    pub shade: Kernel<resolve::ShadeJob<'a, S>>,
    pub blend: Kernel<blend::Job<'a, S>>,
    pub layers: Kernel<peel::BlendJob<'a, S>>,
}

/// Whether a shader must see instances expanded.
#[inline(always)]
pub fn needs_expansion<S: Shader>(shader: &S) -> bool {
    S::MOVES_VERTICES || shader.reads_arrays()
}

/// It holds in every launch. Asking lets the compiler drop the code that a kernel's form never runs.
#[inline(always)]
fn suits<S: Shader, const FORM: u32>(Painter { scene, shader, .. }: &Painter<S>) -> bool {
    scene.suits(FORM) && !(scene.has_instances() && needs_expansion(shader))
}

#[inline(always)]
pub fn run_fine<S: Shader, const FORM: u32>(job: &fine::Job<Painter<S>>, scratch: fine::Scratch) {
    if suits::<S, FORM>(&job.alpha_test) {
        fine::run(job, scratch);
    }
}

#[inline(always)]
pub fn run_shade<S: Shader, const FORM: u32>(job: &resolve::ShadeJob<S>) {
    if suits::<S, FORM>(&job.painter) {
        resolve::shade(job);
    }
}

#[inline(always)]
pub fn run_blend<S: Shader, const FORM: u32>(job: &blend::Job<S>, scratch: blend::Scratch) {
    if suits::<S, FORM>(&job.painter) {
        blend::run(job, scratch);
    }
}

#[inline(always)]
pub fn run_layers<S: Shader, const FORM: u32>(job: &peel::BlendJob<S>) {
    if suits::<S, FORM>(&job.painter) {
        peel::blend(job);
    }
}

/// Makes a [`Shader`] of a type that implements [`VertexShader`] and [`FragmentShader`].
///
/// The type is `#[repr(C)]`, and its fields are the shader's uniforms: plain values, no references.
/// Its crate calls `lanepipe::intrinsics::module!`, as any crate with kernels does.
#[macro_export]
macro_rules! raster_shader {
    ($shader:ident) => {
        const _: () = {
            use $crate::intrinsics::kernel;
            use $crate::program::form::{FINISHED, FLAT, INSTANCED};
            use $crate::program::{Program, run_blend, run_fine, run_layers, run_shade};
            use $crate::rules::Painter;
            use $crate::stages::{blend, fine, peel, resolve, vertex, walk};

            impl $crate::Shader for $shader {
                kernel! {
                    fn vertex_kernel(vertex::Job<'a, $shader>) = vertex::run,
                    name = concat!(stringify!($shader), "_vertex"), threads = vertex::THREADS
                }

                fn program<'a>(form: u32) -> Program<'a, Self> {
                    match form {
                        FLAT => $crate::raster_shader!(@program $shader, FLAT, ""),
                        INSTANCED => {
                            $crate::raster_shader!(@program $shader, INSTANCED, "_instanced")
                        }
                        _ => $crate::raster_shader!(@program $shader, FINISHED, "_finished"),
                    }
                }
            }
        };
    };
    (@program $shader:ident, $form:ident, $suffix:literal) => {{
        kernel! {
            fn fine_kernel(fine::Job<'a, Painter<'a, $shader>>) = run_fine::<_, $form>,
            name = concat!(stringify!($shader), "_fine", $suffix), threads = walk::THREADS,
            shared = fine::Scratch
        }
        kernel! {
            fn shade_kernel(resolve::ShadeJob<'a, $shader>) = run_shade::<_, $form>,
            name = concat!(stringify!($shader), "_shade", $suffix), threads = resolve::THREADS
        }
        kernel! {
            fn blend_kernel(blend::Job<'a, $shader>) = run_blend::<_, $form>,
            name = concat!(stringify!($shader), "_blend", $suffix), threads = walk::THREADS,
            shared = blend::Scratch
        }
        kernel! {
            fn layers_kernel(peel::BlendJob<'a, $shader>) = run_layers::<_, $form>,
            name = concat!(stringify!($shader), "_layers", $suffix), threads = resolve::THREADS
        }
        Program {
            fine: fine_kernel(),
            shade: shade_kernel(),
            blend: blend_kernel(),
            layers: layers_kernel(),
        }
    }};
}
