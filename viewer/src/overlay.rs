//! Text panels. They are opaque pixels made here, so both ways of presenting show the same.

use lanepipe_scenes::Size;
use lanepipe_shading::{Rgba, heat};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::picture::{Picture, Placement};

const PAPER: [u8; 3] = [20, 22, 28];
const INK: [u8; 3] = [225, 228, 235];
/// Longer lines are wrapped.
const COLUMNS: usize = 76;
/// The characters that a heat map's scale is wide.
const SCALE_COLUMNS: usize = 12;

pub type Panel = (Picture, Placement);

/// `status` in the top left corner of the window, and under it a heat map's `scale`. `help` goes in the
/// bottom left corner, if there is room for it.
pub fn panels(
    status: &[String],
    scale: Option<&[String; 2]>,
    help: &[&str],
    window: Size,
    scale_factor: f64,
) -> Vec<Panel> {
    let font = match scale_factor {
        ..1.25 => RasterHeight::Size16,
        ..1.75 => RasterHeight::Size24,
        _ => RasterHeight::Size32,
    };
    let margin = font.val() as u32 / 2;
    let at = |top| Placement { left: margin, top, zoom: 1 };
    let advance = get_raster_width(FontWeight::Regular, font);
    let columns = (window.width().saturating_sub(2 * margin) as usize / advance)
        .saturating_sub(2)
        .clamp(1, COLUMNS);
    let (mut panels, mut free) = (Vec::new(), margin);
    for panel in
        typeset(status, font, columns).into_iter().chain(scale.and_then(|ends| legend(ends, font)))
    {
        let top = free;
        free += panel.size.height() + margin;
        panels.push((panel, at(top)));
    }
    panels.extend(typeset(help, font, columns).and_then(|panel| {
        let top =
            window.height().checked_sub(panel.size.height() + margin).filter(|&top| top >= free)?;
        Some((panel, at(top)))
    }));
    panels
}

fn legend([least, most]: &[String; 2], font: RasterHeight) -> Option<Picture> {
    let mut panel =
        typeset(&[format!("{least} {:SCALE_COLUMNS$} {most}, logarithmic", "")], font, COLUMNS)?;
    let advance = get_raster_width(FontWeight::Regular, font);
    let (left, width) = ((least.len() + 2) * advance, SCALE_COLUMNS * advance);
    for row in panel.pixels.chunks_mut(panel.size.width() as usize).skip(advance).take(font.val()) {
        for (x, pixel) in row[left..][..width].iter_mut().enumerate() {
            *pixel = Rgba::opaque(heat(x as f32 / (width - 1) as f32)).to_srgba8();
        }
    }
    Some(panel)
}

fn typeset(lines: &[impl AsRef<str>], font: RasterHeight, columns: usize) -> Option<Picture> {
    let lines: Vec<Vec<char>> = lines.iter().map(|line| line.as_ref().chars().collect()).collect();
    let lines: Vec<&[char]> = lines.iter().flat_map(|line| line.chunks(columns)).collect();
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

#[test]
fn panels_never_overlap() {
    let (status, scale) = (vec!["a line of status".to_owned(); 9], ["0".into(), "9".into()]);
    for (height, count) in [(120, 2), (300, 2), (720, 3)] {
        let all = panels(
            &status,
            Some(&scale),
            &crate::input::HELP,
            Size::new(400, height).unwrap(),
            1.0,
        );
        assert!(
            all.len() == count
                && all
                    .is_sorted_by(|(upper, at), (_, next)| at.top + upper.size.height() < next.top)
        );
    }
}
