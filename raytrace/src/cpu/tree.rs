//! Makes and refits the CPU's 8-wide tree.

use std::ops::Range;

use lanepipe_device::{Result, profile};
use lanepipe_lanes::prefetch;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::Mesh;
use lanepipe_raytrace_kernels::build::tree::{InnerNode, LEAF};
use lanepipe_raytrace_kernels::layout::WIDTH;
use rayon::prelude::*;

use super::layout::{NO_CHILD, Node, Pack};
use super::list::List;
use crate::Builder;
use crate::build::{Leaves, Tree};
use crate::pages::Pages;

/// The nodes or packs that a thread takes at a time.
const CHUNK: usize = 512;
/// How many nodes or packs ahead their sources are fetched.
const AHEAD: usize = 4;

#[derive(Debug)]
pub(super) struct WideTree {
    /// Level by level, from the root.
    pub nodes: Pages<Node>,
    pub levels: Vec<Range<usize>>,
    pub packs: Pages<Pack>,
    /// No coordinate is larger than this.
    pub max_coordinate: f32,
    /// Its triangles again, if they are so few that rays do better without the tree.
    pub list: Option<List>,
}

/// Finds what a link names with no branch: a base and a stride for nodes, and the same for packs.
pub(super) struct Addresses([(*const u8, usize); 2]);

impl Addresses {
    /// The address, whose lines are then on their way to the cache.
    #[inline(always)]
    pub fn fetch(&self, link: u32) -> *const u8 {
        let (base, stride) = self.0[(link / LEAF) as usize];
        let start = base.wrapping_add(link as usize * stride);
        (0..size_of::<Node>()).step_by(64).for_each(|offset| prefetch(start.wrapping_add(offset)));
        start
    }
}

impl WideTree {
    pub fn build(mesh: &Mesh, builder: Builder) -> Result<Self> {
        let tree = (!mesh.triangles.is_empty())
            .then(|| Tree::build(mesh, builder, Leaves::Packs))
            .transpose()?;
        let mut wide = Self::collapsed(tree.as_ref())?;
        let ids = tree.as_ref().map(Tree::packs).unwrap_or_default();
        wide.packs.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(index, pack)| {
            for &id in ids.get(index + AHEAD).into_iter().flatten() {
                prefetch(mesh.triangles.as_ptr().wrapping_add(id as usize));
            }
            *pack = Pack::new(mesh, ids[index]);
        });
        wide.list = List::new(mesh);
        Ok(wide)
    }

    /// Its packs are still to be filled.
    pub fn collapsed(tree: Option<&Tree>) -> Result<Self> {
        profile::stage("collapse");
        let (inner_nodes, packs) =
            tree.map(|tree| (tree.inner_nodes(), tree.packs())).unwrap_or_default();
        let mut nodes = Pages::zeroed(inner_nodes.len())?;
        let levels = collapse(inner_nodes, &mut nodes);
        let max_coordinate = tree.map_or(0.0, |tree| tree.bounds.max_coordinate().max_element());
        Ok(Self { nodes, levels, packs: Pages::zeroed(packs.len())?, max_coordinate, list: None })
    }

    #[inline(always)]
    pub fn addresses(&self) -> Addresses {
        let packs = self.packs.as_ptr().wrapping_sub(LEAF as usize);
        Addresses([
            (self.nodes.as_ptr().cast(), size_of::<Node>()),
            (packs.cast(), size_of::<Pack>()),
        ])
    }

    pub fn refit(&mut self, mesh: &Mesh) {
        profile::stage("refit");
        self.list = List::new(mesh);
        self.packs
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|pack| *pack = Pack::new(mesh, pack.ids));
        for level in self.levels.iter().rev() {
            let (upper, below) = self.nodes.split_at_mut(level.end);
            let bounds = |link: u32| match link {
                NO_CHILD => Aabb::EMPTY,
                LEAF.. => self.packs[(link - LEAF) as usize].bounds(),
                _ => below[link as usize - level.end].bounds,
            };
            let nodes = upper[level.start..].par_iter_mut().with_min_len(CHUNK);
            nodes.for_each(|node| *node = Node::new(node.links.map(bounds), node.links));
        }
        self.max_coordinate =
            self.nodes.first().map_or(0.0, |root| root.bounds.max_coordinate().max_element());
    }
}

/// Makes the nodes of a binary tree, and says where each level of them lies.
fn collapse(inner_nodes: &[InnerNode], nodes: &mut [Node]) -> Vec<Range<usize>> {
    let mut levels = Vec::new();
    let mut sources = vec![0; inner_nodes.len().min(1)];
    let mut level = 0..sources.len();
    while !level.is_empty() {
        let made = &mut nodes[level.clone()];
        let work = made.par_iter_mut().enumerate().with_min_len(CHUNK);
        work.for_each_init(Vec::new, |children, (index, node)| {
            // A subtree's inner nodes lie just before its root.
            if let Some(&later) = sources.get(index + AHEAD) {
                let root = inner_nodes.as_ptr().wrapping_add(later as usize);
                (0..WIDTH).for_each(|back| prefetch(root.wrapping_sub(back)));
            }
            let (mut boxes, mut links) = ([Aabb::EMPTY; WIDTH], [NO_CHILD; WIDTH]);
            open(inner_nodes, (Aabb::EMPTY, sources[index]), WIDTH as u32, children);
            // A search for any hit takes the last slot first, and a large child is the best bet.
            children.sort_by_key(|(bounds, _)| bounds.half_area().to_bits());
            for (slot, child) in children.drain(..).enumerate() {
                (boxes[slot], links[slot]) = child;
            }
            *node = Node::new(boxes, links);
        });
        // The links to inner nodes become links to the next level, which is made from those inner nodes.
        sources.clear();
        for link in made.iter_mut().flat_map(|node| &mut node.links) {
            if *link != NO_CHILD && *link & LEAF == 0 {
                sources.push(std::mem::replace(link, (level.end + sources.len()) as u32));
            }
        }
        levels.push(level.clone());
        level = level.end..level.end + sources.len();
    }
    levels
}

/// Lists the boxes and links that a subtree puts into `share` slots of a wide node.
fn open(
    inner_nodes: &[InnerNode],
    subtree: (Aabb, u32),
    share: u32,
    children: &mut Vec<(Aabb, u32)>,
) {
    let inner = (subtree.1 & LEAF == 0).then(|| &inner_nodes[subtree.1 as usize]);
    match inner.map(|inner| (inner, inner.left_share(share))) {
        Some((inner, left_share @ 1..)) => {
            open(inner_nodes, (inner.boxes[0], inner.links[0]), left_share, children);
            open(inner_nodes, (inner.boxes[1], inner.links[1]), share - left_share, children);
        }
        _ => children.push(subtree),
    }
}
