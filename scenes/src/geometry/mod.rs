//! The geometry that every pipeline takes: meshes and their instances, on one device.

pub(crate) mod check;
pub(crate) mod expand;
mod extremes;
pub(crate) mod instances;
mod look;
mod normals;
mod shape;
mod surfaces;
mod table;

use std::fmt;
use std::sync::Arc;

use glam::{DAffine3, Vec3};
use lanepipe_device::{Array, Device};
use lanepipe_shading::math::exp2;
use lanepipe_shading::{SceneView, tables::Material};

pub use self::instances::{Instance, Instancing};
pub(crate) use self::look::{Look, Packed};
pub(crate) use self::shape::{Arrays, Shape};
pub use self::surfaces::SurfaceTargets;
pub(crate) use self::table::{Table, tables};
use crate::error::ensure;
use crate::{Bounds, Result, Scene, Tables};

/// Triangles on one device, with their instances, materials and lights. The rasterizer, the ray
/// tracer and the voxelizer all take it.
///
/// It is validated when it is made, and held once: a clone shares its memory. A change to one clone
/// does not reach the others.
///
/// ```
/// use glam::{DAffine3, DVec3, Vec3};
/// use lanepipe_device::Device;
/// use lanepipe_scenes::{Geometry, Instance};
///
/// let place = |x: u32| DAffine3::from_translation(DVec3::X * f64::from(x));
/// let row: Vec<_> = (0..1000).map(|x| Instance::new(0..1, place(x))).collect();
/// let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
/// let geometry = Geometry::instanced(&Device::auto(), &corners, &[[0, 1, 2]], &row)?;
/// assert_eq!((geometry.triangle_count(), geometry.bounds().max.x), (1000, 1000.0));
/// # Ok::<(), lanepipe_scenes::Error>(())
/// ```
#[derive(Clone)]
pub struct Geometry<'a> {
    pub(crate) shape: Shape<'a>,
    pub(crate) look: Look,
}

impl<'a> Geometry<'a> {
    /// Bare triangles, in the default material and the studio rig. The cpu borrows the arrays, and
    /// a GPU copies them. Indices that lie on a GPU are checked there, by a kernel.
    pub fn new(
        device: &Device,
        positions: impl Into<Array<'a, Vec3>>,
        triangles: impl Into<Array<'a, [u32; 3]>>,
    ) -> Result<Self> {
        let (positions, triangles) = (positions.into(), triangles.into());
        positions.check_device("positions", device)?;
        triangles.check_device("triangles", device)?;
        let bounds = check::check(positions, triangles)?;
        let (positions, triangles) = (Table::of(device, positions)?, Table::of(device, triangles)?);
        let shape =
            Shape::new(device, Arrays { positions, triangles, ..Arrays::default() }, bounds);
        let look = crate::tables::pack(&[crate::Material::default()], &[])?;
        Ok(Self { shape, look: Look { packed: look.packed.on(device)?, ..look } })
    }

    /// Copies of meshes that are stored once. A triangle's id is its place in the list that copying
    /// each instance's triangles would give, and every result has the bits that that list would.
    pub fn instanced(
        device: &Device,
        positions: impl Into<Array<'a, Vec3>>,
        triangles: impl Into<Array<'a, [u32; 3]>>,
        instances: &[Instance],
    ) -> Result<Self> {
        let Self { shape, look } = Self::new(device, positions, triangles)?;
        let (positions, triangles) = shape.read_mesh()?;
        let instancing = Instancing::of(positions.on_host(), triangles.on_host(), instances)?;
        Ok(Self { shape: shape.placed_by(instancing)?, look })
    }

    /// The same geometry on `device`: a clone if it is there already, and else a copy.
    pub fn on(&self, device: &Device) -> Result<Self> {
        let look = Look { packed: self.look.packed.on(device)?, ..self.look.clone() };
        Ok(Self { shape: self.shape.on(device)?, look })
    }

    /// Copies whatever it borrows.
    pub fn into_owned(self) -> Result<Geometry<'static>> {
        Ok(Geometry { shape: self.shape.into_owned()?, look: self.look })
    }

    /// Moves the stored vertices, as a deforming mesh does. Normals and tangents turn with the
    /// triangles around them; the host works that out.
    pub fn set_positions<'b>(&mut self, positions: impl Into<Array<'b, Vec3>>) -> Result<()> {
        let positions = positions.into();
        positions.check_device("positions", self.device())?;
        self.shape.replace(positions, None, None)
    }

    /// Moves the stored vertices, and gives each a normal, which is kept as it is: a unit vector, or
    /// zero for the triangle's own.
    pub fn set_vertices<'b>(
        &mut self,
        positions: impl Into<Array<'b, Vec3>>,
        normals: impl Into<Array<'b, Vec3>>,
    ) -> Result<()> {
        let (positions, normals) = (positions.into(), normals.into());
        positions.check_device("positions", self.device())?;
        normals.check_device("normals", self.device())?;
        self.shape.replace(positions, None, Some(normals))
    }

    /// Moves the instances. The time goes by their number, and not by that of the triangles.
    pub fn set_transforms(&mut self, transforms: &[DAffine3]) -> Result<()> {
        self.shape = self.shape.with_transforms(transforms.iter().copied())?;
        Ok(())
    }

    /// Takes the triangles and the lights of [another pose](Tables::posed) of its scene. Its
    /// textures are not copied again.
    pub fn set_pose(&mut self, pose: &Tables<'a>) -> Result<()> {
        let (Self { shape, look }, device) = (pose.geometry(), self.device().clone());
        ensure!(
            Arc::ptr_eq(&look.materials, &self.look.materials),
            "the pose is of other tables than the geometry"
        );
        let Packed { punctual, emitters, emitter_totals, .. } = &look.packed;
        let (punctual, emitters, emitter_totals) =
            (punctual.on(&device)?, emitters.on(&device)?, emitter_totals.on(&device)?);
        self.shape = shape.on(&device)?;
        self.look.packed =
            Packed { punctual, emitters, emitter_totals, ..self.look.packed.clone() };
        Ok(())
    }

    /// Brightens pictures by this many stops, each a factor of 2, over the automatic exposure.
    pub fn set_exposure(&mut self, stops: f32) -> Result<()> {
        ensure!(stops.abs() <= 64.0, "an exposure is from -64 to 64 stops, not {stops}");
        self.look.exposure = exp2(stops) / self.look.white;
        Ok(())
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.shape.device
    }

    /// The triangles of all instances.
    pub fn triangle_count(&self) -> usize {
        self.shape.triangle_count()
    }

    /// The bounds of the finite triangles.
    pub fn bounds(&self) -> Bounds {
        self.shape.bounds
    }
}

/// For the pipelines.
#[doc(hidden)]
impl Geometry<'_> {
    /// A scene's vertices, triangles and instances on the cpu, with nothing to shade them by.
    pub fn bare(scene: &Scene) -> Geometry<'static> {
        Geometry { shape: scene.shape.without_attributes(), look: Look::none().clone() }
    }

    /// What kernels read. It may have instances.
    pub fn view(&self) -> SceneView<'_> {
        self.look.view(self.shape.drawn())
    }

    /// The instances of [`Self::view`].
    pub fn instancing(&self) -> Option<&Arc<Instancing>> {
        self.shape.drawn().instancing.as_ref()
    }

    /// The same with no instances. The expansion is made once.
    pub fn expanded(&self) -> Result<Self> {
        Ok(Self { shape: self.shape.expanded()?.clone(), look: self.look.clone() })
    }

    /// Lends the vertices and triangles of [`Self::view`], in the host's memory.
    pub fn with_host_mesh<R>(&self, work: impl FnOnce(&[Vec3], &[[u32; 3]]) -> R) -> Result<R> {
        let (positions, triangles) = self.shape.drawn().read_mesh()?;
        Ok(work(positions.on_host(), triangles.on_host()))
    }

    pub fn materials(&self) -> &[Material] {
        &self.look.materials
    }

    pub fn check_device(&self, device: &Device, pipeline: &str) -> Result<()> {
        ensure!(self.device().is(device), "the scene lies on another device than the {pipeline}");
        Ok(())
    }

    /// Copies other world-space vertices and triangles over its own.
    pub fn replace_mesh(&mut self, positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
        self.check_triangle_count(triangles.len())?;
        if self.shape.instancing.is_some() {
            *self = self.expanded()?;
        }
        self.shape.replace(positions.into(), Some(triangles.into()), None)
    }

    pub(crate) fn check_triangle_count(&self, given: usize) -> Result<()> {
        let is_bare =
            self.shape.arrays.material_ids.is_empty() && self.look.packed.emitters.is_empty();
        let count = self.triangle_count();
        ensure!(
            is_bare || given == count,
            "{given} triangles for a scene with materials for {count}"
        );
        Ok(())
    }
}

impl fmt::Debug for Geometry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Geometry")
            .field("device", self.device())
            .field("triangles", &self.triangle_count())
            .finish_non_exhaustive()
    }
}
