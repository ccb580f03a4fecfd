//! Loads, stores and atomics against plain Rust.

use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;
use lanepipe_device::conformance::{Effort, Failure, same};
use lanepipe_device::{Buffer, Gpu};
use lanepipe_intrinsics::{Kernel, WARP_SIZE};
use lanepipe_operations_kernels::memory::{
    self, Contention, ROWS, Relay, UPDATES, Updates, key_of,
};

use crate::testing_word;

/// `len` values whose words are edge cases or noise.
fn values<T: Pod>(stream: u32, len: usize) -> Vec<T> {
    let words =
        (0..(len * size_of::<T>()).div_ceil(4) as u32).map(|index| testing_word(stream, index));
    let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    bytes.chunks(size_of::<T>()).take(len).map(bytemuck::pod_read_unaligned).collect()
}

pub fn policies(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    fn rows<T: Pod>(gpu: &Gpu) -> Result<Buffer<T>, Failure> {
        Ok(gpu.upload(&values(0, (ROWS * WARP_SIZE) as usize))?)
    }
    fn check<T: Pod + Debug>(rows: &Buffer<T>) -> Result<(), Failure> {
        let expected = values::<T>(0, WARP_SIZE as usize).repeat(ROWS as usize);
        same(&format!("values of {} bytes", size_of::<T>()), &expected, &rows.read()?)
    }
    macro_rules! relay {
        ($($array:ident),*) => {{
            $(let mut $array = rows(gpu)?;)*
            gpu.launch(memory::relay_values(), 1, &Relay { $($array: $array.view_mut()),* })?;
            $(check(&$array)?;)*
        }};
    }
    relay!(bytes, halves, words, triples, doubles, quads);
    Ok(())
}

pub fn atomics(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let blocks = effort.pick(8, 512);
    updates(gpu, blocks, |_| memory::update_u32(), u32::wrapping_add)?;
    updates(gpu, blocks, |_| memory::update_i32(), i32::wrapping_add)?;
    updates(gpu, blocks, |_| memory::update_u64(), u64::wrapping_add)?;
    updates(gpu, blocks, |_| memory::update_i64(), i64::wrapping_add)?;
    contention(gpu)
}

fn updates<T>(
    gpu: &Gpu,
    blocks: u32,
    kernel: for<'a> fn(&Updates<'a, T>) -> Kernel<Updates<'a, T>>,
    add: fn(T, T) -> T,
) -> Result<(), Failure>
where
    T: Pod + Debug + Sync + Ord + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
{
    let operands = values::<[T; 2]>(1, (blocks * WARP_SIZE) as usize);
    let (mut on_device, mut cells) = (gpu.upload(&operands)?, gpu.alloc(operands.len())?);
    let mut results = gpu.alloc(2 * operands.len())?;
    let job = Updates {
        operands: on_device.view_mut(),
        cells: cells.view_mut(),
        results: results.view_mut(),
    };
    gpu.launch(kernel(&job), blocks, &job)?;

    let expect = |&[a, b]: &[T; 2]| -> [[[T; 2]; UPDATES]; 2] {
        let if_equal = if a == b { T::zeroed() } else { a };
        [[add(a, b), a.min(b), a.max(b), a & b, a | b, a ^ b, b, b, if_equal].map(|new| [a, new]);
            2]
    };
    let expected: Vec<_> = operands.iter().flat_map(expect).collect();
    same(&format!("atomics on {}", std::any::type_name::<T>()), &expected, &results.read()?)
}

fn contention(gpu: &Gpu) -> Result<(), Failure> {
    /// The sum of their indices is below 2^24.
    const THREADS: u32 = 4096;
    let mut integers = gpu.upload(&[0, u64::MAX, 0])?;
    let (mut floats, mut double) = (gpu.zeroed(2)?, gpu.zeroed(1)?);
    let job = Contention {
        integers: integers.view_mut(),
        floats: floats.view_mut(),
        double: double.view_mut(),
    };
    gpu.launch_for(memory::contend(), THREADS, &job)?;

    let combined = [u64::wrapping_add, u64::min, u64::max]
        .map(|combine| (0..THREADS).map(key_of).reduce(combine).unwrap_or_default());
    let sum: u32 = (0..THREADS).sum();
    same("a contended sum, minimum and maximum", &combined, &integers.read()?)?;
    same("contended sums of f32", &[sum as f32; 2], &floats.read()?)?;
    same("a contended sum of f64", &[f64::from(sum)], &double.read()?)
}
