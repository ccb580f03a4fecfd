//! The host's part of a two-level tree, for every device.

use std::sync::Arc;

use glam::Vec3;
use lanepipe_device::Result;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::placement::Placement;
use lanepipe_raytrace_kernels::triangle::MAX_COORDINATE;
use lanepipe_scenes::{Bounds, Geometry, Instancing};

use super::{Tree, mesh_of};
use crate::of_scenes;

/// The instances' tree, and each one's placement. `tree_of` names a mesh's tree, given its index.
pub(crate) fn top_level(
    instancing: &Instancing,
    tree_of: impl Fn(u32) -> u32,
) -> Result<(Tree, Vec<Placement>)> {
    // No triangle beyond this can be hit.
    let limit = Vec3::splat(MAX_COORDINATE);
    let in_range = |Bounds { min, max }: &Bounds| Aabb {
        low: min.clamp(-limit, limit),
        high: max.clamp(-limit, limit),
    };
    let boxes = instancing.boxes.iter().map(in_range);
    let place = |(instance, world)| {
        let tree = tree_of(instancing.mesh_ids[instance]);
        Placement::new(
            &instancing.transforms[instance],
            instancing.mesh(instance).max_coordinate(),
            world,
            tree,
        )
    };
    Ok((Tree::of_boxes(boxes.clone())?, boxes.enumerate().map(place).collect()))
}

/// What `build` makes of each stored mesh.
pub(crate) fn for_each_mesh<T>(
    geometry: &Geometry,
    instancing: &Instancing,
    mut build: impl FnMut(&Mesh) -> Result<T>,
) -> Result<Vec<T>> {
    let built = geometry.with_host_mesh(|positions, triangles| {
        let ranges = instancing
            .meshes
            .iter()
            .map(|mesh| mesh.triangles.start as usize..mesh.triangles.end as usize);
        ranges.map(|range| build(&mesh_of(positions, &triangles[range]))).collect()
    });
    built.map_err(of_scenes)?
}

/// Whether only the transforms differ, so that the meshes' trees still hold.
pub(crate) fn have_same_meshes(a: &Instancing, b: &Instancing) -> bool {
    Arc::ptr_eq(&a.meshes, &b.meshes)
}
