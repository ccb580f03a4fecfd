//! The types of one width.

mod branch;
mod maybe;
mod number;
mod table;
#[cfg(test)]
pub mod tests;
mod vector;

use fearless_simd::Simd;

pub use self::branch::*;
pub use self::maybe::*;
pub use self::number::*;
pub use self::table::*;
pub use self::vector::*;
use super::{F, I, Isa, LANES, M, U, compress, join, zip};

// SAFETY: the token has no size, and wide code is entered only after `Width` has found the instructions.
const ISA: Isa = unsafe { std::mem::zeroed() };

/// Runs `work` compiled for this width's instructions. Mark it `#[inline(always)]`.
#[inline(always)]
pub fn compiled<R>(work: impl FnOnce() -> R) -> R {
    ISA.vectorize(work)
}

/// The same for work on wide values that all lanes share, such as a scene's. As a parameter they are known
/// not to change, so the compiler can take what depends only on them out of a loop.
#[inline(always)]
pub fn compiled_with<S, C: From<S>>(shared: S, work: impl FnOnce(&C)) {
    let context = compiled(
        #[inline(always)]
        || C::from(shared),
    );
    // A closure of just two references is passed as two parameters.
    let (context, work) = (&context, &mut Some(work));
    compiled(
        #[inline(always)]
        move || work.take().expect("it runs once")(context),
    )
}

/// [`compiled`] once, for all callers.
#[inline(never)]
pub fn outlined<R>(work: impl FnOnce() -> R) -> R {
    compiled(work)
}

/// Whether the processor has this width's instructions.
pub fn is_available() -> bool {
    crate::Width::all().iter().any(|it| it.lanes() == LANES)
}

/// Lets a closure that is no argument have an attribute.
#[inline(always)]
pub fn inlined<C>(closure: C) -> C {
    closure
}

/// [`std::array::from_fn`], which is not always inlined. Wide code outside [`compiled`] is very slow.
#[inline(always)]
pub fn array<T: Copy, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut all = [element(0); N];
    let mut index = 1;
    while index < N {
        all[index] = element(index);
        index += 1;
    }
    all
}

/// An array's `map`, for the same reason.
pub trait MapEach<T, const N: usize> {
    fn map_each<R: Copy>(self, change: impl FnMut(T) -> R) -> [R; N];
}

impl<T: Copy, const N: usize> MapEach<T, N> for [T; N] {
    #[inline(always)]
    fn map_each<R: Copy>(self, mut change: impl FnMut(T) -> R) -> [R; N] {
        array(
            #[inline(always)]
            |index| change(self[index]),
        )
    }
}

/// What widened code needs in scope.
pub mod prelude {
    pub use super::{
        Blend, Cast, Choose, Compare, Condition, Equate, Float, Int, Logic, MapEach, Mask, Maybe,
        Row, Table, Uint, Words,
    };
}
