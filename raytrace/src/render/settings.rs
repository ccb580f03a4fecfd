//! What a caller chooses about a picture.

use glam::Vec3;
use lanepipe_device::{Error, Result};
use lanepipe_raytrace_kernels::render::filter::Filter;
use lanepipe_raytrace_kernels::render::{Job, Mode};
use lanepipe_scenes::{Bounds, Geometry};
use lanepipe_shading::tables::Material;
use lanepipe_shading::{BACKDROP, Cull, Lens, Rgba, ShadeMode, ToneMap, View};

/// The default length of an occlusion ray, as a share of the scene's diagonal.
const OCCLUSION_SHARE: f32 = 0.1;

/// How a picture is made. Start from [`Settings::new`], and set fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The integrator.
    pub mode: Mode,
    /// What [`Mode::Primary`] shows.
    pub shade: ShadeMode,
    /// What shows where there is no triangle and no environment.
    pub backdrop: Rgba,
    /// Pictures with different seeds have independent noise.
    pub seed: u32,
    /// How often a path may scatter: 0 shows only emission, and 1 adds direct light. The default
    /// is 16.
    pub bounces: u32,
    /// The most that one bounce of indirect light may add to a sample, where 1 is white at the
    /// automatic exposure. It trades bright specks for a darker picture, and is off by default.
    pub clamp: Option<f32>,
    /// How far ambient occlusion looks. The default is a tenth of the scene's diagonal.
    pub occlusion_distance: Option<f32>,
    /// The faces that the camera does not see. They still cast shadows. The default is [`Cull::None`].
    pub cull: Cull,
    /// A calibrated camera's lens.
    pub lens: Lens,
    /// How light becomes the colours of [`read_srgba8`](super::Renderer::read_srgba8).
    pub tone_map: ToneMap,
    /// Whether the backdrop shows in place of an environment, which still gives its light.
    pub hides_environment: bool,
    /// Whether the model casts a soft shadow on an unseen floor. It takes some tens of samples.
    pub ground: bool,
}

impl Settings {
    /// The defaults for `mode`.
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            shade: ShadeMode::Lit,
            backdrop: BACKDROP,
            seed: 0,
            bounces: 16,
            clamp: None,
            occlusion_distance: None,
            cull: Cull::None,
            lens: Lens::default(),
            tone_map: ToneMap::Neutral,
            hides_environment: false,
            ground: false,
        }
    }

    pub(super) fn job<'a>(&self, geometry: &'a Geometry, view: &View) -> Result<Job<'a>> {
        let scene = geometry.view();
        let any_material = |test: &dyn Fn(&Material) -> bool| geometry.materials().iter().any(test);
        let culls =
            |it: &Material| matches!(self.cull.with_flags(it.flags), Cull::Back | Cull::Front);
        let filters_hits = !scene.textures.twins.0.is_empty()
            || any_material(&|it| Filter::tests_alpha_of(it) || culls(it));
        let passes_layers = match self.mode {
            Mode::Path => any_material(&Material::is_thin_glass),
            Mode::Primary => self.shade == ShadeMode::Lit && any_material(&Material::blends),
            _ => false,
        };
        if let Some(fault) = self.lens.fault(view) {
            return Err(Error::Invalid(fault.into()));
        }
        let is_lit =
            self.mode == Mode::Path || self.mode == Mode::Primary && self.shade == ShadeMode::Lit;
        let is_clear = self.backdrop.alpha < 1.0;
        let [min, max] = scene.bounds;
        let clamp = positive("the clamp", self.clamp)?.unwrap_or(f32::INFINITY);
        let distance = positive("the occlusion distance", self.occlusion_distance)?;
        Ok(Job {
            scene,
            view: *view,
            mode: self.mode,
            shade: self.shade,
            seed: self.seed,
            max_scatterings: if self.mode == Mode::Path {
                self.bounces.min(u32::from(u16::MAX) - 1) as u16
            } else {
                0
            },
            occlusion_distance: distance
                .unwrap_or(OCCLUSION_SHARE * Bounds { min, max }.diagonal()),
            clamp: clamp * scene.lights.white,
            cull: self.cull,
            filters_hits,
            passes_layers,
            lens: self.lens,
            shows_environment: is_lit
                && scene.lights.environment.exists()
                && !self.hides_environment,
            has_ground: self.ground && self.mode != Mode::Steps,
            backdrop: if is_clear { Vec3::ONE } else { self.backdrop.rgb } / scene.lights.exposure,
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Mode::default())
    }
}

fn positive(what: &str, value: Option<f32>) -> Result<Option<f32>> {
    match value {
        Some(value) if value <= 0.0 || value.is_nan() => {
            Err(Error::Invalid(format!("{what} must be above 0, not {value}")))
        }
        _ => Ok(value),
    }
}
