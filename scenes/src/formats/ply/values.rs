//! The numbers after a PLY header, in each encoding.

use ply_rs_bw::ply::{PropertyType, ScalarType};

use crate::error::{ensure, invalid};
use crate::formats::text;
use crate::{Error, Result};

/// A stream of numbers. Every PLY type fits an `f64` exactly.
pub(super) trait Values {
    fn next(&mut self, kind: &ScalarType) -> Result<f64>;

    /// The fewest bytes that a value can take.
    fn least_bytes(kind: &ScalarType) -> u64;

    /// The bytes not yet read.
    fn rest(&self) -> &[u8];

    fn end_row(&mut self) -> Result<()> {
        Ok(())
    }

    /// Reads a property: a scalar is a list of one.
    #[inline(always)]
    fn each(
        &mut self,
        property: &PropertyType,
        mut take: impl FnMut(f64) -> Result<()>,
    ) -> Result<()> {
        match property {
            PropertyType::Scalar(kind) => take(self.next(kind)?),
            PropertyType::List(length, kind) => {
                let length = self.next(length)?;
                ensure!(f64::from(length as u32) == length, "a list cannot have {length} items");
                (0..length as u32).try_for_each(|_| take(self.next(kind)?))
            }
        }
    }
}

#[cold]
fn truncated() -> Error {
    invalid!("the file is truncated: it ends before its header says")
}

pub(super) struct Binary<'a, const BIG_ENDIAN: bool>(pub &'a [u8]);

impl<const BIG_ENDIAN: bool> Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn little_endian<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&(mut bytes), rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl<const BIG_ENDIAN: bool> Values for Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn next(&mut self, kind: &ScalarType) -> Result<f64> {
        Ok(match kind {
            ScalarType::Char => i8::from_le_bytes(self.little_endian()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.little_endian()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.little_endian()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.little_endian()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.little_endian()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.little_endian()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.little_endian()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.little_endian()?),
        })
    }

    fn least_bytes(kind: &ScalarType) -> u64 {
        match kind {
            ScalarType::Char | ScalarType::UChar => 1,
            ScalarType::Short | ScalarType::UShort => 2,
            ScalarType::Int | ScalarType::UInt | ScalarType::Float => 4,
            ScalarType::Double => 8,
        }
    }

    fn rest(&self) -> &[u8] {
        self.0
    }
}

pub(super) struct Ascii<'a> {
    pub rest: &'a [u8],
    /// Whether a `float` keeps all its digits. Survey tools declare one and then print a `double`.
    pub keeps_digits: bool,
}

impl Values for Ascii<'_> {
    fn next(&mut self, kind: &ScalarType) -> Result<f64> {
        let rest = self.rest.trim_ascii_start();
        let (word, rest) =
            rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        self.rest = rest;
        let word = String::from_utf8_lossy(word);
        match kind {
            _ if word.is_empty() => Err(truncated()),
            // Rounded once, so that the text and binary forms of a mesh give the same bits.
            ScalarType::Float if !self.keeps_digits => text::number::<f32>(&word).map(f64::from),
            _ => text::number(&word),
        }
    }

    fn least_bytes(_: &ScalarType) -> u64 {
        1
    }

    fn rest(&self) -> &[u8] {
        self.rest
    }

    /// A row ends with its line. Otherwise a wrong count in the header would shift every later value.
    fn end_row(&mut self) -> Result<()> {
        let next = self.rest.iter().find(|byte| !matches!(byte, b' ' | b'\t'));
        ensure!(
            matches!(next, None | Some(b'\n' | b'\r')),
            "the line does not have the values that the header declares"
        );
        Ok(())
    }
}
