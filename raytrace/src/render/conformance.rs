//! Pictures from the kernels against the cpu's, bit for bit.

use glam::{Vec2, Vec3, vec3};
use lanepipe_device::conformance::{Annotate, Effort, Failure, same, same_grid};
use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{
    AlphaMode, Camera, CameraFile, Environment, Light, LightKind, Lighting, Material, Scene, Size,
    Tables, Texture, TextureRef, finished_samples, hostile_instances,
};
use lanepipe_shading::sampling::{hash, unit_float};
use lanepipe_shading::{Distortion, Lens, Rgba, ShadeMode, ToneMap};

use super::{Backend, Cull, Mode, Renderer, Settings};
use crate::conformance::{COHERENCES, launch};
use crate::sets::RaySet;
use crate::{Builder, Bvh, Hit, Steps};

pub fn primary(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    use ShadeMode::{Depth, Id, Lit, Normal, Uv, Wire};
    let modes = [Lit, Normal, Uv, Id, Depth, Wire];
    let mut settings = modes.map(|shade| Settings { shade, ..Settings::new(Mode::Primary) });
    (settings[1].cull, settings[2].cull, settings[3].cull) =
        (Cull::Material, Cull::Back, Cull::Front);
    compare(gpu, effort, &medley()?, Lighting::Auto, &settings)?;
    compare(gpu, effort, &medley()?, Lighting::Studio, &settings[..1])
}

pub fn figures(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let lens = |distortion| Lens { shift: Vec2::new(2.3, -1.6), distortion };
    let on_ground = |mode| Settings { ground: true, bounces: 4, ..Settings::new(mode) };
    let clear = Settings {
        backdrop: Rgba::default(),
        hides_environment: true,
        tone_map: ToneMap::None,
        ..on_ground(Mode::Path)
    };
    let barrel = Settings {
        lens: lens(Distortion::OpenCv([-0.9, 0.1, 0.01, 0.02, 0.0, 0.1, 0.0, 0.0])),
        ..on_ground(Mode::Primary)
    };
    let fisheye = Settings { lens: lens(Distortion::Fisheye([0.1; 4])), ..on_ground(Mode::Path) };
    compare(gpu, effort, &finished_samples()?, Lighting::Auto, &[clear, barrel, fisheye])
}

pub fn instances(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let settings = [Mode::Primary, Mode::AmbientOcclusion, Mode::Path]
        .map(|mode| Settings { bounces: 3, ..Settings::new(mode) });
    compare(gpu, effort, &hostile_instances(3, 24)?, Lighting::Auto, &settings)
}

/// The cpu's tree takes other steps. But a ray that hits has visited a node and tested a triangle.
pub fn steps(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    for scene in [medley()?, hostile_instances(3, 24)?] {
        let camera = scene.camera().unwrap_or_else(|| Camera::framing(&scene, 1.0));
        let (view, tables) = (camera.view(Size::new(16, 16)?), Tables::new(&scene)?);
        let bvh = Bvh::build(&gpu.clone().into(), &scene, Builder::Sah)?;
        let rays = RaySet::Primary.rays(&bvh, &scene, &view)?;
        let (Bvh::Gpu(kernels), hits) = (&bvh, bvh.closest(&rays)?) else {
            unreachable!("it is on a GPU")
        };
        for coherence in COHERENCES {
            let steps: Vec<Steps> = launch(kernels, coherence, &rays)?;
            let is_idle = |(hit, steps): (&Hit, &Steps)| {
                u32::from(hit.is_hit() && steps.nodes.min(steps.triangles) == 0)
            };
            same(
                "hits with no steps",
                &vec![0; hits.len()],
                &Vec::from_iter(hits.iter().zip(&steps).map(is_idle)),
            )?;
        }
        let mut renderer = Renderer::new(&tables, bvh)?;
        renderer.start(&view, &Settings::new(Mode::Steps))?;
        renderer.add_samples(1)?;
        let map = renderer.read_srgba8()?;
        same("the heat map's variety", &[1], &[u32::from(map.iter().any(|&it| it != map[0]))])?;
    }
    Ok(())
}

pub fn occlusion(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let settings = [Settings::new(Mode::AmbientOcclusion)];
    compare(gpu, effort, &Scene::load("builtin:cornell")?, Lighting::Auto, &settings)?;
    compare(gpu, effort, &medley()?, Lighting::Auto, &settings)
}

pub fn paths(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let plain = Settings::new(Mode::Path);
    let long = Settings { bounces: 100, ..plain };
    let short = Settings { bounces: 3, clamp: Some(0.5), seed: 7, cull: Cull::Back, ..plain };
    compare(gpu, effort, &Scene::load("builtin:cornell")?, Lighting::Auto, &[long])?;
    compare(gpu, effort, &medley()?, Lighting::Auto, &[plain])?;
    compare(gpu, effort, &medley()?, Lighting::Studio, &[short])
}

fn compare(
    gpu: &Gpu,
    effort: Effort,
    scene: &Scene,
    lighting: Lighting,
    settings: &[Settings],
) -> Result<(), Failure> {
    let size = Size::new(effort.pick(27, 301), effort.pick(18, 203))?;
    let camera = scene.camera().unwrap_or_else(|| Camera::framing(scene, size.aspect()));
    compare_pictures(gpu, scene, lighting, (camera, size), settings)
}

/// Checks that `gpu` gives the cpu's first three samples of each pixel, with each of `settings`.
pub fn compare_pictures(
    gpu: &Gpu,
    scene: &Scene,
    lighting: Lighting,
    (camera, size): (Camera, Size),
    settings: &[Settings],
) -> Result<(), Failure> {
    let (width, height) = (size.width(), size.height());
    let (view, tables) = (camera.view(size), Tables::with_lighting(scene, lighting)?);
    let replay = |[x, y, _]: [usize; 3]| {
        tables.replay(Some(CameraFile::new(camera, Some(size))), format!("--pixel {x},{y} --ray"))
    };
    let renderer =
        |device: &Device| Renderer::new(&tables, Bvh::build(device, scene, Builder::Sah)?);
    let (mut cpu, mut kernels) = (renderer(&Device::Cpu)?, renderer(&gpu.clone().into())?);

    let shape = [width as usize, height as usize, 1];
    for settings in settings {
        cpu.start(&view, settings)?;
        cpu.add_samples(3)?;
        // First waves that are smaller than the image, then one with two samples of all of it.
        kernels.start(&view, settings)?;
        for (samples, slots) in [(1, width * height / 3 * 2), (2, u32::MAX)] {
            if let Backend::Gpu(backend) = &mut kernels.backend {
                backend.wave_slots = slots;
            }
            kernels.add_samples(samples)?;
        }
        let name = |what| format!("{what} of {:?}, {:?}", settings.mode, settings.shade);
        same_grid(&name("hits"), shape, &cpu.primary_hits()?, &kernels.primary_hits()?)
            .replayed_by(replay)?;
        same_grid(&name("light"), shape, &cpu.read_linear()?, &kernels.read_linear()?)
            .replayed_by(replay)?;
        same_grid(&name("pixels"), shape, &cpu.read_srgba8()?, &kernels.read_srgba8()?)
            .replayed_by(replay)?;
    }
    Ok(())
}

/// A cloud of crossing triangles with every kind of material, under every kind of light.
fn medley() -> lanepipe_scenes::Result<Scene> {
    const TRIANGLES: u32 = 120;
    const CORNERS: u32 = 3 * TRIANGLES;
    let noise = |stream: u32, index: u32| {
        Vec3::from([0, 1, 2].map(|axis| unit_float(hash(hash(stream, axis), index))))
    };
    let positions = (0..CORNERS).map(|corner| noise(0, corner / 3) + noise(1, corner) * 0.7);
    let texels = (0..16 * 8).map(|texel| hash(2, texel).to_le_bytes()).collect();
    let sky = (0..8 * 4).map(|texel| noise(3, texel)).collect();
    let materials = materials();
    let ids = (0..TRIANGLES).map(|triangle| (triangle + 1) % materials.len() as u32).collect();
    let (position, direction) = (vec3(1.0, 3.0, 2.0), vec3(0.0, -0.8, -0.6));
    let lights = [
        LightKind::Directional { direction },
        LightKind::Point { position: Vec3::ONE },
        LightKind::Spot { position, direction, inner_angle: 0.1, outer_angle: 0.4 },
    ];
    let mut triangles = Vec::from_iter((0..CORNERS).step_by(3).map(|at| [at, at + 1, at + 2]));
    // Some become twins. The last is so large that rays leave it with a tight clearance.
    (0..12).for_each(|id| triangles[id + 60] = [2, 1, 0].map(|corner| triangles[id][corner]));
    let floor = [vec3(-4e4, -9.0, -4e4), vec3(0.0, 9.0, 4e4), vec3(4e4, -9.0, -4e4)];
    let positions = positions.take(CORNERS as usize - 3).chain(floor);
    Ok(Scene::new(positions.collect(), triangles)?
        .with_twins_paired()
        .with_camera(Camera::perspective(vec3(2.2, 1.8, 3.2), Vec3::splat(0.8), 35.0, 0.1, 9.0)?)
        .with_normals((0..CORNERS).map(|corner| noise(4, corner) - 0.3).collect())?
        .with_uvs(
            0,
            (0..CORNERS).map(|corner| noise(5, corner).truncate() * 3.0 - Vec2::ONE).collect(),
        )?
        .with_colors(
            (0..CORNERS).map(|corner| [1.0, 0.9, 0.5 + noise(6, corner).x / 2.0, 1.0]).collect(),
        )?
        .with_textures(vec![Texture::new(Size::new(16, 8)?, texels)?])?
        .with_materials(materials, ids)?
        .with_lights(lights.map(|kind| Light::new(kind, Vec3::ONE, 1.0)).into())
        .with_environment(Environment::new(Size::new(8, 4)?, sky)?))
}

fn materials() -> Vec<Material> {
    const TEXTURE: fn() -> Option<TextureRef> = || Some(TextureRef::new(0));
    let edits: [fn(&mut Material); 10] = [
        |_| {},
        |it| (it.metallic, it.roughness) = (1.0, 0.0),
        |it| (it.metallic, it.metallic_roughness_texture) = (1.0, TEXTURE()),
        |it| (it.normal_texture, it.occlusion_texture) = (TEXTURE(), TEXTURE()),
        |it| (it.alpha_mode, it.base_color_texture) = (AlphaMode::Mask, TEXTURE()),
        |it| (it.alpha_mode, it.base_color_texture) = (AlphaMode::Blend, TEXTURE()),
        |it| (it.transmission, it.roughness) = (1.0, 0.2),
        |it| (it.transmission, it.solid, it.roughness) = (1.0, true, 0.1),
        |it| (it.emissive, it.emissive_texture, it.double_sided) = (Vec3::ONE, TEXTURE(), false),
        |it| it.unlit = true,
    ];
    let edited = |edit: fn(&mut Material)| {
        let mut material = Material::matte(vec3(0.9, 0.8, 0.7));
        edit(&mut material);
        material
    };
    edits.map(edited).into()
}
