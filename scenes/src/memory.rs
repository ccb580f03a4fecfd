//! Large arrays that give an error, and do not end the process, when memory is short.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use bytemuck::Zeroable;

use crate::{Error, Result};

thread_local! {
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `allocate`, which handles a failed allocation itself, as `Vec::try_reserve` does. The
/// program's allocator ends the run at any other failure.
pub fn fallibly<T>(allocate: impl FnOnce() -> T) -> T {
    let before = IS_FALLIBLE.replace(true);
    let result = allocate();
    IS_FALLIBLE.set(before);
    result
}

/// Whether this thread is within [`fallibly`].
pub fn is_fallible() -> bool {
    IS_FALLIBLE.get()
}

/// The message for this many bytes that could not be had.
pub struct Shortage(pub usize);

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the host is out of memory: {} MiB more are needed", self.0.div_ceil(1 << 20))
    }
}

#[cold]
fn shortage<T>(len: usize) -> Error {
    let message = Shortage(len.saturating_mul(size_of::<T>())).to_string();
    std::io::Error::new(std::io::ErrorKind::OutOfMemory, message).into()
}

/// `len` zeros, whose pages cost nothing until they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    fallibly(|| bytemuck::try_zeroed_vec(len)).map_err(|()| shortage::<T>(len))
}

pub(crate) fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_extend(values)?;
    Ok(all)
}

/// Makes room for one more entry.
pub(crate) fn make_room_in_map<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Result<()> {
    fallibly(|| map.try_reserve(1)).map_err(|_| shortage::<(K, V)>(2 * map.len()))
}

/// `Vec`'s ways to grow, made fallible.
#[allow(missing_docs)]
pub trait Grow<T> {
    fn make_room(&mut self, more: usize) -> Result<()>;
    fn try_push(&mut self, value: T) -> Result<()>;
    fn try_extend(
        &mut self,
        values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> Result<()>;
    fn try_resize(&mut self, len: usize, value: T) -> Result<()>
    where
        T: Clone;
}

impl<T> Grow<T> for Vec<T> {
    #[inline]
    fn make_room(&mut self, more: usize) -> Result<()> {
        if more <= self.capacity() - self.len() {
            return Ok(());
        }
        fallibly(|| self.try_reserve(more)).map_err(|_| shortage::<T>(more.max(self.len())))
    }

    #[inline]
    fn try_push(&mut self, value: T) -> Result<()> {
        self.make_room(1).map(|()| self.push(value))
    }

    #[inline]
    fn try_extend(
        &mut self,
        values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let values = values.into_iter();
        self.make_room(values.len()).map(|()| self.extend(values))
    }

    #[inline]
    fn try_resize(&mut self, len: usize, value: T) -> Result<()>
    where
        T: Clone,
    {
        self.make_room(len.saturating_sub(self.len())).map(|()| self.resize(len, value))
    }
}

#[test]
fn an_impossible_array_is_an_error() {
    const LEN: usize = isize::MAX as usize / 8;
    for refusal in [zeros::<u32>(LEN), collect(std::iter::repeat_n(0, LEN))] {
        assert!(refusal.unwrap_err().is_out_of_memory());
    }
    assert!(!is_fallible());
}
