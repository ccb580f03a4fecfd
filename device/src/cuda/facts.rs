//! Asks the driver about each card, without opening any.

use cust::device::Device;
use cust::sys::{self, CUdevice_attribute};

use super::status::Checked;
use super::{check_chip, check_driver, start_driver, when_opening};
use crate::{CardFacts, Error, Result};

pub fn cards() -> Result<Vec<CardFacts>> {
    when_opening(|| {
        let version = start_driver()?;
        let count = Device::num_devices().during("to count the cards")?;
        let open = |ordinal| Device::get_device(ordinal).during("to find a card");
        let devices = (0..count).map(open).collect::<Result<Vec<_>>>()?;
        devices.iter().map(|&device| describe(device, &devices, version)).collect()
    })
}

fn describe(device: Device, all: &[Device], version: (i32, i32)) -> Result<CardFacts> {
    use CUdevice_attribute::*;
    // cust's own list of attributes stops short of some of these.
    let ask = |attribute| {
        let mut value = 0;
        // SAFETY: the driver writes one integer.
        unsafe { sys::cuDeviceGetAttribute(&raw mut value, attribute, device.as_raw()) }
            .during("to describe a card")
            .map(|()| value as u32)
    };
    let name = device.name().during("to name a card")?;
    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let refusal = match check_driver(version).and(check_chip(&name, (major as i32, minor as i32))) {
        Err(Error::Unavailable(reason)) => Some(reason),
        _ => None,
    };
    Ok(CardFacts {
        name,
        refusal,
        cuda_version: (version.0 as u32, version.1 as u32),
        compute_capability: (major, minor),
        multiprocessors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_multiprocessor: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        memory_bytes: device.total_memory().during("to measure a card's memory")?,
        l2_bytes: ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        shared_bytes_per_block: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        ecc: ask(CU_DEVICE_ATTRIBUTE_ECC_ENABLED)? != 0,
        copy_engines: ask(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)?,
        concurrent_kernels: ask(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS)? != 0,
        maps_host_memory: ask(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)? != 0,
        cooperative_launch: ask(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        peers: peers(device, all)?,
    })
}

fn peers(device: Device, all: &[Device]) -> Result<Vec<usize>> {
    let mut peers = Vec::new();
    for (index, other) in all.iter().enumerate().filter(|&(_, &other)| other != device) {
        let mut can = 0;
        // SAFETY: the driver writes one integer.
        unsafe { sys::cuDeviceCanAccessPeer(&raw mut can, device.as_raw(), other.as_raw()) }
            .during("to ask about peer access")?;
        peers.extend((can != 0).then_some(index));
    }
    Ok(peers)
}
