//! Checks every operation of the toolkit on a device, and measures its cost. It serves
//! `lanepipe verify` and `lanepipe bench intrinsics`, and is no part of the library's interface.

#![doc(hidden)]
#![allow(missing_docs)]

pub mod cost;
mod host_side;
mod images;
mod lanes;
mod memory;
mod scalar;
mod teamwork;

use lanepipe_device::conformance::Case;
use lanepipe_shading::sampling::hash;

pub use self::host_side::peers;

/// These compare a device with plain loops, and so say something of the emulator too.
pub const CASES: &[Case] = &[
    Case { name: "registers, votes and shuffles", run: lanes::check },
    Case { name: "cache operators and widths", run: memory::policies },
    Case { name: "atomics", run: memory::atomics },
    Case { name: "barriers and staging warps", run: teamwork::barriers },
    Case { name: "queues, counters and the allocator", run: teamwork::queues },
    Case { name: "channel and grid barrier", run: teamwork::across_blocks },
    Case { name: "streams, pinned and mapped memory", run: host_side::streams },
    Case { name: "a wait within streams", run: host_side::wait_within_streams },
];

/// These compare a card with the host models, which are what the emulator runs.
pub const CARD_CASES: &[Case] = &[
    Case { name: "integer, bit, SIMD and float operations", run: scalar::check },
    Case { name: "textures and surfaces", run: images::check },
    Case { name: "a user's PTX", run: host_side::foreign_ptx },
];

/// A seeded word. Every other one is of those at which instructions change their behaviour.
fn testing_word(stream: u32, index: u32) -> u32 {
    const EDGES: [u32; 24] = [
        0,
        1,
        2,
        8,
        31,
        32,
        33,
        0x7f,
        0x80,
        0xff,
        0x100,
        0x7c00,
        0x8000,
        0xffff,
        0x0080_0000,
        0x00ff_ffff,
        0x3380_0000,
        0x3f00_0000,
        0x477f_f000,
        0x7f80_0000,
        0x7fff_ffff,
        0x8000_0000,
        0x8080_8080,
        0xffff_ffff,
    ];
    let random = hash(hash(0, stream), index);
    match random % 4 {
        0 | 1 => EDGES[(random / 4) as usize % EDGES.len()],
        2 => random / 4 % 40,
        _ => hash(random, 1),
    }
}
