//! Images that many threads write at once, each in its own bins.

use std::marker::PhantomData;

use lanepipe_shading::Rgba;

use crate::Images;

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

pub struct Canvases<'a> {
    pub color: Canvas<'a, u32>,
    pub linear: Canvas<'a, Rgba>,
    pub ids: Canvas<'a, u32>,
    pub depth: Canvas<'a, f32>,
    pub barycentrics: Canvas<'a, [f32; 2]>,
    pub overdraw: Canvas<'a, u32>,
    pub tile_load: Canvas<'a, u32>,
}

impl<'a> Canvases<'a> {
    pub fn new(images: &'a mut Images) -> Self {
        Self {
            color: Canvas::new(&mut images.color),
            linear: Canvas::new(&mut images.linear),
            ids: Canvas::new(&mut images.ids),
            depth: Canvas::new(&mut images.depth),
            barycentrics: Canvas::new(&mut images.barycentrics),
            overdraw: Canvas::new(&mut images.overdraw),
            tile_load: Canvas::new(&mut images.tile_load),
        }
    }
}
