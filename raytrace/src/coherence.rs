//! Whether a warp's rays are alike, which decides the traversal on a GPU.

use lanepipe_intrinsics::WARP_SIZE;

use crate::Ray;

/// How alike the neighbouring rays of a batch are. It changes the speed, and never a hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coherence {
    /// Runs of 32 rays go much the same way, as a camera's do. They take the binary traversal.
    Coherent,
    /// They scatter, as after a bounce. They take the 8-wide traversal.
    Incoherent,
}

/// The runs of rays that are looked at.
const SAMPLES: usize = 64;
/// How far rays that count as alike may part in direction, in radians, and in origin, as a share
/// of the scene's size.
const SPREAD: f32 = 0.05;

impl Coherence {
    /// Judges a batch by a sample, in a scene whose longest side is `size`.
    pub(crate) fn of(rays: &[Ray], size: f32) -> Self {
        let is_alike = |run: &[Ray]| {
            let heading = run[0].direction.normalize_or_zero();
            run.iter().all(|ray| {
                ray.direction.normalize_or_zero().abs_diff_eq(heading, SPREAD)
                    && ray.origin.abs_diff_eq(run[0].origin, SPREAD * size)
            })
        };
        let runs = rays.chunks(WARP_SIZE as usize);
        let stride = runs.len().div_ceil(SAMPLES).max(1);
        let sample = runs.step_by(stride);
        let sampled = sample.len();
        if 2 * sample.filter(|run| is_alike(run)).count() > sampled {
            Self::Coherent
        } else {
            Self::Incoherent
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    fn judge(ray: impl Fn(f32) -> Ray) -> Coherence {
        Coherence::of(&(0..5000).map(|i| ray(i as f32)).collect::<Vec<_>>(), 1.0)
    }

    #[test]
    fn only_rays_that_start_and_head_alike_are_coherent() {
        let scattered = |i: f32| Vec3::new(i.sin(), i.cos(), 0.5);
        assert_eq!(
            judge(|i| Ray::new(Vec3::ZERO, Vec3::new(i * 1e-3, 0.0, 1.0))),
            Coherence::Coherent
        );
        assert_eq!(judge(|i| Ray::new(Vec3::ZERO, scattered(i))), Coherence::Incoherent);
        assert_eq!(judge(|i| Ray::new(scattered(i), Vec3::Z)), Coherence::Incoherent);
    }
}
