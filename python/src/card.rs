//! Rays and points that lie on the scene's card. They are answered there, in the caller's stream.

use std::ops::Range;

use bytemuck::Pod;
use lanepipe::Gpu;
use lanepipe::device::Buffer;
use lanepipe::glam::Vec3;
use lanepipe::primitives::convert::{Destination, Number, Strided};
use lanepipe::raytrace::{Hit, Nearest, Ray};
use pyo3::prelude::*;

use crate::error::{Result, invalid};
use crate::scene::Engines;

/// An argument, broadcast to the shape of all.
#[derive(FromPyObject)]
pub struct Input {
    address: usize,
    constant: [f32; 3],
    code: u8,
    bits: u8,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    question: String,
    stream: usize,
    count: usize,
    radius: f32,
    inputs: Vec<Input>,
    /// The addresses of contiguous arrays.
    outputs: Vec<usize>,
    waits: bool,
}

/// The records of the questions and of the answers, as words.
pub struct Records([Buffer<u32>; 2]);

impl Records {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self([gpu.alloc(0)?, gpu.alloc(0)?]))
    }
}

impl Input {
    fn strided(&self) -> Strided {
        let number = match self.code {
            0 => Number::Signed,
            1 => Number::Unsigned,
            2 => Number::Float,
            _ => Number::BrainFloat,
        };
        let Self { address, constant, bits, .. } = *self;
        Strided {
            address,
            constant,
            number,
            bits,
            shape: self.shape.clone(),
            strides: self.strides.clone(),
        }
    }

    fn is_packed(&self) -> bool {
        let follows = |step, (&size, &stride): (&usize, &isize)| {
            (step == stride || size == 1).then_some(step * size as isize)
        };
        (self.code, self.bits) == (2, 32)
            && self.shape.iter().zip(&self.strides).rev().try_fold(1, follows).is_some()
    }
}

/// The words of a `Ray` that get the origin, the direction, tmin and tmax.
const RAY: [Range<u32>; 4] = [0..3, 4..7, 3..4, 7..8];
/// Those of a `Hit` and of a `Nearest`, in the order of the package's fields.
const HIT: [Range<u32>; 3] = [1..2, 0..1, 2..4];
const NEAREST: [Range<u32>; 4] = [4..5, 0..3, 3..4, 5..7];

/// The package holds all of a request's arrays until the work in its stream is done, and has checked
/// their shapes. Every `unsafe` here rests on that.
impl Request {
    pub fn answer(&self, engines: &mut Engines) -> Result<()> {
        let gpu = engines.card()?;
        let mut records = engines.records.take().map_or_else(|| Records::new(&gpu), Ok)?;
        // SAFETY: see above.
        unsafe { gpu.in_stream(self.stream as _, || self.in_stream(engines, &gpu, &mut records)) }?;
        engines.records = Some(records);
        Ok(if self.waits { gpu.synchronize() } else { Ok(()) }?)
    }

    fn in_stream(
        &self,
        engines: &mut Engines,
        gpu: &Gpu,
        Records([asked, answered]): &mut Records,
    ) -> Result<()> {
        let (first_output, question) = (self.outputs[0], self.question.as_str());
        if let "cast" | "occluded" = question {
            let (rays, bvh) = (self.pack::<Ray>(asked, &RAY)?, engines.renderer()?.bvh());
            if question == "cast" {
                bvh.cast(&rays, &mut self.records::<Hit>(answered)?)?;
                return self.unpack::<Hit>(answered, &HIT);
            }
            bvh.cast(&rays, &mut self.records::<u32>(answered)?)?;
            let (words, mut bytes) = (
                Strided::field(answered.as_ptr(), self.count, 1, 0..1),
                self.array(gpu, first_output)?,
            );
            // SAFETY: see above.
            return Ok(unsafe { words.copy(gpu, Destination::Bytes(bytes.view_mut())) }?);
        }
        let points = match &self.inputs[0] {
            input if input.is_packed() => self.array(gpu, input.address)?,
            _ => self.pack::<Vec3>(asked, &RAY[..1])?,
        };
        let bvh = engines.points()?;
        match question {
            "closest" => {
                bvh.closest(&points, self.radius, &mut self.records::<Nearest>(answered)?)?;
                self.unpack::<Nearest>(answered, &NEAREST)?
            }
            "contains" => bvh.contains(&points, &mut self.array(gpu, first_output)?)?,
            "signed_distance" => {
                bvh.signed_distances(&points, &mut self.array(gpu, first_output)?)?
            }
            "winding_number" => {
                bvh.winding_numbers(&points, &mut self.array(gpu, first_output)?)?
            }
            _ => return Err(invalid(format!("there is no question {question:?}"))),
        }
        Ok(())
    }

    fn array<T: Pod>(&self, gpu: &Gpu, address: usize) -> Result<Buffer<T>> {
        // SAFETY: see above.
        Ok(unsafe { gpu.borrow(address as *mut T, self.count) }?)
    }

    fn records<T: Pod>(&self, words: &mut Buffer<u32>) -> Result<Buffer<T>> {
        words.resize(self.count * record_len::<T>() as usize)?;
        self.array(words.gpu(), words.as_ptr().addr())
    }

    fn pack<T: Pod>(&self, words: &mut Buffer<u32>, fields: &[Range<u32>]) -> Result<Buffer<T>> {
        let (packed, record_len) = (self.records::<T>(words)?, record_len::<T>());
        for (input, field) in self.inputs.iter().zip(fields) {
            let to =
                Destination::Field { records: words.view_mut(), record_len, field: field.clone() };
            // SAFETY: see above.
            unsafe { input.strided().copy(packed.gpu(), to) }?;
        }
        Ok(packed)
    }

    fn unpack<T>(&self, words: &Buffer<u32>, fields: &[Range<u32>]) -> Result<()> {
        for (&address, field) in self.outputs.iter().zip(fields) {
            let (gpu, len) = (words.gpu(), field.len() as u32);
            let from = Strided::field(words.as_ptr(), self.count, record_len::<T>(), field.clone());
            // SAFETY: see above.
            unsafe {
                let mut output = gpu.borrow(address as *mut u32, self.count * field.len())?;
                from.copy(
                    gpu,
                    Destination::Field {
                        records: output.view_mut(),
                        record_len: len,
                        field: 0..len,
                    },
                )?;
            }
        }
        Ok(())
    }
}

fn record_len<T>() -> u32 {
    (size_of::<T>() / 4) as u32
}
