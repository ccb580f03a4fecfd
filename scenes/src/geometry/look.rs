//! The materials, textures and lights that a geometry is shaded with.

use std::sync::LazyLock;

use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::tables::{
    Emitters, Environment, Finish, Level, Lights, Material, Punctual, Texture, Textures, Twins,
};
use lanepipe_shading::{Rgba, SceneView};

use super::{Shape, tables};

tables! {
    struct Packed {
        materials: Material,
        finishes: Finish,
        finish_maps: [u32; 2],
        textures: Texture,
        levels: Level,
        texels: u32,
        byte_values: f32,
        punctual: Punctual,
        emitters: u32,
        emitter_totals: f32,
        sky_levels: Level,
        sky_texels: Rgba,
        sky_totals: f32,
    }
}

#[derive(Clone)]
pub(crate) struct Look {
    pub packed: Packed<'static>,
    /// A host copy, from which a pipeline learns whether it must test alpha or blend.
    pub materials: std::sync::Arc<[Material]>,
    pub white: f32,
    pub exposure: f32,
    pub light_flags: u32,
}

impl Look {
    /// Under the studio rig.
    pub fn new(packed: Packed<'static>) -> Self {
        let (materials, light_flags) =
            (packed.materials.on_host().into(), Lights::RASTER_STUDIO | Lights::PATH_STUDIO);
        Self { packed, materials, white: 1.0, exposure: 1.0, light_flags }
    }

    /// Not even a material, for code that reads only the triangles.
    pub fn none() -> &'static Self {
        static NONE: LazyLock<Look> = LazyLock::new(|| Look::new(Packed::default()));
        &NONE
    }

    pub fn view<'a>(&'a self, shape: &'a Shape) -> SceneView<'a> {
        let (packed, arrays) = (&self.packed, &shape.arrays);
        SceneView {
            positions: arrays.positions.view(),
            triangles: arrays.triangles.view(),
            normals: arrays.normals.view(),
            tangents: arrays.tangents.view(),
            uvs: [arrays.first_uvs.view(), arrays.second_uvs.view()],
            colors: arrays.colors.view(),
            material_ids: arrays.material_ids.view(),
            materials: packed.materials.view(),
            textures: Textures {
                textures: packed.textures.view(),
                levels: packed.levels.view(),
                texels: packed.texels.view(),
                byte_values: packed.byte_values.view(),
                twins: Twins(if shape.has_twins() {
                    arrays.twins.view()
                } else {
                    ReadOnly::empty()
                }),
                instances: shape.instances(),
                finishes: packed.finishes.view(),
                finish_maps: packed.finish_maps.view(),
            },
            lights: Lights {
                punctual: packed.punctual.view(),
                emitters: Emitters {
                    triangles: packed.emitters.view(),
                    totals: packed.emitter_totals.view(),
                },
                environment: Environment {
                    levels: packed.sky_levels.view(),
                    texels: packed.sky_texels.view(),
                    totals: packed.sky_totals.view(),
                },
                white: self.white,
                exposure: self.exposure,
                flags: self.light_flags,
            },
            bounds: [shape.bounds.min, shape.bounds.max],
        }
    }
}

// Its tables never change once they are packed.
impl std::panic::UnwindSafe for Look {}
impl std::panic::RefUnwindSafe for Look {}
