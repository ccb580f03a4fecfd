//! The kernels against the cpu, with little memory, and from one run to the next.

use glam::Vec3;
use lanepipe_device::conformance::{Effort, assert_clean_on_emu};
use lanepipe_device::{Device, EmuOptions, Gpu, profile};
use lanepipe_scenes::{DeviceScene, Scene, Tables};
use lanepipe_voxel::conformance::{CASES, soup};
use lanepipe_voxel::{FragmentCount, Grid, Mode, TriangleId, Voxelizer};

use crate::shapes::{all_voxels, ball, scene_of, unit_voxels};
use crate::{emu, voxelize, voxelize_on};

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_voxel_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}

#[test]
fn the_kernels_give_the_cpus_bits_and_break_no_rule() {
    assert_clean_on_emu(CASES, Effort::Quick);
}

#[test]
fn the_default_pipeline_uses_lane_masks_permutes_and_both_kinds_of_load() {
    let device = Device::Gpu(Gpu::emu_with(EmuOptions::default().counters(true)));
    let scene = Scene::load("builtin:cornell").unwrap();
    let grid = Grid::around(scene.bounds(), [64; 3]).unwrap();
    let (_, profile) =
        profile::record(&device, || voxelize_on(&device, &scene, &grid, Mode::Conservative))
            .unwrap();
    for name in ["lanemask", "prmt", "ld.global.cg", "ld.global.nc"] {
        assert!(
            profile.counters.iter().any(|(counter, count)| counter.contains(name) && count > 0),
            "{name}"
        );
    }
}

#[test]
fn slabs_change_nothing() {
    let grid = Grid::new([0.0; 3], [1.0; 3], [300, 64, 90]).unwrap();
    let scene = soup(11, 130).unwrap();
    let tables = Tables::new(&scene).unwrap();
    let with_memory = |kibibytes: usize| {
        Voxelizer::new(&Device::Gpu(Gpu::emu_with(EmuOptions::default().memory(kibibytes << 10))))
            .unwrap()
    };
    let mut cpu = Voxelizer::new(&Device::Cpu).unwrap();
    for mode in [Mode::Conservative, Mode::Thin, Mode::Solid] {
        let mut small = with_memory(200);
        let whole = small.occupancy_on_device(&tables, &grid, mode);
        assert!(whole.unwrap_err().to_string().contains("out of memory"));
        assert_eq!(
            small.occupancy(&tables, &grid, mode).unwrap(),
            cpu.occupancy(&tables, &grid, mode).unwrap()
        );
    }

    let mut small = with_memory(900);
    assert!(small.values_on_device(&tables, &grid, Mode::Thin, &TriangleId).is_err());
    let [found, expected] = [&mut small, &mut cpu]
        .map(|it| it.values(&tables, &grid, Mode::Thin, &TriangleId).unwrap());
    assert!(expected.iter().all(|(voxel, id)| found.get(voxel) == Some(id)));
    let [found, expected] = [&mut small, &mut cpu]
        .map(|it| it.fragments(&tables, &grid, Mode::Thin, &TriangleId).unwrap());
    assert!(found == expected);

    let refusal = with_memory(30).occupancy(&tables, &grid, Mode::Thin).unwrap_err();
    assert!(refusal.to_string().contains("out of memory"));
}

#[test]
fn a_crowded_tile_outgrows_its_queue_and_loses_nothing() {
    let triangles: Vec<_> =
        ball(5).iter().map(|corners| corners.map(|at| at * 3.0 + 8.0)).collect();
    let (scene, grid) = (scene_of(&triangles), unit_voxels([16; 3]));
    let tables = Tables::new(&scene).unwrap();
    let [cpu, emu] = [Device::Cpu, emu()].map(|device| {
        Voxelizer::new(&device)
            .unwrap()
            .values(&tables, &grid, Mode::Conservative, &FragmentCount)
            .unwrap()
    });
    assert!(cpu.values().iter().sum::<u32>() as usize > triangles.len());
    assert_eq!(cpu.values(), emu.values());
    assert_eq!(cpu.occupancy(), &voxelize(&scene, &grid, Mode::Conservative));
}

#[test]
fn a_watchdog_spreads_a_crowded_tile_over_launches_and_changes_nothing() {
    let triangles: Vec<_> =
        ball(5).iter().map(|corners| corners.map(|at| at * 14.0 + 16.0)).collect();
    let (scene, grid) = (scene_of(&triangles), unit_voxels([32; 3]));
    let device =
        Device::Gpu(Gpu::emu_with(EmuOptions::default().checks(true)).with_launch_budget(1 << 20));
    let work = || voxelize_on(&device, &scene, &grid, Mode::Solid);
    let (solid, profile) = profile::record(&device, work).unwrap();
    assert_eq!(solid, voxelize(&scene, &grid, Mode::Solid));
    assert!(profile.kernels.iter().filter(|it| it.name == "voxel_fill_crossed").count() > 4);

    let tables = Tables::new(&scene).unwrap();
    let [cpu, emu] = [Device::Cpu, device].map(|device| {
        Voxelizer::new(&device).unwrap().values(&tables, &grid, Mode::Thin, &TriangleId).unwrap()
    });
    assert_eq!(cpu.values(), emu.values());
}

#[test]
fn a_moving_mesh_stays_on_the_device_and_allocates_once() {
    let (gpu, grid) = (Gpu::emu(), unit_voxels([70, 40, 40]));
    let ball = scene_of(&ball(1));
    let moved = |step: u32| -> Vec<Vec3> {
        ball.positions()
            .iter()
            .map(|at| at * 14.0 + Vec3::new(16.0 + 17.3 * step as f32, 20.0, 20.0))
            .collect()
    };
    let mut scene =
        DeviceScene::new(&gpu, &Tables::from_slices(&moved(0), ball.triangles()).unwrap()).unwrap();
    for mode in [Mode::Thin, Mode::Solid] {
        let [mut on_emu, mut on_cpu] =
            [Device::Gpu(gpu.clone()), Device::Cpu].map(|it| Voxelizer::new(&it).unwrap());
        let mut free = Vec::new();
        for step in 0..3 {
            let positions = moved(step);
            scene.set_geometry(&positions, ball.triangles()).unwrap();
            let tables = Tables::from_slices(&positions, ball.triangles()).unwrap();
            let fresh = on_cpu.occupancy(&tables, &grid, mode).unwrap();
            let views = [
                on_emu.occupancy_on_device(&scene, &grid, mode),
                on_cpu.occupancy_on_device(&tables, &grid, mode),
            ];
            for view in views.map(Result::unwrap) {
                assert!(all_voxels(&grid).all(|voxel| view.get(voxel) == fresh.get(voxel)));
            }
            free.push(gpu.free_memory().unwrap());
        }
        assert_eq!(free, [free[0]; 3]);
        assert!(
            on_cpu
                .occupancy(&scene, &grid, mode)
                .unwrap_err()
                .to_string()
                .contains("another device")
        );
    }
}
