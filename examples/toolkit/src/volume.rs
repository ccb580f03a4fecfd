//! One kernel writes a ring of fog through a 3D surface, and another looks through it with the
//! texture unit's trilinear filter.

use lanepipe_intrinsics::float::{max, sqrt};
use lanepipe_intrinsics::texture::{Surface, Texture};
use lanepipe_intrinsics::{Global, kernel, thread};

const SIDE: u32 = 16;
/// The picture's columns.
pub const WIDTH: u32 = 64;
const HEIGHT: u32 = 24;
const STEPS: u32 = 32;

kernel! { fn make_fog(Surface<'a, f32>) = fill, threads = 256 }

#[inline(always)]
fn fill(fog: &Surface<f32>) {
    let index = thread::global_index();
    let texel = [index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE];
    let [x, y, z] = texel.map(|at| (at as f32 + 0.5) / SIDE as f32 - 0.5);
    let from_ring = sqrt(x * x + y * y) - 0.3;
    fog.store(texel, max(1.0 - sqrt(from_ring * from_ring + z * z) / 0.16, 0.0));
}

#[repr(C)]
struct Look<'a> {
    fog: Texture<'a, f32, 3>,
    opacity: Global<'a, f32>,
}

kernel! { fn look_through_fog(Look<'a>) = march, threads = 64 }

#[inline(always)]
fn march(Look { fog, opacity }: &Look) {
    let pixel = thread::global_index();
    let along = |index: u32, count: u32| (index as f32 + 0.5) / count as f32;
    let (x, y) = (along(pixel % WIDTH, WIDTH), along(pixel / WIDTH, HEIGHT));
    let mut clear = 1.0;
    for step in 0..STEPS {
        clear *= 1.0 - 0.4 * fog.sample([x, y, along(step, STEPS)]);
    }
    opacity.store(pixel, 1.0 - clear);
}

/// Each pixel's opacity, row by row.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &lanepipe_device::Gpu) -> lanepipe_device::Result<Vec<f32>> {
    use lanepipe_intrinsics::texture::{Edge, Filter};
    let mut fog = gpu.image([SIDE; 3], Filter::Linear, Edge::Zero)?;
    gpu.launch_for(make_fog(), SIDE.pow(3), &fog.surface())?;
    let mut opacity = gpu.alloc((WIDTH * HEIGHT) as usize)?;
    let job = Look { fog: fog.texture(), opacity: opacity.view_mut() };
    gpu.launch_for(look_through_fog(), WIDTH * HEIGHT, &job)?;
    opacity.read()
}
