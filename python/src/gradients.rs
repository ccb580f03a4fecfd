//! The differentiable operations, on tensors that the package passes by name.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use lanepipe::Gpu;
use lanepipe::device::{Array, ArrayMut, Buffer};
use lanepipe::gradients::{
    Antialias, Boundary, Context, Filter, Images, Interpolate, Mesh, Rasterize, Texels, Texture,
    build_topology,
};
use pyo3::prelude::*;

use crate::error::{Result, invalid};
use crate::scene::open;
use crate::workers::Workers;

#[pyclass(frozen, module = "lanepipe._native")]
pub struct Gradients(Mutex<Context>);

/// The address and the bytes of contiguous tensors that the package holds during the call.
type Spans = HashMap<String, (usize, usize)>;

#[pymethods]
impl Gradients {
    #[new]
    fn new(device: &str) -> Result<Self> {
        Ok(Self(Context::new(&open(device)?)?.into()))
    }

    /// With a `stream` the tensors lie on the card, and with none on the host.
    fn run(
        &self,
        py: Python,
        operation: &str,
        stream: Option<usize>,
        numbers: HashMap<String, u32>,
        spans: Spans,
    ) -> Result<()> {
        let workers = Workers::get(py)?;
        let work = || {
            let context = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let card = context.device().gpu().cloned().zip(stream);
            let run = |context: &mut Context| {
                let gpu = card.as_ref().map(|(gpu, _)| gpu);
                Arguments { gpu, numbers, spans, buffers: RefCell::default() }
                    .run(context, operation)
            };
            match &card {
                // SAFETY: it is the framework's current stream on this card.
                Some((gpu, stream)) => unsafe { gpu.in_stream(*stream as _, || run(context)) },
                None => workers.run(|| run(context)),
            }
        };
        py.detach(work)
    }
}

/// One that is not given is 0, or empty.
struct Arguments<'a> {
    /// The card that holds the tensors, if one does.
    gpu: Option<&'a Gpu>,
    numbers: HashMap<String, u32>,
    spans: Spans,
    buffers: RefCell<Vec<Box<dyn Any>>>,
}

impl Arguments<'_> {
    fn number(&self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or(0)
    }

    fn images(&self, names: [&str; 3]) -> Images {
        let [count, height, width] = names.map(|name| self.number(name));
        Images { count, height, width }
    }

    fn span<T>(&self, name: &str) -> *mut [T] {
        let (address, bytes) =
            self.spans.get(name).copied().filter(|it| it.1 > 0).unwrap_or((align_of::<T>(), 0));
        std::ptr::slice_from_raw_parts_mut(address as *mut T, bytes / size_of::<T>())
    }

    /// A buffer that lives as long as these arguments do.
    fn on_card<T: Pod>(&self, gpu: &Gpu, name: &str) -> Result<*mut Buffer<T>> {
        let (span, mut buffers) = (self.span::<T>(name), self.buffers.borrow_mut());
        // SAFETY: the framework frees a tensor only after the work in its stream.
        let buffer =
            buffers.push_mut(Box::new(unsafe { gpu.borrow(span.cast::<T>(), span.len()) }?));
        Ok((&raw mut **buffer).cast())
    }

    fn input<T: Pod>(&self, name: &str) -> Result<Array<'_, T>> {
        // SAFETY: the package holds the tensor, and has aligned it.
        Ok(unsafe {
            match self.gpu {
                Some(gpu) => Array::Device(&*self.on_card(gpu, name)?),
                None => Array::Host(&*self.span(name)),
            }
        })
    }

    fn output<T: Pod>(&self, name: &str) -> Result<ArrayMut<'_, T>> {
        // SAFETY: the package has just made the tensor, and each is asked for once.
        Ok(unsafe {
            match self.gpu {
                Some(gpu) => ArrayMut::Device(&mut *self.on_card(gpu, name)?),
                None => ArrayMut::Host(&mut *self.span(name)),
            }
        })
    }

    fn run(&self, context: &mut Context, operation: &str) -> Result<()> {
        let images = self.images(["count", "height", "width"]);
        let (vertices, channels) = (self.number("vertices"), self.number("channels"));
        let (triangles, rast) = (self.input("tri")?, self.input("rast")?);
        let mesh = Mesh { positions: self.input("pos")?, vertices, triangles };
        // SAFETY: as in `input`. These always lie on the host.
        let rasterize = Rasterize { images, mesh, ranges: unsafe { &*self.span("ranges") } };
        let (attributes, rast_db) = (self.input("attr")?, self.input("rast_db")?);
        let interpolate =
            Interpolate { images, attributes, vertices, channels, triangles, rast, rast_db };
        let antialias = Antialias { images, color: self.input("color")?, channels, rast, mesh };
        let shape = self.images(["layers", "rows", "columns"]);
        let texels =
            Texels { shape, channels, values: self.input("tex")?, levels: self.number("levels") };
        let texture = Texture {
            images,
            texels,
            mips: self.input("mips")?,
            mips_are_built: self.number("mips_are_built") != 0,
            uv: self.input("uv")?,
            uv_da: self.input("uv_da")?,
            bias: self.input("bias")?,
            filter: FILTERS[self.number("filter") as usize],
            boundary: BOUNDARIES[self.number("boundary") as usize],
        };
        let (floats, vectors) = (|name| self.output::<f32>(name), |name| self.output(name));
        Ok(match operation {
            "rasterize" => rasterize.peel(
                context,
                self.input("last")?,
                floats("depths")?,
                vectors("out")?,
                vectors("out_db")?,
            ),
            "rasterize_backward" => rasterize.backward(
                context,
                rast,
                [self.input("d_rast")?, self.input("d_rast_db")?],
                vectors("d_pos")?,
            ),
            "interpolate" => interpolate.forward(context, floats("out")?, floats("out_da")?),
            "interpolate_backward" => {
                let incoming = [self.input("d_out")?, self.input("d_out_da")?];
                interpolate.backward(
                    context,
                    incoming,
                    floats("d_attr")?,
                    [vectors("d_rast")?, vectors("d_rast_db")?],
                )
            }
            "topology" => build_topology(context, triangles, self.output("out")?),
            "antialias" => antialias.forward(
                context,
                self.input("topology")?,
                floats("out")?,
                self.output("blends")?,
            ),
            "antialias_backward" => antialias.backward(
                context,
                self.input("blends")?,
                self.input("d_out")?,
                floats("d_color")?,
                vectors("d_pos")?,
            ),
            "mips" => texels.build_mips(context, floats("out")?),
            "texture" => texture.forward(context, floats("out")?),
            "texture_backward" => {
                let of_pixels = [floats("d_uv")?, floats("d_uv_da")?, floats("d_bias")?];
                texture.backward(
                    context,
                    self.input("d_out")?,
                    [floats("d_tex")?, floats("d_mips")?],
                    of_pixels,
                )
            }
            _ => return Err(invalid(format!("there is no operation {operation:?}"))),
        }?)
    }
}

/// In the order of the package's names.
const FILTERS: [Filter; 4] =
    [Filter::Nearest, Filter::Linear, Filter::LinearMipmapNearest, Filter::LinearMipmapLinear];
const BOUNDARIES: [Boundary; 4] = [Boundary::Wrap, Boundary::Clamp, Boundary::Zero, Boundary::Cube];
