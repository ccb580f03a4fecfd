//! `explain`

use crate::fixtures::{WEDGE, with_wedge};
use crate::sandbox::Sandbox;

const FRONT: &str = "--size 4x4 --eye 0,0,2 --target 0,0,0 --fov 90";

#[track_caller]
fn says(sandbox: &Sandbox, arguments: &str, parts: &[&str]) {
    let text = sandbox.succeeds(&format!("explain {arguments}")).stdout;
    let flowing = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(flowing.contains(part), "{part:?} is not in\n{text}"));
}

#[test]
fn a_pixel_is_followed_through_every_stage() {
    let sandbox = Sandbox::new();
    // The first has no area, and the last lies in front of the second.
    sandbox.write(
        "three.obj",
        WEDGE.replace("f 1 2 3", "v -1 -1 1\nv 1.1 -1 1\nv -1 1.1 1\nf 1 1 2\nf 1 2 3\nf 4 5 6"),
    );
    says(
        &sandbox,
        &format!("three.obj {FRONT} --pixel 1,2"),
        &[
            "triangle 2 at distance 1",
            "-512, 512 = pixel 0.000, 4.000",
            "survive whole is 0x00000006, and 1 of them lie in lower lanes",
            "The warp's slots begin at 0, so it gets slot 1.",
            "to bin 0,0",
            "10 centres in the tile at 0,0: 0x000000000f070301",
            "is the first",
            "beats 1",
            "The cpu agrees.",
        ],
    );
}

#[test]
fn misses_clipped_triangles_rays_and_voxels_are_explained() {
    let sandbox = with_wedge();
    says(
        &sandbox,
        &format!("wedge.obj {FRONT} --pixel 3,0"),
        &["no triangle", "1 miss its centre"],
    );
    says(&sandbox, "builtin:clipping:60 --size 64x48 --pixel 35,30", &["A clipped piece", "Fine"]);
    says(
        &sandbox,
        &format!("wedge.obj {FRONT} --pixel 1,2 --ray"),
        &["node 0", "triangle 0: the best so far, t = 2"],
    );
    says(&sandbox, "wedge.obj --ray=9,9,1,0,0,0,-1,inf", &["no hit", "tests 0 of the 1 triangles"]);
    says(
        &sandbox,
        "wedge.obj --grid 65 --voxel 3,3,32",
        &["voxel 3,3,32: set", "Triangle 0 is drawn into the tile"],
    );
    sandbox.refuses(&format!("explain wedge.obj {FRONT} --pixel 4,0"), 1, &["--pixel", "4x4"]);
    sandbox.refuses("explain wedge.obj --grid 8 --voxel 8,0,0", 1, &["8x8x8"]);
    sandbox.refuses("explain wedge.obj", 2, &["--pixel"]);
}

#[test]
fn a_name_stays_text_in_the_slide() {
    let sandbox = Sandbox::new();
    sandbox.write("R&D.obj", WEDGE);
    sandbox.succeeds(&format!("explain R&D.obj {FRONT} --pixel 1,2 --svg a.svg"));
    assert!(String::from_utf8(sandbox.read("a.svg")).unwrap().contains("R&amp;D.obj"));
}
