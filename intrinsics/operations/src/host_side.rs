//! Streams, the host's memory, and PTX from elsewhere.

use lanepipe_device::conformance::{Effort, Failure, require, same};
use lanepipe_device::{Gpu, PtxArgument};
use lanepipe_intrinsics::Global;
use lanepipe_operations_kernels::teamwork::step_words;

/// Each of two streams takes every other chunk to the device, steps it and brings it back. Then a
/// kernel steps all of it in place.
pub fn streams(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    const CHUNKS: usize = 6;
    let chunk = effort.pick(300, 1 << 20);
    let mut host = gpu.pinned::<u32>(CHUNKS * chunk)?;
    host.as_mut_slice()?.iter_mut().zip(0..).for_each(|(word, index)| *word = index);
    let mut staging = [gpu.alloc(chunk)?, gpu.alloc(chunk)?];
    gpu.with_streams(2, |streams| {
        for number in 0..CHUNKS {
            let (stream, staged) = (&streams[number % 2], &mut staging[number % 2]);
            let range = number * chunk..(number + 1) * chunk;
            stream.upload(&host, range.clone(), staged)?;
            stream.launch(step_words(), 8, &staged.view_mut())?;
            stream.download(staged, &mut host, range)?;
        }
        Ok(())
    })?;
    gpu.launch_persistent(step_words(), &host.view_mut())?;
    let expected: Vec<_> = (0..host.len() as u32).map(|index| 9 * index + 4).collect();
    same("words that were stepped twice", &expected, host.as_slice()?)
}

/// A wait within `with_streams` covers the lent streams.
pub fn wait_within_streams(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let len = effort.pick(300, 1 << 22);
    let (mut host, sevens) = (gpu.pinned::<u32>(len)?, gpu.upload(&vec![7; len])?);
    // `as_slice` would wait by itself.
    let last = &raw const host.as_slice()?[len - 1];
    let found = gpu.with_streams(1, |streams| {
        streams[0].download(&sevens, &mut host, 0..len)?;
        gpu.synchronize()?;
        // SAFETY: it points into `host`, which no stream is writing any more.
        Ok(unsafe { last.read_volatile() })
    })?;
    same("the last word of a copy", &[7], &[found])
}

/// A kernel of `gpu` steps the words of `peer` in place, and then they are copied across.
pub fn peers(gpu: &Gpu, peer: &Gpu, effort: Effort) -> Result<(), Failure> {
    let words = Vec::from_iter(0..effort.pick(300, 1 << 22));
    let (mut there, mut here) = (peer.upload(&words)?, gpu.alloc(words.len())?);
    gpu.enable_peer_access(peer)?;
    gpu.enable_peer_access(peer)?;
    gpu.launch_persistent(step_words(), &there.view_mut())?;
    gpu.synchronize()?;
    peer.launch_persistent(step_words(), &there.view_mut())?;
    here.copy_from_peer(&there)?;
    same(
        "words that both cards stepped",
        &Vec::from_iter(words.iter().map(|word| 9 * word + 4)),
        &here.read()?,
    )
}

const ADD_TO_EACH: &str = "
.version 7.0
.target sm_75
.address_size 64
.visible .entry add_to_each(.param .u64 words, .param .u32 term)
{
    .reg .b32 %index, %term, %word;
    .reg .b64 %at;
    ld.param.u64 %at, [words];
    ld.param.u32 %term, [term];
    mov.u32 %index, %tid.x;
    mad.wide.u32 %at, %index, 4, %at;
    ld.global.u32 %word, [%at];
    add.u32 %word, %word, %term;
    st.global.u32 [%at], %word;
    ret;
}
";

pub fn foreign_ptx(gpu: &Gpu, _: Effort) -> Result<(), Failure> {
    let (module, mut words) = (gpu.load_ptx(ADD_TO_EACH)?, gpu.upload(&[1u32, 2, 3])?);
    let view: Global<u32> = words.view_mut();
    // SAFETY: the entry takes a pointer and a word, and each of the three threads has an element.
    unsafe { module.launch("add_to_each", 1, 3, 0, &[view.into(), PtxArgument::value(10u32)]) }?;
    same("the sums", &[11, 12, 13], &words.read()?)?;
    require(Gpu::emu().load_ptx(ADD_TO_EACH).is_err(), "the emulator claims to load PTX")
}
