use lanepipe_device::{EmuOptions, Error, Gpu};

#[test]
fn a_buffer_keeps_its_memory_when_it_shrinks_and_returns_it_when_dropped() {
    let gpu = Gpu::emu_with(EmuOptions::default().memory(400));
    let mut buffer = gpu.upload(&[5u32; 100]).unwrap();
    assert!(matches!(gpu.alloc::<u8>(1), Err(Error::OutOfMemory { needed: 1, free: 0 })));
    buffer.resize(2).unwrap();
    assert_eq!(buffer.read().unwrap(), [5, 5]);
    buffer.reserve(100).unwrap();
    assert_eq!(buffer.get(99).unwrap(), 5);
    drop(buffer);
    assert_eq!(gpu.free_memory().unwrap(), 400);
}

#[test]
fn copies_past_the_end_or_across_devices_are_refused() {
    let mut buffer = Gpu::emu().zeroed::<u32>(4).unwrap();
    let refusal = buffer.write_at(3, &[1, 2]).unwrap_err();
    assert_eq!(refusal.to_string(), "2 elements from 3 do not fit a buffer of 4");
    assert!(buffer.copy_from(&Gpu::emu().upload(&[1]).unwrap()).is_err());
    assert_eq!(buffer.read().unwrap(), [0; 4]);
}

#[test]
fn fresh_memory_is_not_zero() {
    assert_eq!(Gpu::emu().alloc::<u32>(1).unwrap().read().unwrap(), [0xcdcd_cdcd]);
}
