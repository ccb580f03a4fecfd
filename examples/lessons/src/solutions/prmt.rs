//! Interleave the bytes of two pixels, and then the halves of two such words.

use lanepipe_intrinsics::bits::prmt;

pub fn answer([a, b, c, d]: [u32; 4]) -> [u32; 4] {
    let planes = |selector| {
        let (ab, cd) = (prmt(a, b, selector), prmt(c, d, selector));
        [prmt(ab, cd, 0x5410), prmt(ab, cd, 0x7632)]
    };
    let ([red, green], [blue, alpha]) = (planes(0x5140), planes(0x7362));
    [red, green, blue, alpha]
}
