//! The pictures that show an answer beside its goal.

use std::path::Path;

use anyhow::{Context, Result};

/// Red, green and blue.
pub type Color = [u8; 3];

/// Small pictures are enlarged to about this height.
const SHOWN_HEIGHT: u32 = 256;
const GAP: u32 = 4;

pub struct Picture {
    width: u32,
    height: u32,
    pixels: Vec<Color>,
}

impl Picture {
    /// `color` takes a pixel's index, in rows from the top.
    pub fn new(width: u32, height: u32, color: impl Fn(usize) -> Color) -> Self {
        Self { width, height, pixels: (0..(width * height) as usize).map(color).collect() }
    }

    /// What lies outside is left out.
    pub fn plot(&mut self, [x, y]: [f32; 2], color: Color) {
        if (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&y) {
            self.pixels[(y as u32 * self.width + x as u32) as usize] = color;
        }
    }

    pub fn line(&mut self, from: [f32; 2], to: [f32; 2], color: Color) {
        let steps = self.width + self.height;
        for share in (0..=steps).map(|step| step as f32 / steps as f32) {
            self.plot([0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis])), color);
        }
    }

    pub(crate) fn enlarged(&self) -> Self {
        let zoom = (SHOWN_HEIGHT / self.height).max(1);
        let width = self.width * zoom;
        Self::new(width, self.height * zoom, |index| {
            self.pixels
                [(index as u32 / width / zoom * self.width + index as u32 % width / zoom) as usize]
        })
    }

    /// This one, the goal, and their differences in red.
    pub(crate) fn beside(&self, goal: &Self) -> Self {
        let (pitch, height) = (self.width + GAP, self.height);
        let width = 3 * pitch - GAP;
        Self::new(width, height, |index| {
            let (x, y) = (index as u32 % width, index as u32 / width);
            if x % pitch >= pitch - GAP {
                return [255; 3];
            }
            let at = (y * self.width + x % pitch) as usize;
            let (yours, right) = (self.pixels[at], goal.pixels[at]);
            [yours, right, if yours == right { right.map(|it| it / 4) } else { [255, 32, 32] }]
                [(x / pitch) as usize]
        })
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(self.pixels.as_flattened())?;
        std::fs::write(path, bytes).with_context(|| path.display().to_string())
    }
}
