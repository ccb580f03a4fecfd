//! Turns a binary tree into the layouts, from the root down, in one launch.
//!
//! In: inner nodes, the root first. Out: wide nodes, their binary nodes, and the triangles.
//!
//! An [`octet`] of lanes makes one wide node. It waits until the parent has stored which inner node of the
//! binary tree the wide node starts from. It descends from there to up to eight children, gives each a
//! slot, and reserves room for the child nodes and the triangles. If the nodes outgrow the output, the
//! launch ends early, so that the host can make room and run again.

use glam::Vec3;
use lanepipe_intrinsics::{
    LaneMask, ReadOnly, Shared, WARP_SIZE, kernel, lane, shared, thread, warp,
};

use super::tree::{InnerNode, LEAF};
use super::{Mesh, Output, Progress, octet};
use crate::bounds::{Aabb, max};
use crate::layout::{BinaryNode, Contents, SPLITS, TriangleRow, WIDTH};

const THREADS: u32 = 128;
const ALL: LaneMask = LaneMask::ALL;

/// No inner node: the wide node's parent has not stored its index yet.
const NO_NODE: u32 = u32::MAX;

/// The parameters of [`collapse_tree`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Collapse<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// The binary tree.
    pub inner_nodes: ReadOnly<'a, InnerNode>,
    /// Where the tree goes. It has rows for exactly the binary tree's leaves.
    pub output: Output<'a>,
}

shared! {
    struct Scratch {
        /// For each lane's split, the binary traversal's links to its two sides.
        links: [u32; 2 * THREADS],
    }
}

kernel! {
    /// Makes all wide nodes. A launch of any size covers them.
    pub fn collapse_tree(Collapse<'a>) = collapse, threads = THREADS, min_blocks = 6, shared = Scratch
}

#[inline(always)]
fn collapse(job: &Collapse, scratch: Scratch) {
    let progress = job.output.progress;
    let links = scratch.links.slice(2 * (thread::index() - octet::member()), 2 * octet::LANES);
    let (mut node, mut is_waiting) = (0, false);
    loop {
        if !warp::any(ALL, is_waiting) {
            (node, is_waiting) = (progress.take_tickets(), true);
        }
        let inner = octet::read(if is_waiting { job.inner_node_of(node) } else { NO_NODE }, 0);
        if warp::any(ALL, inner != NO_NODE) {
            job.make_node(node, inner, links);
            is_waiting &= inner == NO_NODE;
        } else if warp::any(ALL, progress.0.load(Progress::FINISHED) != 0) {
            return;
        } else {
            thread::spin();
        }
    }
}

impl Collapse<'_> {
    /// The inner node from which a wide node starts. The parent stores it in the node's word of progress.
    /// Only the root starts from inner node 0, so for any other node 0 means "not yet".
    #[inline(always)]
    fn inner_node_of(&self, node: u32) -> u32 {
        let words = self.output.progress.of_nodes();
        match if node < words.len() { words.load(node) } else { 0 } {
            0 if node != 0 => NO_NODE,
            inner => inner,
        }
    }

    /// An octet with [`NO_NODE`] keeps in step, and writes nothing.
    #[inline(always)]
    fn make_node(&self, node: u32, inner: u32, links: Shared<u32>) {
        let (child, split) = open(self.inner_nodes, inner);
        let all = octet::reduce(child.bounds, Aabb::union);
        let seat = Seat::assign(&child, all);
        let contents = self.take_room(child.nibble << (4 * seat.slot));
        if child.nibble != 0 {
            links.store(child.side, self.place(&child, contents, seat.slot));
        }
        let node = (inner != NO_NODE).then_some(node);
        self.output.store_wide(node, all, octet::read(child.bounds, seat.tenant), contents);

        let slot_bit = u32::from(child.nibble != 0) << seat.slot;
        self.store_splits(node.unwrap_or(0), &split, slot_bit, links);
    }

    /// Finds places for the children of the warp's nodes, with one atomic for the child nodes and
    /// one for the triangles. `own_bits` is this lane's part of [`Contents::bits`].
    #[inline(always)]
    fn take_room(&self, own_bits: u32) -> Contents {
        let words = self.output.progress.0;
        // Both counts are small, so one sum serves them.
        let own = u32::from(own_bits & Contents::NODES != 0) << 16
            | (own_bits & Contents::TRIANGLES).count_ones();
        let through = warp::inclusive_sum(own);
        let mut first = [0; 2];
        if lane::id() == WARP_SIZE - 1 {
            let (nodes, triangles) = (through >> 16, through & 0xffff);
            first[0] = 1 + words.fetch_add(Progress::NODES, nodes);
            first[1] = words.fetch_add(Progress::TRIANGLES, triangles);
            let has_all = 3 * (first[1] + triangles) == self.output.rows.len();
            if has_all || first[0] + nodes > self.output.wide.len() {
                words.store(Progress::FINISHED, 1);
            }
        }
        let (first, before) =
            (warp::shuffle(ALL, first, WARP_SIZE - 1), octet::read(through - own, 0));
        Contents {
            bits: octet::reduce(own_bits, |a, b| a | b),
            first_node: first[0] + (before >> 16),
            first_triangle: first[1] + (before & 0xffff),
        }
    }

    /// Tells a child wide node which inner node it starts from, or copies a leaf's triangles. Returns the
    /// binary traversal's link.
    #[inline(always)]
    fn place(&self, child: &Child, contents: Contents, slot: u32) -> u32 {
        if let Some(node) = contents.node(slot) {
            if node < self.output.wide.len() {
                self.output.progress.of_nodes().store(node, child.link);
            }
            return SPLITS * node;
        }
        // Three triangles or fewer form a chain: every inner node has a leaf on one side.
        let places = contents.triangles(slot);
        let mut rest = child.link;
        for place in places.clone() {
            let tag = if rest & LEAF != 0 {
                rest & !LEAF | TriangleRow::LAST
            } else {
                let [left, right] = self.inner_nodes.load(rest).links;
                rest = left.min(right);
                left.max(right) & !LEAF
            };
            self.output.store_triangle(place, &self.mesh, tag);
        }
        BinaryNode::LEAF | places.start
    }

    /// Writes the binary nodes of a wide node, its topmost split first.
    #[inline(always)]
    fn store_splits(&self, node: u32, split: &Split, slot_bit: u32, links: Shared<u32>) {
        let is_lower = split.inner != NO_NODE && split.side != Split::TOP;
        let lower_before = (octet::ballot(is_lower) & ((1 << octet::member()) - 1)).count_ones();
        let index = SPLITS * node + if is_lower { 1 + lower_before } else { 0 };
        if is_lower {
            links.store(split.side, index);
        }
        // The slots' bits are distinct, so their sum over some lanes is their union.
        let before = warp::exclusive_sum(slot_bit);
        let left = before - octet::read(before, split.first);
        let right = octet::read(before + slot_bit, split.last) - before;
        warp::sync(ALL);
        if split.inner != NO_NODE {
            let children = [links.load(2 * octet::member()), links.load(2 * octet::member() + 1)];
            let boxes = self.inner_nodes.load(split.inner).boxes;
            self.output.binary.store(index, BinaryNode::new(boxes, [left, right], children));
        }
        warp::sync(ALL);
    }
}

/// The child of a wide node that one lane stands for.
struct Child {
    bounds: Aabb,
    /// Its place in the binary tree.
    link: u32,
    /// What it is, as in [`Contents`]: 0 if the lane has no child.
    nibble: u32,
    /// Its index in `links`: twice the member that holds its parent [`Split`], plus 1 for a right child.
    side: u32,
}

/// An inner node of the binary tree that a wide node absorbs. It belongs to the first member on its right
/// side.
struct Split {
    inner: u32,
    /// The first and the last member under it.
    first: u32,
    last: u32,
    /// As in a [`Child`], or [`Self::TOP`].
    side: u32,
}

impl Split {
    const TOP: u32 = 0;
}

/// Follows the collapse's choices down from an inner node. Each inner node divides its lanes between its
/// two children, and each lane descends to its own. Of the lanes that end at the same child, the first
/// stands for it.
#[inline(always)]
fn open(inner_nodes: ReadOnly<InnerNode>, top: u32) -> (Child, Split) {
    let member = octet::member();
    let (mut first, mut last) = (0, octet::LANES - 1);
    let mut child = Child { bounds: Aabb::EMPTY, link: top, nibble: 1, side: Split::TOP };
    let mut split = Split { inner: NO_NODE, first, last, side: Split::TOP };
    while child.link & LEAF == 0 {
        let inner = inner_nodes.load(child.link);
        let middle = first + inner.left_share(last + 1 - first);
        if middle == first {
            child.nibble = if inner.as_leaf == 0 { 8 } else { (1 << inner.as_leaf) - 1 };
            break;
        }
        if member == middle {
            split = Split { inner: child.link, first, last, side: child.side };
        }
        if member < middle {
            (child.bounds, child.link, last) = (inner.boxes[0], inner.links[0], middle - 1);
        } else {
            (child.bounds, child.link, first) = (inner.boxes[1], inner.links[1], middle);
        }
        child.side = 2 * middle + u32::from(member >= middle);
    }
    if member != first || top == NO_NODE {
        child.nibble = 0;
    }
    (child, split)
}

/// A member's part in the assignment of children to slots.
struct Seat {
    /// The slot of the member's child.
    slot: u32,
    /// The member whose child has the slot of this member's number.
    tenant: u32,
}

impl Seat {
    /// A greedy assignment: in each round, the child that lies farthest towards a free slot's corner takes
    /// that slot.
    #[inline(always)]
    fn assign(child: &Child, all: Aabb) -> Self {
        let offset = child.bounds.centre() - all.centre();
        let size = (all.high - all.low).element_sum();
        // A bid orders as its distance does, and has the member and the slot in its lowest bits.
        let mut bids = [0; WIDTH];
        for slot in 0..octet::LANES {
            let side = |bit: u32| if slot & bit == 0 { -1.0 } else { 1.0 };
            let towards = max(size + offset.dot(Vec3::new(side(1), side(2), side(4))), 0.0);
            bids[slot as usize] = 1 << 31 | towards.to_bits() & !63 | octet::member() << 3 | slot;
        }
        let mut seat = Self { slot: 0, tenant: 0 };
        let (mut is_waiting, mut taken) = (child.nibble != 0, 0);
        while warp::any(ALL, is_waiting) {
            let mut own = 0;
            for slot in 0..octet::LANES {
                own = own.max(if taken >> slot & 1 == 0 { bids[slot as usize] } else { 0 });
            }
            let best = octet::reduce(if is_waiting { own } else { 0 }, u32::max);
            let (winner, slot) = (best >> 3 & 7, best & 7);
            taken |= 1 << slot;
            if best != 0 && winner == octet::member() {
                (seat.slot, is_waiting) = (slot, false);
            }
            if best != 0 && slot == octet::member() {
                seat.tenant = winner;
            }
        }
        seat
    }
}
