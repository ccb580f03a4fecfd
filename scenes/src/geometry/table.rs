//! One array of a geometry, wherever it lies. Clones share it until one of them changes.

use std::sync::Arc;

use bytemuck::Pod;
use lanepipe_device::{Array, Buffer, Device};
use lanepipe_intrinsics::ReadOnly;

use crate::{Result, memory};

#[derive(Clone)]
pub(crate) enum Table<'a, T> {
    Borrowed(&'a [T]),
    Owned(Arc<Vec<T>>),
    OnGpu(Arc<Buffer<T>>),
}

impl<'a, T: Pod> Table<'a, T> {
    /// Borrows a host array for the cpu, and else copies it.
    pub fn of(device: &Device, array: Array<'a, T>) -> Result<Self> {
        match (array, device) {
            (Array::Host(values), Device::Cpu) => Ok(Self::Borrowed(values)),
            _ => Self::copy_of(device, array),
        }
    }

    fn copy_of(device: &Device, array: Array<T>) -> Result<Self> {
        let mut table = match device.gpu() {
            Some(gpu) => Self::OnGpu(gpu.alloc(array.len())?.into()),
            None => memory::zeros(array.len())?.into(),
        };
        table.overwrite(array).map(|()| table)
    }

    pub fn array(&self) -> Array<'_, T> {
        match self {
            Self::OnGpu(buffer) => Array::Device(buffer),
            _ => Array::Host(self.on_host()),
        }
    }

    pub fn view(&self) -> ReadOnly<'_, T> {
        match self.array() {
            Array::Host(values) => ReadOnly::from_slice(values),
            Array::Device(buffer) => buffer.view(),
        }
    }

    pub fn len(&self) -> usize {
        self.array().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its elements, or none if it lies on a GPU.
    pub fn on_host(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
            Self::OnGpu(_) => &[],
        }
    }

    /// The same elements on `device`: shared if they are there already.
    pub fn on(&self, device: &Device) -> Result<Self> {
        let is_there = match (self, device.gpu()) {
            (Self::OnGpu(buffer), gpu) => gpu.is_some_and(|gpu| gpu.is(buffer.gpu())),
            (_, gpu) => gpu.is_none(),
        };
        if is_there || self.is_empty() {
            Ok(self.clone())
        } else {
            Self::copy_of(device, self.array())
        }
    }

    pub fn into_owned(self) -> Result<Table<'static, T>> {
        Ok(match self {
            Self::Borrowed(values) => memory::collect(values.iter().copied())?.into(),
            Self::Owned(values) => Table::Owned(values),
            Self::OnGpu(buffer) => Table::OnGpu(buffer),
        })
    }

    /// New memory for `len` elements, unless its own is long enough and not shared.
    pub fn room_for(&mut self, device: &Device, len: usize) -> Result<Option<Self>> {
        let capacity = match self {
            Self::Borrowed(_) => None,
            Self::Owned(values) => Arc::get_mut(values).map(|values| values.capacity()),
            Self::OnGpu(buffer) => Arc::get_mut(buffer).map(|buffer| buffer.capacity()),
        };
        Ok(match device.gpu() {
            _ if capacity.is_some_and(|capacity| len <= capacity && capacity > 0) => None,
            Some(gpu) => Some(Self::OnGpu(gpu.alloc(len)?.into())),
            None => Some(memory::zeros(len)?.into()),
        })
    }

    /// Takes the elements of `array`, into the `room` that [`Self::room_for`] gave, if any.
    pub fn replace(&mut self, room: Option<Self>, array: Array<T>) -> Result<()> {
        if let Some(room) = room {
            *self = room;
        }
        self.overwrite(array)
    }

    fn overwrite(&mut self, array: Array<T>) -> Result<()> {
        match self {
            Self::Borrowed(_) => unreachable!("`room_for` replaces borrowed memory"),
            Self::Owned(values) => {
                let values = Arc::make_mut(values);
                values.resize(array.len(), T::zeroed());
                match array {
                    Array::Host(source) => values.copy_from_slice(source),
                    Array::Device(source) => source.read_into(0, values)?,
                }
            }
            Self::OnGpu(buffer) => {
                let buffer = Arc::get_mut(buffer).expect("`room_for` replaces shared memory");
                buffer.resize(array.len())?;
                match array {
                    Array::Host(source) => buffer.write(source),
                    Array::Device(source) if source.gpu().is(buffer.gpu()) => {
                        buffer.copy_from(source)
                    }
                    Array::Device(source) => buffer.copy_from_peer(source),
                }?
            }
        }
        Ok(())
    }

    /// Changes each element of a table that it owns on the host.
    pub fn change(&mut self, change: impl Fn(&mut T)) {
        if let Self::Owned(values) = self {
            Arc::make_mut(values).iter_mut().for_each(change);
        }
    }
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self::Borrowed(&[])
    }
}

impl<T> From<Vec<T>> for Table<'_, T> {
    fn from(values: Vec<T>) -> Self {
        Self::Owned(values.into())
    }
}

impl<T> FromIterator<T> for Table<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// Declares a struct of tables, so that what is done to all of them is written once.
macro_rules! tables {
    ($(#[$meta:meta])* struct $group:ident { $($(#[$doc:meta])* $name:ident: $element:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Default)]
        pub(crate) struct $group<'a> {
            $($(#[$doc])* pub $name: $crate::geometry::Table<'a, $element>,)*
        }

        impl<'a> $group<'a> {
            pub fn on(&self, device: &lanepipe_device::Device) -> $crate::Result<Self> {
                Ok(Self { $($name: self.$name.on(device)?,)* })
            }

            #[allow(dead_code, reason = "some groups never borrow")]
            pub fn into_owned(self) -> $crate::Result<$group<'static>> {
                Ok($group { $($name: self.$name.into_owned()?,)* })
            }
        }
    };
}

pub(crate) use tables;
