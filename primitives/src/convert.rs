//! Moves numbers between another library's arrays and lanepipe's records, without leaving the device.

use std::ops::Range;

use bytemuck::Pod;
use lanepipe_device::{Error, Gpu, Result};
use lanepipe_intrinsics::{Global, Kernel, ReadOnly};
pub use lanepipe_primitives_kernels::convert::Number;
use lanepipe_primitives_kernels::convert::{self, Convert, MAX_AXES};

/// An array on a device, as DLPack describes it.
#[derive(Clone, Debug)]
pub struct Strided {
    /// That of the first number. If it is 0, every record gets the `constant`.
    pub address: usize,
    pub constant: [f32; 3],
    pub number: Number,
    pub bits: u8,
    pub shape: Vec<usize>,
    /// In numbers.
    pub strides: Vec<isize>,
}

/// Where the numbers go, in order.
#[derive(Clone, Debug)]
pub enum Destination<'a> {
    /// Into some words of each record of `record_len`.
    Field {
        records: Global<'a, u32>,
        record_len: u32,
        field: Range<u32>,
    },
    Bytes(Global<'a, u8>),
}

impl Strided {
    /// A field of `count` records, to be copied as it is.
    pub fn field(records: *const u32, count: usize, record_len: u32, field: Range<u32>) -> Self {
        Self {
            address: records.wrapping_add(field.start as usize).addr(),
            constant: [0.0; 3],
            number: Number::Bits,
            bits: 32,
            shape: vec![count, field.len()],
            strides: vec![record_len as isize, 1],
        }
    }

    /// # Safety
    /// The array is alive and unchanged until the device has done this, and `to` has room for it.
    pub unsafe fn copy(&self, gpu: &Gpu, to: Destination) -> Result<()> {
        // SAFETY: the caller vouches for the same.
        unsafe {
            match self.bits {
                8 => self.launch(gpu, convert::convert_8(), to),
                16 => self.launch(gpu, convert::convert_16(), to),
                32 => self.launch(gpu, convert::convert_32(), to),
                64 => self.launch(gpu, convert::convert_64(), to),
                bits => {
                    Err(Error::Invalid(format!("a number has 8, 16, 32 or 64 bits, not {bits}")))
                }
            }
        }
    }

    unsafe fn launch<'a, W: Pod + Sync>(
        &self,
        gpu: &Gpu,
        kernel: Kernel<Convert<'a, W>>,
        to: Destination<'a>,
    ) -> Result<()> {
        let count = u32::try_from(self.shape.iter().product::<usize>())
            .ok()
            .filter(|_| self.shape.len() <= MAX_AXES);
        let limits = || {
            Error::Invalid(format!(
                "an array on a card has at most {MAX_AXES} axes and 2^32 - 1 numbers"
            ))
        };
        let count @ 1.. = count.ok_or_else(limits)? else { return Ok(()) };
        let (mut sizes, mut strides, mut before, mut len) = ([1; MAX_AXES], [0; MAX_AXES], 0, 1);
        for (axis, (&size, &stride)) in self.shape.iter().zip(&self.strides).rev().enumerate() {
            (sizes[axis], strides[axis]) = (size as u32, stride as i32);
            before += (size - 1) * stride.min(0).unsigned_abs();
            len += (size - 1) * stride.unsigned_abs();
        }
        let mut from = ReadOnly::empty();
        if self.address != 0 {
            // SAFETY: these are the array's least and greatest places. A borrowed buffer owns nothing,
            // so its view may outlive it.
            from = unsafe {
                gpu.borrow((self.address as *mut W).wrapping_sub(before), len)?.view().unbound()
            };
        }
        let (to, to_bytes, record_len, field_len) = match to {
            Destination::Field { records, record_len, field } => (
                records.slice(field.start, records.len() - field.start),
                Global::empty(),
                record_len,
                field.len() as u32,
            ),
            Destination::Bytes(bytes) => (Global::empty(), bytes, 1, 1),
        };
        let Self { constant, number, .. } = *self;
        let job = Convert {
            from,
            constant,
            number,
            first: before as u32,
            sizes,
            strides,
            count,
            field_len,
            record_len,
            to,
            to_bytes,
        };
        gpu.launch_for(kernel, count, &job)
    }
}
