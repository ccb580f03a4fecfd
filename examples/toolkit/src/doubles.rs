//! Double precision: pi as the half perimeter of polygons with ever more sides, after Archimedes.
//!
//! `f64` is as exact on a GPU as on the host. Outside the data centre's cards it is far slower than `f32`.

use lanepipe_intrinsics::float::{fma64, sqrt64};
use lanepipe_intrinsics::{Global, kernel, thread};

kernel! { fn double_polygons(Global<'a, f64>) = estimate, threads = 32 }

#[inline(always)]
fn estimate(estimates: &Global<f64>) {
    let (mut side, mut half_count) = (1.0, 3.0);
    for _ in 0..thread::index() {
        side /= sqrt64(2.0 + sqrt64(fma64(-side, side, 4.0)));
        half_count *= 2.0;
    }
    estimates.store(thread::index(), side * half_count);
}

/// The estimates from 6 sides, 12, 24 and so on.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &lanepipe_device::Gpu) -> lanepipe_device::Result<Vec<f64>> {
    let mut estimates = gpu.alloc(32)?;
    gpu.launch(double_polygons(), 1, &estimates.view_mut())?;
    estimates.read()
}
