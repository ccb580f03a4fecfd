//! Turns a binary tree into the layouts, from the root down, a launch for each level of wide nodes.
//!
//! In: forks, the root first. Out: wide nodes level by level, their binary nodes, and the triangles.
//!
//! A thread makes one wide node. It opens the node's fork, gives each child a slot, and takes room
//! for the child nodes and the triangles with one atomic each. Nodes past the end of the output are
//! counted and dropped, so that the host can make room and run again.

use glam::Vec3;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::{Atomic, Global, ReadOnly, kernel, thread};

use super::tree::{Child, Fork, LEAF, Opened};
use super::{Mesh, Output};
use crate::bounds::Aabb;
use crate::layout::{BinaryNode, Contents, MAX_DEPTH, SPLITS, TriangleRow, WIDTH};

const THREADS: u32 = 64;

/// The words of [`Collapse::counts`].
pub const COUNTS: usize = MAX_DEPTH as usize + 2;
/// The count of triangles takes the place of the root's level, whose size is known.
const TRIANGLES: u32 = 0;

/// The parameters of [`collapse_level`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Collapse<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// The binary tree.
    pub forks: ReadOnly<'a, Fork>,
    /// For each wide node but the root, the fork that it is made from. Its parent writes it.
    pub sources: Global<'a, u32>,
    /// Zeros before the first level. Word `i`, from 1 on, counts the nodes of level `i`.
    pub counts: Atomic<'a, u32>,
    /// Where the tree goes.
    pub output: Output<'a>,
    /// The level to make. The root's is 0.
    pub level: u32,
}

#[inline(always)]
fn collapse(job: &Collapse) {
    let (mut start, mut end) = (0, 1);
    for level in 1..job.level + 1 {
        (start, end) = (end, end + job.counts.load(level));
    }
    for offset in thread::grid_stride(end.min(job.output.wide.len()).saturating_sub(start)) {
        job.make_node(start + offset, end);
    }
}

impl Collapse<'_> {
    #[inline(always)]
    fn make_node(&self, index: u32, next_level: u32) {
        let source = if index == 0 { 0 } else { self.sources.load(index) };
        let opened = Opened::new(source, |link| self.forks.load(link));
        let children = opened.children();
        let slots = Slots::assign(children);

        let mut boxes = [Aabb::EMPTY; WIDTH];
        let mut bits = 0;
        for (i, child) in children.iter().enumerate() {
            boxes[slots.of(i) as usize] = child.bounds;
            bits |=
                if child.leaves == 0 { 8 } else { (1 << child.leaves) - 1 } << (4 * slots.of(i));
        }
        let take = |counter, kind: u32| self.counts.fetch_add(counter, (bits & kind).count_ones());
        let contents = Contents {
            bits,
            first_node: next_level + take(self.level + 1, Contents::NODES),
            first_triangle: take(TRIANGLES, Contents::TRIANGLES),
        };
        self.output.store_wide(index, &boxes, contents);

        // Undoing the splits, the last first, joins the children into the binary nodes.
        let mut sides = [(0, 0); WIDTH];
        for (i, child) in children.iter().enumerate() {
            sides[i] = (1 << slots.of(i), self.place(child, contents, slots.of(i)));
        }
        for i in (1..children.len()).rev() {
            let from = children[i].split_from as usize % WIDTH;
            let (left, right) = (sides[from], sides[i]);
            let at = SPLITS * index + i as u32 - 1;
            self.output
                .binary
                .store(at, BinaryNode::new(&boxes, [left.0, right.0], [left.1, right.1]));
            sides[from] = (left.0 | right.0, at);
        }
    }

    /// Queues a child node or copies a leaf's triangles. Gives the binary traversal's link to it.
    #[inline(always)]
    fn place(&self, child: &Child, contents: Contents, slot: u32) -> u32 {
        if let Some(node) = contents.node(slot) {
            if node < self.sources.len() {
                self.sources.store(node, child.link);
            }
            return SPLITS * node;
        }
        // Three triangles or fewer form a chain: every fork has a leaf on one side.
        let places = contents.triangles(slot);
        let mut rest = child.link;
        for place in places.clone() {
            let tag = if rest & LEAF != 0 {
                rest & !LEAF | TriangleRow::LAST
            } else {
                let [left, right] = self.forks.load(rest).links;
                rest = left.min(right);
                left.max(right) & !LEAF
            };
            self.output.store_triangle(place, &self.mesh, tag);
        }
        BinaryNode::LEAF | places.start
    }
}

/// The slot of each child, a nibble each.
#[derive(Clone, Copy)]
struct Slots(u32);

impl Slots {
    /// Again and again, the child that lies farthest towards a free slot's corner takes that slot.
    #[inline(always)]
    fn assign(children: &[Child]) -> Self {
        let middle =
            children.iter().fold(Aabb::EMPTY, |all, child| all.union(child.bounds)).centre();
        let (mut waiting, mut free, mut slots) = ((1 << children.len()) - 1, 0xff, 0);
        while waiting != 0 {
            let mut best = (f32::NEG_INFINITY, 0, 0);
            for i in set_bits(waiting) {
                let offset = children[i as usize].bounds.centre() - middle;
                for slot in 0..WIDTH as u32 {
                    let side = |bit: u32| if slot & bit == 0 { -1.0 } else { 1.0 };
                    let towards = offset.dot(Vec3::new(side(1), side(2), side(4)));
                    if free >> slot & 1 != 0 && towards > best.0 {
                        best = (towards, i, slot);
                    }
                }
            }
            let (_, i, slot) = best;
            (waiting, free, slots) = (waiting ^ 1 << i, free ^ 1 << slot, slots | slot << (4 * i));
        }
        Self(slots)
    }

    #[inline(always)]
    fn of(self, child: usize) -> u32 {
        self.0 >> (4 * child) & 7
    }
}

kernel! {
    /// Makes one level of wide nodes. A launch of any size covers it.
    pub fn collapse_level(Collapse<'a>) = collapse, threads = THREADS, min_blocks = 8
}
