//! A scene packed into the flat tables that shading reads, on the host or on a device.

mod device;
mod environment;
mod lights;
mod materials;
mod mips;
mod view;

use std::fmt;
use std::str::FromStr;

use glam::Vec3;
use lanepipe_device::Device;
use lanepipe_device::conformance::Replay;
use lanepipe_shading::SceneView;
use lanepipe_shading::tables::Lights;

pub use self::device::DeviceScene;
pub(crate) use self::materials::pack;
use crate::error::{ensure, invalid};
use crate::geometry::Shape;
use crate::{Bounds, Error, Geometry, Result, Scene};

/// A scene, ready for shading: a [`Geometry`] on the host. It shares the scene's arrays, and owns what
/// it derives: mip levels, packed materials and the lights' distributions.
///
/// ```
/// use lanepipe_scenes::{Scene, Tables};
/// use lanepipe_shading::Barycentrics;
///
/// let scene = Scene::load("builtin:cornell")?;
/// let tables = Tables::new(&scene)?;
/// let scene = tables.view();
/// let floor = scene.surface(0, &scene.point(0, Barycentrics::at([0.2, 0.3].into())));
/// assert_eq!(floor.normal, glam::Vec3::Y);
/// # Ok::<(), lanepipe_scenes::Error>(())
/// ```
pub struct Tables<'a> {
    geometry: Geometry<'a>,
    lighting: Lighting,
}

/// Where a picture's light comes from. It parses from `auto`, `scene` or `studio`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lighting {
    /// The scene's own light if it has enough to see by, else the studio rig.
    #[default]
    Auto,
    /// The scene's own light, even if it has none.
    Scene,
    /// The studio rig, in place of the scene's punctual lights and environment.
    Studio,
}

impl<'a> Tables<'a> {
    /// Packs `scene`, with [`Lighting::Auto`].
    pub fn new(scene: &'a Scene) -> Result<Self> {
        Self::with_lighting(scene, Lighting::Auto)
    }

    /// Packs `scene`, to be lit as `lighting` says.
    pub fn with_lighting(scene: &'a Scene, lighting: Lighting) -> Result<Self> {
        let mut look = pack(scene.materials(), scene.textures())?;
        if let Some(map) = scene.environment().filter(|_| lighting != Lighting::Studio) {
            environment::pack(map, &mut look.packed);
        }
        let mut tables = Self { geometry: Geometry { shape: scene.shape.clone(), look }, lighting };
        let emitters = tables.pack_lights(scene)?;
        let (white, look) =
            (lights::white_level(&tables.geometry.view()), &mut tables.geometry.look);
        let is_dark = look.packed.punctual.is_empty() && look.packed.sky_levels.is_empty();
        look.light_flags = match lighting {
            Lighting::Auto if !is_dark => 0,
            Lighting::Auto if emitters.light_the_scene(scene) => Lights::RASTER_STUDIO,
            Lighting::Auto | Lighting::Studio => Lights::RASTER_STUDIO | Lights::PATH_STUDIO,
            Lighting::Scene => 0,
        };
        (look.white, look.exposure) = (white, 1.0 / white);
        Ok(tables)
    }

    fn pack_lights(&mut self, scene: &Scene) -> Result<lights::Emitters> {
        let mut emitters = lights::find_emitters(&self.geometry)?;
        let packed = &mut self.geometry.look.packed;
        if self.lighting != Lighting::Studio {
            packed.punctual = scene.lights().iter().filter_map(lights::pack_punctual).collect();
        }
        packed.emitter_totals = running_totals(&emitters.powers).into();
        packed.emitters = std::mem::take(&mut emitters.triangles).into();
        Ok(emitters)
    }

    /// The caller's own triangles, checked but not copied, in the default material and the studio
    /// rig.
    pub fn from_slices(positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Result<Self> {
        Ok(Self {
            geometry: Geometry::new(&Device::Cpu, positions, triangles)?,
            lighting: Lighting::Studio,
        })
    }

    /// Brightens pictures by this many stops, each a factor of 2, over the automatic exposure.
    pub fn with_exposure(mut self, stops: f32) -> Result<Self> {
        self.geometry.set_exposure(stops).map(|()| self)
    }

    /// The same materials and lights on other geometry, such as a deformed mesh, which is not
    /// copied. Attributes by vertex or by triangle must still fit. Normals and tangents turn with the
    /// triangles around them. Twins keep their ids if the number of triangles is the same, and else
    /// there are none.
    pub fn with_geometry<'b>(
        &'b self,
        positions: &'b [Vec3],
        triangles: &'b [[u32; 3]],
    ) -> Result<Tables<'b>> {
        self.geometry.check_triangle_count(triangles.len())?;
        let Geometry { shape, look } = self.geometry.expanded()?;
        Ok(Tables {
            geometry: Geometry { shape: shape.borrowing(positions, triangles)?, look },
            ..*self
        })
    }

    /// The tables of [another pose](Scene::posed) of their scene. They share the textures and keep
    /// the exposure, so frames are quick to make and do not flicker.
    pub fn posed(&self, pose: &Scene) -> Result<Self> {
        ensure!(
            pose.materials().len() == self.geometry.materials().len(),
            "the pose is of another scene than the tables"
        );
        let geometry = Geometry { shape: pose.shape.clone(), look: self.geometry.look.clone() };
        let mut tables = Self { geometry, ..*self };
        tables.pack_lights(pose).map(|_| tables)
    }

    /// The geometry that it wraps. [`Geometry::on`] takes that to a GPU.
    pub fn geometry(&self) -> &Geometry<'a> {
        &self.geometry
    }

    /// The scene as shading code reads it. Like [`Scene::positions`], it expands instances.
    pub fn view(&self) -> SceneView<'_> {
        self.geometry.look.view(self.flat())
    }

    /// The vertices, as [`Scene::positions`] gives them.
    pub fn positions(&self) -> &[Vec3] {
        self.flat().arrays.positions.on_host()
    }

    /// Three vertex indices for each triangle, as [`Scene::triangles`] gives them.
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.flat().arrays.triangles.on_host()
    }

    fn flat(&self) -> &Shape<'a> {
        self.geometry.shape.expanded().unwrap_or_else(|error| panic!("{error}"))
    }

    /// The geometry, for a conformance case to go over again with `options`.
    #[doc(hidden)]
    pub fn replay(&self, camera: Option<crate::CameraFile>, options: String) -> Replay {
        Replay {
            positions: bytemuck::cast_slice(self.positions()).to_vec(),
            triangles: self.triangles().to_vec(),
            camera: camera.map(|camera| camera.to_json()),
            options,
        }
    }

    /// The bounds of the finite triangles.
    pub fn bounds(&self) -> Bounds {
        self.geometry.bounds()
    }

    /// Whether the path tracer lights the scene with the studio rig.
    pub fn is_path_traced_in_studio(&self) -> bool {
        self.geometry.look.light_flags & Lights::PATH_STUDIO != 0
    }
}

impl fmt::Debug for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables")
            .field("triangles", &self.geometry.triangle_count())
            .finish_non_exhaustive()
    }
}

impl FromStr for Lighting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "scene" => Ok(Self::Scene),
            "studio" => Ok(Self::Studio),
            _ => Err(invalid!("the lighting is auto, scene or studio, not {text:?}")),
        }
    }
}

/// Running totals of `weights`, scaled to end at exactly 1. If all are 0, they count as equal.
fn running_totals(weights: &[f64]) -> Vec<f32> {
    let total: f64 = weights.iter().sum();
    let share = |weight: f64| if total > 0.0 { weight / total } else { 1.0 / weights.len() as f64 };
    let mut sum = 0.0;
    let add = |&weight: &f64| {
        sum += share(weight);
        (sum as f32).min(1.0)
    };
    let mut totals: Vec<f32> = weights.iter().map(add).collect();
    if let Some(last) = totals.last_mut() {
        *last = 1.0;
    }
    totals
}
