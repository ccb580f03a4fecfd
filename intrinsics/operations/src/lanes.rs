//! Registers, votes and shuffles against their definitions, written over arrays of 32 lanes.

use lanepipe_device::Gpu;
use lanepipe_device::conformance::{Effort, Failure, same};
use lanepipe_operations_kernels::lanes::{Input, Job, NOTHING, THREADS, exchange_lanes};

use crate::testing_word;

/// An operation's name and result. There is none where it is undefined.
type Expected = (&'static str, Option<u32>);

pub fn check(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let threads = effort.pick(16, 1024) * THREADS;
    let inputs: Vec<_> = (0..threads).map(input).collect();
    let len = inputs.len();
    let (on_device, mut registers) = (gpu.upload(&inputs)?, gpu.alloc(len)?);
    let (mut among_members, mut of_warp) = (gpu.zeroed(len)?, gpu.alloc(len)?);
    let job = Job {
        inputs: on_device.view(),
        registers: registers.view_mut(),
        among_members: among_members.view_mut(),
        of_warp: of_warp.view_mut(),
    };
    gpu.launch_for(exchange_lanes(), threads, &job)?;

    let warp = |thread: u32| &inputs[thread as usize / 32 * 32..][..32];
    compare(&registers.read()?, |thread| expected_registers(thread, threads))?;
    compare(&among_members.read()?, |thread| expected_among_members(warp(thread), thread % 32))?;
    compare(&of_warp.read()?, |thread| expected_of_warp(warp(thread), thread as usize % 32))
}

/// Some warps are whole, and some agree in their values or arguments.
fn input(thread: u32) -> Input {
    let warp = thread / 32;
    let seed = |period: u32| if warp % period == 1 { warp } else { thread };
    let members = if warp.is_multiple_of(3) { u32::MAX } else { testing_word(2, warp) };
    Input { value: testing_word(0, seed(5)), argument: testing_word(1, seed(2)), members }
}

fn compare<const N: usize>(
    found: &[[u32; N]],
    expect: impl Fn(u32) -> [Expected; N],
) -> Result<(), Failure> {
    let expected: Vec<_> = (0..found.len() as u32).map(expect).collect();
    (0..N).try_for_each(|column| {
        let found: Vec<_> = found.iter().map(|row| row[column]).collect();
        let defined =
            expected.iter().zip(&found).map(|(row, &found)| row[column].1.unwrap_or(found));
        same(expected[0][column].0, &Vec::from_iter(defined), &found)
    })
}

fn mask_of(holds: impl Fn(u32) -> bool) -> u32 {
    (0..32).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}

fn expected_registers(thread: u32, threads: u32) -> [Expected; 14] {
    let own = thread % 32;
    [
        ("%laneid", own),
        ("%lanemask_eq", mask_of(|lane| lane == own)),
        ("%lanemask_lt", mask_of(|lane| lane < own)),
        ("%lanemask_le", mask_of(|lane| lane <= own)),
        ("%lanemask_gt", mask_of(|lane| lane > own)),
        ("%lanemask_ge", mask_of(|lane| lane >= own)),
        ("the warp's index", thread % THREADS / 32),
        ("%ctaid", thread / THREADS),
        ("%nctaid * %ntid", threads),
        ("%smid < %nsmid", 1),
        ("%warpid < %nwarpid", 1),
        ("%clock runs forwards", 1),
        ("%clock64 runs forwards", 1),
        ("%globaltimer runs forwards", 1),
    ]
    .map(|(name, value)| (name, Some(value)))
}

fn expected_among_members(warp: &[Input], own: u32) -> [Expected; 13] {
    let Input { value, argument, members } = warp[own as usize];
    let is_member = |lane: u32| members >> lane & 1 != 0;
    let matching =
        |bits: u32, key| members & mask_of(|lane| warp[lane as usize].value & bits == key);
    let ballot = matching(1, 1);
    // A source beyond the warp gives the lane its own value.
    let read = |source: u32| match source {
        32.. => Some(value),
        _ => is_member(source).then(|| warp[source as usize].value),
    };
    let operand = argument % 32;
    [
        ("ballot", Some(ballot)),
        ("any", Some((ballot != 0).into())),
        ("all", Some((ballot == members).into())),
        ("is_uniform", Some((ballot == 0 || ballot == members).into())),
        ("match_any", Some(matching(3, value & 3))),
        ("match_all", Some((matching(1, value & 1) == members).into())),
        ("shuffle", read(operand)),
        ("shuffle_up", read(own.wrapping_sub(operand))),
        ("shuffle_down", read(own + operand)),
        ("shuffle_xor", read(own ^ operand)),
        ("broadcast", read(members.checked_ilog2().unwrap_or(0))),
        ("swizzle", read((own & 0x1c | 1) ^ 4)),
        ("gather", Some(read(operand).unwrap_or(NOTHING))),
    ]
    .map(|(name, result)| (name, if is_member(own) { result } else { Some(0) }))
}

fn expected_of_warp(warp: &[Input], own: usize) -> [Expected; 9] {
    let values = |end: usize| warp[..end].iter().map(|input| input.value);
    let sum = |end: usize| values(end).fold(0, u32::wrapping_add);
    let pusher = warp.iter().rfind(|input| input.argument as usize % 32 == own);
    let items = (0..32).flat_map(|owner| {
        (0..warp[owner as usize].argument % 4).map(move |item| owner << 8 | item)
    });
    [
        ("scatter", Some(pusher.map_or(NOTHING, |input| input.value))),
        ("inclusive_sum", Some(sum(own + 1))),
        ("exclusive_sum", Some(sum(own))),
        ("inclusive_scan", values(own + 1).max()),
        ("reduce", values(32).min()),
        ("sum", Some(sum(32))),
        ("transpose_bits", Some(mask_of(|lane| warp[lane as usize].value >> own & 1 != 0))),
        ("a 64-bit shuffle", Some(warp[own ^ 5].value ^ warp[own ^ 5].argument)),
        ("Spread", Some(items.skip(own).step_by(32).last().unwrap_or(NOTHING))),
    ]
}
