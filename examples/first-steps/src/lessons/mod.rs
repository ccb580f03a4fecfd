//! Each lesson's launch and check, and what the exercises are given.

pub mod given;

use anyhow::Result;
use lanepipe_device::Gpu;
use lanepipe_intrinsics::{Global, thread};

use self::given::{HEIGHT, LEVELS, SIDE, WIDTH, escape_time, gradient, mandelbrot};
use crate::{Lab, Picture, Task, answer, exercises, solutions};

pub const TASKS: &[Task] = &[
    ("threads", threads),
    ("blocks", blocks),
    ("divergence", divergence),
    ("coalescing", coalescing),
    ("shared", shared),
    ("races", races),
];

fn image(width: u32, height: u32, color: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    (0..width * height).map(|index| color(index % width, index / width)).collect()
}

/// Compares the image that `launch` fills.
fn compare_image(
    lab: &mut Lab,
    (width, expected): (u32, &[u32]),
    launch: impl Fn(&Gpu, Global<u32>) -> lanepipe_device::Result<Vec<()>>,
) -> Result<()> {
    let draw = |pixels: &[u32]| {
        let color = |index: usize| [16, 8, 0].map(|shift| (pixels[index] >> shift) as u8);
        Some(Picture::new(width, pixels.len() as u32 / width, color))
    };
    lab.compare("pixel", expected, draw, |gpu| {
        let mut pixels = gpu.zeroed(expected.len())?;
        launch(gpu, pixels.view_mut())?;
        pixels.read()
    })
}

fn threads(lab: &mut Lab) -> Result<()> {
    let kernel = answer!(lab, threads::kernel);
    compare_image(lab, (16, &image(16, 16, gradient)), |gpu, out| {
        gpu.sketch(1, 256, |()| kernel(out))
    })?;
    lab.budget("stores by warps", "st.global:warps", 0..=8);
    Ok(())
}

fn blocks(lab: &mut Lab) -> Result<()> {
    let (kernel, expected) = (answer!(lab, blocks::kernel), image(WIDTH, HEIGHT, mandelbrot));
    compare_image(lab, (WIDTH, &expected), |gpu, out| {
        gpu.sketch(out.len().div_ceil(256), 256, |()| kernel(out))
    })?;
    lab.budget("stores by warps", "st.global:warps", 0..=u64::from(WIDTH * HEIGHT).div_ceil(32));
    Ok(())
}

fn divergence(lab: &mut Lab) -> Result<()> {
    let pixel_of = answer!(lab, divergence::pixel_of);
    compare_image(lab, (WIDTH, &image(WIDTH, HEIGHT, mandelbrot)), |gpu, out| {
        gpu.sketch(out.len() / 32, 32, |()| {
            let [x, y] = pixel_of(thread::global_index());
            out.store(y * WIDTH + x, given::palette(escape_time(x, y, given::any_lane)));
        })
    })?;
    lab.budget("laps of the loop by warps", "collective:warps", 0..=11_000);
    Ok(())
}

fn photo() -> Vec<u32> {
    image(SIDE, SIDE, |x, y| mandelbrot(x + 8, y + 12))
}

/// Every sector of the photo is moved once.
fn budget_sectors(lab: &mut Lab) {
    let sectors = u64::from(SIDE * SIDE / 8);
    lab.budget("sectors loaded", "ld.global.nc:sectors", 0..=sectors);
    lab.budget("sectors stored", "st.global:sectors", 0..=sectors);
}

fn coalescing(lab: &mut Lab) -> Result<()> {
    let (kernel, photo) = (answer!(lab, coalescing::kernel), photo());
    let negative = Vec::from_iter(photo.iter().map(|color| color ^ 0xff_ffff));
    compare_image(lab, (SIDE, &negative), |gpu, out| {
        let photo = gpu.upload(&photo)?;
        gpu.sketch(1, SIDE, |()| kernel(photo.view(), out))
    })?;
    budget_sectors(lab);
    Ok(())
}

fn shared(lab: &mut Lab) -> Result<()> {
    let (kernel, photo) = (answer!(lab, shared::kernel), photo());
    let transposed = image(SIDE, SIDE, |x, y| photo[(x * SIDE + y) as usize]);
    compare_image(lab, (SIDE, &transposed), |gpu, out| {
        let photo = gpu.upload(&photo)?;
        gpu.sketch(4, 1024, |given::Tile { words }| kernel(photo.view(), out, words))
    })?;
    budget_sectors(lab);
    let warps = u64::from(SIDE * SIDE / 32);
    lab.budget("passes to load from shared memory", "ld.shared:passes", 0..=warps);
    lab.budget("passes to store there", "st.shared:passes", 0..=warps);
    Ok(())
}

fn races(lab: &mut Lab) -> Result<()> {
    let kernel = answer!(lab, races::kernel);
    let levels = image(SIDE, SIDE, |x, y| (x * x + y * y).isqrt() * LEVELS / 90);
    let count = |level| levels.iter().filter(|&&it| it == level).count() as u32;
    let bars = |counts: &[u32]| {
        let is_in_bar = |index: usize| counts[index % 64 / 2] > (63 - index as u32 / 64) * 5;
        Some(Picture::new(64, 64, |index| if is_in_bar(index) { [60, 120, 200] } else { [240; 3] }))
    };
    lab.compare("count", &Vec::from_iter((0..LEVELS).map(count)), bars, |gpu| {
        let (levels, mut counts) = (gpu.upload(&levels)?, gpu.zeroed(LEVELS as usize)?);
        let out = counts.view_mut();
        gpu.sketch(4, 1024, |given::Counts { words }| kernel(levels.view(), out, words))?;
        counts.read()
    })?;
    lab.budget("atomics in global memory", "atom.global:lanes", 0..=4 * u64::from(LEVELS));
    Ok(())
}
