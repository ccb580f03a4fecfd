//! Images for the texture units.

use lanepipe_intrinsics::texture::{Edge, Filter, Surface, Texel, Texture};

use crate::hardware::{Array, ArrayShape};
use crate::{Buffer, Error, Gpu, Result};

/// The most texels along an axis of a 2D and of a 3D image that every supported card allows.
const MAX_SIDE: [u32; 2] = [65536, 16384];

/// A 2D or 3D image on a device. Kernels sample it as a [`Texture`], and write a 3D one as a
/// [`Surface`].
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{lane, texture::{Edge, Filter}};
/// let gpu = Gpu::emu();
/// let mut image = gpu.image::<f32, 3>([32, 1, 1], Filter::Linear, Edge::Clamp)?;
/// let surface = image.surface();
/// gpu.sketch(1, 32, |()| surface.store([lane::id(), 0, 0], lane::id() as f32))?;
///
/// // Halfway between the centres of texels 15 and 16.
/// let texture = image.texture();
/// assert_eq!(gpu.sketch(1, 32, |()| texture.sample([0.5; 3]))?[0], 15.5);
/// # Ok::<(), lanepipe_device::Error>(())
/// ```
#[derive(Debug)]
pub struct Image<T, const N: usize> {
    size: [u32; N],
    shape: ArrayShape,
    /// Empty on a card.
    texels: Buffer<T>,
    array: Array,
}

impl Gpu {
    /// An image of `size` texels with arbitrary contents, to be sampled with `filter` and `edge`.
    pub fn image<T: Texel, const N: usize>(
        &self,
        size: [u32; N],
        filter: Filter,
        edge: Edge,
    ) -> Result<Image<T, N>> {
        const { assert!(N == 2 || N == 3, "an image has 2 or 3 dimensions") };
        let most = MAX_SIDE[N - 2];
        if !size.iter().all(|side| (1..=most).contains(side)) {
            return Err(Error::Invalid(format!(
                "a {N}D image has 1 to {most} texels along each axis, not {size:?}"
            )));
        }
        let shape = ArrayShape {
            size: std::array::from_fn(|axis| size.get(axis).map_or(0, |&side| side as usize)),
            texel_bytes: size_of::<T>(),
            is_bytes: T::IS_BYTES,
            filter,
            edge,
        };
        let (texels, array) = match self.backend.hardware() {
            Some(card) => (self.alloc(0)?, card.create_array(shape)?),
            None => (self.alloc(texel_count(size))?, Array::default()),
        };
        Ok(Image { size, shape, texels, array })
    }
}

impl<T: Texel, const N: usize> Image<T, N> {
    /// Its texels along each axis.
    pub fn size(&self) -> [u32; N] {
        self.size
    }

    /// Overwrites all texels. x runs fastest.
    pub fn write(&mut self, texels: &[T]) -> Result<()> {
        let (size, given) = (self.size, texels.len());
        if given != texel_count(size) {
            return Err(Error::Invalid(format!("{given} texels do not fill an image of {size:?}")));
        }
        match self.texels.gpu().backend.hardware() {
            // SAFETY: the length is checked, and an upload only reads.
            Some(card) => unsafe {
                card.copy_array(self.array, self.shape, texels.as_ptr().cast_mut().cast(), true)
            },
            None => self.texels.write(texels),
        }
    }

    /// Waits for earlier work, and copies all texels to the host.
    pub fn read(&self) -> Result<Vec<T>> {
        let Some(card) = self.texels.gpu().backend.hardware() else { return self.texels.read() };
        let mut texels = vec![T::zeroed(); texel_count(self.size)];
        // SAFETY: there is room for all texels.
        unsafe { card.copy_array(self.array, self.shape, texels.as_mut_ptr().cast(), false) }?;
        Ok(texels)
    }

    /// The image, for a kernel to sample.
    pub fn texture(&self) -> Texture<'_, T, N> {
        let ArrayShape { filter, edge, .. } = self.shape;
        Texture::new(self.array.texture, self.texels.view(), self.size, filter, edge)
    }
}

impl<T: Texel> Image<T, 3> {
    /// The image, for a kernel to write.
    pub fn surface(&mut self) -> Surface<'_, T> {
        Surface::new(self.array.surface, self.texels.view_mut(), self.size)
    }
}

impl<T, const N: usize> Drop for Image<T, N> {
    fn drop(&mut self) {
        if let Some(card) = self.texels.gpu().backend.hardware() {
            // SAFETY: `image` created it.
            unsafe { card.destroy_array(self.array) }
        }
    }
}

fn texel_count<const N: usize>(size: [u32; N]) -> usize {
    size.into_iter().fold(1, |count, side| count.saturating_mul(side as usize))
}
