//! Text panels. They are opaque pixels made here, so both ways of presenting show the same.

use lanepipe_scenes::Size;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::picture::{Picture, Placement};

const PAPER: [u8; 3] = [20, 22, 28];
const INK: [u8; 3] = [225, 228, 235];
/// Longer lines are wrapped.
const COLUMNS: usize = 76;

pub type Panel = (Picture, Placement);

/// `status` in the top left corner of the window, and `help` in the bottom left one.
pub fn panels(status: &[String], help: &[&str], window: Size, scale_factor: f64) -> Vec<Panel> {
    let font = match scale_factor {
        ..1.25 => RasterHeight::Size16,
        ..1.75 => RasterHeight::Size24,
        _ => RasterHeight::Size32,
    };
    let margin = font.val() as u32 / 2;
    let at = |top| Placement { left: margin, top, zoom: 1 };
    let help = typeset(help, font).map(|panel| {
        let top = window.height().saturating_sub(panel.size.height() + margin);
        (panel, at(top))
    });
    help.into_iter().chain(typeset(status, font).map(|panel| (panel, at(margin)))).collect()
}

fn typeset(lines: &[impl AsRef<str>], font: RasterHeight) -> Option<Picture> {
    let lines: Vec<Vec<char>> = lines.iter().map(|line| line.as_ref().chars().collect()).collect();
    let lines: Vec<&[char]> = lines.iter().flat_map(|line| line.chunks(COLUMNS)).collect();
    let (advance, height) = (get_raster_width(FontWeight::Regular, font), font.val());
    let width = (lines.iter().map(|line| line.len()).max()? + 2) * advance;
    let size = Size::new(width as u32, (lines.len() * height + 2 * advance) as u32).ok()?;

    let mut pixels = vec![shade(0); size.pixels()];
    for (row, line) in lines.iter().enumerate() {
        for (column, &character) in line.iter().enumerate() {
            let glyph = |character| get_raster(character, FontWeight::Regular, font);
            let corner = (advance + row * height) * width + (column + 1) * advance;
            for (y, inks) in glyph(character).or(glyph('?'))?.rows().enumerate() {
                let target = &mut pixels[corner + y * width..];
                target.iter_mut().zip(inks).for_each(|(pixel, &ink)| *pixel = shade(ink));
            }
        }
    }
    Some(Picture { size, pixels })
}

fn shade(ink: u8) -> u32 {
    let mix = |channel: usize| {
        PAPER[channel] + (u32::from(INK[channel] - PAPER[channel]) * u32::from(ink) / 255) as u8
    };
    u32::from_le_bytes([mix(0), mix(1), mix(2), 255])
}
