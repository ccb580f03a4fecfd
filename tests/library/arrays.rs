use lanepipe::device::Error;
use lanepipe::glam::Vec3;
use lanepipe::raster::{BatchRasterizer, BlendOrder, StandardShader, Targets};
use lanepipe::raytrace::render::{Mode, Renderer, Settings};
use lanepipe::raytrace::{Builder, Bvh, Hit, Ray};
use lanepipe::scenes::hostile_instances;
use lanepipe::voxel::{self, Grid, Voxelizer};
use lanepipe::{Camera, Tables};

use crate::*;

fn views(scene: &Scene) -> Vec<View> {
    let away = Camera::perspective(Vec3::Z * 50.0, Vec3::Z * 60.0, 40.0, 0.1, 9.0).unwrap();
    let cameras = [scene.camera().unwrap(), away, scene.camera().unwrap().orbit(0.3).unwrap()];
    cameras
        .iter()
        .zip([(40, 30), (9, 9), (17, 70)])
        .map(|(it, (width, height))| it.view(Size::new(width, height).unwrap()))
        .collect()
}

#[test]
fn many_views_in_one_call_are_those_of_many_calls() {
    let scene = hostile_instances(4, 30).unwrap();
    let (tables, views) = (Tables::new(&scene).unwrap(), views(&scene));
    for (device, blend) in devices()
        .into_iter()
        .flat_map(|it| [(it.clone(), BlendOrder::Sorted), (it, BlendOrder::Submitted)])
    {
        let (geometry, options) =
            (tables.geometry().on(&device).unwrap(), Options::default().blend(blend));
        let mut single = Rasterizer::new(&Device::Cpu, &tables).unwrap();
        let each: Vec<_> = views
            .iter()
            .map(|view| single.draw(view, &options.outputs(Outputs::all())).unwrap().clone())
            .collect();
        let joined = |image: fn(&Images) -> &Vec<u32>| {
            each.iter().flat_map(image).copied().collect::<Vec<_>>()
        };

        let [mut color, mut ids, mut overdraw] =
            [(); 3].map(|()| vec![7; joined(|it| &it.ids).len()]);
        let mut on_device = device.gpu().map(|gpu| gpu.upload(&ids).unwrap());
        let targets = Targets::default().color(&mut color).overdraw(&mut overdraw);
        let targets = match &mut on_device {
            Some(buffer) => targets.ids(buffer),
            None => targets.ids(&mut ids),
        };
        BatchRasterizer::new(&device)
            .unwrap()
            .draw(&geometry, &StandardShader::default(), &views, &options, targets)
            .unwrap();
        let ids = on_device.map_or(ids, |buffer| buffer.read().unwrap());
        assert!(
            ids == joined(|it| &it.ids)
                && color == joined(|it| &it.color)
                && overdraw == joined(|it| &it.overdraw)
        );
    }
}

#[test]
fn many_traced_views_lie_one_after_another() {
    let scene = Scene::load("builtin:cornell").unwrap();
    let (tables, views, settings) =
        (Tables::new(&scene).unwrap(), views(&scene), Settings::new(Mode::AmbientOcclusion));
    for device in devices() {
        let mut renderer =
            Renderer::new(&tables, Bvh::build(&device, &scene, Builder::Sah).unwrap()).unwrap();
        let mut expected = Vec::new();
        for view in &views {
            renderer.start(view, &settings).and_then(|()| renderer.add_samples(2)).unwrap();
            expected.extend(renderer.read_srgba8().unwrap());
        }
        let mut found = vec![0; expected.len()];
        renderer.draw_views(&views, &settings, 2, &mut found).unwrap();
        assert!(found == expected);
    }
}

#[test]
fn indices_on_a_device_are_checked_there() {
    let (gpu, scene) = (Gpu::emu(), hostile_instances(1, 20).unwrap());
    let (device, mut triangles) = (gpu.clone().into(), scene.triangles().to_vec());
    let positions = gpu.upload(scene.positions()).unwrap();
    assert_eq!(
        Geometry::new(&device, &positions, &gpu.upload(&triangles).unwrap()).unwrap().bounds(),
        scene.bounds()
    );
    assert_eq!(Geometry::new(&device, &positions, &[]).unwrap().bounds(), Default::default());
    (triangles[400][2], triangles[500][0]) = (scene.vertex_count() as u32, u32::MAX);
    let on_host =
        Geometry::new(&Device::Cpu, scene.positions(), &triangles).unwrap_err().to_string();
    assert!(on_host.contains("triangle 400"));
    assert_says(Geometry::new(&device, &positions, &gpu.upload(&triangles).unwrap()), &on_host);
}

#[test]
fn arrays_of_another_device_or_length_are_refused_by_name() {
    let (other, scene) = (Gpu::emu(), Scene::load("builtin:cornell").unwrap());
    let (positions, triangles, view) = (scene.positions(), scene.triangles(), own_view(&scene));
    let elsewhere = Geometry::new(&other.clone().into(), positions, triangles).unwrap();
    for device in devices() {
        assert_says(
            Geometry::new(&device, &other.upload(positions).unwrap(), triangles),
            "`positions` lies on another device",
        );
        let mut geometry = Geometry::new(&device, positions, triangles).unwrap();
        assert_says(geometry.set_vertices(positions, &[Vec3::Y]), "1 normals for");
        assert_says(geometry.set_positions(&positions[1..]), "index out of range");

        let mut rasterizer = BatchRasterizer::new(&device).unwrap();
        let mut draw = |geometry, targets| {
            rasterizer.draw(
                geometry,
                &StandardShader::default(),
                &[view],
                &Options::default(),
                targets,
            )
        };
        let (mut foreign, mut short) = (other.alloc(48 * 36).unwrap(), vec![0.0; 5]);
        assert_says(
            draw(&geometry, Targets::default().ids(&mut foreign)),
            "`ids` lies on another device",
        );
        assert_says(
            draw(&geometry, Targets::default().depth(&mut short)),
            "`depth` has 5 elements, and needs 1728",
        );
        assert_says(draw(&elsewhere, Targets::default()), "another device than the rasterizer");

        let (mut bvh, ray) =
            (Bvh::new(&geometry, Builder::Gpu).unwrap(), [Ray::new(Vec3::Y, Vec3::X)]);
        assert_says(
            bvh.cast(&other.upload(&ray).unwrap(), &mut vec![Hit::MISS]),
            "`rays` lies on another device",
        );
        assert_says(bvh.cast(&ray, &mut vec![Hit::MISS; 2]), "`answers` has 2 elements");
        assert_says(bvh.fit(&elsewhere), "another device than the BVH");
        let grid = Grid::around(scene.bounds(), [8; 3]).unwrap();
        assert_says(
            Voxelizer::new(&device).unwrap().occupancy(&elsewhere, &grid, voxel::Mode::Thin),
            "another device than the voxelizer",
        );
    }
}

#[test]
fn three_pipelines_hold_one_copy_of_the_geometry() {
    let (gpu, scene) = (Gpu::emu(), Scene::load("builtin:knot").unwrap());
    let geometry = Tables::new(&scene).unwrap().geometry().on(&gpu.clone().into()).unwrap();
    let bvh = Bvh::new(&geometry, Builder::Sah).unwrap();
    let free = gpu.free_memory().unwrap();
    let _users = (
        Rasterizer::of(&geometry).unwrap(),
        Renderer::of(&geometry, bvh).unwrap(),
        geometry.on(geometry.device()).unwrap(),
    );
    assert!(free - gpu.free_memory().unwrap() < size_of_val(scene.positions()) / 10);
}

#[test]
fn borrowed_memory_is_filled_but_never_freed_or_replaced() {
    let (gpu, mut words) = (Gpu::emu(), [1_u32, 2, 3]);
    // SAFETY: the emulator takes host memory, and `words` outlives the buffer.
    let mut buffer = unsafe { gpu.borrow(words.as_mut_ptr(), 3) }.unwrap();
    buffer.write_at(1, &[9]).unwrap();
    assert_says(buffer.resize(4), "cannot grow");
    drop(buffer);
    assert_eq!(words, [1, 9, 3]);
    // SAFETY: it is refused before any use.
    assert_says(unsafe { gpu.borrow(words.as_mut_ptr().wrapping_byte_add(1), 1) }, "not aligned");
    assert!(matches!(gpu.alloc::<u8>(1 << 32), Err(Error::TooBig(_))));
}
