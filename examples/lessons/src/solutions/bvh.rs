//! Each axis along which the ray runs backwards flips one bit.

use glam::Vec3;

pub fn answer(direction: Vec3) -> [u32; 8] {
    [0, 1, 2, 3, 4, 5, 6, 7].map(|step| step ^ direction.is_negative_bitmask())
}
