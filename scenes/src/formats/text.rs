//! Text as editors save it.

use std::borrow::Cow;

/// UTF-8 without its byte-order mark. Other bytes, as in old comments, become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(without_bom(bytes))
}

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

/// A word from a file, quoted and cut short enough for a message.
pub(crate) fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(60).collect::<String>())
}
