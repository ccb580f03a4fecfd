//! Which triangle a pixel reports, and where in it.

use glam::Vec3;
use lanepipe_raster::conformance::inputs::separate;
use lanepipe_raster::{Cull, NO_TRIANGLE, Options, Outputs, Rasterizer};
use lanepipe_scenes::{Camera, Scene, Size, Tables};
use lanepipe_shading::View;

use crate::{at, devices, draw, pixel_view};

fn ids() -> Options {
    Options::default().outputs(Outputs::IDS)
}

#[test]
fn of_twins_the_one_that_faces_the_viewer_shows() {
    let front = [at(-9.0, -9.0, 1.0), at(0.0, 30.0, 7.3), at(30.0, -9.0, 2.1)];
    let back = [front[1], front[0], front[2]];
    for (faces, facing) in [([front, back], 0), ([back, front], 1)] {
        let scene = separate(faces.concat()).unwrap().with_twins_paired();
        for device in devices() {
            for (cull, seen) in
                [(Cull::Material, facing), (Cull::None, facing), (Cull::Front, 1 - facing)]
            {
                assert_eq!(
                    draw(&device, &scene, &pixel_view(8, 8), ids().cull(cull)).ids,
                    [seen; 64]
                );
            }
            // Other triangles are no twins.
            let tables = Tables::new(&scene).unwrap();
            let mut rasterizer = Rasterizer::new(&device, &tables).unwrap();
            rasterizer.set_geometry(&back, &[[0, 1, 2]]).unwrap();
            assert_eq!(rasterizer.draw(&pixel_view(1, 1), &ids()).unwrap().ids, [0]);
        }
    }
}

#[test]
fn weights_stay_in_their_triangle_and_near_the_pixels_ray() {
    let scene = Scene::load("builtin:knot").unwrap();
    let view = Camera::framing(&scene, 1.0).view(Size::new(200, 200).unwrap());
    let images =
        draw(&devices()[0], &scene, &view, ids().outputs(Outputs::IDS | Outputs::BARYCENTRICS));
    let mut on_edges = 0;
    for ((pixel, &id), &[u, v]) in (0..).zip(&images.ids).zip(&images.barycentrics) {
        assert!(u >= 0.0 && v >= 0.0 && u + v <= 1.0, "pixel {pixel}: {u}, {v}");
        if id != NO_TRIANGLE {
            let [a, b, c] = scene.triangles()[id as usize].map(|it| scene.positions()[it as usize]);
            let (origin, direction) =
                view.ray((pixel % 200) as f32 + 0.5, (pixel / 200) as f32 + 0.5);
            let point = a + (b - a) * u + (c - a) * v;
            let aside = (point - origin).reject_from(direction).length() / view.pixel_size(point);
            assert!(aside < 0.01, "pixel {pixel}: {aside} pixels off");
            on_edges += u32::from(u * v == 0.0);
        }
    }
    assert!(on_edges > 0);
}

#[test]
fn an_orthographic_far_plane_at_a_billion_keeps_depths_apart() {
    let sheet =
        |distance| [at(-9.0, -9.0, distance), at(0.0, 9.0, distance), at(9.0, -9.0, distance)];
    let corners: Vec<Vec3> = [sheet(2.001), sheet(2.0)].concat();
    for far in [1e9, f32::INFINITY] {
        for device in devices() {
            let (scene, view) =
                (separate(corners.clone()).unwrap(), View { far, ..pixel_view(1, 1) });
            let images = draw(&device, &scene, &view, ids().outputs(Outputs::IDS | Outputs::DEPTH));
            assert!(images.ids == [1] && (images.depth[0] - 2.0).abs() < 1e-5, "{images:?}");
        }
    }
}
