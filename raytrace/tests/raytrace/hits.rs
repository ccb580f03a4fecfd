//! Hits are those of brute force, bit for bit. A failure names the trial that repeats it.

use lanepipe_device::conformance::same;
use lanepipe_device::{Device, EmuOptions, Gpu, profile};
use lanepipe_raytrace::conformance::{self, COHERENCES, brute_force, check, launch, trials};
use lanepipe_raytrace::{Builder, Bvh, Hit, Opaque, Ray};

use crate::devices;

/// The emulator is slower, so it gets fewer seeds.
fn seeds(device: &Device) -> std::ops::Range<u32> {
    10..if device.gpu().is_some() { 16 } else { 50 }
}

#[test]
fn soups_give_the_hits_of_brute_force() {
    for device in devices() {
        seeds(&device).for_each(|seed| check(&device, &trials::soup(seed, 700)).unwrap());
    }
}

#[test]
fn overlapping_surfaces_at_grazing_angles_give_the_hits_of_brute_force() {
    for device in devices() {
        seeds(&device).for_each(|seed| check(&device, &trials::grazing(seed, 400)).unwrap());
    }
}

#[test]
fn packets_give_the_hits_of_brute_force() {
    let all = [trials::soup(3, 700), trials::grazing(3, 400), trials::lattice()];
    for mut trial in all.into_iter().chain(trials::hostile(500)) {
        // Each ray leads a fan or a beam, from a few ulps wide to a twentieth of its length.
        let mut random = trials::Random::new(1);
        let fan = |(number, ray): (usize, &Ray)| {
            let width = [2e-7, 1e-4, 0.025][number % 3] * ray.direction.abs().max_element();
            let bend = |lane: u8| random.point() * width * f32::from(lane.min(1));
            let bent = |by| match number % 2 {
                0 => Ray { direction: ray.direction + by, ..*ray },
                _ => Ray { origin: ray.origin + by, ..*ray },
            };
            Vec::from_iter((0..16).map(bend).map(bent))
        };
        trial.rays = trial.rays.iter().take(600).enumerate().flat_map(fan).collect();
        check(&Device::Cpu, &trial).unwrap();
    }
}

#[test]
fn streams_through_few_triangles_give_the_hits_of_brute_force() {
    for (seed, make) in (0..24).zip([trials::soup, trials::grazing].into_iter().cycle()) {
        // A larger trial of one seed lies in the same place.
        let (mut trial, more) = (make(seed, 64), make(seed, 900));
        trial.rays.extend(more.rays.into_iter().chain(trials::invalid_rays()));
        check(&Device::Cpu, &trial).unwrap();
    }
    let mut lattice = trials::lattice();
    let squares = lattice.scene.triangles()[..64].to_vec();
    lattice.scene =
        lanepipe_scenes::Scene::new(lattice.scene.positions().to_vec(), squares).unwrap();
    check(&Device::Cpu, &lattice).unwrap();
}

#[test]
fn trees_built_by_several_threads_give_the_hits_of_brute_force() {
    let mut trial = trials::soup(5, 70_000);
    trial.rays.truncate(200);
    check(&Device::Cpu, &trial).unwrap();
}

#[test]
fn hostile_scenes_give_the_hits_of_brute_force() {
    for device in devices() {
        check(&device, &trials::lattice()).unwrap();
        trials::hostile(3000).iter().for_each(|trial| check(&device, trial).unwrap());
    }
}

#[test]
fn no_ray_escapes_a_closed_mesh() {
    conformance::watertight(&Device::Cpu, 20_000).unwrap();
}

#[test]
fn a_refitted_tree_gives_the_hits_of_brute_force() {
    conformance::refit(&Device::Cpu, 2000).unwrap();
}

#[test]
fn a_watchdog_splits_a_batch_of_rays_and_loses_none() {
    let (trial, device) = (trials::soup(6, 700), Gpu::emu().with_launch_budget(1 << 12).into());
    let rays = trial.rays.repeat(20);
    let expected = brute_force(&trial.scene, &rays, &Opaque);
    let Bvh::Gpu(bvh) = Bvh::build(&device, &trial.scene, Builder::Sah).unwrap() else {
        unreachable!()
    };
    for coherence in COHERENCES {
        let trace = || launch::<Hit>(&bvh, coherence, &rays).unwrap();
        let (hits, profile) = profile::record(&device, trace).unwrap();
        assert!(profile.kernels.len() > 1, "{coherence:?}");
        same("hits", &expected, &hits).unwrap();
    }
}

#[test]
fn deep_trees_overflow_the_shared_stack_and_lose_no_hit() {
    let device = Gpu::emu_with(EmuOptions::default().counters(true).checks(true)).into();
    let trial = trials::nested(3000);
    let expected = brute_force(&trial.scene, &trial.rays, &Opaque);
    let Bvh::Gpu(bvh) = Bvh::build(&device, &trial.scene, Builder::Sah).unwrap() else {
        unreachable!()
    };
    for coherence in COHERENCES {
        let trace = || launch::<Hit>(&bvh, coherence, &trial.rays).unwrap();
        let (hits, profile) = profile::record(&device, trace).unwrap();
        assert!(profile.counters.iter().any(|(name, _)| name == "stack spills"), "{coherence:?}");
        same("hits", &expected, &hits).unwrap();
    }
}
