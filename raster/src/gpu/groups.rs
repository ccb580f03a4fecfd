//! Lists each view's visible instances, in groups whose vertices fit one buffer.

use std::ops::Range;

use glam::Vec3;
use lanepipe_device::{Buffer, Gpu, Result};
use lanepipe_raster_kernels::stages::instances::Visible;
use lanepipe_scenes::Geometry;

use crate::culling::visible_instances;
use crate::plan::Plan;

/// The triangles that go through the pipeline together: a group of instances, or a whole flat scene.
#[derive(Clone, Default)]
pub struct Part {
    /// Its entries of [`Groups::visible`].
    pub entries: Range<u32>,
    pub triangles: u32,
    /// The vertices to be placed before each pass.
    pub vertices: u32,
}

pub struct Groups {
    pub visible: Buffer<Visible>,
    /// The world-space vertices of the group that is being drawn.
    pub placed: Buffer<Vec3>,
}

impl Groups {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { visible: gpu.alloc(0)?, placed: gpu.alloc(0)? })
    }

    /// Each view's parts.
    pub fn list(&mut self, geometry: &Geometry, plans: &[Plan]) -> Result<Vec<Vec<Part>>> {
        let Some(instancing) = geometry.instancing() else {
            self.visible.resize(0)?;
            let whole = Part { triangles: geometry.triangle_count() as u32, ..Part::default() };
            return Ok(vec![vec![whole]; plans.len()]);
        };
        let (mut entries, room) = (Vec::new(), self.placed.gpu().tuning().group_vertices);
        let parts_of = |plan: &Plan| {
            let mut parts: Vec<Part> = Vec::new();
            for instance in visible_instances(instancing, plan) {
                let (mesh, next) = (instancing.mesh(instance as usize), entries.len() as u32);
                let (triangles, vertices) =
                    (mesh.triangles.len() as u32, mesh.vertices.len() as u32);
                let mut part = parts
                    .pop_if(|part| part.vertices + vertices <= room)
                    .unwrap_or(Part { entries: next..next, ..Part::default() });
                let (first_number, first_placed, first_vertex) =
                    (part.triangles, part.vertices, mesh.vertices.start);
                entries.push(Visible { instance, first_number, first_placed, first_vertex });
                (part.entries.end, part.triangles, part.vertices) =
                    (next + 1, first_number + triangles, first_placed + vertices);
                parts.push(part);
            }
            parts
        };
        let views: Vec<_> = plans.iter().map(parts_of).collect();
        self.placed.reserve(
            views.iter().flatten().map(|part| part.vertices as usize).max().unwrap_or(0),
        )?;
        self.visible.resize(entries.len())?;
        self.visible.write(&entries).map(|()| views)
    }
}
