//! The kernels against the cpu path, on the inputs that break rasterizers.

pub mod inputs;

use glam::Vec3;
use lanepipe_device::conformance::{Annotate, Case, Effort, Failure, require, same, same_grid};
use lanepipe_device::tuning::Tuning;
use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{
    Camera, CameraFile, Scene, Size, SurfaceTargets, Tables, finished_samples, hostile_instances,
};
use lanepipe_shading::{BACKDROP, Lens, ShadeMode};

use self::inputs::{Random, Shot};
use crate::{
    BlendOrder, Cull, GpuRasterizer, Images, Options, Outputs, Pipeline, Rasterizer, Samples,
    StandardShader, Transparency,
};

/// The checks of this crate.
pub const CASES: &[Case] = &[
    Case { name: "random triangles, cameras and sizes", run: random_triangles },
    Case { name: "stress scenes", run: stress_scenes },
    Case { name: "no cracks in a clipped, closed mesh", run: no_cracks },
    Case { name: "degenerate and enormous triangles", run: hostile_triangles },
    Case { name: "a crowded tile with tiny queues", run: tiny_queues },
    Case { name: "extreme image sizes", run: extreme_sizes },
    Case { name: "high triangle ids", run: high_ids },
    Case { name: "colour and multisampling", run: color_and_multisampling },
    Case { name: "alpha test, blending and culling", run: transparency },
    Case { name: "a frame that is split for a watchdog", run: watchdog },
    Case { name: "instances", run: instances },
    Case { name: "finishes, a shifted lens and surface data", run: finishes },
];

const VISIBILITY: Outputs = Outputs::IDS.union(Outputs::DEPTH);

/// Draws a frame on cpu, and on `gpu` with both pipelines. Returns it if all bits agree.
pub fn compare(
    gpu: &Gpu,
    tables: &Tables,
    shot: Shot,
    options: Options,
) -> Result<Images, Failure> {
    compare_with(GpuRasterizer::new(gpu)?, gpu, tables, &StandardShader::default(), shot, options)
}

fn compare_with(
    mut rasterizer: GpuRasterizer,
    gpu: &Gpu,
    tables: &Tables,
    shader: &StandardShader,
    shot: Shot,
    options: Options,
) -> Result<Images, Failure> {
    let view = shot.view();
    let mut cpu = Rasterizer::new(&Device::Cpu, tables)?;
    let expected = cpu.draw_with(shader, &view, &options)?.clone();
    let scene = tables.geometry().on(&gpu.clone().into())?;
    let replay = |[x, y, _]: [usize; 3]| {
        let cull = format!("{:?}", options.cull).to_lowercase();
        let camera = CameraFile::new(shot.camera, Some(shot.size));
        tables.replay(Some(camera), format!("--cull {cull} --pixel {x},{y}"))
    };
    for (pipeline, name) in [(Pipeline::Binned, "binned"), (Pipeline::Hybrid, "hybrid")] {
        let found =
            rasterizer.draw_to(&scene, shader, &view, &options.pipeline(pipeline), None)?.read()?;
        macro_rules! same {
            ($($image:ident),*) => {$(
                let what = format!("{name} {}", stringify!($image));
                same_grid(&what, shot.shape(), &expected.$image, &found.$image).replayed_by(replay)?;
            )*};
        }
        same!(ids, depth, barycentrics, overdraw, tile_load, color, linear);
    }
    Ok(expected)
}

fn compare_scene(
    gpu: &Gpu,
    scene: &Scene,
    shot: Shot,
    options: Options,
) -> Result<Images, Failure> {
    compare(gpu, &Tables::new(scene)?, shot, options)
}

/// Some of them lie outside the view, and they come in several groups.
fn watchdog(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    let scene = Scene::load("builtin:huge:64")?;
    compare_scene(
        &gpu.with_launch_budget(1 << 15),
        &scene,
        own_shot(&scene, 48, 40)?,
        Options::default().outputs(VISIBILITY),
    )
    .map(drop)
}

fn instances(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let gpu = &gpu.tuned(Tuning { group_vertices: effort.pick(300, 2000), ..*gpu.tuning() });
    let scene = hostile_instances(1, effort.pick(40, 1000))?;
    let (shot, all) = (
        own_shot(&scene, effort.pick(70, 700), effort.pick(45, 450))?,
        Options::default().outputs(Outputs::all()),
    );
    let opaque = Options::default().outputs(VISIBILITY).transparency(Transparency::Opaque);
    for options in [opaque, all, all.blend(BlendOrder::Sorted)] {
        let found = compare_scene(gpu, &scene, shot, options)?;
        let mut rasterizer = Rasterizer::of(&Tables::new(&scene)?.geometry().expanded()?)?;
        let expected = rasterizer.draw(&shot.view(), &options)?;
        same_grid("instances' ids", shot.shape(), &expected.ids, &found.ids)?;
        same_grid("instances' depth", shot.shape(), &expected.depth, &found.depth)?;
        same_grid("instances' colours", shot.shape(), &expected.linear, &found.linear)?;
    }
    Ok(())
}

fn finishes(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let scene = finished_samples()?;
    let (shot, tables) =
        (own_shot(&scene, effort.pick(40, 700), effort.pick(25, 450))?, Tables::new(&scene)?);
    let lens = Lens { shift: [3.3, -2.1].into(), ..Lens::default() };
    let options = Options::default().outputs(Outputs::all()).lens(lens);
    compare(gpu, &tables, shot, options.blend(BlendOrder::Sorted))?;
    let raw = StandardShader::default().raw();
    let ids = compare_with(GpuRasterizer::new(gpu)?, gpu, &tables, &raw, shot, options)?.ids;
    let data_on = |device: Device| {
        let mut data = [(); 3].map(|()| vec![Vec3::ZERO; ids.len()]);
        let [normals, positions, albedo] = &mut data;
        let targets =
            SurfaceTargets::default().normals(normals).positions(positions).albedo(albedo);
        tables
            .geometry()
            .on(&device)?
            .surfaces(&shot.view(), &lens, &ids, targets)
            .map(|()| data.concat())
    };
    same("normals, positions and albedo", &data_on(Device::Cpu)?, &data_on(gpu.clone().into())?)
}

fn own_shot(scene: &Scene, width: u32, height: u32) -> Result<Shot, Failure> {
    let size = Size::new(width, height)?;
    Ok(Shot {
        camera: scene.camera().unwrap_or_else(|| Camera::framing(scene, size.aspect())),
        size,
    })
}

fn wanting(outputs: Outputs) -> Options {
    Options::default().outputs(outputs)
}

fn random_triangles(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    for seed in 0..effort.pick(4, 40) {
        let mut random = Random::new(seed);
        let (scene, shot) = (
            inputs::soup(&mut random, effort.pick(150, 1000))?,
            inputs::shot(&mut random, effort.pick(100, 300))?,
        );
        let options = wanting(Outputs::ARRAYS | Outputs::COUNTS)
            .cull([Cull::None, Cull::Back, Cull::Front][seed as usize % 3]);
        compare_scene(gpu, &scene, shot, options).within(format_args!("seed {seed}"))?;
    }
    Ok(())
}

fn stress_scenes(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let usual = effort.pick((96, 72), (640, 360));
    for (name, count, (width, height)) in [
        // In a smaller image they would all fall between the samples.
        ("subpixel", 3000, effort.pick((270, 480), (1920, 1080))),
        ("huge", 8, usual),
        ("slivers", 100, usual),
        ("back-to-front", 8, usual),
        ("front-to-back", 8, usual),
        ("clipping", 40, usual),
    ] {
        let scene = Scene::load(format!("builtin:{name}:{}", count * effort.pick(1, 10)))?;
        let shot = own_shot(&scene, width, height)?;
        let images = compare_scene(gpu, &scene, shot, wanting(VISIBILITY)).within(name)?;
        require(images.depth.iter().any(|depth| depth.is_finite()), "nothing is visible")
            .within(name)?;
    }
    Ok(())
}

/// From inside a closed mesh, every ray leaves once more than it enters.
fn no_cracks(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    for seed in 0..effort.pick(2, 24) {
        let mut random = Random::new(seed);
        let scene = inputs::lumpy_ball(&mut random, [2, 5, 16, 60][seed as usize % 4])?;
        let (eye, size) =
            (random.in_cube(0.1), Size::new(effort.pick(72, 333), effort.pick(40, 201))?);
        let fov = [150.0, 0.5, 90.0][seed as usize % 3];
        let camera = Camera::perspective(eye, eye + random.in_cube(1.0), fov, 1e-3, 100.0)?;
        let shot = Shot { camera, size };
        let count = |cull| {
            compare_scene(gpu, &scene, shot, wanting(Outputs::OVERDRAW).cull(cull))
                .map(|images| images.overdraw)
        };
        let (backs, fronts) = (count(Cull::Front)?, count(Cull::Back)?);
        let balance: Vec<i32> =
            backs.iter().zip(fronts).map(|(&back, front)| back as i32 - front as i32).collect();
        same_grid(
            &format!("seed {seed}: back minus front faces"),
            shot.shape(),
            &vec![1; size.pixels()],
            &balance,
        )?;
    }
    Ok(())
}

fn hostile_triangles(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let (scene, shot) = (
        inputs::hostile()?,
        inputs::down_z(Size::new(effort.pick(41, 401), effort.pick(40, 300))?)?,
    );
    let images = compare_scene(gpu, &scene, shot, wanting(VISIBILITY | Outputs::OVERDRAW))?;
    let (upper, lower) = images.ids.split_at(images.ids.len() / 2);
    require(
        upper.iter().all(|&id| id == inputs::HOSTILE_WALL),
        "the upper half is not the enormous wall",
    )?;
    require(
        lower.iter().all(|&id| id == inputs::HOSTILE_FLOOR),
        "the lower half is not the floor through the eye plane",
    )
}

fn tiny_queues(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let size = Size::new(effort.pick(32, 96), effort.pick(24, 72))?;
    // The crowd fills a tile at 1080 pixels to 90 degrees, so this is the middle of such an image.
    let close_up = 2.0 * (size.height() as f32 / 1080.0).atan().to_degrees();
    for (name, count, fov, least_covered) in [
        ("crowded-tile", effort.pick(2000, 100_000), close_up, 60),
        ("clipping", effort.pick(30, 1000), 90.0, 10),
    ] {
        let scene = Scene::load(format!("builtin:{name}:{count}"))?;
        let camera = Camera::perspective(Vec3::ZERO, Vec3::NEG_Z, fov, 0.1, 100.0)?;
        let images = compare_with(
            GpuRasterizer::new(gpu)?.with_queue_limit(effort.pick(16 << 10, 64 << 10)),
            gpu,
            &Tables::new(&scene)?,
            &StandardShader::default(),
            Shot { camera, size },
            wanting(VISIBILITY | Outputs::OVERDRAW),
        )
        .within(name)?;
        let covered = images.overdraw.iter().filter(|&&layers| layers > 0).count();
        require(covered >= least_covered, "too few pixels are covered").within(name)?;
    }
    Ok(())
}

fn extreme_sizes(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let (soup, crossing) =
        (inputs::soup(&mut Random::new(7), 20)?, Scene::load("builtin:huge:16")?);
    // The last is tall enough for two strips.
    let sizes = [(1, 1), (1, 67), (65, 1), (16384, 1), (2, 16384), (16383, 515)];
    for (width, height) in sizes.into_iter().take(effort.pick(4, 6)) {
        let fov = 60.0 * (height as f32 / width as f32).min(1.0);
        let camera = Camera::perspective(Vec3::Z, Vec3::ZERO, fov, 0.1, 10.0)?;
        let shot = Shot { camera, size: Size::new(width, height)? };
        compare_scene(gpu, &soup, shot, wanting(VISIBILITY)).within(shot.size)?;
        let ids = compare_scene(gpu, &crossing, shot, wanting(VISIBILITY)).within(shot.size)?.ids;
        require(ids.len() == 1 || ids.iter().any(|&id| id != ids[0]), "no edge is in view")
            .within(shot.size)?;
    }
    Ok(())
}

/// Past 2^24, an id no longer fits a float, and the triangles no longer fit one batch.
fn high_ids(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let winner = effort.pick(1 << 13, 1 << 24) + 1;
    let positions =
        [Vec3::new(-9.0, -9.0, -1.0), Vec3::new(9.0, -9.0, -1.0), Vec3::new(0.0, 9.0, -1.0)];
    let mut triangles = vec![[0; 3]; winner + 2];
    triangles[winner..].fill([0, 1, 2]);
    let tables = Tables::from_slices(&positions, &triangles)?;
    let images = compare(gpu, &tables, inputs::down_z(Size::new(9, 9)?)?, wanting(VISIBILITY))?;
    require(
        images.ids.iter().all(|&id| id == winner as u32),
        "the lower of two equal triangles is not visible",
    )
}

fn color_and_multisampling(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    use ShadeMode::{Depth, Id, Lit, Normal, Uv, Wire};
    let scene = Scene::load(effort.pick("builtin:cornell", "builtin:showcase"))?;
    let (tables, shot) =
        (Tables::new(&scene)?, own_shot(&scene, effort.pick(35, 161), effort.pick(21, 91))?);
    let samples = [Samples::Four, Samples::Eight, Samples::Two, Samples::One].into_iter().cycle();
    for (mode, samples) in [Lit, Id, Wire, Normal, Uv, Depth].into_iter().zip(samples) {
        let options = wanting(Outputs::PICTURES | Outputs::ARRAYS).samples(samples);
        compare_with(
            GpuRasterizer::new(gpu)?,
            gpu,
            &tables,
            &StandardShader::new(mode, BACKDROP),
            shot,
            options,
        )?;
    }
    Ok(())
}

fn transparency(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    for (seed, samples) in (0..effort.pick(2, 8))
        .zip([Samples::One, Samples::Two, Samples::Four, Samples::Eight].into_iter().cycle())
    {
        let mut random = Random::new(seed);
        let scene = inputs::with_every_alpha_mode(
            inputs::soup(&mut random, effort.pick(60, 300))?,
            &mut random,
        )?;
        let (tables, shot) =
            (Tables::new(&scene)?, inputs::shot(&mut random, effort.pick(40, 130))?);
        for order in [BlendOrder::Submitted, BlendOrder::Sorted] {
            // Small batches too, since blending must keep its order across them.
            let limit = if seed % 2 == 0 { 1 << 26 } else { 4096 };
            let (rasterizer, shader) =
                (GpuRasterizer::new(gpu)?.with_queue_limit(limit), StandardShader::default());
            let options = wanting(Outputs::all()).samples(samples).blend(order);
            compare_with(rasterizer, gpu, &tables, &shader, shot, options)?;
        }
    }
    Ok(())
}
