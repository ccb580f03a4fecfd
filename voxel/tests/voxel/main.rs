//! The voxelizer against independent references, and the devices against each other.

// `voxel_shader!` asks for a `cfg` that a user's build script declares.
#![allow(unexpected_cfgs)]

mod devices;
mod files;
mod inside;
mod picture;
mod reference;
mod shapes;
mod solids;
mod surfaces;
mod values;

use lanepipe_device::{Device, Gpu};
use lanepipe_scenes::{Scene, Tables};
use lanepipe_voxel::{Grid, Mode, Occupancy, Voxelizer};

/// What `module!` gives a user's crate. These shaders run on cpu and emu, and need no PTX.
static MODULE: lanepipe_intrinsics::kernel::Module =
    lanepipe_intrinsics::kernel::Module { package: "tests", ptx: "", fingerprint: 0 };

fn emu() -> Device {
    Device::Gpu(Gpu::emu())
}

fn voxelize_on(device: &Device, scene: &Scene, grid: &Grid, mode: Mode) -> Occupancy {
    Voxelizer::new(device).unwrap().occupancy(&Tables::new(scene).unwrap(), grid, mode).unwrap()
}

/// The voxels, which cpu and emu agree on.
fn voxelize(scene: &Scene, grid: &Grid, mode: Mode) -> Occupancy {
    let [cpu, emu] = [Device::Cpu, emu()].map(|device| voxelize_on(&device, scene, grid, mode));
    assert_eq!(cpu, emu, "{mode:?}");
    assert_eq!(cpu.is_from_open_mesh(), emu.is_from_open_mesh());
    cpu
}
