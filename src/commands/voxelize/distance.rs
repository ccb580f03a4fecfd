//! `voxelize --target distance`

use std::io;
use std::path::Path;

use anyhow::Result;
use glam::UVec3;
use lanepipe_device::Device;
use lanepipe_raytrace::PointBvh;
use lanepipe_scenes::Geometry;
use lanepipe_scenes::output::Outputs;
use lanepipe_voxel::Grid;

/// The voxels that are in memory at once.
const BATCH: u64 = 1 << 20;

/// Stages `float32 [x, y, z]`: the signed distance of each voxel's centre.
pub fn stage(
    files: &mut Outputs,
    path: &Path,
    device: &Device,
    geometry: &Geometry,
    grid: &Grid,
) -> Result<()> {
    let (bvh, size) = (PointBvh::on(device, geometry)?, grid.size());
    let [x, y, z] = size.to_array().map(u64::from);
    let centre = |index: u64| {
        let voxel = UVec3::new((index / z / y) as u32, (index / z % y) as u32, (index % z) as u32);
        grid.center_of(voxel).as_vec3()
    };
    let (mut distances, mut inside, mut failure) = (Vec::new(), 0, Ok(()));
    let staged = files.npy_streamed(path, &size.to_array().map(|side| side as usize), |array| {
        (0..x * y * z).step_by(BATCH as usize).try_for_each(|first| {
            let points = Vec::from_iter((first..(first + BATCH).min(x * y * z)).map(centre));
            distances.resize(points.len(), 0.0);
            failure = bvh.signed_distances(&points, &mut distances);
            inside += distances.iter().filter(|&&distance| distance < 0.0).count();
            if failure.is_ok() { array.write(&distances) } else { Err(io::ErrorKind::Other.into()) }
        })
    });
    // The device's own error lets `--device auto` go on with the cpu.
    failure?;
    staged?;
    note!("{inside} of {x}x{y}x{z} voxels are inside, within --bounds={}", super::bounds_of(grid));
    Ok(())
}
