//! The arrays that operations take and fill, wherever they lie.

use bytemuck::Pod;

use crate::{Buffer, Device, Error, Result};

/// An operation's input. Make one with `into`, from a slice, a `Vec` or a [`Buffer`].
///
/// An operation on a GPU copies a host array there. A buffer of any other device is an error.
#[derive(Clone, Copy, Debug)]
pub enum Array<'a, T> {
    /// In the host's memory.
    Host(&'a [T]),
    /// On a card or on the emulator.
    Device(&'a Buffer<T>),
}

/// Where an operation puts a result. It is like an [`Array`]; the default is empty.
#[derive(Debug)]
pub enum ArrayMut<'a, T> {
    /// In the host's memory. The operation waits until it is filled.
    Host(&'a mut [T]),
    /// On a card or on the emulator.
    Device(&'a mut Buffer<T>),
}

impl<'a, T: Pod> Array<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(buffer) => buffer.len(),
        }
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Checks that an operation on `device` can take the array, which the user knows as `name`.
    #[doc(hidden)]
    pub fn check_device(&self, name: &str, device: &Device) -> Result<()> {
        match self {
            Self::Device(buffer) if !device.gpu().is_some_and(|gpu| gpu.is(buffer.gpu())) => {
                let holder = Device::Gpu(buffer.gpu().clone());
                Err(Error::Invalid(format!(
                    "`{name}` lies on another device than the work: on {holder}, not on {device}"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The array itself if it lies on a GPU, else a copy in `spare`.
    #[doc(hidden)]
    pub fn staged(self, spare: &'a mut Buffer<T>) -> Result<&'a Buffer<T>> {
        match self {
            Self::Host(values) => {
                spare.resize(values.len())?;
                spare.write(values).map(|()| &*spare)
            }
            Self::Device(buffer) => Ok(buffer),
        }
    }
}

impl<T: Pod> ArrayMut<'_, T> {
    /// The same elements, to be read.
    pub fn as_array(&self) -> Array<'_, T> {
        match self {
            Self::Host(values) => Array::Host(values),
            Self::Device(buffer) => Array::Device(buffer),
        }
    }

    /// Checks its device, and that it has `len` elements.
    #[doc(hidden)]
    pub fn check(&self, name: &str, device: &Device, len: usize) -> Result<()> {
        self.as_array().check_device(name, device)?;
        match self.as_array().len() {
            found if found == len => Ok(()),
            found => Err(Error::Invalid(format!("`{name}` has {found} elements, and needs {len}"))),
        }
    }

    /// The buffer for kernels to fill: the array itself, or else `spare`. Call
    /// [`fetch`](Self::fetch) after them.
    #[doc(hidden)]
    pub fn staged<'b>(&'b mut self, spare: &'b mut Buffer<T>) -> Result<&'b mut Buffer<T>> {
        match self {
            Self::Host(values) => spare.resize(values.len()).map(|()| spare),
            Self::Device(buffer) => Ok(buffer),
        }
    }

    #[doc(hidden)]
    pub fn fetch(&mut self, spare: &Buffer<T>) -> Result<()> {
        if let Self::Host(values) = self { spare.read_into(0, values) } else { Ok(()) }
    }

    /// Its elements, or none if it lies on a GPU.
    #[doc(hidden)]
    pub fn on_host(&mut self) -> &mut [T] {
        if let Self::Host(values) = self { values } else { &mut [] }
    }
}

impl<T> Default for Array<'_, T> {
    fn default() -> Self {
        Self::Host(&[])
    }
}

impl<T> Default for ArrayMut<'_, T> {
    fn default() -> Self {
        Self::Host(&mut [])
    }
}

macro_rules! conversions {
    ($($array:ident::$place:ident from $source:ty $(, where $len:ident)?;)*) => {$(
        impl<'a, T $(, const $len: usize)?> From<$source> for $array<'a, T> {
            fn from(values: $source) -> Self {
                Self::$place(values)
            }
        }
    )*};
}

conversions! {
    Array::Host from &'a [T];
    Array::Host from &'a [T; N], where N;
    Array::Host from &'a Vec<T>;
    Array::Device from &'a Buffer<T>;
    ArrayMut::Host from &'a mut [T];
    ArrayMut::Host from &'a mut Vec<T>;
    ArrayMut::Device from &'a mut Buffer<T>;
}
