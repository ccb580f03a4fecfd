//! What a frame needs, worked out once for any device.

use glam::UVec2;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::rules::{Classes, Projection, SamplePattern, Selection, Strip};
use lanepipe_scenes::{Result, Size};
use lanepipe_shading::tables::Material;
use lanepipe_shading::{SceneView, View};

use crate::{Cull, Options, Outputs, Transparency};

pub struct Plan {
    pub size: Size,
    pub projection: Projection,
    pub options: Options,
    /// The classes that are alpha-tested in the colour images, and those that are blended.
    pub tested: Classes,
    pub blended: Classes,
    present: Classes,
    culls_by_material: bool,
}

impl Plan {
    pub fn new(
        view: &View,
        options: &Options,
        materials: &[Material],
        shader_blends: bool,
    ) -> Result<Self> {
        let present = match options.transparency {
            Transparency::Material => {
                Classes(materials.iter().fold(0, |all, material| all | Classes::of(material).0))
            }
            Transparency::Opaque => Classes::OPAQUE,
            Transparency::Masked => Classes::MASKED,
            Transparency::Blended => Classes::BLENDED,
        };
        let (tested, blended) = if shader_blends {
            (Classes::MASKED, Classes::BLENDED)
        } else {
            (Classes::NOT_OPAQUE, Classes(0))
        };
        Ok(Self {
            size: Size::new(view.width, view.height)?,
            projection: Projection::new(view),
            options: *options,
            tested,
            blended,
            present,
            culls_by_material: options.cull == Cull::Material
                && materials.iter().any(|material| material.has(Material::SINGLE_SIDED)),
        })
    }

    pub fn wants(&self, any_of: Outputs) -> bool {
        self.options.outputs.intersects(any_of)
    }

    pub fn len_of(&self, output: Outputs) -> usize {
        if self.wants(output) { self.size.pixels() } else { 0 }
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.present.meets(classes)
    }

    pub fn strips(&self) -> impl ExactSizeIterator<Item = Strip> + use<> {
        let samples = if self.wants(Outputs::PICTURES) { self.options.samples as u32 } else { 1 };
        Strip::split(
            UVec2::new(self.size.width(), self.size.height()),
            SamplePattern::standard(samples),
        )
    }

    /// The triangles of `classes`, unless the scene has none.
    pub fn select<'a>(&self, scene: &SceneView<'a>, classes: Classes) -> Option<Selection<'a>> {
        let takes_all = self.present.0 & !classes.0 == 0;
        self.has(classes).then_some(Selection {
            material_ids: scene.material_ids,
            materials: if takes_all && !self.culls_by_material {
                ReadOnly::empty()
            } else {
                scene.materials
            },
            classes: if takes_all { Classes::ALL } else { classes },
            cull: self.options.cull,
        })
    }
}
