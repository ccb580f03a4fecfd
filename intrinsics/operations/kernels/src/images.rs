//! Textures and surfaces.

use lanepipe_intrinsics::texture::{Surface, Texture};
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};

#[repr(C)]
pub struct Writing<'a> {
    pub densities: Surface<'a, f32>,
    pub colors: Surface<'a, [f32; 4]>,
    /// The texels of both, x fastest. A density is a colour's first channel.
    pub texels: ReadOnly<'a, [f32; 4]>,
}

kernel! { pub fn write_surfaces(Writing<'a>) = write, threads = 64 }

#[inline(always)]
fn write(Writing { densities, colors, texels }: &Writing) {
    let [width, height, _] = densities.size().map(|side| side.max(1));
    for index in thread::grid_stride(texels.len()) {
        let at = [index % width, index / width % height, index / width / height];
        densities.store(at, texels.load(index)[0]);
        colors.store(at, texels.load(index));
    }
}

#[repr(C)]
pub struct Sampling<'a> {
    pub picture: Texture<'a, [u8; 4], 2>,
    pub densities: Texture<'a, f32, 3>,
    pub colors: Texture<'a, [f32; 4], 3>,
    pub points: ReadOnly<'a, [f32; 3]>,
    pub samples: Global<'a, [f32; 9]>,
}

kernel! { pub fn sample_textures(Sampling<'a>) = sample, threads = 64 }

#[inline(always)]
fn sample(job: &Sampling) {
    for index in thread::grid_stride(job.points.len()) {
        let point = job.points.load(index);
        let [a, b, c, d] = job.picture.sample([point[0], point[1]]);
        let [e, f, g, h] = job.colors.sample(point);
        job.samples.store(index, [a, b, c, d, e, f, g, h, job.densities.sample(point)]);
    }
}
