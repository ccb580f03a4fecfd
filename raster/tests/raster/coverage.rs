//! Coverage against a brute-force rasterizer in exact arithmetic.

use lanepipe_device::Device;
use lanepipe_raster::conformance::inputs::separate;
use lanepipe_raster::{Cull, NO_TRIANGLE, Options, Outputs, Pipeline};
use proptest::prelude::*;

use crate::{at, devices, draw, pixel_view, seeded};

/// In 1/256 pixel from the image's top left corner.
pub type Corners = [(i64, i64); 3];

/// The top-left rule, put another way: a sample on an edge counts if it is inside once it has
/// moved a little to the right, and far less down.
pub fn covers(corners: Corners, (x, y): (i64, i64)) -> bool {
    const FINE: i128 = 1 << 64;
    let sample = (i128::from(x) * FINE + (1 << 32), i128::from(y) * FINE + 1);
    let side = |edge: usize| {
        let [from, to] =
            [edge, (edge + 1) % 3].map(|i| (i128::from(corners[i].0), i128::from(corners[i].1)));
        ((to.0 - from.0) * (sample.1 - from.1 * FINE)
            - (to.1 - from.1) * (sample.0 - from.0 * FINE))
            .signum()
    };
    (side(0) + side(1) + side(2)).abs() == 3
}

/// Corners often fall on samples and on each other's rows, where the fill rule decides.
pub fn triangle() -> impl Strategy<Value = Corners> {
    let reach = prop_oneof![Just(300i64), Just(2000), Just(20_000), Just(500_000)];
    (0..25_000i64, 0..25_000i64, reach, prop_oneof![Just(1), Just(16), Just(128)]).prop_flat_map(
        |(x, y, reach, grid)| {
            let corner = (-reach..reach, -reach..reach)
                .prop_map(move |(dx, dy)| ((x + dx) / grid * grid, (y + dy) / grid * grid));
            [corner.clone(), corner.clone(), corner]
        },
    )
}

pub fn in_world(corners: Corners, distance: f32) -> [glam::Vec3; 3] {
    corners.map(|(x, y)| at(x as f32 / 256.0, y as f32 / 256.0, distance))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn coverage_and_visibility_are_exact(
        triangles in prop::collection::vec((triangle(), 0u8..=16), 1..60),
        (width, height) in (1u32..100, 1u32..100),
    ) {
        let scene = separate(triangles.iter().flat_map(|&(corners, distance)| in_world(corners, distance.into())).collect()).unwrap();
        let (mut ids, mut depth, mut overdraw) = (Vec::new(), Vec::new(), Vec::new());
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (i64::from(x), i64::from(y)))) {
            let covering = (0u32..).zip(&triangles).filter(|(_, (corners, _))| covers(*corners, (x * 256 + 128, y * 256 + 128)));
            let fragments: Vec<(u8, u32)> = covering.map(|(id, &(_, distance))| (distance, id)).collect();
            ids.push(fragments.iter().min().map_or(NO_TRIANGLE, |nearest| nearest.1));
            depth.push(fragments.iter().min().map_or(f32::INFINITY, |nearest| nearest.0.into()));
            overdraw.push(fragments.len() as u32);
        }
        let [cpu, emu] = devices();
        for (device, pipeline) in [(&cpu, Pipeline::Auto), (&emu, Pipeline::Binned), (&emu, Pipeline::Hybrid)] {
            let options = Options::default().pipeline(pipeline).outputs(Outputs::IDS | Outputs::DEPTH | Outputs::OVERDRAW);
            let images = draw(device, &scene, &pixel_view(width, height), options);
            prop_assert_eq!((&images.overdraw, &images.ids, &images.depth), (&overdraw, &ids, &depth), "{} {:?}", device, pipeline);
        }
    }
}

#[test]
fn a_square_through_four_samples_keeps_its_top_and_left() {
    let [a, b, c, d] = [at(0.5, 0.5, 1.0), at(2.5, 0.5, 1.0), at(2.5, 2.5, 1.0), at(0.5, 2.5, 1.0)];
    let scene = separate(vec![a, b, c, a, c, d]).unwrap();
    let images = draw(
        &Device::Cpu,
        &scene,
        &pixel_view(3, 3),
        Options::default().outputs(Outputs::IDS | Outputs::TILE_LOAD),
    );
    assert_eq!(
        images.ids,
        [0, 0, NO_TRIANGLE, 1, 0, NO_TRIANGLE, NO_TRIANGLE, NO_TRIANGLE, NO_TRIANGLE]
    );
    assert_eq!(images.tile_load, [2; 9]);
}

#[test]
fn a_front_face_runs_anticlockwise() {
    let anticlockwise =
        separate(vec![at(-9.0, -9.0, 1.0), at(0.0, 9.0, 1.0), at(9.0, -9.0, 1.0)]).unwrap();
    for (cull, expected) in
        [(Cull::Material, 0), (Cull::None, 0), (Cull::Back, 0), (Cull::Front, NO_TRIANGLE)]
    {
        let options = Options::default().outputs(Outputs::IDS).cull(cull);
        assert_eq!(
            draw(&Device::Cpu, &anticlockwise, &pixel_view(1, 1), options).ids,
            [expected],
            "{cull:?}"
        );
    }
}

#[test]
fn the_largest_image_is_split_exactly_along_its_diagonal() {
    const SIDE: usize = 16384;
    let side = SIDE as f32;
    let [a, b, c, d] =
        [at(0.0, 0.0, 1.0), at(side, 0.0, 1.0), at(side, side, 1.0), at(0.0, side, 1.0)];
    let scene = separate(vec![a, b, c, a, c, d]).unwrap();
    let tables = lanepipe_scenes::Tables::new(&scene).unwrap();
    let mut rasterizer = lanepipe_raster::Rasterizer::new(&Device::Cpu, &tables).unwrap();
    let images = rasterizer
        .draw(&pixel_view(SIDE as u32, SIDE as u32), &Options::default().outputs(Outputs::IDS))
        .unwrap();
    let expected = [[1; SIDE], [0; SIDE]].concat();
    for (y, row) in images.ids.chunks(SIDE).enumerate() {
        assert!(*row == expected[SIDE - y..][..SIDE], "row {y}");
    }
}
