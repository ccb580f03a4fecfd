//! Each primitive against a plain loop.

use lanepipe_device::Gpu;
use lanepipe_device::conformance::{Case, Effort, Failure, same};

use lanepipe_primitives_kernels::mesh::{Check, Findings, check_mesh};

use crate::convert::{Destination, Number, Strided};
use crate::{Scanner, Sorter};

/// The checks of this crate.
pub const CASES: &[Case] = &[
    Case { name: "prefix sum", run: prefix_sum },
    Case { name: "compaction", run: compaction },
    Case { name: "radix sort", run: radix_sort },
    Case { name: "a mesh's indices and bounds", run: mesh_check },
    Case { name: "strided arrays of each width", run: conversion },
];

/// Around a warp and a tile, past the 32 tiles of one look-back, and then shorter again.
fn lengths(effort: Effort) -> [u32; 8] {
    [0, 1, 33, 2047, 2048, 2049, effort.pick(70_000, 1_500_000), 5000]
}

fn conversion(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    for bytes in [1, 2, 4, 8] {
        let numbers =
            Vec::from_iter((-50..50_i64).flat_map(|it| it.to_le_bytes().into_iter().take(bytes)));
        let (from, mut to) = (gpu.upload(&numbers)?, gpu.zeroed(100)?);
        let (address, bits) = (from.as_ptr().addr(), 8 * bytes as u8);
        let transposed = Strided {
            address,
            constant: [0.0; 3],
            number: Number::Signed,
            bits,
            shape: vec![50, 2],
            strides: vec![1, 50],
        };
        // SAFETY: both buffers outlive the read below, and hold 100 numbers.
        unsafe {
            transposed.copy(
                gpu,
                Destination::Field { records: to.view_mut(), record_len: 2, field: 0..2 },
            )
        }?;
        let expected = Vec::from_iter(
            (0..50_i8).flat_map(|it| [it - 50, it]).map(|it| f32::from(it).to_bits()),
        );
        same("converted numbers", &expected, &to.read()?)?;
    }
    Ok(())
}

fn mesh_check(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let len = effort.pick(1000, 1_000_000);
    let mut positions: Vec<[f32; 3]> = (0..len).map(|i| [i as f32, -(i as f32), 0.5]).collect();
    positions[len as usize - 1][2] = f32::NAN;
    let mut triangles: Vec<_> = (3..len).map(|i| [i - 2, i - 1, i]).collect();
    (triangles[300][1], triangles[700][2]) = (len, u32::MAX);
    let (positions, triangles) =
        (gpu.upload(bytemuck::cast_slice(&positions))?, gpu.upload(&triangles)?);
    let mut words = gpu.zeroed(Findings::WORDS)?;
    let job = Check {
        positions: positions.view(),
        triangles: triangles.view(),
        findings: words.view_mut(),
    };
    gpu.launch(check_mesh(), 3, &job)?;
    let findings: Findings = bytemuck::cast_slice(&words.read()?)[0];
    same("the first bad triangle", &[300], findings.first_bad_triangle().as_slice())?;
    let last = (len - 2) as f32;
    same(
        "the bounds",
        &[1.0, -last, 0.5, last, -1.0, 0.5],
        bytemuck::cast_slice(findings.bounds().as_slice()),
    )
}

fn noise(len: u32) -> Vec<u32> {
    (0..len)
        .map(|i| (i ^ len).wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b))
        .collect()
}

fn prefix_sum(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let mut scanner = Scanner::new(gpu)?;
    for len in lengths(effort) {
        let mut expected = noise(len);
        let (mut values, mut total) = (gpu.upload(&expected)?, gpu.alloc(1)?);
        scanner.exclusive_sum(values.view_mut(), total.view_mut())?;
        let sum = expected
            .iter_mut()
            .fold(0u32, |sum, value| sum.wrapping_add(std::mem::replace(value, sum)));
        same("sums", &expected, &values.read()?)?;
        same("total", &[sum], &total.read()?)?;
    }
    Ok(())
}

fn compaction(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let mut scanner = Scanner::new(gpu)?;
    for len in lengths(effort) {
        let flags: Vec<u32> = noise(len).iter().map(|value| value % 3).collect();
        let expected: Vec<u32> = (0..len).filter(|&i| flags[i as usize] != 0).collect();
        let (flags, mut kept, mut count) =
            (gpu.upload(&flags)?, gpu.alloc(flags.len())?, gpu.alloc(1)?);
        scanner.compact(flags.view(), kept.view_mut(), count.view_mut())?;
        same("count", &[expected.len() as u32], &count.read()?)?;
        same("indices", &expected, &kept.read()?[..expected.len()])?;
    }
    Ok(())
}

fn radix_sort(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let mut sorter = Sorter::new(gpu)?;
    let many = effort.pick(20_000, 1_500_000);
    // Around a tile of 3072 keys, with whole digits, a narrow last one and none.
    for (len, bits) in [
        (0, 0..64),
        (1, 0..8),
        (33, 0..64),
        (3072, 60..64),
        (3073, 7..7),
        (many, 29..48),
        (3073, 0..9),
    ] {
        let spread = |value: u32| u64::from(value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // Many keys are alike, and some equal those that fill the last tile.
        let key = |value: u32| {
            if value.is_multiple_of(5) { u64::MAX << (value % 3) } else { spread(value) }
        };
        let mut expected: Vec<u64> = noise(len).into_iter().map(key).collect();
        let mut keys = gpu.upload(&expected)?;
        sorter.sort(&mut keys, bits.clone())?;
        expected.sort_by_key(|key| key << (64 - bits.end) >> (64 - bits.end) >> bits.start);
        same(&format!("{len} keys by bits {bits:?}"), &expected, &keys.read()?)?;
    }
    Ok(())
}
