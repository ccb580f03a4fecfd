//! Wide-BVH traversal.

use anyhow::{Result, ensure};
use glam::Vec3;
use lanepipe_explain::story::Story;
use lanepipe_raytrace::{Builder, Ray};
use lanepipe_scenes::Scene;

pub fn example() -> Result<Story> {
    let ray = Ray::new(Vec3::new(3.0, 2.0, 4.0), Vec3::new(-0.55, -0.35, -1.0));
    Ok(lanepipe_explain::ray("builtin:sphere", &Scene::load("builtin:sphere")?, Builder::Sah, ray)?)
}

/// A slot can hide another that differs from it along one axis, if it is on the side that the ray
/// comes from.
pub fn check(answer: fn(Vec3) -> [u32; 8]) -> Result<()> {
    for octant in 0..8 {
        let direction =
            Vec3::from([0, 1, 2].map(|axis| if octant >> axis & 1 == 0 { 1.0 } else { -1.0 }));
        let order = answer(direction);
        let place = |slot: u32| order.iter().position(|&it| it == slot);
        for (slot, axis) in (0..8).flat_map(|slot| [(slot, 0), (slot, 1), (slot, 2)]) {
            ensure!(place(slot).is_some(), "{order:?} leaves out slot {slot}");
            let (behind, is_in_front) =
                (slot ^ 1 << axis, (slot >> axis & 1 == 0) == (direction[axis] > 0.0));
            ensure!(
                !is_in_front || place(slot) < place(behind),
                "along {direction}, slot {slot} can hide slot {behind}, but {order:?} visits it later"
            );
        }
    }
    Ok(())
}
