//! A vertex, a fragment and a voxel shader. They are inlined into the kernels.

#![cfg_attr(target_arch = "nvptx64", no_std)]

use lanepipe::glam::Vec3;
use lanepipe::raster::{Fragment, FragmentShader, VertexShader};
use lanepipe::shading::math::{floor, normalize, sin_cos_turns};
use lanepipe::shading::{Rgba, SceneView, Vertex, heat};
use lanepipe::voxel::{self, Blend, Rgba8, VoxelShader};
use lanepipe::{raster_shader, voxel_shader};

lanepipe::intrinsics::module!(lanepipe);

/// Ripples a surface, and paints it in flat bands of light. The fields are its uniforms.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cartoon {
    /// How far vertices move along their normals.
    pub ripple: f32,
    /// The colour in full light.
    pub paint: Vec3,
}

impl VertexShader for Cartoon {
    #[inline(always)]
    fn vertex(&self, _index: u32, mut vertex: Vertex) -> Vertex {
        // `f32::sin` would differ from one device to the next.
        let (wave, _) = sin_cos_turns(2.0 * vertex.position.y);
        vertex.position += vertex.normal * wave * self.ripple;
        vertex
    }
}

impl FragmentShader for Cartoon {
    #[inline(always)]
    fn color(&self, fragment: &Fragment) -> Rgba {
        let light = fragment.point.normal.dot(normalize(Vec3::new(0.2, 1.0, 0.8))) * 0.5 + 0.5;
        let band = floor(light * 4.0 + 1.0) / 4.0;
        Rgba::opaque(self.paint * band * band)
    }
}

raster_shader!(Cartoon);

/// Colours voxels by their height.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Altitude {
    /// The heights of the coldest and the hottest colour.
    pub range: [f32; 2],
}

impl VoxelShader for Altitude {
    type Value = Rgba8;
    const BLEND: Blend = Blend::Max;

    #[inline(always)]
    fn shade(&self, _: &SceneView, fragment: &voxel::Fragment) -> Rgba8 {
        let [low, high] = self.range;
        Rgba8::from_color(Rgba::opaque(heat((fragment.center().y - low) / (high - low))))
    }
}

voxel_shader!(Altitude);
