//! Measures a mesh that never enters the device's memory: the kernel reads it across the bus.
//!
//! That suits data that is read once, or is too large for the card.

use lanepipe_intrinsics::float::sqrt;
use lanepipe_intrinsics::{Atomic, ReadOnly, kernel, lane, thread, warp};

/// Three corners.
pub type Triangle = [[f32; 3]; 3];

#[repr(C)]
struct Measure<'a> {
    triangles: ReadOnly<'a, Triangle>,
    area: Atomic<'a, f32>,
}

kernel! { fn measure_mesh(Measure<'a>) = measure, threads = 128 }

#[inline(always)]
fn measure(Measure { triangles, area }: &Measure) {
    let mut own = 0.0;
    for index in thread::grid_stride(triangles.len()) {
        let [a, b, c] = triangles.load(index);
        let cross =
            |i: usize, j: usize| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]);
        let (x, y, z) = (cross(1, 2), cross(2, 0), cross(0, 1));
        own += sqrt(x * x + y * y + z * z) / 2.0;
    }
    let of_warp = warp::reduce(own, |a, b| a + b);
    if lane::id() == 0 {
        area.fetch_add(0, of_warp);
    }
}

/// The area of `count` triangles. Its last bits depend on the order of the atomic sums.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(
    gpu: &lanepipe_device::Gpu,
    count: usize,
    triangle: impl Fn(usize) -> Triangle,
) -> lanepipe_device::Result<f32> {
    let (mut mesh, mut area) = (gpu.pinned(count)?, gpu.zeroed(1)?);
    mesh.as_mut_slice()?.iter_mut().enumerate().for_each(|(index, place)| *place = triangle(index));
    gpu.launch_persistent(
        measure_mesh(),
        &Measure { triangles: mesh.view(), area: area.view_mut() },
    )?;
    area.get(0)
}
