//! Pixels on the host.

use lanepipe_scenes::Size;

/// sRGB pixels in rows from the top, each with red in its low byte.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub size: Size,
    pub pixels: Vec<u32>,
}

/// Where a picture goes in the window.
#[derive(Clone, Copy)]
pub struct Placement {
    pub left: u32,
    pub top: u32,
    /// Each of its pixels becomes a square of this side.
    pub zoom: u32,
}

impl Picture {
    /// Copies it over `window`, whose rows have `width` pixels. What does not fit is cut off.
    pub fn copy_to(
        &self,
        window: &mut [[u8; 4]],
        width: u32,
        Placement { left, top, zoom }: Placement,
    ) {
        let rows = self.pixels.chunks(self.size.width() as usize);
        let rows = rows.flat_map(|row| std::iter::repeat_n(row, zoom as usize));
        for (target, row) in window.chunks_mut(width as usize).skip(top as usize).zip(rows) {
            let squares =
                target.get_mut(left as usize..).unwrap_or_default().chunks_mut(zoom as usize);
            squares.zip(row).for_each(|(square, pixel)| square.fill(pixel.to_le_bytes()));
        }
    }
}

#[test]
fn a_zoomed_picture_is_cut_at_the_edges() {
    let picture = Picture { size: Size::new(2, 2).unwrap(), pixels: vec![1, 2, 3, 4] };
    let mut window = [[0; 4]; 16];
    picture.copy_to(&mut window, 4, Placement { left: 1, top: 1, zoom: 2 });
    assert_eq!(window.map(|pixel| pixel[0]), [0, 0, 0, 0, 0, 1, 1, 2, 0, 1, 1, 2, 0, 3, 3, 4]);
}
