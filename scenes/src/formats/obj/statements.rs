//! The line syntax that OBJ and MTL share.

use crate::Result;
use crate::error::invalid;
use crate::formats::text;

/// Calls `take` with each statement's line number, keyword and arguments. A line that ends in `\` goes on in the next.
pub(super) fn each_statement(
    text: &str,
    mut take: impl FnMut(usize, &str, &str) -> Result<()>,
) -> Result<()> {
    let mut lines = text::lines(text).map(str::trim_ascii).zip(1..);
    while let Some((mut line, number)) = lines.next() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let mut joined = String::new();
        // A comment may end in a Windows folder's name.
        while let Some(start) = line.strip_suffix('\\').filter(|start| !start.contains('#')) {
            joined.extend([start, " "]);
            let next = lines.find(|(next, _)| !next.is_empty());
            line = next
                .ok_or_else(|| invalid!("line {number}: the file is truncated after a backslash"))?
                .0;
        }
        if !joined.is_empty() {
            joined.push_str(line);
            line = &joined;
        }
        let (keyword, arguments) = text::first_word(line);
        take(number, keyword, arguments)
            .map_err(|cause| cause.at(format_args!("line {number}")))?;
    }
    Ok(())
}

/// Drops a trailing comment, but not the end of `1.#INF`. Names may hold a `#` themselves, so they are tried whole first.
pub(super) fn uncommented(arguments: &str) -> &str {
    let in_number =
        |at: usize| arguments[..at].ends_with("1.") && arguments[at + 1..].starts_with(['I', 'Q']);
    let start = arguments.match_indices('#').map(|(at, _)| at).find(|&at| !in_number(at));
    start.map_or(arguments, |start| arguments[..start].trim_ascii_end())
}

/// Parses the first `N` numbers, and counts all the words. Those that are absent are 0.
pub(super) fn numbers<const N: usize>(arguments: &str) -> Result<([f32; N], usize)> {
    numbers_relative(arguments, [0.0; N])
}

/// Like [`numbers`], each less its entry in `origin`.
pub(super) fn numbers_relative<const N: usize>(
    arguments: &str,
    origin: [f64; N],
) -> Result<([f32; N], usize)> {
    let (mut values, mut count) = ([0.0; N], 0);
    for word in uncommented(arguments).split_ascii_whitespace() {
        if let Some(value) = values.get_mut(count) {
            *value = text::coordinate(word, origin[count])?;
        }
        count += 1;
    }
    Ok((values, count))
}
