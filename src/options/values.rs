//! Parsers of single values, which several options share.

use std::str::FromStr;

/// `N` numbers with commas between them, in brackets or not.
pub fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let inner = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    let numbers: Option<Vec<T>> =
        inner.split(',').map(|number| number.trim().parse().ok()).collect();
    let kind = if "0.5".parse::<T>().is_ok() { "numbers" } else { "whole numbers, from 0 up," };
    numbers
        .and_then(|all| all.try_into().ok())
        .ok_or(format!("write {N} {kind} with commas between them"))
}

pub fn parse_positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&value| value > 0.0).ok_or("write a number above 0")
}
