//! Where the cpu gets its triangles, snapped to the screen.
//!
//! A flat scene's vertices are snapped once for the frame. An instance's are snapped when its turn
//! comes and then forgotten, so the few triangles that reach a bin are projected again there.

use std::ops::Range;

use glam::Vec3;
use lanepipe_device::cpu::dispatch;
use lanepipe_lanes::prefetch;
use lanepipe_raster_kernels::rules::{
    ClipMesh, ClipVertex, Cull, Projection, ScreenVertex, Selection,
};
use lanepipe_scenes::Instancing;
use lanepipe_shading::tables::Mesh;

pub struct Source<'a> {
    pub mesh: Mesh<'a>,
    /// The mesh's arrays again, as slices.
    pub positions: &'a [Vec3],
    pub triangles: &'a [[u32; 3]],
    pub vertices: Vertices<'a>,
    /// The triangles that are not culled with their instance.
    pub count: usize,
    pub projection: Projection,
    pub selection: Selection<'a>,
}

#[derive(Clone, Copy)]
pub enum Vertices<'a> {
    Snapped(&'a [ScreenVertex]),
    /// With each visible instance, after the number of its first triangle.
    Instanced(&'a Instancing, &'a [(usize, u32)]),
    /// The mesh takes the place of the scene and the camera. After its snapped vertices comes one
    /// that stands for all missing ones.
    ClipSpace(&'a ClipMesh<'a>, &'a [ScreenVertex]),
}

impl Source<'_> {
    /// Visits some of the `count` triangles in order, with their ids, where they are stored, and their
    /// vertices in either winding.
    #[inline(always)]
    pub fn for_each(
        &self,
        numbers: Range<usize>,
        scratch: &mut Vec<ScreenVertex>,
        mut visit: impl FnMut(u32, u32, [ScreenVertex; 3]),
    ) {
        let (instancing, visible) = match self.vertices {
            Vertices::Instanced(instancing, visible) => (instancing, visible),
            Vertices::ClipSpace(mesh, snapped) => {
                for id in numbers.start as u32..numbers.end as u32 {
                    visit(id, id, gather_any(snapped, mesh.indices(id)));
                }
                return;
            }
            Vertices::Snapped(snapped) => {
                for (id, &indices) in (numbers.start as u32..).zip(&self.triangles[numbers]) {
                    visit(id, id, gather(snapped, indices, 0));
                }
                return;
            }
        };
        let first = visible.partition_point(|&(number, _)| number <= numbers.start) - 1;
        for &(number, instance) in visible[first..].iter().take_while(|it| it.0 < numbers.end) {
            let instance = instance as usize;
            let (mesh, span, transform) = (
                instancing.mesh(instance),
                instancing.spans[instance],
                instancing.transforms[instance],
            );
            let positions =
                &self.positions[mesh.vertices.start as usize..mesh.vertices.end as usize];
            scratch.resize(positions.len(), bytemuck::Zeroable::zeroed());
            let projection = self.projection;
            snap_all(
                positions.iter().map(move |&it| projection.apply(transform.point(it))),
                scratch,
            );
            let own = numbers.start.saturating_sub(number)
                ..mesh.triangles.len().min(numbers.end - number);
            for (index, &indices) in
                (own.start as u32..).zip(&self.triangles[span.first_stored as usize..][own])
            {
                visit(
                    span.first_id + index,
                    span.first_stored + index,
                    gather(scratch, indices, mesh.vertices.start),
                );
            }
        }
    }

    /// Asks for the cache lines of these triangles' indices.
    #[inline(always)]
    pub fn fetch_indices(&self, ids: &[u32]) {
        if let Vertices::Snapped(_) = self.vertices {
            ids.iter().for_each(|&id| prefetch(self.triangles.as_ptr().wrapping_add(id as usize)));
        }
    }

    /// The vertices of a triangle that needs no clipping.
    #[inline(always)]
    pub fn snapped(&self, id: u32) -> [ScreenVertex; 3] {
        match self.vertices {
            Vertices::Snapped(snapped) => gather(snapped, self.triangles[id as usize], 0),
            Vertices::ClipSpace(mesh, snapped) => gather_any(snapped, mesh.indices(id)),
            Vertices::Instanced(..) => {
                let [a, b, c] = self.projected(id);
                [a.snap(), b.snap(), c.snap()]
            }
        }
    }

    #[inline(always)]
    pub fn projected(&self, id: u32) -> [ClipVertex; 3] {
        if let Vertices::ClipSpace(mesh, _) = self.vertices {
            return mesh.corners(id);
        }
        let [a, b, c] = self.mesh.corners(id);
        [self.projection.apply(a), self.projection.apply(b), self.projection.apply(c)]
    }

    #[inline(always)]
    pub fn cull(&self, id: u32) -> Cull {
        self.selection.choose(self.mesh.instances.stored(id)).unwrap_or_default()
    }
}

#[inline(always)]
fn gather(snapped: &[ScreenVertex], [a, b, c]: [u32; 3], first: u32) -> [ScreenVertex; 3] {
    [snapped[(a - first) as usize], snapped[(b - first) as usize], snapped[(c - first) as usize]]
}

#[inline(always)]
fn gather_any(snapped: &[ScreenVertex], [a, b, c]: [u32; 3]) -> [ScreenVertex; 3] {
    let missing = snapped.len() as u32 - 1;
    gather(snapped, [a.min(missing), b.min(missing), c.min(missing)], 0)
}

/// A vertex that is not inside gets a negative depth, whose low bits say which planes it is beyond.
pub fn snap_all(vertices: impl Iterator<Item = ClipVertex>, snapped: &mut [ScreenVertex]) {
    dispatch(
        #[inline(always)]
        move || {
            for (snapped, vertex) in snapped.iter_mut().zip(vertices) {
                let ScreenVertex { at, depth } = vertex.snap();
                let depth =
                    if vertex.is_inside() { depth } else { i32::MIN | vertex.outside() as i32 };
                *snapped = ScreenVertex { at, depth };
            }
        },
    );
}
