//! The built-in shaders, written as a user's would be.

use lanepipe_shading::{Rgba, SceneView};

use crate::{Blend, Fragment, Rgba8, VoxelShader, voxel_shader};

/// The lowest id among the triangles that set the voxel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct TriangleId;

impl VoxelShader for TriangleId {
    type Value = u32;
    const BLEND: Blend = Blend::Min;

    #[inline(always)]
    fn shade(&self, _: &SceneView, fragment: &Fragment) -> u32 {
        fragment.triangle
    }

    fn reads_arrays(&self) -> bool {
        false
    }
}
voxel_shader!(TriangleId);

/// The number of triangles that set the voxel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct FragmentCount;

impl VoxelShader for FragmentCount {
    type Value = u32;
    const BLEND: Blend = Blend::Add;

    #[inline(always)]
    fn shade(&self, _: &SceneView, _: &Fragment) -> u32 {
        1
    }

    fn reads_arrays(&self) -> bool {
        false
    }
}
voxel_shader!(FragmentCount);

/// The mean `n` of the interpolated unit normals, stored as `(n + 1) / 2`. It is short where
/// triangles face different ways.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Normal;

impl VoxelShader for Normal {
    type Value = Rgba8;
    const BLEND: Blend = Blend::Mean;

    #[inline(always)]
    fn shade(&self, scene: &SceneView, fragment: &Fragment) -> Rgba8 {
        let stored = fragment.point(scene).normal * 0.5 + 0.5;
        Rgba8::from_unit([stored.x, stored.y, stored.z, 1.0])
    }

    fn reads_arrays(&self) -> bool {
        false
    }
}
voxel_shader!(Normal);

/// The mean of the materials' base colour plus emission, in sRGB, with their opacity. Textures and
/// vertex colours count.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct MaterialColor;

impl VoxelShader for MaterialColor {
    type Value = Rgba8;
    const BLEND: Blend = Blend::Mean;

    #[inline(always)]
    fn shade(&self, scene: &SceneView, fragment: &Fragment) -> Rgba8 {
        let surface = scene.surface(fragment.triangle, &fragment.point(scene));
        let color = surface.base_color + surface.emission / scene.lights.white;
        Rgba8::from_color(Rgba::new(color, surface.alpha))
    }

    fn reads_arrays(&self) -> bool {
        false
    }
}
voxel_shader!(MaterialColor);
