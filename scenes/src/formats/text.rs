//! Text as editors save it.

use std::borrow::Cow;

use crate::Result;
use crate::error::invalid;

/// UTF-8, or what a byte-order mark says. Other bytes, as in old comments, become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Lines, however they end.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A line's first word, and the rest, both trimmed.
pub(super) fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    let (word, rest) = line
        .split_at(line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

pub(super) fn number(word: &str) -> Result<f32> {
    word.parse().map_err(|_| invalid!("{} is not a number", quoted(word)))
}

/// Words from a file, quoted and cut short enough for a message.
pub(super) fn quoted(words: &str) -> String {
    const MOST_CHARS: usize = 120;
    let start: String = words.chars().take(MOST_CHARS).collect();
    let shown = start.replace(char::is_control, "\u{fffd}");
    format!("\"{shown}{}\"", if start.len() < words.len() { "..." } else { "" })
}
