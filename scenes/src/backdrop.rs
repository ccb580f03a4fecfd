//! Backdrops by name.

use glam::Vec3;
use lanepipe_shading::{BACKDROP, Rgba};

/// Reads `slate`, `white`, `black`, `none` or an sRGB `RRGGBB`.
#[doc(hidden)]
pub fn parse_backdrop(text: &str) -> Result<Rgba, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    match (text, u32::from_str_radix(digits, 16)) {
        ("slate", _) => Ok(BACKDROP),
        ("white", _) => Ok(Rgba::WHITE),
        ("black", _) => Ok(Rgba::opaque(Vec3::ZERO)),
        ("none" | "transparent", _) => Ok(Rgba::default()),
        (_, Ok(rgb)) if is_hex => Ok(Rgba::from_srgba8((rgb << 8 | 0xFF).swap_bytes())),
        _ => Err("write slate, white, black, none, or six hexadecimal digits such as 20a0ff"),
    }
}
