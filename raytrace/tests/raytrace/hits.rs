//! Hits are those of brute force, bit for bit. A failure names the trial that repeats it.

use lanepipe_device::conformance::same;
use lanepipe_device::{Device, EmuOptions, Gpu, profile};
use lanepipe_raytrace::conformance::{self, COHERENCES, brute_force, check, launch, trials};
use lanepipe_raytrace::{Builder, Bvh, Hit, HitFilter, Opaque, Ray};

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

/// Every tenth ray becomes many from its origin, which fill the streams of all octants.
fn sprayed(mut trial: trials::Trial) -> trials::Trial {
    let mut random = trials::Random::new(2);
    let spray = |ray: &Ray| {
        let length = ray.direction.abs().max_element();
        Vec::from_iter((0..300).map(|number| {
            let bend = random.point() * length * [0.0, 1e-3, 0.2, 2.0][number % 4];
            Ray { direction: ray.direction + bend, tmin: ray.tmin * random.unit(), ..*ray }
        }))
    };
    trial.rays = trial.rays.iter().step_by(10).take(16).flat_map(spray).collect();
    trial.rays.extend(trials::invalid_rays());
    trial
}

#[test]
fn streams_give_the_hits_of_brute_force() {
    let all =
        [trials::soup(4, 700), trials::grazing(4, 400), trials::lattice(), trials::nested(300)];
    for trial in all.into_iter().chain(trials::hostile(300)) {
        check(&Device::Cpu, &sprayed(trial)).unwrap();
    }
}

#[test]
fn a_filter_is_told_each_rays_place_in_the_callers_array() {
    struct Sieve;
    impl HitFilter for Sieve {
        fn accept(&self, ray: u32, triangle: u32, _: f32, _: f32) -> bool {
            (ray + triangle).is_multiple_of(3)
        }
    }
    for size in [60, 700] {
        let (scene, mut rays) = (trials::soup(7, size).scene, sprayed(trials::soup(7, 700)).rays);
        // After the streams come packets, and then lone rays.
        rays.truncate(rays.len() / 16 * 16);
        let lone = trials::soup(7, 700).rays;
        rays.extend(lone.iter().flat_map(|&ray| [ray; 16]).take(4800).chain(lone.clone()));
        let Bvh::Cpu(bvh) = Bvh::build(&Device::Cpu, &scene, Builder::Sah).unwrap() else {
            unreachable!()
        };
        let (expected, mut hits) =
            (brute_force(&scene, &rays, &Sieve), vec![Hit::MISS; rays.len()]);
        assert!(expected[4096..].iter().any(|hit| hit.is_hit()));
        bvh.query(&rays, &mut hits, &Sieve);
        same("hits", &expected, &hits).unwrap();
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
