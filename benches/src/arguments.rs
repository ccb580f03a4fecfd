//! Checks of file names that the program shares with users' suites.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

/// A file name with one of these extensions, or with none, as `/dev/stdout` has. A slip of the hand
/// then cannot overwrite a model.
pub fn ending_in(extensions: &'static [&'static str]) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        let is_known = |it: &OsStr| extensions.iter().any(|known| it.eq_ignore_ascii_case(known));
        if path.extension().is_none_or(is_known) {
            Ok(path)
        } else {
            Err(format!("the name must end in .{}", extensions.join(" or .")))
        }
    })
}
