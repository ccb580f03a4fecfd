//! NumPy's `.npy`: a one-line header, then the values as they lie in memory.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::marker::PhantomData;
use std::path::Path;

use glam::DVec3;

use super::{Outputs, note_input};
use crate::error::{ensure, in_file, invalid};
use crate::{Result, memory};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The format pads its header so that the values start at a multiple of this.
const ALIGNMENT: usize = 64;

const _: () = assert!(cfg!(target_endian = "little"), "values are written as they lie in memory");

mod sealed {
    pub trait Sealed: bytemuck::NoUninit {
        const DESCR: &str;
    }
}

/// A type that an `.npy` file can hold: `u32`, `f32`, `f64`, `u8` or `bool`.
pub trait NpyElement: sealed::Sealed {}

macro_rules! elements {
    ($($element:ty => $descr:literal),+) => {$(
        impl sealed::Sealed for $element {
            const DESCR: &str = $descr;
        }
        impl NpyElement for $element {}
    )+};
}
elements!(u32 => "<u4", f32 => "<f4", f64 => "<f8", u8 => "|u1", bool => "|b1");

/// Takes an array's values piece by piece, the last axis fastest: see [`Outputs::npy_streamed`].
pub struct NpyWriter<'a, T> {
    file: &'a mut dyn Write,
    written: u64,
    element: PhantomData<T>,
}

impl<T: NpyElement> NpyWriter<'_, T> {
    /// Appends values.
    pub fn write(&mut self, values: &[T]) -> io::Result<()> {
        self.written += values.len() as u64;
        self.file.write_all(bytemuck::cast_slice(values))
    }
}

impl Outputs {
    /// Stages an array whose last axis runs fastest.
    pub fn npy<T: NpyElement>(
        &mut self,
        path: impl AsRef<Path>,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        self.npy_streamed(path, shape, |array| array.write(values))
    }

    /// Stages an array that is never in memory all at once. `fill` must write exactly as many values as `shape` holds.
    pub fn npy_streamed<T: NpyElement>(
        &mut self,
        path: impl AsRef<Path>,
        shape: &[usize],
        fill: impl FnOnce(&mut NpyWriter<'_, T>) -> io::Result<()>,
    ) -> Result<()> {
        self.file(path, |file| {
            file.write_all(&header(T::DESCR, shape))?;
            let mut array = NpyWriter { file, written: 0, element: PhantomData };
            fill(&mut array)?;
            if array.written != shape.iter().map(|&side| side as u64).product::<u64>() {
                return Err(io::Error::other(format!(
                    "{} values for shape {shape:?}",
                    array.written
                )));
            }
            Ok(())
        })
    }
}

fn header(descr: &str, shape: &[usize]) -> Vec<u8> {
    let sides: Vec<String> = shape.iter().map(usize::to_string).collect();
    let tuple = sides.join(", ") + if shape.len() == 1 { "," } else { "" };
    let dictionary =
        format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({tuple}), }}");
    let preamble = MAGIC.len() + 4;
    let length = (preamble + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
    let padded = format!("{dictionary:width$}\n", width = length - 1);
    [MAGIC.as_slice(), &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}

/// Reads a `float32` array of shape `[n, K]`, in either byte order and either memory order.
pub fn read_npy_rows<const K: usize>(path: impl AsRef<Path>) -> Result<Vec<[f32; K]>> {
    let path = path.as_ref();
    let columns = |descr: &str, shape: &[u64]| {
        ensure!(
            matches!(descr, "<f4" | ">f4"),
            "the array holds {}, not float32: save it with .astype(numpy.float32)",
            type_name(descr)
        );
        ensure!(
            shape.len() == 2 && shape[1] == K as u64,
            "the array's shape is {shape:?}, not [n, {K}]"
        );
        Ok(Vec::from_iter(0..K))
    };
    Ok(read_rows(path, columns, [0.0; K], [0.0; K])?.1)
}

/// Reads `float32` or `float64` rays of shape `[..., 8]` or `[..., 6]`, as rows of origin, tmin,
/// direction and tmax, and gives the leading shape too. It subtracts `origin` before it rounds.
#[doc(hidden)]
pub fn read_npy_rays(path: &Path, origin: DVec3) -> Result<(Vec<usize>, Vec<[f32; 8]>)> {
    let columns = |descr: &str, shape: &[u64]| {
        let is_float = matches!(descr, "<f4" | ">f4" | "<f8" | ">f8");
        ensure!(
            is_float,
            "the array holds {}, not float32 or float64: save it with .astype(numpy.float32)",
            type_name(descr)
        );
        match shape.last() {
            Some(6) => Ok(vec![0, 1, 2, 4, 5, 6]),
            Some(8) => Ok(Vec::from_iter(0..8)),
            _ => Err(invalid!("the array's shape is {shape:?}, not [..., 8] or [..., 6]")),
        }
    };
    let (mut unbounded, DVec3 { x, y, z }) = ([0.0; 8], origin);
    unbounded[7] = f32::INFINITY;
    read_rows(path, columns, unbounded, [x, y, z, 0.0, 0.0, 0.0, 0.0, 0.0])
}

/// `columns` checks the type and the shape, and gives each column's place in a row that begins as `blank`.
fn read_rows<const K: usize>(
    path: &Path,
    columns: impl Fn(&str, &[u64]) -> Result<Vec<usize>>,
    blank: [f32; K],
    origin: [f64; K],
) -> Result<(Vec<usize>, Vec<[f32; K]>)> {
    note_input(path);
    in_file(path, || {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let (header, data_start) = read_header(&mut file)?;
        let (descr, by_columns, shape) = parse_header(&header).ok_or_else(|| {
            invalid!("the .npy header does not describe a plain array of numbers")
        })?;
        let (columns, is_double, is_big_endian) =
            (columns(descr, &shape)?, descr.ends_with('8'), descr.starts_with('>'));
        let held = file.get_ref().metadata()?.len().saturating_sub(data_start);
        let needed = shape
            .iter()
            .fold(if is_double { 8_u64 } else { 4 }, |bytes, &side| bytes.saturating_mul(side));
        ensure!(
            needed <= held,
            "the file is truncated: shape {shape:?} needs {needed} bytes, but there are {held}"
        );

        let leading = Vec::from_iter(shape[..shape.len() - 1].iter().map(|&side| side as usize));
        let count = if needed == 0 { 0 } else { leading.iter().product() };
        let mut rows = memory::collect(std::iter::repeat_n(blank, count))?;
        // In Fortran's order the first axis runs fastest.
        let from_fortran = |index: usize| {
            leading
                .iter()
                .fold((0, index), |(row, rest), side| (row * side + rest % side, rest / side))
        };
        for index in 0..count * columns.len() {
            let (row, column) = if by_columns {
                from_fortran(index)
            } else {
                (index / columns.len(), index % columns.len())
            };
            let value = if is_double {
                f64::from_le_bytes(read_value(&mut file, is_big_endian)?)
            } else {
                f32::from_le_bytes(read_value(&mut file, is_big_endian)?).into()
            };
            rows[row][columns[column]] = (value - origin[columns[column]]) as f32;
        }
        Ok((leading, rows))
    })
}

/// The next value's bytes, in little-endian order.
fn read_value<const N: usize>(file: &mut impl Read, is_big_endian: bool) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    if is_big_endian {
        bytes.reverse();
    }
    Ok(bytes)
}

/// The header's text, and the offset of the values.
fn read_header(file: &mut impl Read) -> Result<(String, u64)> {
    let mut take = |count: usize| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        file.take(count as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == count, "not a .npy file, or truncated in its header");
        Ok(bytes)
    };
    let start = take(MAGIC.len() + 2)?;
    ensure!(
        !start.starts_with(b"PK"),
        "this is an .npz archive: save the one array with numpy.save"
    );
    ensure!(start.starts_with(MAGIC), "not a .npy file");
    let length_bytes = take(if start[MAGIC.len()] == 1 { 2 } else { 4 })?;
    let length = length_bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let text = String::from_utf8_lossy(&take(length)?).into_owned();
    Ok((text, (start.len() + length_bytes.len() + length) as u64))
}

/// The element type, whether the first axis runs fastest, and the shape.
fn parse_header(header: &str) -> Option<(&str, bool, Vec<u64>)> {
    let value = |key: &str| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
    let descr = value("descr")?.strip_prefix(['\'', '"'])?.split(['\'', '"']).next()?;
    let sides = value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    let shape = sides
        .filter(|side| !side.is_empty())
        .map(|side| side.parse().ok())
        .collect::<Option<_>>()?;
    Some((descr, value("fortran_order")?.starts_with("True"), shape))
}

/// NumPy's name for a type code: `<f8` is `float64`.
fn type_name(descr: &str) -> String {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let sized = |(letter, name): (char, &str)| {
        Some(format!("{name}{}", 8 * u32::from(code.strip_prefix(letter)?.parse::<u8>().ok()?)))
    };
    [('f', "float"), ('i', "int"), ('u', "uint")]
        .into_iter()
        .find_map(sized)
        .unwrap_or_else(|| format!("{descr:?}"))
}
