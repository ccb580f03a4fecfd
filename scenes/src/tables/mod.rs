//! A scene packed into the flat tables that shading reads, on the host or on a device.

mod arrays;
mod device;
mod environment;
mod lights;
mod materials;
mod mips;
mod view;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use glam::Vec3;
use lanepipe_device::conformance::Replay;
use lanepipe_shading::SceneView;
use lanepipe_shading::tables::{self, Lights};

use self::arrays::{Arrays, Borrow, Constants, OnHost};
pub use self::device::DeviceScene;
use crate::error::{ensure, invalid};
use crate::scene::check_geometry;
use crate::{Bounds, Error, Material, Result, Scene};

/// A scene, ready for shading on the host. It borrows the geometry, and owns what it derives: mip
/// levels, packed materials and the lights' distributions.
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
    arrays: Arrays<OnHost<'a>>,
    constants: Constants,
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
        let mut tables = Self::bare(scene.positions(), scene.triangles(), scene.bounds());
        let arrays = &mut tables.arrays;
        arrays.normals = scene.normals().into();
        arrays.tangents = scene.tangents().into();
        arrays.first_uvs = scene.uvs(0).into();
        arrays.second_uvs = scene.uvs(1).into();
        arrays.colors = scene.colors().into();
        arrays.material_ids = scene.material_ids().into();
        arrays.twins = bit_set(scene.twins(), scene.triangles().len()).into();
        materials::pack(scene.materials(), scene.textures(), arrays)?;
        if lighting != Lighting::Studio {
            arrays.punctual = scene.lights().iter().filter_map(lights::pack_punctual).collect();
            if let Some(map) = scene.environment() {
                environment::pack(map, arrays);
            }
        }

        let emitters = lights::find_emitters(&tables.view());
        let is_dark = tables.arrays.punctual.is_empty() && tables.arrays.sky_levels.is_empty();
        let white = lights::white_level(&tables.view());
        tables.constants.light_flags = match lighting {
            Lighting::Auto if !is_dark => 0,
            Lighting::Auto if emitters.light_the_scene(scene) => Lights::RASTER_STUDIO,
            Lighting::Auto | Lighting::Studio => Lights::RASTER_STUDIO | Lights::PATH_STUDIO,
            Lighting::Scene => 0,
        };
        (tables.constants.white, tables.constants.exposure) = (white, 1.0 / white);
        tables.arrays.emitter_totals = running_totals(&emitters.powers).into();
        tables.arrays.emitters = emitters.triangles.into();
        Ok(tables)
    }

    /// The caller's own triangles, checked but not copied, in the default material and the studio
    /// rig.
    pub fn from_slices(positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Result<Self> {
        let (bounds, _) = check_geometry(positions, triangles)?;
        let mut tables = Self::bare(positions, triangles, bounds);
        materials::pack(&[Material::default()], &[], &mut tables.arrays)?;
        Ok(tables)
    }

    fn bare(positions: &'a [Vec3], triangles: &'a [[u32; 3]], bounds: Bounds) -> Self {
        let light_flags = Lights::RASTER_STUDIO | Lights::PATH_STUDIO;
        Self {
            arrays: Arrays {
                positions: positions.into(),
                triangles: triangles.into(),
                ..Arrays::default()
            },
            constants: Constants { bounds, white: 1.0, exposure: 1.0, light_flags },
        }
    }

    /// Brightens pictures by this many stops, each a factor of 2, over the automatic exposure.
    pub fn with_exposure(mut self, stops: f32) -> Result<Self> {
        self.constants.set_exposure(stops)?;
        Ok(self)
    }

    /// The same materials and lights on other geometry, such as the next frame of an animation.
    /// Nothing is copied. Attributes by vertex or by triangle must still fit. Twins keep their
    /// ids if the number of triangles is the same, and else there are none.
    pub fn with_geometry<'b>(
        &'b self,
        positions: &'b [Vec3],
        triangles: &'b [[u32; 3]],
    ) -> Result<Tables<'b>> {
        let bounds = check_replacement(&self.view(), positions, triangles)?;
        let Ok(arrays) = self.arrays.map(&Borrow);
        Ok(Tables {
            arrays: Arrays {
                positions: Cow::Borrowed(positions),
                triangles: Cow::Borrowed(triangles),
                twins: if triangles.len() == self.triangles().len() {
                    arrays.twins
                } else {
                    Cow::default()
                },
                ..arrays
            },
            constants: Constants { bounds, ..self.constants },
        })
    }

    /// The same tables for a shorter time. Nothing is copied.
    #[doc(hidden)]
    pub fn borrowed(&self) -> Tables<'_> {
        let Ok(arrays) = self.arrays.map(&Borrow);
        Tables { arrays, constants: self.constants }
    }

    /// The scene as shading code reads it.
    pub fn view(&self) -> SceneView<'_> {
        self.arrays.view(&self.constants)
    }

    /// The vertices.
    pub fn positions(&self) -> &[Vec3] {
        &self.arrays.positions
    }

    /// Three vertex indices for each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.arrays.triangles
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
        self.constants.bounds
    }

    /// Whether the path tracer lights the scene with the studio rig.
    pub fn is_path_traced_in_studio(&self) -> bool {
        self.constants.light_flags & Lights::PATH_STUDIO != 0
    }

    /// The packed materials, from which a pipeline learns whether it must test alpha or blend.
    #[doc(hidden)]
    pub fn materials(&self) -> &[tables::Material] {
        &self.arrays.materials
    }
}

impl fmt::Debug for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("triangles", &self.triangles().len()).finish_non_exhaustive()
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

/// Checks geometry that is to take the place of `old`'s, and gives its bounds.
fn check_replacement(
    old: &SceneView,
    positions: &[Vec3],
    triangles: &[[u32; 3]],
) -> Result<Bounds> {
    let [first_uvs, second_uvs] = old.uvs.map(|set| set.len());
    let by_vertex =
        [old.normals.len(), old.tangents.len(), first_uvs, second_uvs, old.colors.len()];
    ensure!(
        by_vertex == [0; 5] || positions.len() == old.positions.len() as usize,
        "{} positions for a scene with attributes for {} vertices",
        positions.len(),
        old.positions.len()
    );
    let by_triangle = !old.material_ids.is_empty() || !old.lights.emitters.triangles.is_empty();
    ensure!(
        !by_triangle || triangles.len() == old.triangles.len() as usize,
        "{} triangles for a scene with materials for {}",
        triangles.len(),
        old.triangles.len()
    );
    Ok(check_geometry(positions, triangles)?.0)
}

/// A bit for each of `len` triangles that is set for those in `ids`, or nothing if there are none.
fn bit_set(ids: &[u32], len: usize) -> Vec<u32> {
    let mut words = vec![0; if ids.is_empty() { 0 } else { len.div_ceil(32) }];
    ids.iter().for_each(|&id| words[id as usize / 32] |= 1 << (id % 32));
    words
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
