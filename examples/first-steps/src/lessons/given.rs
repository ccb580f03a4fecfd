//! What the exercises use. A colour is `0xRRGGBB`, and images lie in rows from the top.

use lanepipe_intrinsics::{LaneMask, shared, warp};

/// The size of the Mandelbrot set's picture.
pub const WIDTH: u32 = 104;
pub const HEIGHT: u32 = 84;
/// The side of the photo.
pub const SIDE: u32 = 64;
/// The bars of the histogram.
pub const LEVELS: u32 = 32;

const MOST_STEPS: u32 = 100;

shared! {
    /// Room for 32 rows of 33.
    pub struct Tile { pub words: [u32; 32 * 33] }
}

shared! {
    pub struct Counts { pub words: [u32; LEVELS] }
}

/// For x and y below 16.
pub fn gradient(x: u32, y: u32) -> u32 {
    (x * 17) << 16 | (y * 17) << 8 | 128
}

pub fn mandelbrot(x: u32, y: u32) -> u32 {
    palette(escape_time(x, y, |goes_on| goes_on))
}

/// A warp stays in a loop for as long as any of its lanes does. Saying so lets the emulator count its laps.
pub fn any_lane(goes_on: bool) -> bool {
    warp::any(LaneMask::ALL, goes_on)
}

/// How often `z = z * z + c` can be repeated before `z` is far from 0.
pub fn escape_time(x: u32, y: u32, loops: impl Fn(bool) -> bool) -> u32 {
    let (c, mut z, mut steps) = ([x as f32 / 36.0 - 2.1, y as f32 / 36.0 - 1.15], [0.0_f32; 2], 0);
    loop {
        let goes_on = steps < MOST_STEPS && z[0] * z[0] + z[1] * z[1] < 4.0;
        if !loops(goes_on) {
            return steps;
        }
        if goes_on {
            (z, steps) = ([z[0] * z[0] - z[1] * z[1] + c[0], 2.0 * z[0] * z[1] + c[1]], steps + 1);
        }
    }
}

pub fn palette(steps: u32) -> u32 {
    let level = |speed: u32| (steps * speed).min(255);
    if steps == MOST_STEPS { 0 } else { level(9) << 16 | level(14) << 8 | level(30) }
}
