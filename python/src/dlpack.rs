//! Arrays on a card, lent by another library or to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dlpark::ffi::{
    DLDataType, DLDataTypeCode, DLDevice, DLManagedTensor, DLManagedTensorVersioned,
};
use dlpark::metadata::Dynamic;
use dlpark::{AllocationDeleter, ManagedTensorBase};
use lanepipe::Gpu;
use lanepipe::device::Buffer;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{Result, invalid};
use crate::scene::Out;

/// Another library's array. It goes back when this is dropped.
#[pyclass(unsendable, module = "lanepipe._native")]
pub struct Loan {
    #[pyo3(get)]
    address: usize,
    #[pyo3(get)]
    shape: Vec<i64>,
    #[pyo3(get)]
    strides: Vec<i64>,
    /// DLPack's code, bits and lanes.
    #[pyo3(get)]
    dtype: (u8, u8, u16),
    _deleter: AllocationDeleter,
}

#[pymethods]
impl Loan {
    #[new]
    fn new(capsule: &Bound<PyAny>) -> Result<Self> {
        let imported = dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)?;
        let tensor = imported.validate().map_err(invalid)?;
        let DLDataType { code, bits, lanes } = tensor.dtype();
        Ok(Self {
            address: tensor.data_ptr().addr() + tensor.byte_offset() as usize,
            shape: tensor.shape().to_vec(),
            strides: tensor.strides_or_compact().map_err(invalid)?.into_owned(),
            dtype: (code.0, bits, lanes),
            _deleter: imported.into_deleter(),
        })
    }
}

/// Reads a card's bytes after the work in `stream`.
#[pyfunction]
pub fn download(
    py: Python,
    ordinal: usize,
    stream: usize,
    address: usize,
    mut bytes: Out<u8>,
) -> Result<()> {
    let bytes = bytes.as_slice_mut()?;
    py.detach(|| {
        let gpu = Gpu::cuda_at(ordinal)?;
        // SAFETY: the package holds a loan of that memory, which was made for this stream.
        Ok(unsafe {
            gpu.in_stream(stream as _, || {
                gpu.borrow(address as *mut u8, bytes.len())?.read_into(0, bytes)
            })
        }?)
    })
}

/// Memory of our own on a card.
#[pyclass(frozen, module = "lanepipe._native")]
pub struct Memory(Arc<Owned>);

struct Owned {
    buffer: Buffer<u8>,
    was_lent: AtomicBool,
}

impl Drop for Owned {
    /// A borrower may give it back while its own stream still reads it.
    fn drop(&mut self) {
        if self.was_lent.load(Relaxed) {
            drop(self.buffer.gpu().synchronize_context());
        }
    }
}

impl Memory {
    pub fn new(buffer: Buffer<u8>) -> Self {
        Self(Owned { buffer, was_lent: false.into() }.into())
    }

    fn lend<M: ManagedTensorBase>(
        &self,
        shape: &[i64],
        dtype: DLDataType,
    ) -> Result<dlpark::Managed<M>> {
        let (buffer, strides) =
            (&self.0.buffer, dlpark::tensor::compact_strides(shape).map_err(invalid)?);
        let mut tensor =
            Dynamic::new(shape, strides).initialize_as::<M>(self.0.clone()).map_err(invalid)?;
        let start = if buffer.is_empty() { std::ptr::null_mut() } else { buffer.as_ptr().cast() };
        tensor
            .set_data(start)
            .set_dtype(dtype)
            .set_device(DLDevice::cuda(buffer.gpu().ordinal().unwrap_or(0) as i32));
        self.0.was_lent.store(true, Relaxed);
        // SAFETY: the tensor holds the memory, which the package made for this shape and type.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl Memory {
    #[getter]
    fn address(&self) -> usize {
        self.0.buffer.as_ptr().addr()
    }

    /// Waits until it is filled.
    fn wait(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| self.0.buffer.gpu().synchronize())?)
    }

    fn capsule(
        &self,
        py: Python,
        shape: Vec<i64>,
        code: u8,
        bits: u8,
        is_versioned: bool,
    ) -> Result<Py<PyAny>> {
        let dtype = DLDataType { code: DLDataTypeCode(code), bits, lanes: 1 };
        Ok(if is_versioned {
            self.lend::<DLManagedTensorVersioned>(&shape, dtype)?.into_py_any(py)?
        } else {
            self.lend::<DLManagedTensor>(&shape, dtype)?.into_py_any(py)?
        })
    }
}
