//! The builders that run on the host. Each splits groups of triangles in two, from the top down;
//! this file does the rest: the recursion, the threads and the cap on depth.

pub(crate) mod instances;
mod morton;
mod reference;
mod reinsert;
mod sah;
mod sbvh;

use std::sync::Mutex;

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_device::{Result, profile};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::build::tree::{InnerNode, LEAF, Subtree};
use lanepipe_raytrace_kernels::layout::MAX_DEPTH;

use crate::Builder;
use crate::pages::Pages;

/// The triangles that the CPU tests at once.
pub(crate) const PACK: usize = 4;
/// Pads a pack that has fewer triangles.
pub(crate) const NO_ID: u32 = u32::MAX;

/// One thread builds a subtree of this many triangles, which fit its cache.
const TASK: usize = 4096;

/// What the leaves of a tree are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaves {
    /// One triangle each, for a GPU. The collapse merges them.
    Single,
    /// A [`PACK`] each, for the CPU.
    Packs,
}

impl Leaves {
    /// The fewest leaves that hold this many triangles.
    #[inline(always)]
    fn needed(self, triangles: u32) -> u32 {
        if self == Self::Packs { triangles.div_ceil(PACK as u32) } else { triangles }
    }
}

/// A binary tree of one or more triangles.
pub(crate) struct Tree {
    /// The box of the root, which is the first inner node.
    pub(crate) bounds: Aabb,
    inner_nodes: Pages<InnerNode>,
    packs: Pages<[u32; PACK]>,
    inner_count: usize,
    pack_count: usize,
}

impl Tree {
    pub(crate) fn build(mesh: &Mesh, builder: Builder, leaves: Leaves) -> Result<Self> {
        profile::stage("host tree");

        match builder {
            Builder::Sah => sah::build(mesh, leaves),
            Builder::Sbvh => sbvh::build(mesh, leaves),
            Builder::Gpu => morton::build(mesh, leaves),
        }
    }

    /// The tree of some boxes, with one in each leaf.
    fn of_boxes(boxes: impl Iterator<Item = Aabb>) -> Result<Self> {
        let reference = |(id, Aabb { low, high })| reference::Reference::new(low, high, id);
        let mut references: Vec<_> = (0..).zip(boxes).map(reference).collect();
        let most = references.len();
        Self::grow(&mut references[..], Leaves::Single, most)
    }

    /// Splits `all` down to leaves, of which there are at most `most`.
    fn grow(all: impl Group, leaves: Leaves, most: usize) -> Result<Self> {
        // One more than a tree has, since the root is copied to the front.
        let mut inner_nodes = Pages::zeroed(most + 1)?;
        let mut packs = Pages::zeroed(if leaves == Leaves::Packs { most } else { 0 })?;
        let grower = Grower {
            leaves,
            inner_nodes: Arena::new(&mut inner_nodes, 1),
            packs: Arena::new(&mut packs, 0),
        };
        let root = grower.grow(all, 0);
        let (inner_count, pack_count) = (grower.inner_nodes.len(), grower.packs.len());
        inner_nodes[0] = if root.link & LEAF == 0 {
            inner_nodes[root.link as usize]
        } else {
            // An inner node has two children, so a lone leaf gets a sibling with an empty box, which no ray
            // intersects.
            Subtree::join(&root, &Subtree::leaf(Aabb::EMPTY, root.link, PACK as u32), 0).1
        };
        Ok(Self { bounds: root.bounds, inner_nodes, packs, inner_count, pack_count })
    }

    pub(crate) fn inner_nodes(&self) -> &[InnerNode] {
        &self.inner_nodes[..self.inner_count]
    }

    /// The ids in each leaf, if they are [`Leaves::Packs`].
    pub(crate) fn packs(&self) -> &[[u32; PACK]] {
        &self.packs[..self.pack_count]
    }
}

pub(crate) fn mesh_of<'a>(positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Mesh<'a> {
    Mesh { positions: ReadOnly::from_slice(positions), triangles: ReadOnly::from_slice(triangles) }
}

/// The triangles under one node, as a builder keeps them.
trait Group: Sized + Send {
    fn len(&self) -> usize;

    fn ids(&self) -> impl Iterator<Item = u32>;

    /// Its box, when it has become a leaf.
    fn bounds(&self) -> Aabb;

    /// The builder's own split. Neither part is empty, or longer than the whole.
    fn split(self, leaves: Leaves) -> [Self; 2];

    /// A split into halves.
    fn halve(self) -> [Self; 2];

    /// The builder's own split, or a split into halves once only those are sure to keep within [`MAX_DEPTH`].
    fn split_within_cap(self, leaves: Leaves, depth: u32) -> [Self; 2] {
        let halvings = self.len().next_power_of_two().ilog2();
        if depth + halvings < MAX_DEPTH { self.split(leaves) } else { self.halve() }
    }
}

struct Grower<'a> {
    leaves: Leaves,
    inner_nodes: Arena<'a, InnerNode>,
    packs: Arena<'a, [u32; PACK]>,
}

impl Grower<'_> {
    fn grow(&self, group: impl Group, depth: u32) -> Subtree {
        if group.len() <= TASK {
            return self.run_task(group, depth);
        }
        let [left, right] = group.split_within_cap(self.leaves, depth);
        let (left, right) =
            rayon::join(|| self.grow(left, depth + 1), || self.grow(right, depth + 1));
        let (index, room) = self.inner_nodes.take(1);
        let parent;
        (parent, room[0]) = Subtree::join(&left, &right, index);
        parent
    }

    /// Builds a subtree aside, since its size is not known, and then moves it into the arenas.
    fn run_task(&self, group: impl Group, depth: u32) -> Subtree {
        let mut task = Task {
            leaves: self.leaves,
            inner_nodes: Vec::with_capacity(group.len()),
            packs: Vec::new(),
        };
        let mut root = task.grow(group, depth);
        let (first_inner, inner_nodes) = self.inner_nodes.take(task.inner_nodes.len());
        let (first_pack, packs) = self.packs.take(task.packs.len());
        let links = task.inner_nodes.iter_mut().flat_map(|inner| &mut inner.links);
        for link in links.chain([&mut root.link]) {
            *link += if *link & LEAF == 0 { first_inner } else { first_pack };
        }
        inner_nodes.copy_from_slice(&task.inner_nodes);
        packs.copy_from_slice(&task.packs);
        root
    }
}

struct Task {
    leaves: Leaves,
    inner_nodes: Vec<InnerNode>,
    packs: Vec<[u32; PACK]>,
}

impl Task {
    fn grow(&mut self, group: impl Group, depth: u32) -> Subtree {
        if self.leaves.needed(group.len() as u32) == 1 {
            return self.leaf(&group);
        }
        let [left, right] = group.split_within_cap(self.leaves, depth);
        let (left, right) = (self.grow(left, depth + 1), self.grow(right, depth + 1));
        let (parent, inner) = Subtree::join(&left, &right, self.inner_nodes.len() as u32);
        self.inner_nodes.push(inner);
        parent
    }

    fn leaf(&mut self, group: &impl Group) -> Subtree {
        let mut ids = group.ids();
        let ids: [u32; PACK] = std::array::from_fn(|_| ids.next().unwrap_or(NO_ID));
        if self.leaves == Leaves::Single {
            return Subtree::leaf(group.bounds(), ids[0], 1);
        }
        self.packs.push(ids);
        Subtree::leaf(group.bounds(), self.packs.len() as u32 - 1, PACK as u32)
    }
}

/// Hands out an array piece by piece, to threads that then fill their pieces at once.
struct Arena<'a, T>(Mutex<(usize, &'a mut [T])>);

impl<'a, T: Pod> Arena<'a, T> {
    fn new(array: &'a mut [T], reserved: usize) -> Self {
        Self(Mutex::new((reserved, &mut array[reserved..])))
    }

    /// The next `count` elements, and the index of the first.
    fn take(&self, count: usize) -> (u32, &'a mut [T]) {
        let (taken, rest) = &mut *self.0.lock().expect("no builder panics");
        let piece = rest.split_off_mut(..count).expect("the arena is sized for the worst case");
        *taken += count;
        ((*taken - count) as u32, piece)
    }

    fn len(&self) -> usize {
        self.take(0).0 as usize
    }
}
