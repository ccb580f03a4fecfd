//! Text as editors save it.

use std::borrow::Cow;
use std::str::FromStr;

use crate::Result;
use crate::error::ensure;

/// UTF-8, or what a byte-order mark says. Other bytes, as in old comments, become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Lines, however they end.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A line's first word, and the rest, both trimmed.
pub(super) fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    let (word, rest) = line
        .split_at(line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

pub(super) fn number<T: FromStr + From<f32>>(word: &str) -> Result<T> {
    word.parse().or_else(|_| {
        // Microsoft's C library prints non-finite numbers as `1.#INF`, `-1.#IND` or `-nan(ind)`.
        let non_finite =
            ["1.#", "nan("].iter().any(|start| word.trim_start_matches('-').starts_with(start));
        ensure!(non_finite, "{} is not a number", quoted(word));
        Ok(f32::NAN.into())
    })
}

/// A coordinate less `origin`, rounded once.
pub(super) fn coordinate(word: &str, origin: f64) -> Result<f32> {
    if origin == 0.0 { number(word) } else { Ok((number::<f64>(word)? - origin) as f32) }
}

/// Words from a file, quoted and cut short enough for a message.
pub(crate) fn quoted(words: &str) -> String {
    const MOST_CHARS: usize = 120;
    let start: String = words.chars().take(MOST_CHARS).collect();
    let shown = start.replace(char::is_control, "\u{fffd}");
    format!("\"{shown}{}\"", if start.len() < words.len() { "..." } else { "" })
}
