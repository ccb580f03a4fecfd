//! Checked triangles with their attributes and instances, on one device. Clones share the arrays.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, Vec2, Vec3};
use lanepipe_device::{Array, Device};
use lanepipe_shading::SceneView;
use lanepipe_shading::tables::{Instances, Span, Transform};

use super::check::check;
use super::instances::Instancing;
use super::normals::RestPose;
use super::{Look, Table, expand, tables};
use crate::error::ensure;
use crate::{Bounds, Result};

tables! {
    /// An attribute is empty, or has an entry for each stored vertex or triangle.
    struct Arrays {
        positions: Vec3,
        triangles: [u32; 3],
        normals: Vec3,
        tangents: [f32; 4],
        first_uvs: Vec2,
        second_uvs: Vec2,
        colors: [f32; 4],
        material_ids: u32,
        /// A bit for each triangle.
        twins: u32,
        spans: Span,
        transforms: Transform,
    }
}

#[derive(Clone)]
pub(crate) struct Shape<'a> {
    pub device: Device,
    pub arrays: Arrays<'a>,
    pub bounds: Bounds,
    pub instancing: Option<Arc<Instancing>>,
    /// The number of triangles that the twins were found among.
    twins_among: usize,
    expansion: Arc<OnceLock<Shape<'static>>>,
    rest_pose: Option<Arc<RestPose>>,
}

// A panic leaves none of its arrays half shared: a change goes only to those that it alone holds.
impl std::panic::UnwindSafe for Shape<'_> {}
impl std::panic::RefUnwindSafe for Shape<'_> {}

impl<'a> Shape<'a> {
    /// `arrays` have been checked, and have no instances.
    pub fn new(device: &Device, arrays: Arrays<'a>, bounds: Bounds) -> Self {
        let (device, twins_among) = (device.clone(), arrays.triangles.len());
        Self {
            device,
            arrays,
            bounds,
            instancing: None,
            twins_among,
            expansion: Arc::default(),
            rest_pose: None,
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.instancing
            .as_ref()
            .map_or(self.arrays.triangles.len(), |it| it.triangle_count as usize)
    }

    pub fn vertex_count(&self) -> usize {
        self.instancing.as_ref().map_or(self.arrays.positions.len(), |it| it.vertex_count as usize)
    }

    pub fn twins(&self) -> Table<'a, u32> {
        if self.has_twins() { self.arrays.twins.clone() } else { Table::default() }
    }

    pub fn has_twins(&self) -> bool {
        !self.arrays.twins.is_empty() && self.twins_among == self.arrays.triangles.len()
    }

    pub fn instances(&self) -> Instances<'_> {
        let (spans, transforms) = (self.arrays.spans.view(), self.arrays.transforms.view());
        Instances { spans, transforms, triangle_count: self.triangle_count() as u32 }
    }

    /// Itself with nothing to be shaded by.
    pub fn view(&self) -> SceneView<'_> {
        Look::none().view(self)
    }

    /// What is [drawn](Self::drawn) of it, with only what decides a hit.
    pub fn without_attributes(&self) -> Self {
        let Arrays { positions, triangles, spans, transforms, .. } = self.drawn().arrays.clone();
        let arrays = Arrays { positions, triangles, spans, transforms, ..Arrays::default() };
        Self { arrays, expansion: Arc::default(), ..self.drawn().clone() }
    }

    /// What pipelines draw. A lone instance is expanded ahead of time, so it costs them nothing.
    pub fn drawn(&self) -> &Self {
        let is_lone = self.instancing.as_ref().is_some_and(|it| it.spans.len() == 1);
        self.expansion.get().filter(|_| is_lone).unwrap_or(self)
    }

    /// The same triangles with no instances. It is made at the first call, and kept.
    pub fn expanded(&self) -> Result<&Self> {
        let Some(instancing) = &self.instancing else { return Ok(self) };
        if let Some(expansion) = self.expansion.get() {
            return Ok(expansion);
        }
        let stored =
            Self { device: Device::Cpu, arrays: self.arrays.on(&Device::Cpu)?, ..self.clone() };
        let arrays = expand::arrays(&stored, instancing).map_err(|cause| {
            cause.at(format_args!("the instances expand to {} triangles", self.triangle_count()))
        })?;
        let expansion = Shape::new(&self.device, arrays.on(&self.device)?, self.bounds);
        Ok(self.expansion.get_or_init(|| expansion))
    }

    pub fn on(&self, device: &Device) -> Result<Self> {
        if device.is(&self.device) {
            return Ok(self.clone());
        }
        let (arrays, expansion) = (self.arrays.on(device)?, Arc::default());
        Self { device: device.clone(), arrays, expansion, ..self.clone() }.ready()
    }

    pub fn into_owned(self) -> Result<Shape<'static>> {
        let Self { device, arrays, bounds, instancing, twins_among, expansion, rest_pose } = self;
        Ok(Shape {
            device,
            arrays: arrays.into_owned()?,
            bounds,
            instancing,
            twins_among,
            expansion,
            rest_pose,
        })
    }

    fn ready(self) -> Result<Self> {
        if self.instancing.as_ref().is_some_and(|it| it.spans.len() == 1) {
            self.expanded()?;
        }
        Ok(self)
    }

    /// The stored triangles, placed by `instancing`.
    pub fn placed_by(&self, instancing: Instancing) -> Result<Self> {
        let spans = Table::Owned(instancing.spans.clone()).on(&self.device)?;
        let transforms = Table::Owned(instancing.transforms.clone()).on(&self.device)?;
        let (arrays, bounds) =
            (Arrays { spans, transforms, ..self.arrays.clone() }, instancing.bounds());
        Self {
            arrays,
            bounds,
            instancing: Some(instancing.into()),
            expansion: Arc::default(),
            ..self.clone()
        }
        .ready()
    }

    pub fn with_transforms(
        &self,
        transforms: impl ExactSizeIterator<Item = DAffine3>,
    ) -> Result<Self> {
        let old = self.instancing.as_ref();
        let (meshes, ids) =
            old.map(|it| (it.meshes.clone(), it.mesh_ids.clone())).unwrap_or_default();
        ensure!(old.is_some(), "there are no instances to move");
        self.placed_by(Instancing::new(meshes, ids, transforms)?)
    }

    /// The stored vertices and triangles, in the host's memory.
    pub fn read_mesh(&self) -> Result<(Table<'a, Vec3>, Table<'a, [u32; 3]>)> {
        Ok((self.arrays.positions.on(&Device::Cpu)?, self.arrays.triangles.on(&Device::Cpu)?))
    }

    /// Checks that the attributes fit these stored vertices, and gives their bounds.
    fn check_fit(&self, positions: Array<Vec3>, triangles: Array<[u32; 3]>) -> Result<Bounds> {
        let it = &self.arrays;
        let by_vertex = [
            it.normals.len(),
            it.tangents.len(),
            it.first_uvs.len(),
            it.second_uvs.len(),
            it.colors.len(),
        ];
        let is_bare = by_vertex == [0; 5] && self.instancing.is_none();
        ensure!(
            is_bare || positions.len() == it.positions.len(),
            "{} positions for a scene with attributes for {} vertices",
            positions.len(),
            it.positions.len()
        );
        check(positions, triangles)
    }

    /// The normals and tangents for new vertices: see [`RestPose`].
    fn follow(&mut self, positions: Array<Vec3>) -> Result<(Vec<Vec3>, Vec<[f32; 4]>)> {
        let rest_pose = match &self.rest_pose {
            Some(rest_pose) => rest_pose,
            None => {
                let (positions, triangles) = self.read_mesh()?;
                let (normals, tangents) =
                    (self.arrays.normals.on(&Device::Cpu)?, self.arrays.tangents.on(&Device::Cpu)?);
                let rest_pose = RestPose::new(
                    positions.on_host(),
                    triangles.on_host(),
                    normals.on_host(),
                    tangents.on_host(),
                );
                self.rest_pose.insert(rest_pose?.into())
            }
        };
        rest_pose.follow(Table::of(&Device::Cpu, positions)?.on_host())
    }

    fn has_directions(&self) -> bool {
        !self.arrays.normals.is_empty() || !self.arrays.tangents.is_empty()
    }

    /// Its attributes on the caller's vertices and triangles. It has no instances, and is the cpu's.
    pub fn borrowing(mut self, positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Result<Self> {
        self.bounds = self.check_fit(positions.into(), triangles.into())?;
        if self.has_directions() {
            let (normals, tangents) = self.follow(positions.into())?;
            (self.arrays.normals, self.arrays.tangents) = (normals.into(), tangents.into());
        }
        (self.arrays.positions, self.arrays.triangles) =
            (Table::Borrowed(positions), Table::Borrowed(triangles));
        Ok(self)
    }

    /// Copies other stored vertices over its own, and other triangles if it has no instances. After
    /// an error it is unchanged, unless the device itself has failed.
    pub fn replace(
        &mut self,
        positions: Array<Vec3>,
        triangles: Option<Array<[u32; 3]>>,
        normals: Option<Array<Vec3>>,
    ) -> Result<()> {
        let kept =
            if triangles.is_none() { self.arrays.triangles.clone() } else { Table::default() };
        let indices = triangles.unwrap_or(kept.array());
        let bounds = self.check_fit(positions, indices)?;
        let given = normals.map_or(positions.len(), |normals| normals.len());
        ensure!(given == positions.len(), "{given} normals for {} vertices", positions.len());

        let follows =
            !self.arrays.tangents.is_empty() || normals.is_none() && self.has_directions();
        let (followed, tangents) =
            if follows { self.follow(positions)? } else { Default::default() };
        let instancing = match &self.instancing {
            None => None,
            Some(old) => {
                let (positions, triangles) =
                    (Table::of(&Device::Cpu, positions)?, kept.on(&Device::Cpu)?);
                Some(old.remeasured(
                    positions.on_host(),
                    triangles.on_host(),
                    old.transforms.iter().map(|it| it.0),
                )?)
            }
        };

        let (device, it) = (&self.device, &mut self.arrays);
        if normals.is_some() {
            self.rest_pose = None;
        }
        let (normals, tangents) =
            (normals.unwrap_or(Array::Host(&followed)), Array::Host(&tangents));
        let rooms = (
            it.positions.room_for(device, positions.len())?,
            it.normals.room_for(device, normals.len())?,
            it.tangents.room_for(device, tangents.len())?,
        );
        if let Some(triangles) = triangles {
            let room = it.triangles.room_for(device, triangles.len())?;
            it.triangles.replace(room, triangles)?;
        }
        it.positions.replace(rooms.0, positions)?;
        it.normals.replace(rooms.1, normals)?;
        it.tangents.replace(rooms.2, tangents)?;
        match instancing {
            Some(instancing) => *self = self.placed_by(instancing)?,
            None => self.bounds = bounds,
        }
        Ok(())
    }
}
