//! Instances: the vertex stage for those that the camera may see, and the way to their triangles.
//!
//! The host culls instances by their boxes, and lists the rest in groups. For each group a thread
//! takes one vertex to world space, into a buffer that the next group uses again. That is one `f64`
//! transform for each vertex, where setup would need three for each triangle. Setup then goes through
//! the group's triangles by *number*. Unlike an id, a number counts only the triangles of visible instances.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};
use lanepipe_shading::tables::{Mesh, Span, first_where};

/// An instance in its group.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Visible {
    pub instance: u32,
    /// The number of its first triangle.
    pub first_number: u32,
    /// The place of its first vertex in the group's buffer.
    pub first_placed: u32,
    /// Where that vertex is stored.
    pub first_vertex: u32,
}

/// A group of visible instances. It is empty in a scene that has no instances.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Group<'a> {
    pub visible: ReadOnly<'a, Visible>,
    pub spans: ReadOnly<'a, Span>,
}

/// Where a triangle's data are.
#[derive(Clone, Copy)]
pub struct Source {
    pub id: u32,
    pub stored: u32,
    /// Added to a stored index, with wrapping, it gives the vertex's place in the buffer.
    shift: u32,
    span: Span,
}

impl Source {
    /// A triangle of a scene that has no instances.
    #[inline(always)]
    pub fn flat(id: u32) -> Self {
        Self { id, stored: id, shift: 0, span: Span::zeroed() }
    }

    #[inline(always)]
    pub fn indices(&self, triangles: ReadOnly<[u32; 3]>) -> [u32; 3] {
        let [a, b, c] = self.span.wound(triangles.load(self.stored));
        [a.wrapping_add(self.shift), b.wrapping_add(self.shift), c.wrapping_add(self.shift)]
    }
}

impl Group<'_> {
    /// The last instance whose `start` is at most `index`.
    #[inline(always)]
    fn find(&self, index: u32, start: impl Fn(Visible) -> u32) -> Visible {
        self.visible
            .load(first_where(self.visible.len() - 1, |i| start(self.visible.load(i + 1)) > index))
    }

    #[inline(always)]
    pub fn source(&self, number: u32) -> Source {
        let it = self.find(number, |it| it.first_number);
        let span = self.spans.load(it.instance);
        let id = span.first_id + (number - it.first_number);
        Source {
            id,
            stored: span.stored(id),
            shift: it.first_placed.wrapping_sub(it.first_vertex),
            span,
        }
    }
}

#[repr(C)]
pub struct Job<'a> {
    pub mesh: Mesh<'a>,
    pub group: Group<'a>,
    pub placed: Global<'a, Vec3>,
}

kernel! {
    /// Needs a thread for each vertex of the group.
    pub fn raster_place(Job<'a>) = place, threads = 256
}

#[inline(always)]
fn place(Job { mesh, group, placed }: &Job) {
    let index = thread::global_index();
    if index < placed.len() {
        let it = group.find(index, |it| it.first_placed);
        let stored = mesh.positions.load(it.first_vertex + (index - it.first_placed));
        placed.store(index, mesh.instances.transforms.load(it.instance).point(stored));
    }
}
