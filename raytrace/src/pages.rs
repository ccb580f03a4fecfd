//! Large host arrays, taken straight from the operating system.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use lanepipe_device::{Error, Result};
use memmap2::MmapMut;

/// A zeroed array whose pages cost nothing until they are touched, so it can be sized for the worst
/// case and filled by many threads. They are huge pages where Linux grants them: rays jump about
/// in a tree, and would miss the TLB at most nodes.
#[derive(Debug)]
pub(crate) struct Pages<T> {
    map: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> Pages<T> {
    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let map = MmapMut::map_anon(bytes).map_err(|cause| {
            Error::Invalid(format!("the host cannot give the BVH {} MiB: {cause}", bytes >> 20))
        })?;
        // It is only advice.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map, element: PhantomData })
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map)
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map)
    }
}
