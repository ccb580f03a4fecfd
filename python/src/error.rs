//! lanepipe's errors as Python's.

use lanepipe::{device, scenes};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub struct Error(PyErr);
pub type Result<T> = std::result::Result<T, Error>;

pub fn invalid(message: impl ToString) -> Error {
    Error(PyValueError::new_err(message.to_string()))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<numpy::AsSliceError> for Error {
    fn from(error: numpy::AsSliceError) -> Self {
        invalid(error)
    }
}

impl From<device::Error> for Error {
    fn from(error: device::Error) -> Self {
        match error {
            device::Error::Invalid(_) => invalid(error),
            device::Error::OutOfMemory { .. } => Self(PyMemoryError::new_err(error.to_string())),
            _ => Self(PyRuntimeError::new_err(error.to_string())),
        }
    }
}

impl From<scenes::Error> for Error {
    fn from(error: scenes::Error) -> Self {
        let (message, mut cause) = (error.to_string(), error);
        while let scenes::Error::File { cause: inner, .. } = cause {
            cause = *inner;
        }
        match cause {
            scenes::Error::Io(cause) => Self(std::io::Error::new(cause.kind(), message).into()),
            scenes::Error::Device(cause) => cause.into(),
            _ => invalid(message),
        }
    }
}
