//! A thread's own array.

use core::mem::MaybeUninit;

/// An array in a thread's local memory, such as a traversal stack. Unlike `[T; N]` it is never
/// cleared and a GPU checks no index, either of which can cost more than the work itself.
///
/// ```
/// let mut stack = lanepipe_intrinsics::memory::Local::<u32, 64>::unset();
/// // SAFETY: 3 is below 64, and is set before it is read.
/// unsafe {
///     stack.set(3, 7);
///     assert_eq!(stack.get(3), 7);
/// }
/// ```
#[derive(Debug)]
pub struct Local<T, const N: usize>([MaybeUninit<T>; N]);

impl<T: Copy, const N: usize> Local<T, N> {
    /// An array with no element set.
    #[inline(always)]
    pub fn unset() -> Self {
        Self([const { MaybeUninit::uninit() }; N])
    }

    /// Writes an element.
    ///
    /// # Safety
    /// `index` is below `N`. The host checks that, and panics.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn set(&mut self, index: u32, value: T) {
        let index = index as usize;
        let element = either! { gpu: self.0.get_unchecked_mut(index), host: &mut self.0[index] };
        element.write(value);
    }

    /// Reads an element.
    ///
    /// # Safety
    /// It has been set.
    #[inline(always)]
    pub unsafe fn get(&self, index: u32) -> T {
        // SAFETY: an element that has been set is in bounds and initialised.
        unsafe { self.0.get_unchecked(index as usize).assume_init() }
    }
}
