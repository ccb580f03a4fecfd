//! Images that many threads write at once, each in its own bins.

use std::marker::PhantomData;

use lanepipe_shading::Rgba;

use crate::Targets;
use crate::plan::Plan;
use crate::targets::with_each_image;

pub struct Canvas<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: threads take disjoint spans, as `span` demands.
unsafe impl<T: Send> Sync for Canvas<'_, T> {}

impl<'a, T> Canvas<'a, T> {
    fn new(image: &'a mut [T]) -> Self {
        Self { start: image.as_mut_ptr(), len: image.len(), borrow: PhantomData }
    }

    /// `len` pixels from `first` on, or none if the image is not wanted.
    ///
    /// # Safety
    /// No other span that is alive overlaps it.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn span(&self, first: u32, len: u32) -> &mut [T] {
        if self.len == 0 {
            return &mut [];
        }
        assert!(first as usize + len as usize <= self.len);
        // SAFETY: it lies within the borrowed image, and the caller has it alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(first as usize), len as usize) }
    }
}

macro_rules! canvases {
    ($($name:ident: $element:ty, $flag:ident;)*) => {
        pub struct Canvases<'a> {
            $(pub $name: Canvas<'a, $element>,)*
        }

        impl<'a> Canvases<'a> {
            /// One view's part of the `targets`.
            pub fn new(targets: &'a mut Targets, plan: &Plan) -> Self {
                let pixels = plan.first_pixel..plan.first_pixel + plan.size.pixels();
                Self { $($name: Canvas::new(targets.$name.on_host().get_mut(pixels.clone()).unwrap_or_default()),)* }
            }
        }
    };
}

with_each_image!(canvases);
