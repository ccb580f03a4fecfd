//! What a frame needs, worked out once for any device.

use glam::{UVec2, Vec3};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster_kernels::program::needs_expansion;
use lanepipe_raster_kernels::rules::{Classes, Projection, SamplePattern, Selection, Strip};
use lanepipe_scenes::{Error, Geometry, Result, Size};

use lanepipe_shading::tables::Material;
use lanepipe_shading::{Distortion, SceneView, View};

use crate::{Cull, Options, Outputs, Shader, Transparency};

pub struct Plan {
    pub view: View,
    pub size: Size,
    /// Where its images begin in the arrays of its batch.
    pub first_pixel: usize,
    pub projection: Projection,
    pub options: Options,
    /// The classes that are alpha-tested in the colour images, and those that are blended.
    pub tested: Classes,
    pub blended: Classes,
    present: Classes,
    culls_by_material: bool,
}

impl Plan {
    pub fn of_each(
        geometry: &Geometry,
        shader: &impl Shader,
        views: &[View],
        options: &Options,
    ) -> Result<Vec<Self>> {
        let mut pixels = 0;
        let plan = |view| {
            let plan = Self { first_pixel: pixels, ..Self::new(geometry, shader, view, options)? };
            pixels += plan.size.pixels();
            Ok(plan)
        };
        views.iter().map(plan).collect()
    }

    fn new<S: Shader>(
        geometry: &Geometry,
        shader: &S,
        view: &View,
        options: &Options,
    ) -> Result<Self> {
        let bends = (options.lens.distortion != Distortion::None)
            .then_some("lens distortion bends straight edges, so only the ray tracer can apply it");
        if let Some(fault) = options.lens.fault(view).or(bends) {
            return Err(Error::Invalid(fault.into()));
        }
        let (materials, scene) = (geometry.materials(), geometry.view());
        let present = match options.transparency {
            Transparency::Material => {
                Classes(materials.iter().fold(0, |all, material| all | Classes::of(material).0))
            }
            Transparency::Opaque => Classes::OPAQUE,
            Transparency::Masked => Classes::MASKED,
            Transparency::Blended => Classes::BLENDED,
        };
        let (tested, blended) = if shader.blends() {
            (Classes::MASKED, Classes::BLENDED)
        } else {
            (Classes::NOT_OPAQUE, Classes(0))
        };
        Ok(Self {
            view: *view,
            size: Size::new(view.width, view.height)?,
            first_pixel: 0,
            // A vertex shader may move the scene anywhere.
            projection: Projection::new(&if S::MOVES_VERTICES {
                *view
            } else {
                with_near_enough_far(view, scene.bounds)
            })
            .shifted(options.lens.shift),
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

    pub fn has(&self, classes: Classes) -> bool {
        self.present.overlaps(classes)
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
            twins: scene.textures.twins,
            classes: if takes_all { Classes::ALL } else { classes },
            cull: self.options.cull,
        })
    }
}

pub fn as_seen_by<'a, S: Shader>(shader: &S, geometry: &Geometry<'a>) -> Result<Geometry<'a>> {
    if needs_expansion(shader) { geometry.expanded() } else { Ok(geometry.clone()) }
}

/// An orthographic view spreads its depths evenly from near to far, so a far plane that stands for
/// "no limit" would leave the scene only a few. Moving it up to the scene cuts nothing off.
fn with_near_enough_far(view: &View, [low, high]: [Vec3; 2]) -> View {
    const MOST_EXCESS: f32 = 64.0;
    let reach = view.depth(Vec3::select(view.forward.cmpge(Vec3::ZERO), high, low));
    let is_wasteful = view.is_orthographic() && reach > view.near && view.far > MOST_EXCESS * reach;
    View { far: if is_wasteful { 2.0 * reach } else { view.far }, ..*view }
}
