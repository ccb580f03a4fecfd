//! `prmt`.

use anyhow::Result;
use lanepipe_explain::story::{Cell, Diagram, Story};
use lanepipe_first_steps::Lab;
use lanepipe_intrinsics::bits::prmt;
use lanepipe_shading::sampling::hash;

/// The inputs' bytes, highest first, over the result's.
fn diagram(low: u32, high: u32, selector: u32) -> Diagram {
    let is_picked = |byte: u32| (0..4).any(|nibble| selector >> (4 * nibble) & 7 == byte);
    let row = |caption: &str, word: u32, is_set: &dyn Fn(u32) -> bool| {
        let cell = |byte| Cell {
            is_set: is_set(byte),
            is_marked: false,
            label: format!("{:02x}", word >> (8 * byte) & 255),
        };
        (caption.to_owned(), (0..4).rev().map(cell).collect())
    };
    let rows = vec![
        row("bytes 7 to 4 ", high, &|byte| is_picked(byte + 4)),
        row("bytes 3 to 0 ", low, &is_picked),
        row("result ", prmt(low, high, selector), &|_| true),
    ];
    Diagram { rows, outline: Vec::new() }
}

pub fn example() -> Result<Story> {
    let mut story = Story::new("prmt picks any four of eight bytes");
    story.add(
        "Selector 0x3012",
        diagram(0xff30_2010, 0, 0x3012),
        ["Red and blue change places.".into()],
    );
    story.add(
        "Selector 0x5410",
        diagram(0x0280, 0x01e0, 0x5410),
        ["x = 640 and y = 480 go into one word.".into()],
    );
    let (bytes, bias) = (0x0c0b_0a09, 32768f32.to_bits());
    let plane = f32::from_bits(prmt(bytes, bias, 0x7424));
    let line = format!(
        "Byte 2 lands in the mantissa of 32768.0, and the word is the float {plane}: no conversion needed."
    );
    story.add("Selector 0x7424", diagram(bytes, bias, 0x7424), [line]);
    Ok(story)
}

pub fn check(answer: fn([u32; 4]) -> [u32; 4], lab: &mut Lab) -> Result<()> {
    let pixels = [0, 1, 2, 3].map(|index| hash(1, index));
    let planes = [0, 1, 2, 3]
        .map(|channel| u32::from_le_bytes(pixels.map(|pixel| pixel.to_le_bytes()[channel])));
    let hexadecimal = |planes: [u32; 4]| planes.map(|plane| format!("{plane:08x}"));
    lab.compare(
        "plane",
        &hexadecimal(planes),
        |_| None,
        |gpu| Ok(hexadecimal(gpu.sketch(1, 32, |()| answer(pixels))?[0]).into()),
    )?;
    lab.budget("prmt in 32 lanes", "prmt:lanes", 1..=8 * 32);
    Ok(())
}
