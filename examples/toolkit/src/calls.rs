//! Recursion, function pointers and `printf` in a kernel.
//!
//! A thread's stack is 1 KiB unless the driver is told otherwise, so recursion must stay shallow.
//! A pointer is taken inside the kernel, since the host's addresses mean nothing there.

use lanepipe_intrinsics::{Global, kernel, print_line, thread};

/// The numbers that each function is applied to.
const COUNT: u32 = 10;

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[inline(never)]
fn hanoi_moves(discs: u32) -> u32 {
    if discs == 0 { 0 } else { 2 * hanoi_moves(discs - 1) + 1 }
}

kernel! { fn call_functions(Global<'a, u32>) = call, threads = 32 }

#[inline(always)]
fn call(results: &Global<u32>) {
    let index = thread::index();
    // Without `black_box`, the compiler would turn the pointer into a branch.
    let function: fn(u32) -> u32 =
        core::hint::black_box(if index < COUNT { fibonacci } else { hanoi_moves });
    if index < results.len() {
        let result = function(index % COUNT);
        results.store(index, result);
        if index == COUNT - 1 {
            print_line!("thread {} found that fibonacci({}) is {}", index, index % COUNT, result);
        }
    }
}

/// The first ten Fibonacci numbers, and then the moves for towers of 0 to 9 discs.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &lanepipe_device::Gpu) -> lanepipe_device::Result<Vec<u32>> {
    let mut results = gpu.alloc(2 * COUNT as usize)?;
    gpu.launch(call_functions(), 1, &results.view_mut())?;
    gpu.synchronize()?;
    results.read()
}
