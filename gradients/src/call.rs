//! Checks one call's arrays, and turns them into views on the context's device.

use bytemuck::Pod;
use lanepipe_device::{Array, ArrayMut, Device, Error, Result};
use lanepipe_gradients_kernels::mesh::{Indexer, MAX_TRIANGLES};
use lanepipe_gradients_kernels::sum::MAX_PIXELS;
use lanepipe_intrinsics::memory::View;
use lanepipe_intrinsics::{Global, ReadOnly};

use crate::{Context, Images};

/// Its views must not be used after it has ended.
pub(crate) struct Call<'a> {
    device: Device,
    /// Each holds a GPU's copy of a host array, and brings it back if it is a result.
    copies: Vec<Box<dyn FnOnce() -> Result<()> + 'a>>,
}

pub(crate) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(otherwise())) }
}

/// Kernels count in 32 bits.
pub(crate) fn require_fit(name: &str, len: usize) -> Result<()> {
    require(len < u32::MAX as usize, || {
        format!("`{name}` has {len} numbers, and the limit is 2^32 - 2")
    })
}

impl<'a> Call<'a> {
    pub fn new(context: &Context, images: Images) -> Result<Self> {
        require(images.pixels() < MAX_PIXELS, || {
            format!("a batch has fewer than 2^29 pixels, not {}", images.pixels())
        })?;
        Ok(Self { device: context.device.clone(), copies: Vec::new() })
    }

    fn check<T: Pod>(&self, name: &str, array: Array<T>, len: usize) -> Result<()> {
        array.check_device(name, &self.device)?;
        require(array.len() == len, || {
            format!("`{name}` has {} elements, and needs {len}", array.len())
        })?;
        require_fit(name, len * size_of::<T>() / 4)
    }

    pub fn input<T: Pod>(
        &mut self,
        name: &str,
        array: Array<'a, T>,
        len: usize,
    ) -> Result<ReadOnly<'a, T>> {
        self.check(name, array, len)?;
        Ok(match (array, self.device.gpu()) {
            (Array::Device(buffer), _) => buffer.view(),
            (Array::Host(values), None) => ReadOnly::from_slice(values),
            (Array::Host(values), Some(gpu)) => {
                let copy = gpu.upload(values)?;
                // SAFETY: the call keeps the buffer, whose memory does not move.
                let view = unsafe { copy.view().unbound() };
                self.copies.push(Box::new(move || {
                    drop(copy);
                    Ok(())
                }));
                view
            }
        })
    }

    pub fn optional<T: Pod>(
        &mut self,
        name: &str,
        array: Array<'a, T>,
        len: usize,
    ) -> Result<ReadOnly<'a, T>> {
        if array.is_empty() { Ok(ReadOnly::empty()) } else { self.input(name, array, len) }
    }

    pub fn output<T: Pod>(
        &mut self,
        name: &str,
        array: ArrayMut<'a, T>,
        len: usize,
    ) -> Result<Global<'a, T>> {
        self.check(name, array.as_array(), len)?;
        Ok(match (array, self.device.gpu()) {
            (ArrayMut::Device(buffer), _) => buffer.view_mut(),
            (ArrayMut::Host(values), None) => View::from_mut_slice(values),
            (ArrayMut::Host(values), Some(gpu)) => {
                let mut copy = gpu.alloc(len)?;
                // SAFETY: as in `input`.
                let view = unsafe { copy.view_mut().unbound() };
                self.copies.push(Box::new(move || copy.read_into(0, values)));
                view
            }
        })
    }

    /// An output that may be empty, if it is not wanted.
    pub fn wanted<T: Pod>(
        &mut self,
        name: &str,
        array: ArrayMut<'a, T>,
        len: usize,
    ) -> Result<Global<'a, T>> {
        if array.as_array().is_empty() {
            Ok(Global::empty())
        } else {
            self.output(name, array, len)
        }
    }

    pub fn triangles(&mut self, triangles: Array<'a, [u32; 3]>) -> Result<ReadOnly<'a, [u32; 3]>> {
        let len = triangles.len();
        require(len <= MAX_TRIANGLES as usize, || {
            format!("a mesh has at most {MAX_TRIANGLES} triangles, not {len}")
        })?;
        self.input("triangles", triangles, len)
    }

    /// An array with `each` elements for each of `vertices`, once for all images or once for each.
    pub fn per_vertex<T: Pod>(
        &mut self,
        (name, array, each): (&str, Array<'a, T>, u32),
        (vertices, triangles): (u32, Array<'a, [u32; 3]>),
        images: Images,
    ) -> Result<(ReadOnly<'a, T>, Indexer<'a>)> {
        let once = vertices as usize * each as usize;
        let (len, stride) = if array.len() == once {
            (once, 0)
        } else {
            (once.saturating_mul(images.count as usize), vertices)
        };
        Ok((
            self.input(name, array, len)?,
            Indexer { triangles: self.triangles(triangles)?, vertices, stride },
        ))
    }

    pub fn finish(self) -> Result<()> {
        self.copies.into_iter().try_for_each(|end| end())
    }
}
