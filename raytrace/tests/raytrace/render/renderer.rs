//! The progressive renderer as a viewer drives it.

use glam::{Vec3, vec3};
use lanepipe_device::{Device, Gpu};
use lanepipe_raytrace::render::{Mode, Renderer, Settings};
use lanepipe_raytrace::{Builder, Bvh};
use lanepipe_scenes::{Camera, Scene, Tables};
use lanepipe_shading::{Rgba, ShadeMode};

use super::studio::{floor_and, looking_down, render, renderer, view};

#[test]
fn threads_builders_and_the_split_of_samples_change_no_bit() {
    let scene = Scene::load("builtin:showcase").unwrap();
    let tables = Tables::new(&scene).unwrap();
    let draw = |threads, builder, calls: &[u32], seed| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let bvh = Bvh::build(&Device::Cpu, &scene, builder).unwrap();
            let mut renderer = Renderer::new(&tables, bvh).unwrap();
            let mut settings = Settings::new(Mode::Path);
            settings.seed = seed;
            renderer.start(&view(scene.camera().unwrap(), 40), &settings).unwrap();
            calls.iter().for_each(|&samples| renderer.add_samples(samples).unwrap());
            renderer.read_linear().unwrap()
        })
    };
    let picture = draw(1, Builder::Sah, &[5], 0);
    assert!(picture == draw(3, Builder::Gpu, &[2, 0, 3], 0));
    assert!(picture != draw(1, Builder::Gpu, &[5], 1));
}

#[test]
fn a_picture_can_stay_on_the_device_and_be_exposed_afresh() {
    let (scene, gpu) = (Scene::load("builtin:cornell").unwrap(), Gpu::emu());
    let (tables, brighter) = (Tables::new(&scene).unwrap(), Tables::new(&scene).unwrap());
    let brighter = brighter.with_exposure(1.5).unwrap();
    let mut emu = renderer(&gpu.clone().into(), &scene, &tables);
    let mut cpu = renderer(&Device::Cpu, &scene, &brighter);
    for renderer in [&mut emu, &mut cpu] {
        for side in [12, 9] {
            renderer
                .start(&view(scene.camera().unwrap(), side), &Settings::new(Mode::Path))
                .unwrap();
            renderer.add_samples(2).unwrap();
        }
    }
    emu.set_exposure(1.5);
    let mut pixels = gpu.alloc(81).unwrap();
    emu.write_srgba8(pixels.view_mut()).unwrap();
    assert_eq!(pixels.read().unwrap(), cpu.read_srgba8().unwrap());

    let short = emu.write_srgba8(pixels.view_mut().slice(0, 80)).unwrap_err();
    assert!(short.to_string().contains("81 pixels"), "{short}");
}

#[test]
fn the_backdrop_shows_as_it_is_given_in_every_mode() {
    let scene = Scene::new(Vec::new(), Vec::new()).unwrap();
    let tables = Tables::new(&scene).unwrap();
    for device in [Device::Cpu, Gpu::emu().into()] {
        let mut renderer = renderer(&device, &scene, &tables);
        for mode in [Mode::Primary, Mode::AmbientOcclusion, Mode::Path] {
            for (backdrop, pixel) in [(Rgba::WHITE, u32::MAX), (Rgba::default(), 0)] {
                let mut settings = Settings::new(mode);
                settings.backdrop = backdrop;
                renderer.start(&view(Camera::framing(&scene, 1.0), 1), &settings).unwrap();
                renderer.add_samples(2).unwrap();
                assert_eq!(renderer.read_srgba8().unwrap(), [pixel]);
            }
        }
    }
}

#[test]
fn linear_pictures_hold_data_as_it_is() {
    let mut settings = Settings::new(Mode::Primary);
    settings.shade = ShadeMode::Normal;
    let normal = render(&floor_and(&[]), looking_down(1.0), 1, &settings, 1)[0].rgb;
    assert!(normal.abs_diff_eq(vec3(0.5, 1.0, 0.5), 1e-5), "{normal}");
}

#[test]
fn the_heat_map_is_hotter_on_the_model_than_beside_it() {
    let scene = Scene::load("builtin:knot").unwrap();
    let tables = Tables::new(&scene).unwrap();
    for device in [Device::Cpu, Gpu::emu().into()] {
        let mut renderer = renderer(&device, &scene, &tables);
        renderer.start(&view(scene.camera().unwrap(), 20), &Settings::new(Mode::Steps)).unwrap();
        renderer.add_samples(1).unwrap();
        let (heat, hits) = (renderer.read_linear().unwrap(), renderer.primary_hits().unwrap());
        let mean_red = |is_hit| {
            let chosen = heat.iter().zip(&hits).filter(|(_, hit)| hit.is_hit() == is_hit);
            chosen.clone().map(|(pixel, _)| pixel.rgb.x).sum::<f32>() / chosen.count() as f32
        };
        assert!(mean_red(true) > 2.0 * mean_red(false), "{device}");
    }
}

#[test]
fn misuse_is_an_error() {
    let (scene, other) = (floor_and(&[]), Scene::new(vec![Vec3::ZERO], vec![[0; 3]]).unwrap());
    let tables = Tables::new(&scene).unwrap();
    let foreign = Bvh::build(&Device::Cpu, &other, Builder::Sah).unwrap();
    assert!(Renderer::new(&tables, foreign).unwrap_err().to_string().contains("does not fit"));

    let mut renderer = renderer(&Device::Cpu, &scene, &tables);
    assert!(renderer.add_samples(1).unwrap_err().to_string().contains("`start`"));
    let mut settings = Settings::new(Mode::AmbientOcclusion);
    renderer.start(&view(looking_down(1.0), 1), &settings).unwrap();
    renderer.add_samples(u32::MAX).unwrap();
    assert_eq!(renderer.samples(), Renderer::MAX_SAMPLES);
    assert_eq!(renderer.read_linear().unwrap(), [Rgba::WHITE]);

    settings.occlusion_distance = Some(f32::NAN);
    let refused = renderer.start(&view(looking_down(1.0), 1), &settings).unwrap_err();
    assert!(refused.to_string().contains("occlusion distance"));
}
