//! The binary tree that every builder makes, and its cheapest collapse to eight children a node.
//!
//! The collapse is the dynamic programme of Ylitie, Karras and Laine (2017). On the way up, a
//! [`Subtree`] knows its least SAH cost when it may fill one to seven slots of a wide node, and its
//! [`InnerNode`] keeps the choices that reach those costs. On the way down, the collapse follows them.

use bytemuck::{Pod, Zeroable};

use crate::bounds::Aabb;
use crate::layout::{Contents, WIDTH};

/// Marks a link that is a leaf. Its other bits are the builder's: for a GPU, a triangle's id.
pub const LEAF: u32 = 1 << 31;

/// The SAH cost of a triangle test, where a wide node's visit costs 1.
const TRIANGLE_COST: f32 = 1.0;

/// The bits of one of an inner node's choices.
const CHOICE_BITS: u32 = 3;
const CHOICE: u32 = (1 << CHOICE_BITS) - 1;

/// An inner node of the binary tree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct InnerNode {
    /// The children's boxes.
    pub boxes: [Aabb; 2],
    /// For each child, an inner node's index or a [`LEAF`].
    pub links: [u32; 2],
    /// For each share of 2 to 8 slots, how many go to the left child; 0 to stay whole, in one slot.
    choices: u32,
    /// What it becomes if it stays whole: a leaf of this many triangles, or a wide node if this is 0.
    pub as_leaf: u32,
}

impl InnerNode {
    /// How many of `share` slots go to the left child; 0 if the inner node stays whole.
    #[inline(always)]
    pub fn left_share(&self, share: u32) -> u32 {
        self.choices >> (CHOICE_BITS * share) & CHOICE
    }
}

/// What a parent needs to know of a finished child.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Subtree {
    /// Its box.
    pub bounds: Aabb,
    /// Its inner node's index, or a [`LEAF`].
    pub link: u32,
    triangles: u32,
    /// `costs[i]` is its least SAH cost in at most `i + 1` slots.
    costs: [f32; WIDTH - 1],
}

impl Subtree {
    /// A leaf. The collapse merges neighbours that have at most three `triangles` between them.
    #[inline(always)]
    pub fn leaf(bounds: Aabb, link: u32, triangles: u32) -> Self {
        let cost = bounds.half_area() * TRIANGLE_COST * triangles as f32;
        Self { bounds, link: link | LEAF, triangles, costs: [cost; _] }
    }

    /// The parent of two subtrees, and the inner node to be stored at `index` for it.
    #[inline(always)]
    pub fn join(left: &Self, right: &Self, index: u32) -> (Self, InnerNode) {
        let bounds = left.bounds.union(right.bounds);
        let triangles = left.triangles.saturating_add(right.triangles);
        let (opened, widest) = Self::divide(left, right, WIDTH);

        // The tiny constant gives every node a cost, which keeps nodes few among boxes that have no area.
        let node_cost = bounds.half_area() + opened + f32::MIN_POSITIVE;
        let leaf_cost = bounds.half_area() * TRIANGLE_COST * triangles as f32;
        let is_leaf = triangles <= Contents::LEAF_SIZE && leaf_cost <= node_cost;
        let whole = if is_leaf { leaf_cost } else { node_cost };

        let mut costs = [whole; WIDTH - 1];
        let mut choices = widest << (CHOICE_BITS * WIDTH as u32);
        for share in 2..WIDTH {
            let (cost, left_share) = Self::divide(left, right, share);
            let (cost, choice) = if cost < whole { (cost, left_share) } else { (whole, 0) };
            costs[share - 1] = cost;
            choices |= choice << (CHOICE_BITS * share as u32);
        }
        let inner = InnerNode {
            boxes: [left.bounds, right.bounds],
            links: [left.link, right.link],
            choices,
            as_leaf: if is_leaf { triangles } else { 0 },
        };
        (Self { bounds, link: index, triangles, costs }, inner)
    }

    /// The least cost of two subtrees in `share` slots, and how many of them the left one gets.
    #[inline(always)]
    fn divide(left: &Self, right: &Self, share: usize) -> (f32, u32) {
        // The choice is packed into the cost's lowest bits, so that one minimum finds both.
        let mut best = u32::MAX;
        for left_share in 1..WIDTH {
            if left_share < share {
                let cost = left.costs[left_share - 1] + right.costs[share - left_share - 1];
                best = best.min(cost.to_bits() & !CHOICE | left_share as u32);
            }
        }
        (f32::from_bits(best & !CHOICE), best & CHOICE)
    }
}
