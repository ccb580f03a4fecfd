//! Images that the texture units filter, and surfaces that write them.

use bytemuck::Pod;

use crate::{Global, ReadOnly};

/// How the texels around a point are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Filter {
    /// The one that holds the point.
    Nearest,
    /// The nearest four or eight, with weights in steps of 1/256.
    Linear,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Edge {
    /// Copies of it.
    Repeat,
    /// Its outermost texels.
    Clamp,
    /// Mirror images of it.
    Mirror,
    /// Zeros.
    Zero,
}

#[allow(missing_docs)] // Only `lanepipe-device` may look inside.
mod sealed {
    pub trait Channels: Sized {
        type Sample;
        /// Whether a channel is a byte, and not an `f32`.
        const IS_BYTES: bool;
        fn channels(self) -> [f32; 4];
        fn sample(channels: [f32; 4]) -> Self::Sample;
    }
}
#[doc(hidden)]
pub use sealed::Channels;

/// What an image holds: `f32`, which is sampled as an `f32`, or `[f32; 4]` or `[u8; 4]`, which are
/// sampled as `[f32; 4]`. A byte of 255 is 1.0.
pub trait Texel: Pod + Channels {}

macro_rules! texel {
    ($texel:ty => $sample:ty, $is_bytes:literal, $channels:expr, $narrow:expr) => {
        impl Texel for $texel {}
        impl Channels for $texel {
            type Sample = $sample;
            const IS_BYTES: bool = $is_bytes;
            #[inline(always)]
            fn channels(self) -> [f32; 4] {
                $channels(self)
            }
            #[inline(always)]
            fn sample(channels: [f32; 4]) -> $sample {
                $narrow(channels)
            }
        }
    };
}

texel!(f32 => f32, false, (|x| [x, 0.0, 0.0, 0.0]), (|channels: [f32; 4]| channels[0]));
texel!([f32; 4] => [f32; 4], false, core::convert::identity, core::convert::identity);
texel!([u8; 4] => [f32; 4], true, (|bytes: [u8; 4]| bytes.map(|byte| f32::from(byte) / 255.0)), core::convert::identity);

/// An image of `N` dimensions, 2 or 3, that nothing writes during the launch.
/// `lanepipe_device::Image` makes one, and has an example.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Texture<'a, T, const N: usize> {
    /// The driver's texture object. The other fields serve the host model.
    handle: u64,
    texels: ReadOnly<'a, T>,
    size: [u32; N],
    filter: Filter,
    edge: Edge,
}

impl<'a, T: Texel, const N: usize> Texture<'a, T, N> {
    #[doc(hidden)]
    pub fn new(
        handle: u64,
        texels: ReadOnly<'a, T>,
        size: [u32; N],
        filter: Filter,
        edge: Edge,
    ) -> Self {
        Self { handle, texels, size, filter, edge }
    }

    /// Its texels along each axis.
    #[inline(always)]
    pub fn size(self) -> [u32; N] {
        self.size
    }

    /// `tex`: the filtered value at `point`. The image spans 0 to 1 along each axis.
    ///
    /// The hardware's rounding is not specified. The model may differ from it by 1/256 of the
    /// difference between neighbouring texels for each axis, or take the other texel at a border.
    #[inline(always)]
    #[track_caller]
    pub fn sample(self, point: [f32; N]) -> T::Sample {
        const { assert!(N == 2 || N == 3, "a texture has 2 or 3 dimensions") };
        T::sample(either! {
            gpu: {
                let (r, g, b, a);
                match point[..] {
                    [x, y] => core::arch::asm!(
                        "tex.2d.v4.f32.f32 {{{}, {}, {}, {}}}, [{}, {{{}, {}}}];",
                        out(reg32) r, out(reg32) g, out(reg32) b, out(reg32) a,
                        in(reg64) self.handle, in(reg32) x, in(reg32) y,
                        options(pure, nomem, nostack)
                    ),
                    _ => core::arch::asm!(
                        "tex.3d.v4.f32.f32 {{{}, {}, {}, {}}}, [{}, {{{}, {}, {z}, {z}}}];",
                        out(reg32) r, out(reg32) g, out(reg32) b, out(reg32) a,
                        in(reg64) self.handle, in(reg32) point[0], in(reg32) point[1],
                        z = in(reg32) point[N - 1], options(pure, nomem, nostack)
                    ),
                }
                [r, g, b, a]
            },
            host: self.filtered(point),
        })
    }
}

#[cfg(not(target_arch = "nvptx64"))]
impl<T: Texel, const N: usize> Texture<'_, T, N> {
    #[track_caller]
    fn filtered(self, point: [f32; N]) -> [f32; 4] {
        crate::probe::count("tex:lanes", 1);
        let in_texels = |axis: usize| f64::from(point[axis]) * f64::from(self.size[axis]);
        if self.filter == Filter::Nearest {
            return self.texel(core::array::from_fn(|axis| in_texels(axis).floor() as i64));
        }
        // From the centre of texel 0, with 8 fractional bits.
        let fixed: [i64; N] =
            core::array::from_fn(|axis| ((in_texels(axis) - 0.5) * 256.0).round() as i64);
        let mut sum = [0.0; 4];
        for corner in 0..1 << N {
            let step = |axis: usize| corner >> axis & 1;
            let weight = |axis| (256 * (1 - step(axis)) - (fixed[axis] & 255)).abs() as f32 / 256.0;
            let weight: f32 = (0..N).map(weight).product();
            if weight != 0.0 {
                let texel =
                    self.texel(core::array::from_fn(|axis| (fixed[axis] >> 8) + step(axis)));
                sum = core::array::from_fn(|channel| sum[channel] + weight * texel[channel]);
            }
        }
        sum
    }

    #[track_caller]
    fn texel(self, at: [i64; N]) -> [f32; 4] {
        let mut index = 0;
        for (at, size) in at.into_iter().zip(self.size.map(i64::from)).rev() {
            let folded = at.rem_euclid(2 * size);
            let inside = match self.edge {
                Edge::Repeat => folded % size,
                Edge::Mirror => folded.min(2 * size - 1 - folded),
                Edge::Zero if !(0..size).contains(&at) => return [0.0; 4],
                Edge::Zero | Edge::Clamp => at.clamp(0, size - 1),
            };
            index = index * size + inside;
        }
        self.texels.load(index as u32).channels()
    }
}

/// A 3D image that a kernel writes. Textures of it see the new texels from the next launch on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Surface<'a, T> {
    /// The driver's surface object. The other fields serve the host model.
    handle: u64,
    texels: Global<'a, T>,
    size: [u32; 3],
}

impl<'a, T: Texel> Surface<'a, T> {
    #[doc(hidden)]
    pub fn new(handle: u64, texels: Global<'a, T>, size: [u32; 3]) -> Self {
        Self { handle, texels, size }
    }

    /// Its texels along each axis.
    #[inline(always)]
    pub fn size(self) -> [u32; 3] {
        self.size
    }

    /// `sust.b.3d`: writes a texel. One outside the image ends the launch.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, [x, y, z]: [u32; 3], texel: T) {
        either! {
            gpu: {
                let mut words = [0u32; 4];
                bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&texel));
                let byte = x * size_of::<T>() as u32;
                match size_of::<T>() {
                    4 => core::arch::asm!(
                        "sust.b.3d.b32.trap [{}, {{{}, {}, {z}, {z}}}], {{{}}};",
                        in(reg64) self.handle, in(reg32) byte, in(reg32) y, in(reg32) words[0],
                        z = in(reg32) z, options(nostack)
                    ),
                    _ => core::arch::asm!(
                        "sust.b.3d.v4.b32.trap [{}, {{{}, {}, {z}, {z}}}], {{{}, {}, {}, {}}};",
                        in(reg64) self.handle, in(reg32) byte, in(reg32) y,
                        in(reg32) words[0], in(reg32) words[1], in(reg32) words[2], in(reg32) words[3],
                        z = in(reg32) z, options(nostack)
                    ),
                }
            },
            host: {
                let [width, height, depth] = self.size;
                if x >= width || y >= height || z >= depth {
                    crate::host::fault(format!("texel {x},{y},{z} lies outside a {width}x{height}x{depth} surface"));
                }
                self.texels.store((z * height + y) * width + x, texel);
            },
        }
    }
}
