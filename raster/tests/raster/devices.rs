//! The conformance suite on the emulator, one test for each case.

use lanepipe_device::conformance::{Effort, assert_on_emu};
use lanepipe_raster::conformance::CASES;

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
    extreme_sizes_agree: Quick,
    high_ids_are_exact: Quick,
    colors_agree: Quick,
    transparency_agrees: Full,
}

#[test]
fn the_committed_ptx_is_current() {
    assert!(lanepipe_raster_kernels::MODULE.is_current(), "run `cargo xtask ptx`");
}
