//! A GPU's point queries against the CPU's.

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_device::conformance::{Effort, Failure, same};
use lanepipe_device::{Device, Gpu, Result};
use lanepipe_scenes::{Geometry, Scene, hostile_instances};

use super::PointBvh;
use crate::Nearest;
use crate::conformance::trials::{self, Random};

pub(crate) fn flat(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let size = effort.pick(200, 5000);
    let mut all = [trials::soup(1, size), trials::lattice(), trials::closed(1, 1e-12, 0)]
        .into_iter()
        .chain(trials::hostile(size));
    all.try_for_each(|trial| compare_points(gpu, &trial.name, &trial.scene, effort.pick(100, 2000)))
}

pub(crate) fn instanced(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    compare_points(
        gpu,
        "instances",
        &hostile_instances(1, effort.pick(24, 300))?,
        effort.pick(200, 5000),
    )
}

/// `count` points in and around a scene, of which some lie on it and some are not finite.
pub fn points_around(scene: &Scene, count: u32) -> Vec<Vec3> {
    let (mut random, mesh, bounds) = (Random::new(count), scene.mesh(), scene.bounds());
    let point =
        |number: u32| match number.checked_rem(mesh.triangle_count()).map(|id| mesh.corners(id)) {
            Some([a, ..]) if number.is_multiple_of(8) => a,
            Some([a, b, c]) if number % 8 == 1 => {
                (a + b + c) / 3.0 + (b - a).length() * 0.01 * random.point()
            }
            _ => bounds.center() + (bounds.max - bounds.min).max_element() * 0.6 * random.point(),
        };
    (0..count).map(point).chain([Vec3::NAN, Vec3::INFINITY, Vec3::MAX]).collect()
}

/// Checks that `gpu` answers every question as the CPU does.
pub fn compare_points(gpu: &Gpu, name: &str, scene: &Scene, count: u32) -> Result<(), Failure> {
    fn agree<A: Pod + std::fmt::Debug>(
        what: String,
        trees: &[PointBvh; 2],
        len: usize,
        ask: impl Fn(&PointBvh, &mut [A]) -> Result<()>,
    ) -> Result<(), Failure> {
        let (mut expected, mut found) = (vec![A::zeroed(); len], vec![A::zeroed(); len]);
        ask(&trees[0], &mut expected)?;
        ask(&trees[1], &mut found)?;
        same(&what, &expected, &found)
    }
    let (geometry, points) = (Geometry::bare(scene), &points_around(scene, count));
    let trees =
        [PointBvh::on(&Device::Cpu, &geometry)?, PointBvh::on(&gpu.clone().into(), &geometry)?];
    let (radius, len) =
        ((scene.bounds().max - scene.bounds().min).max_element() / 8.0, points.len());
    agree::<Nearest>(format!("closest points of {name}"), &trees, len, |it, out| {
        it.closest(points, radius, out)
    })?;
    agree::<f32>(format!("winding numbers of {name}"), &trees, len, |it, out| {
        it.winding_numbers(points, out)
    })?;
    agree::<u8>(format!("points inside {name}"), &trees, len, |it, out| it.contains(points, out))?;
    agree::<f32>(format!("signed distances of {name}"), &trees, len, |it, out| {
        it.signed_distances(points, out)
    })
}
