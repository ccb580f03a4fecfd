//! The scene: checked triangles, their attributes, and what lights and looks at them.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use glam::{DVec3, Vec2, Vec3};
use rayon::prelude::*;

use crate::error::{ensure, in_file, invalid};
use crate::mesh::{Mesh, check_counts};
use crate::origin::Distant;
use crate::{Bounds, Camera, Environment, Error, Light, LightKind, Material, Result, Texture};

/// Triangles handled by one task. It is fixed so that sums do not depend on the number of threads.
const CHUNK: usize = 1 << 16;

/// Triangles in world space, with optional attributes, materials, lights and a camera.
///
/// Every index in a scene is in range. An absent attribute is an empty slice.
#[derive(Clone)]
pub struct Scene {
    mesh: Mesh,
    bounds: Bounds,
    origin: DVec3,
    materials: Vec<Material>,
    textures: Vec<Texture>,
    lights: Vec<Light>,
    environment: Option<Environment>,
    camera: Option<Camera>,
    warnings: Vec<String>,
}

impl Scene {
    /// The most triangles that a scene may have.
    pub const MAX_TRIANGLES: u64 = 1 << 31;

    /// A scene of bare triangles, whose front faces are counter-clockwise.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        let (bounds, non_finite) = check_geometry(&positions, &triangles)?;
        let mut warnings = Vec::new();
        if non_finite > 0 {
            warnings.push(format!(
                "triangles with a non-finite vertex are not drawn: {non_finite} of {}",
                triangles.len()
            ));
        }
        Ok(Self {
            mesh: Mesh { positions, triangles, ..Mesh::default() },
            bounds,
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
        /// A reading locates the model to the 24 bits of an `f32`, so three use up an `f64`.
        const MOST_REREADS: usize = 3;
        let mut scene = Self::read(source.as_ref(), DVec3::ZERO)?;
        for _ in 0..MOST_REREADS {
            let Some(distant) = Distant::of(&scene) else { break };
            let origin = scene.origin + distant.origin;
            drop(scene);
            scene = Self::read(source.as_ref(), origin)?;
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
        scene.mesh.twins = mesh.twins;
        scene
            .with_normals(mesh.normals)?
            .with_tangents(mesh.tangents)?
            .with_uvs(0, first_uvs)?
            .with_uvs(1, second_uvs)?
            .with_colors(mesh.colors)?
            .with_textures(textures)?
            .with_materials(materials, mesh.material_ids)
    }

    /// Sets a normal for every vertex. Each is scaled to unit length, or becomes zero.
    pub fn with_normals(mut self, mut normals: Vec<Vec3>) -> Result<Self> {
        normals
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|normal| *normal = normal.normalize_or_zero());
        self.mesh.normals = self.per_vertex("normals", normals)?;
        Ok(self)
    }

    /// Sets a tangent for every vertex: see [`Scene::tangents`].
    pub fn with_tangents(mut self, tangents: Vec<[f32; 4]>) -> Result<Self> {
        self.mesh.tangents = self.per_vertex("tangents", tangents)?;
        Ok(self)
    }

    /// Sets texture coordinates for every vertex, in set 0 or 1.
    pub fn with_uvs(mut self, set: usize, uvs: Vec<Vec2>) -> Result<Self> {
        ensure!(set < 2, "there is no uv set {set}, only 0 and 1");
        self.mesh.uvs[set] = self.per_vertex("texture coordinates", uvs)?;
        Ok(self)
    }

    /// Sets a linear RGBA colour for every vertex.
    pub fn with_colors(mut self, colors: Vec<[f32; 4]>) -> Result<Self> {
        self.mesh.colors = self.per_vertex("colours", colors)?;
        Ok(self)
    }

    /// Sets the textures. Do this before setting materials that use them.
    pub fn with_textures(mut self, textures: Vec<Texture>) -> Result<Self> {
        self.textures = textures;
        self.check_texture_refs()
    }

    /// Sets the materials, and each triangle's index among them. With no indices, all use the first.
    pub fn with_materials(mut self, materials: Vec<Material>, ids: Vec<u32>) -> Result<Self> {
        let (count, triangles) = (materials.len(), self.mesh.triangles.len());
        ensure!(count > 0, "a scene needs at least one material");
        ensure!(
            ids.is_empty() || ids.len() == triangles,
            "{} material ids for {triangles} triangles",
            ids.len()
        );
        if let Some(id) = ids.iter().find(|&&id| id as usize >= count) {
            return Err(invalid!("material id {id} is out of range: there are {count} materials"));
        }
        self.mesh.material_ids = if ids.iter().all(|&id| id == 0) { Vec::new() } else { ids };
        self.materials = materials;
        self.check_texture_refs()
    }

    /// Finds the [twins](Scene::twins) of a scene that was made from arrays. Loading a file does this already.
    ///
    /// # Panics
    ///
    /// If there is no memory for the search, which takes about 12 bytes for each triangle.
    pub fn with_twins_paired(mut self) -> Self {
        if self.mesh.twins.is_empty() {
            let twins = crate::twins::find(self.positions(), self.triangles(), &[]);
            self.mesh.twins = twins.expect("pairing twin faces");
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

    /// Turns a scene that was modelled with `up` upwards, lights and camera too, so that +Y is up.
    pub fn upright(mut self, up: UpAxis) -> Self {
        if up == UpAxis::Y {
            return self;
        }
        let turn = |v: &mut Vec3| *v = up.to_world(*v);
        self.mesh.positions.iter_mut().chain(&mut self.mesh.normals).for_each(turn);
        for [x, y, z, _] in &mut self.mesh.tangents {
            [*x, *y, *z] = up.to_world(Vec3::new(*x, *y, *z)).to_array();
        }
        for light in &mut self.lights {
            match &mut light.kind {
                LightKind::Directional { direction: v } | LightKind::Point { position: v } => {
                    turn(v)
                }
                LightKind::Spot { position, direction, .. } => {
                    [position, direction].into_iter().for_each(turn)
                }
            }
        }
        let (a, b) = (up.to_world(self.bounds.min), up.to_world(self.bounds.max));
        self.bounds = Bounds { min: a.min(b), max: a.max(b) };
        self.origin = DVec3::new(self.origin.x, self.origin.z, 0.0 - self.origin.y);
        self.camera = self.camera.map(|camera| camera.upright(up));
        self
    }

    /// What to add to a position, bound, light or camera of this scene to get the file's
    /// coordinates. It is zero unless [`Scene::load_recentered`] moved the model, and it turns with
    /// [`Scene::upright`].
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// The vertices.
    pub fn positions(&self) -> &[Vec3] {
        &self.mesh.positions
    }

    /// Three vertex indices for each triangle.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.mesh.triangles
    }

    /// The ascending ids of the triangles of faces that are listed once for each side: with the
    /// same corners, in opposite windings. A picture shows only their fronts.
    pub fn twins(&self) -> &[u32] {
        &self.mesh.twins
    }

    /// Unit normals by vertex. A zero normal means that the triangle's own is to be used.
    pub fn normals(&self) -> &[Vec3] {
        &self.mesh.normals
    }

    /// Tangents by vertex, as in glTF: the bitangent is `cross(normal, xyz) * w`. Zero means none.
    pub fn tangents(&self) -> &[[f32; 4]] {
        &self.mesh.tangents
    }

    /// Texture coordinates by vertex, of set 0 or 1. (0, 0) is an image's top left corner.
    pub fn uvs(&self, set: usize) -> &[Vec2] {
        self.mesh.uvs.get(set).map_or(&[], Vec::as_slice)
    }

    /// Linear RGBA colours by vertex.
    pub fn colors(&self) -> &[[f32; 4]] {
        &self.mesh.colors
    }

    /// Each triangle's index in [`Scene::materials`]. If this is empty, all use the first.
    pub fn material_ids(&self) -> &[u32] {
        &self.mesh.material_ids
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

    /// The bounds of the finite triangles. With none, it is the point at the origin.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The total area of the finite triangles.
    pub fn area(&self) -> f64 {
        let chunk_area = |chunk| -> f64 {
            finite_triangles(self.positions(), chunk)
                .map(|corners| corners.map(|corner| corner.as_dvec3()))
                .map(|[a, b, c]| (b - a).cross(c - a).length_squared().sqrt() / 2.0)
                .sum()
        };
        let areas: Vec<f64> = self.triangles().par_chunks(CHUNK).map(chunk_area).collect();
        areas.iter().fold(0.0, |sum, area| sum + area)
    }

    /// What was wrong with the input but did not stop it loading, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Combines `value` of every corner of every finite triangle. `join` must not depend on order.
    pub(crate) fn reduce_corners<T: Copy + Send + Sync>(
        &self,
        start: T,
        value: impl Fn(Vec3) -> T + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let of_chunk = |chunk| {
            finite_triangles(self.positions(), chunk).flatten().map(&value).fold(start, &join)
        };
        self.triangles().par_chunks(CHUNK).map(of_chunk).reduce(|| start, &join)
    }

    /// Checks an attribute's length, and zeroes what is not finite so that it cannot reach a picture.
    fn per_vertex<T: bytemuck::Pod>(&self, what: &str, mut values: Vec<T>) -> Result<Vec<T>> {
        let vertices = self.mesh.positions.len();
        ensure!(
            values.is_empty() || values.len() == vertices,
            "{} {what} for {vertices} vertices",
            values.len()
        );
        for value in bytemuck::cast_slice_mut::<T, f32>(&mut values) {
            *value = if value.is_finite() { *value } else { 0.0 };
        }
        Ok(values)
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
            .field("triangles", &self.triangles().len())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

fn finite_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> impl Iterator<Item = [Vec3; 3]> {
    let corners = triangles.iter().map(|triangle| triangle.map(|index| positions[index as usize]));
    corners.filter(|[a, b, c]| a.is_finite() && b.is_finite() && c.is_finite())
}

/// Checks the counts and every index, then gives what [`measure`] does.
pub(crate) fn check_geometry(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
) -> Result<(Bounds, usize)> {
    let vertices = positions.len();
    check_counts(vertices as u64, triangles.len() as u64)?;
    let highest = |triangle: &[u32; 3]| triangle[0].max(triangle[1]).max(triangle[2]) as usize;
    if let Some(id) = triangles.iter().position(|triangle| highest(triangle) >= vertices) {
        return Err(invalid!(
            "index out of range: triangle {id} uses vertex {}, but there are {vertices} vertices",
            highest(&triangles[id])
        ));
    }
    Ok(measure(positions, triangles))
}

/// The bounds of the finite triangles, and the number of the others.
fn measure(positions: &[Vec3], triangles: &[[u32; 3]]) -> (Bounds, usize) {
    let nothing = (Bounds::EMPTY, 0);
    let join = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
    let one = |[a, b, c]: [Vec3; 3]| (Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }, 1);
    let (bounds, finite) = triangles
        .par_chunks(CHUNK)
        .map(|chunk| finite_triangles(positions, chunk).map(one).fold(nothing, join))
        .reduce(|| nothing, join);
    // Adding zero turns -0 into +0: min and max may keep either.
    let bounds = Bounds { min: bounds.min + 0.0, max: bounds.max + 0.0 };
    (if finite == 0 { Bounds::default() } else { bounds }, triangles.len() - finite)
}

/// The axis that points up in a model's own coordinates. It parses from `y` or `z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpAxis {
    /// As in glTF, and in lanepipe's world space.
    #[default]
    Y,
    /// As in most CAD programs, scanners and Blender.
    Z,
}

impl UpAxis {
    /// Turns a point or direction from the model's coordinates to world space, exactly.
    pub fn to_world(self, v: Vec3) -> Vec3 {
        match self {
            Self::Y => v,
            Self::Z => Vec3::new(v.x, v.z, 0.0 - v.y),
        }
    }
}

impl FromStr for UpAxis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err(invalid!("the up axis is y or z, not {text:?}")),
        }
    }
}
