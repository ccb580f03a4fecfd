//! The conformance suite on the emulator, one test for each case.

use lanepipe_device::conformance::{Effort, assert_clean_on_emu, assert_on_emu};
use lanepipe_device::{Device, Gpu, profile};
use lanepipe_raster::conformance::CASES;
use lanepipe_raster::{Options, Pipeline, Rasterizer, Transparency};
use lanepipe_scenes::{Camera, Scene, Size, Tables};

macro_rules! cases {
    ($($name:ident: $effort:ident,)*) => {
        const NAMES: [&str; CASES.len()] = [$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                let index = NAMES.iter().position(|&name| name == stringify!($name)).unwrap();
                assert_on_emu(&CASES[index..=index], Effort::$effort);
            }
        )*
    };
}

// `lanepipe verify` runs the largest inputs, with the release build's speed.
cases! {
    random_triangles_agree: Full,
    stress_scenes_agree: Quick,
    closed_meshes_have_no_cracks: Full,
    hostile_triangles_are_right: Full,
    tiny_queues_change_nothing: Full,
    extreme_sizes_and_two_strips_agree: Full,
    high_ids_are_exact: Full,
    colors_agree: Quick,
    transparency_agrees: Full,
    a_split_frame_agrees: Quick,
    instances_agree_with_their_expansion: Quick,
    finishes_agree: Quick,
}

#[test]
fn the_kernels_break_no_rule_in_a_shuffled_order() {
    assert_clean_on_emu(CASES, Effort::Quick);
}

#[test]
fn a_watchdog_splits_a_costly_frame_and_only_while_it_is_costly() {
    let (scene, size) = (Scene::load("builtin:huge:64").unwrap(), Size::new(48, 40).unwrap());
    let (tables, view) = (Tables::new(&scene).unwrap(), scene.camera().unwrap().view(size));
    let away = Camera::perspective([0.0, 0.0, 1e4].into(), [0.0, 0.0, 2e4].into(), 60.0, 1.0, 2.0);
    let away = away.unwrap().view(size);
    for (options, budget) in [
        (Options::default().pipeline(Pipeline::Hybrid), 1 << 15),
        (Options::default().pipeline(Pipeline::Binned), 1 << 15),
        (Options::default().transparency(Transparency::Blended), 1 << 19),
    ] {
        let device = Device::Gpu(Gpu::emu().with_launch_budget(budget));
        let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
        let mut draw = |view| {
            let work = || rasterizer.draw(view, &options).unwrap().color.clone();
            let (color, profile) = profile::record(&device, work).unwrap();
            (color, profile.kernels.iter().filter(|it| it.name == "raster_estimate_load").count())
        };
        let few = draw(&away).1;
        assert!(draw(&view).0 == crate::draw(&Device::Cpu, &scene, &view, options).color);
        assert!(draw(&view).1 > few, "{options:?}");
        assert_eq!((0..8).map(|_| draw(&away).1).last(), Some(few));
    }
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_raster_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}
