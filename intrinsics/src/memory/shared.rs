//! A block's shared memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::access::{Access, access};
use super::transfer::{self, loads, stores};

// Rust has no shared-memory statics, so every kernel uses this array, sized at its launch.
#[cfg(target_arch = "nvptx64")]
core::arch::global_asm!(".extern .shared .align 16 .b8 lanepipe_shared[];");

#[cfg(target_arch = "nvptx64")]
enum Instructions {}
#[cfg(not(target_arch = "nvptx64"))]
type Instructions = super::policy::Cached;
loads!(Instructions, u32, reg32, "ld.shared");
stores!(Instructions, u32, reg32, "st.shared");

#[cfg(target_arch = "nvptx64")]
pub(super) enum Relaxed {}
#[cfg(not(target_arch = "nvptx64"))]
pub(super) type Relaxed = super::policy::Atomic;
loads!(Relaxed, u32, reg32, "ld.relaxed.cta.shared");
stores!(Relaxed, u32, reg32, "st.relaxed.cta.shared");

#[cfg(target_arch = "nvptx64")]
type Address = u32;
#[cfg(not(target_arch = "nvptx64"))]
type Address = *mut u8;

/// An array in the block's shared memory, declared with [`shared!`](crate::shared).
///
/// It starts out undefined. One thread's store reaches another after a
/// [`block::sync`](crate::block::sync) or, within a warp, a [`warp::sync`](crate::warp::sync).
#[derive(Clone, Copy, Debug)]
pub struct Shared<T> {
    offset: u32,
    len: u32,
    element: PhantomData<T>,
}

impl<T: Pod> Shared<T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn at_offset(offset: usize, len: usize) -> Self {
        const { assert!(align_of::<T>() <= 16, "shared memory is aligned to 16 bytes") };
        assert!(offset.is_multiple_of(align_of::<T>()));
        Self { offset: offset as u32, len: len as u32, element: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` elements from `first` on.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, first: u32, len: u32) -> Self {
        #[cfg(not(target_arch = "nvptx64"))]
        if u64::from(first) + u64::from(len) > u64::from(self.len) {
            crate::host::fault(format!(
                "{len} shared elements from {first} lie out of bounds of {}",
                self.len
            ));
        }
        Self { offset: self.offset + first * size_of::<T>() as u32, len, ..self }
    }

    /// This warp's part of an array that holds `len` elements for each warp of the block.
    #[inline(always)]
    #[track_caller]
    pub fn of_warp(self, len: u32) -> Self {
        self.slice(crate::thread::warp_index() * len, len)
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: u32) -> T {
        // SAFETY: the host checks the address. On a GPU a stray one stays in shared memory.
        unsafe {
            transfer::load::<T, Instructions, _>(self.address(index, access!(T, "ld.shared", Read)))
        }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, index: u32, value: T) {
        // SAFETY: as in `load`.
        unsafe {
            transfer::store::<T, Instructions, _>(
                self.address(index, access!(T, "st.shared", Write)),
                value,
            )
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn address(self, index: u32, _access: &'static Access) -> Address {
        either! {
            gpu: {
                let base: u32 = pure!("mov.u32 {}, lanepipe_shared;");
                base + self.offset + index * size_of::<T>() as u32
            },
            host: {
                let (memory, is_watched) =
                    crate::host::with_thread(|thread| (thread.shared, thread.watcher.is_some()));
                let offset = self.offset as usize + index as usize * size_of::<T>();
                if index >= self.len || offset + size_of::<T>() > memory.len() {
                    refuse(index, self.len, core::any::type_name::<T>());
                }
                if is_watched {
                    ask(offset, _access);
                }
                memory.as_ptr().cast::<u8>().wrapping_add(offset)
            },
        }
    }
}

/// A place in a [`Shared`] array that moves. On a GPU it is a finished address. An index would be
/// added to the array's start at each access, which `ptxas` works out anew in three instructions.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Cursor<T> {
    #[cfg_attr(target_arch = "nvptx64", expect(dead_code))]
    array: Shared<T>,
    /// An address on a GPU, and an index on the host.
    place: u32,
}

impl<T: Pod> Cursor<T> {
    #[inline(always)]
    pub fn new(array: Shared<T>, index: u32) -> Self {
        let place =
            either! { gpu: array.address(index, access!(T, "ld.shared", Read)), host: index };
        Self { array, place }
    }

    /// It may leave the array, as long as it is not used there.
    #[inline(always)]
    pub fn advance(&mut self, elements: i32) {
        let unit = either! { gpu: size_of::<T>() as i32, host: 1 };
        self.place = self.place.wrapping_add_signed(elements * unit);
    }

    /// One predicated instruction, where an `if` would become a sum and a select.
    #[inline(always)]
    pub fn advance_if(&mut self, condition: bool, elements: i32) {
        either! {
            gpu: core::arch::asm!(
                "{{ .reg .pred moves; setp.ne.u32 moves, {1}, 0; @moves add.s32 {0}, {0}, {2}; }}",
                inout(reg32) self.place,
                in(reg32) u32::from(condition),
                in(reg32) elements * size_of::<T>() as i32,
                options(pure, nomem, nostack)
            ),
            host: self.advance(if condition { elements } else { 0 }),
        }
    }

    /// Whether it has come as far as `other`.
    #[inline(always)]
    pub fn has_reached(self, other: Self) -> bool {
        self.place >= other.place
    }

    #[inline(always)]
    #[track_caller]
    pub fn load(self) -> T {
        either! {
            gpu: transfer::load::<T, Instructions, _>(self.place),
            host: self.array.load(self.place),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn store(self, value: T) {
        either! {
            gpu: transfer::store::<T, Instructions, _>(self.place, value),
            host: self.array.store(self.place, value),
        }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
#[cold]
#[track_caller]
fn refuse(index: u32, len: u32, element: &str) -> ! {
    crate::host::fault(if index < len {
        format!("shared [{element}; {len}] lies outside the shared memory that the kernel declares")
    } else {
        format!("index {index} is out of bounds of shared [{element}; {len}]")
    })
}

#[cfg(not(target_arch = "nvptx64"))]
#[cold]
#[track_caller]
fn ask(offset: usize, access: &Access) {
    use crate::host::{fault, with_watcher};
    let site = core::panic::Location::caller();
    crate::host::before(access.effect);
    let verdict = with_watcher(|watcher, place| watcher.shared(place.thread, offset, access, site));
    if let Some(Err(what)) = verdict {
        fault(what);
    }
}

/// A kernel's arrays in shared memory. [`shared!`](crate::shared) implements it.
pub trait SharedLayout {
    /// The size of all the arrays.
    const BYTES: u32;

    /// The arrays of the running block.
    fn get() -> Self;
}

/// No shared memory.
impl SharedLayout for () {
    const BYTES: u32 = 0;

    fn get() {}
}

/// Declares a kernel's shared memory: a struct of arrays, each of which becomes a [`Shared`].
///
/// ```
/// # use lanepipe_intrinsics::{memory::SharedLayout, shared};
/// shared! {
///     /// What the histogram kernel keeps per block.
///     pub struct Histogram {
///         counts: [u32; 256],
///         total: [u64; 1],
///     }
/// }
/// assert_eq!(Histogram::BYTES, 1032);
/// ```
#[macro_export]
macro_rules! shared {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: [$element:ty; $len:expr]),* $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $crate::Shared<$element>,)*
        }

        const _: () = {
            #[repr(C)]
            struct Layout {
                $($field: [$element; ($len) as usize],)*
            }

            impl $crate::memory::SharedLayout for $name {
                const BYTES: u32 = size_of::<Layout>() as u32;

                #[inline(always)]
                fn get() -> Self {
                    Self {
                        $($field: $crate::Shared::at_offset(::core::mem::offset_of!(Layout, $field), ($len) as usize),)*
                    }
                }
            }
        };
    };
}
