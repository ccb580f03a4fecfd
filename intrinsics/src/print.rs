//! What [`print_line!`](crate::print_line) expands to.

/// Prints a line from a kernel, through CUDA's `vprintf`.
///
/// `{}` takes an integer or a float, which gets six decimals; `{:x}` takes an integer. The format is
/// checked, and turned into C's, at compile time. A card's lines appear when the host next waits
/// for it, in any order, and the oldest are lost once they fill its buffer.
///
/// ```
/// let (lane, mask, depth) = (3u32, 0xf0u32, 0.5f32);
/// // lane 3 has mask f0 and depth 0.500000
/// lanepipe_intrinsics::print_line!("lane {} has mask {:x} and depth {}", lane, mask, depth);
/// ```
#[macro_export]
macro_rules! print_line {
    (@list) => { () };
    (@list $first:expr $(, $rest:expr)*) => { ($first, $crate::print_line!(@list $($rest),*)) };
    ($text:literal $(, $value:expr)* $(,)?) => {{
        struct Format;
        impl $crate::print::Template for Format {
            const TEXT: &'static str = $text;
        }
        $crate::print::line::<Format, _>($crate::print_line!(@list $($value),*))
    }};
}

const MAX_VALUES: usize = 16;
const MAX_FORMAT_BYTES: usize = 256;

pub trait Template {
    const TEXT: &'static str;
}

/// A number, which travels as 64 bits.
pub trait Value: Copy {
    /// C's letter for it: `d`, `u` or `f`.
    const LETTER: u8;
    fn widened(self) -> u64;
}

macro_rules! values {
    ($letter:literal, $wide:ty: $($narrow:ty),*) => {$(
        impl Value for $narrow {
            const LETTER: u8 = $letter;
            #[inline(always)]
            fn widened(self) -> u64 {
                bytemuck::cast(<$wide>::from(self))
            }
        }
    )*};
}

values!(b'd', i64: i8, i16, i32, i64);
values!(b'u', u64: bool, u8, u16, u32, u64);
values!(b'f', f64: f32, f64);

/// A list of values: `(a, (b, ()))`.
pub trait Values {
    /// A byte for each value, the first in the lowest.
    const LETTERS: u128;
    fn write(self, words: &mut [u64]);
}

impl Values for () {
    const LETTERS: u128 = 0;
    #[inline(always)]
    fn write(self, _: &mut [u64]) {}
}

impl<First: Value, Rest: Values> Values for (First, Rest) {
    const LETTERS: u128 = {
        assert!(Rest::LETTERS.leading_zeros() >= 8, "a line holds at most 16 values");
        Rest::LETTERS << 8 | First::LETTER as u128
    };
    #[inline(always)]
    fn write(self, words: &mut [u64]) {
        words[0] = self.0.widened();
        self.1.write(&mut words[1..]);
    }
}

#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    fn vprintf(format: *const u8, values: *const u64) -> i32;
}

#[inline(always)]
pub fn line<T: Template, V: Values>(values: V) {
    let format = const { &c_format(T::TEXT.as_bytes(), V::LETTERS) };
    let mut words = [0; MAX_VALUES];
    values.write(&mut words);
    either! {
        gpu: {
            vprintf(format.as_ptr(), words.as_ptr());
        },
        host: print!("{}", model(format, &words)),
    }
}

const fn c_format(mut text: &[u8], mut letters: u128) -> [u8; MAX_FORMAT_BYTES] {
    let (mut format, mut len) = ([0; MAX_FORMAT_BYTES], 0);
    while !text.is_empty() {
        let (piece, taken): (&[u8], _) = match (text, letters as u8) {
            ([b'{', b'{', ..] | [b'}', b'}', ..], _) => (text.split_at(1).0, 2),
            ([b'%', ..], _) => (b"%%", 1),
            ([b'{', ..], 0) => panic!("the format has more places than there are values"),
            ([b'{', b'}', ..], b'd') => (b"%lld", 2),
            ([b'{', b'}', ..], b'u') => (b"%llu", 2),
            ([b'{', b'}', ..], _) => (b"%f", 2),
            ([b'{', b':', b'x', b'}', ..], b'd' | b'u') => (b"%llx", 4),
            ([b'{' | b'}' | 0, ..], _) => panic!("a place is {{}}, or {{:x}} for an integer"),
            _ => (text.split_at(1).0, 1),
        };
        if text[0] == b'{' && piece[0] == b'%' {
            letters >>= 8;
        }
        assert!(len + piece.len() + 2 <= MAX_FORMAT_BYTES, "the format is too long");
        format.split_at_mut(len).1.split_at_mut(piece.len()).0.copy_from_slice(piece);
        (len, text) = (len + piece.len(), text.split_at(taken).1);
    }
    assert!(letters == 0, "there are more values than the format has places");
    format[len] = b'\n';
    format
}

/// What `printf` makes of the conversions that `c_format` writes.
#[cfg(not(target_arch = "nvptx64"))]
fn model(mut format: &[u8], words: &[u64]) -> String {
    let (mut line, mut words) = (Vec::new(), words.iter().copied());
    let mut next = || words.next().unwrap_or_default();
    loop {
        let (piece, taken) = match format {
            [] | [0, ..] => return String::from_utf8_lossy(&line).into_owned(),
            [b'%', b'%', ..] => (vec![b'%'], 2),
            [b'%', b'f', ..] => (format!("{:.6}", f64::from_bits(next())).to_lowercase().into(), 2),
            [b'%', _, _, b'd', ..] => ((next() as i64).to_string().into(), 4),
            [b'%', _, _, b'u', ..] => (next().to_string().into(), 4),
            [b'%', ..] => (format!("{:x}", next()).into(), 4),
            &[byte, ..] => (vec![byte], 1),
        };
        line.extend(piece);
        format = &format[taken..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_becomes_that_of_c_and_prints_alike() {
        let format =
            c_format("{}% {{é}} {:x} {} {}".as_bytes(), u32::from_le_bytes(*b"duuf").into());
        assert!(format.starts_with("%lld%% {é} %llx %llu %f\n\0".as_bytes()));
        let words = [(-7i32).widened(), 255, u64::MAX, 0.25f32.widened()];
        assert_eq!(model(&format, &words), "-7% {é} ff 18446744073709551615 0.250000\n");
    }
}
