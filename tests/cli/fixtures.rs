//! A tiny scene, and readers of what the commands write.

use image::DynamicImage;

use crate::sandbox::Sandbox;

/// The lower left half of a 4 x 4 image, two units before the camera of `FRONT`.
pub const WEDGE: &str = "v -2 -2 0\nv 2.2 -2 0\nv -2 2.2 0\nf 1 2 3\n";
pub const FRONT: &str = "wedge.obj --size 4x4 --eye 0,0,2 --target 0,0,0 --fov 90 --device cpu";

pub fn with_wedge() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wedge.obj", WEDGE);
    sandbox
}

/// The values of an `.npy` file, whose header must hold `descr` and `shape`.
#[track_caller]
pub fn array<T: bytemuck::Pod>(sandbox: &Sandbox, name: &str, descr: &str, shape: &str) -> Vec<T> {
    let bytes = sandbox.read(name);
    let (header, values) = bytes.split_at(10 + usize::from(bytes[8]));
    let header = String::from_utf8_lossy(header);
    assert!(header.contains(descr) && header.contains(shape), "{header}");
    values.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

pub fn picture(sandbox: &Sandbox, name: &str) -> DynamicImage {
    image::load_from_memory(&sandbox.read(name)).unwrap()
}
