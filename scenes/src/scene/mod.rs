//! The scene: checked triangles, their attributes, and what lights and looks at them.

mod triangles;
mod up;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec2, Vec3};
use lanepipe_device::Device;
use lanepipe_shading::tables::unit_or_zero;
use rayon::prelude::*;

pub use self::up::UpAxis;
use crate::error::{ensure, in_file, invalid};
use crate::geometry::check::{self, CHUNK};
use crate::geometry::expand::bit_set;
use crate::geometry::{Arrays, Instancing, Shape, Table};
use crate::mesh::Mesh;
use crate::origin::Distant;
use crate::{Animation, Camera, Environment, Instance, Light, Material, Result, Texture};

/// Triangles in world space, with optional attributes, materials, lights, a camera and animations.
///
/// Every index in a scene is in range. An absent attribute is an empty slice.
#[derive(Clone)]
pub struct Scene {
    pub(crate) shape: Shape<'static>,
    twin_ids: OnceLock<Vec<u32>>,
    origin: DVec3,
    /// How often [`Scene::upright`] has turned it.
    pub(crate) quarter_turns: u32,
    materials: Vec<Material>,
    textures: Vec<Texture>,
    lights: Vec<Light>,
    environment: Option<Environment>,
    camera: Option<Camera>,
    pub(crate) animations: Arc<[Animation]>,
    /// The id of each object's first triangle.
    pub(crate) objects: Arc<[u32]>,
    warnings: Vec<String>,
}

impl Scene {
    /// The most triangles that a scene may have.
    pub const MAX_TRIANGLES: u64 = 1 << 31;

    /// A scene of bare triangles, whose front faces are counter-clockwise.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        let (bounds, non_finite) = check::on_host(&positions, &triangles)?;
        let warnings = Vec::from_iter(non_finite_warning(non_finite, triangles.len()));
        let arrays = Arrays {
            positions: positions.into(),
            triangles: triangles.into(),
            ..Arrays::default()
        };
        Ok(Self {
            shape: Shape::new(&Device::Cpu, arrays, bounds),
            twin_ids: OnceLock::new(),
            quarter_turns: 0,
            animations: Arc::default(),
            objects: Arc::default(),
            origin: DVec3::ZERO,
            materials: vec![Material::default()],
            textures: Vec::new(),
            lights: Vec::new(),
            environment: None,
            camera: None,
            warnings,
        })
    }

    /// Reads a glTF, GLB, OBJ, PLY or STL file, or makes `builtin:NAME`. It keeps the file's
    /// coordinates, and warns if `f32` is too coarse for them.
    pub fn load(source: impl AsRef<Path>) -> Result<Self> {
        let scene = Self::read(source.as_ref(), DVec3::ZERO)?;
        let warning = Distant::of(&scene).map(|Distant { step, .. }| {
            format!(
                "the model is so far from the origin that its positions are rounded to steps of \
                 {step}: Scene::load_recentered keeps its shape"
            )
        });
        Ok(scene.with_warnings(warning))
    }

    /// Like [`Scene::load`], but a model too far out for `f32`, as in survey coordinates, has an
    /// [origin](Scene::origin) subtracted before its positions are rounded. Others load the same.
    pub fn load_recentered(source: impl AsRef<Path>) -> Result<Self> {
        Self::load_recentered_on(source, |_| None)
    }

    /// Like [`Scene::load_recentered`], but the origin suits the [pose](Scene::posed) that `pose` gives.
    pub fn load_recentered_on(
        source: impl AsRef<Path>,
        pose: impl Fn(&Self) -> Option<Self>,
    ) -> Result<Self> {
        Self::recentered(|origin| Self::read(source.as_ref(), origin), pose)
    }

    /// Like [`Scene::new`], with an [origin](Scene::origin) where `f32` would lose the shape.
    pub fn new_recentered(positions: &[DVec3], triangles: &[[u32; 3]]) -> Result<Self> {
        let read = |origin: DVec3| {
            let near = positions.iter().map(|&it| (it - origin).as_vec3()).collect();
            Ok(Self { origin, ..Self::new(near, triangles.to_vec())? })
        };
        Self::recentered(read, |_| None)
    }

    fn recentered(
        read: impl Fn(DVec3) -> Result<Self>,
        pose: impl Fn(&Self) -> Option<Self>,
    ) -> Result<Self> {
        /// A reading locates the model to the 24 bits of an `f32`, so three use up an `f64`.
        const MOST_REREADS: usize = 3;
        let mut scene = read(DVec3::ZERO)?;
        for _ in 0..MOST_REREADS {
            let Some(distant) = Distant::of(pose(&scene).as_ref().unwrap_or(&scene)) else { break };
            let origin = scene.origin + distant.origin;
            drop(scene);
            scene = read(origin)?;
        }
        Ok(scene)
    }

    fn read(source: &Path, origin: DVec3) -> Result<Self> {
        in_file(source, || match source.to_str().and_then(|text| text.strip_prefix("builtin:")) {
            Some(name) => crate::builtin::make(name),
            None => Ok(Self { origin, ..crate::formats::load(source, origin)? }),
        })
    }

    pub(crate) fn from_mesh(
        mesh: Mesh,
        materials: Vec<Material>,
        textures: Vec<Texture>,
    ) -> Result<Self> {
        let [first_uvs, second_uvs] = mesh.uvs;
        let mut scene = Self::new(mesh.positions, mesh.triangles)?;
        scene.shape.arrays.twins = bit_set(mesh.twins.into_iter(), scene.triangle_count())?;
        scene
            .with_normals(mesh.normals)?
            .with_tangents(mesh.tangents)?
            .with_uvs(0, first_uvs)?
            .with_uvs(1, second_uvs)?
            .with_colors(mesh.colors)?
            .with_textures(textures)?
            .with_materials(materials, mesh.material_ids)
    }

    /// Takes the scene's triangles as stored meshes, and places `instances` of them in the world. Set
    /// attributes and materials first: setting them later expands the instances.
    pub fn with_instances(self, instances: &[Instance]) -> Result<Self> {
        let scene = self.expanded()?;
        let (positions, triangles) = scene.stored_mesh();
        let instancing = Instancing::of(positions, triangles, instances)?;
        Self { animations: Arc::default(), ..scene }.placed_by(instancing)
    }

    pub(crate) fn placed_by(mut self, instancing: Instancing) -> Result<Self> {
        self.objects = instancing.spans.iter().map(|span| span.first_id).collect();
        let non_finite = instancing.total(|mesh| mesh.non_finite);
        self.shape = self.shape.placed_by(instancing)?;
        self.warnings.retain(|warning| !warning.starts_with(NON_FINITE));
        let warning = non_finite_warning(non_finite, self.triangle_count());
        Ok(Self { twin_ids: OnceLock::new(), ..self }.with_warnings(warning))
    }

    /// This scene's materials, environment and animations, on the triangles, lights and camera of `pose`.
    pub(crate) fn in_pose(&self, mut pose: Self) -> Result<Self> {
        ensure!(
            pose.shape
                .arrays
                .material_ids
                .on_host()
                .iter()
                .all(|&id| (id as usize) < self.materials.len()),
            "the scene's materials are fewer than its file's"
        );
        for _ in 0..self.quarter_turns % 4 {
            pose = pose.upright(UpAxis::Z);
        }
        Ok(Self {
            shape: pose.shape,
            twin_ids: OnceLock::new(),
            lights: pose.lights,
            camera: pose.camera,
            ..self.clone()
        })
    }

    /// Sets a normal for every vertex. Each is scaled to unit length, or becomes zero.
    pub fn with_normals(mut self, mut normals: Vec<Vec3>) -> Result<Self> {
        normals
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|normal| *normal = unit_or_zero(*normal));
        self.shape.arrays.normals = self.per_vertex("normals", normals)?;
        Ok(self)
    }

    /// Sets a tangent for every vertex: see [`Scene::tangents`].
    pub fn with_tangents(mut self, tangents: Vec<[f32; 4]>) -> Result<Self> {
        self.shape.arrays.tangents = self.per_vertex("tangents", tangents)?;
        Ok(self)
    }

    /// Sets texture coordinates for every vertex, in set 0 or 1.
    pub fn with_uvs(mut self, set: usize, uvs: Vec<Vec2>) -> Result<Self> {
        ensure!(set < 2, "there is no uv set {set}, only 0 and 1");
        let uvs = self.per_vertex("texture coordinates", uvs)?;
        let Arrays { first_uvs, second_uvs, .. } = &mut self.shape.arrays;
        *if set == 0 { first_uvs } else { second_uvs } = uvs;
        Ok(self)
    }

    /// Sets a linear RGBA colour for every vertex.
    pub fn with_colors(mut self, colors: Vec<[f32; 4]>) -> Result<Self> {
        self.shape.arrays.colors = self.per_vertex("colours", colors)?;
        Ok(self)
    }

    /// Sets the textures. Do this before setting materials that use them.
    pub fn with_textures(mut self, textures: Vec<Texture>) -> Result<Self> {
        self.textures = textures;
        self.check_texture_refs()
    }

    /// Sets the materials, and each triangle's index among them. With no indices, all use the first.
    pub fn with_materials(mut self, materials: Vec<Material>, ids: Vec<u32>) -> Result<Self> {
        let (count, triangles) = (materials.len(), self.triangle_count());
        ensure!(count > 0, "a scene needs at least one material");
        ensure!(
            ids.is_empty() || ids.len() == triangles,
            "{} material ids for {triangles} triangles",
            ids.len()
        );
        if let Some(id) = ids.iter().find(|&&id| id as usize >= count) {
            return Err(invalid!("material id {id} is out of range: there are {count} materials"));
        }
        self = self.expanded()?;
        self.shape.arrays.material_ids =
            if ids.iter().all(|&id| id == 0) { Table::default() } else { ids.into() };
        self.materials = materials;
        self.check_texture_refs()
    }

    /// Finds the [twins](Scene::twins) of a scene that was made from arrays, before it gets
    /// instances. Loading a file does this already.
    ///
    /// # Panics
    ///
    /// If there is no memory for the search, which takes about 12 bytes for each triangle.
    pub fn with_twins_paired(mut self) -> Self {
        if !self.shape.has_twins() && self.shape.instancing.is_none() {
            let twins = crate::twins::find(self.positions(), self.triangles(), &[]);
            let twins = twins.and_then(|ids| bit_set(ids.into_iter(), self.triangle_count()));
            (self.shape.arrays.twins, self.twin_ids) =
                (twins.expect("pairing twin faces"), OnceLock::new());
        }
        self
    }

    /// Sets the punctual lights.
    pub fn with_lights(mut self, lights: Vec<Light>) -> Self {
        self.lights = lights;
        self
    }

    /// Sets the light that comes from far away.
    pub fn with_environment(mut self, environment: Environment) -> Self {
        self.environment = Some(environment);
        self
    }

    /// Sets the scene's own camera.
    pub fn with_camera(mut self, camera: Camera) -> Self {
        self.camera = Some(camera);
        self
    }

    /// What to add to a position, bound, light or camera of this scene to get the file's
    /// coordinates. It is zero unless [`Scene::load_recentered`] moved the model, and it turns with
    /// [`Scene::upright`].
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// The same objects, origin and camera on other triangles, with nothing else.
    #[doc(hidden)]
    pub fn moved(&self, positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        Ok(Self {
            origin: self.origin,
            objects: self.objects.clone(),
            camera: self.camera,
            ..Self::new(positions, triangles)?
        })
    }

    /// The number of the object that triangle `id` is of: its instance, or its `o` or `g` in an OBJ file.
    /// A scene with none of those is object 0. An id that is no triangle's gives `u32::MAX`.
    pub fn object_of(&self, id: u32) -> u32 {
        let count = self.objects.partition_point(|&first| first <= id) as u32;
        if (id as usize) < self.triangle_count() { count.saturating_sub(1) } else { u32::MAX }
    }

    /// The materials: at least one.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The textures that materials refer to.
    pub fn textures(&self) -> &[Texture] {
        &self.textures
    }

    /// The punctual lights.
    pub fn lights(&self) -> &[Light] {
        &self.lights
    }

    /// The light that comes from far away.
    pub fn environment(&self) -> Option<&Environment> {
        self.environment.as_ref()
    }

    /// The scene's own camera.
    pub fn camera(&self) -> Option<Camera> {
        self.camera
    }

    /// What was wrong with the input but did not stop it loading, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Checks an attribute's length, and zeroes what is not finite so that it cannot reach a picture.
    fn per_vertex<T: bytemuck::Pod>(
        &mut self,
        what: &str,
        mut values: Vec<T>,
    ) -> Result<Table<'static, T>> {
        let vertices = self.vertex_count();
        ensure!(
            values.is_empty() || values.len() == vertices,
            "{} {what} for {vertices} vertices",
            values.len()
        );
        for value in bytemuck::cast_slice_mut::<T, f32>(&mut values) {
            *value = if value.is_finite() { *value } else { 0.0 };
        }
        self.shape = self.shape.expanded()?.clone();
        Ok(values.into())
    }

    fn check_texture_refs(self) -> Result<Self> {
        let count = self.textures.len();
        for used in self.materials.iter().flat_map(Material::texture_refs) {
            ensure!(
                (used.texture as usize) < count,
                "a material uses texture {}, but there are {count} textures",
                used.texture
            );
            ensure!(
                used.uv_set < 2,
                "a material uses uv set {}, but there are only 0 and 1",
                used.uv_set
            );
        }
        Ok(self)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("triangles", &self.triangle_count())
            .field("bounds", &self.bounds())
            .finish_non_exhaustive()
    }
}

const NON_FINITE: &str = "triangles with a non-finite vertex are not drawn";

fn non_finite_warning(count: usize, all: usize) -> Option<String> {
    (count > 0).then(|| format!("{NON_FINITE}: {count} of {all}"))
}
