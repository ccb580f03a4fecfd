//! The trees as they lie in a GPU's memory: two kinds of node over one array of triangles.
//!
//! Both are the same tree. A wide node stands for up to seven binary ones, which lie side by side
//! at seven times its index. Node 0 of each kind is the root.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::float::{floor_to_i32, fma};

use crate::bounds::{Aabb, COORDINATE_MARGIN};

/// The most children of a wide node.
pub const WIDTH: usize = 8;

/// The binary nodes that one wide node stands for, at most.
pub const SPLITS: u32 = WIDTH as u32 - 1;

/// The most edges from a binary tree's root to a leaf. Every builder keeps to it, and every
/// traversal stack is sized from it.
pub const MAX_DEPTH: u32 = 80;

/// A tree on a device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Bvh<'a> {
    /// The nodes of the 8-wide traversal. There are none if nothing can be hit.
    pub wide: ReadOnly<'a, WideNode>,
    /// The nodes of the binary traversal.
    pub binary: ReadOnly<'a, BinaryNode>,
    /// Three rows for each triangle.
    pub rows: ReadOnly<'a, TriangleRow>,
    /// No coordinate is larger than this.
    pub max_coordinate: f32,
}

/// One axis of a triangle.
///
/// The triangle test wants coordinates in the ray's own order of axes. Stored by axis, they are put
/// in that order by the addresses of three loads, which saves twelve selects.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct TriangleRow {
    /// The coordinate of each vertex.
    pub coordinates: Vec3,
    /// The triangle's id, and [`Self::LAST`] if it ends its leaf.
    pub tag: u32,
}

impl TriangleRow {
    /// Marks the last triangle of a leaf.
    pub const LAST: u32 = 1 << 31;
}

/// The boxes of two children, as centre and half size: a slab then takes three fused multiply-adds
/// and no minimum or maximum.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct BinaryNode {
    /// The middle of each box.
    pub centres: [Vec3; 2],
    /// From there to its greatest corner.
    pub half_sizes: [Vec3; 2],
    /// A node's index, or [`Self::LEAF`] and the index of a leaf's first triangle.
    pub children: [u32; 2],
    /// For each child, the wide node's slots that lie under it, a bit each. A refit reads them.
    pub slots: [u32; 2],
}

impl BinaryNode {
    /// Marks a child that is a leaf.
    pub const LEAF: u32 = 1 << 31;

    /// The node of two children with these boxes, which it widens.
    #[inline(always)]
    pub fn new(boxes: [Aabb; 2], slots: [u32; 2], children: [u32; 2]) -> Self {
        let (left, right) = (boxes[0].widened(), boxes[1].widened());
        let half_size = |bounds: Aabb| (bounds.high - bounds.low) * 0.5;
        Self {
            centres: [left.centre(), right.centre()],
            half_sizes: [half_size(left), half_size(right)],
            children,
            slots,
        }
    }
}

/// What a wide node's slots hold, a nibble each: `1000` a node, and `0001`, `0011` or `0111` a leaf
/// of one to three triangles.
///
/// Its nodes lie side by side in slot order and so do its triangles, so the count of the set bits
/// below one of them is its offset.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Contents {
    /// The nibbles.
    pub bits: u32,
    /// The index of its first child node.
    pub first_node: u32,
    /// The index of its first triangle.
    pub first_triangle: u32,
}

impl Contents {
    /// The bits that stand for nodes.
    pub const NODES: u32 = 0x8888_8888;
    /// The bits that stand for triangles.
    pub const TRIANGLES: u32 = !Self::NODES;
    /// The most triangles in a leaf.
    pub const LEAF_SIZE: u32 = 3;

    /// The slots that hold something.
    #[inline(always)]
    pub fn children(self) -> u32 {
        (self.bits & 0x9999_9999).count_ones()
    }

    /// The index of the node in a slot, if it holds one.
    #[inline(always)]
    pub fn node(self, slot: u32) -> Option<u32> {
        let below = self.bits & Self::NODES & ((1 << (4 * slot)) - 1);
        (self.bits >> (4 * slot) & 8 != 0).then_some(self.first_node + below.count_ones())
    }

    /// The indices of the triangles in a slot.
    #[inline(always)]
    pub fn triangles(self, slot: u32) -> core::ops::Range<u32> {
        let below = self.bits & Self::TRIANGLES & ((1 << (4 * slot)) - 1);
        let first = self.first_triangle + below.count_ones();
        first..first + (self.bits >> (4 * slot) & 7).count_ones()
    }
}

/// The boxes of up to eight children in 80 bytes, each plane a byte (after Ylitie, Karras and
/// Laine, 2017).
///
/// Byte `q` stands for the plane `origin + (32768 + q) * step`. The float `32768 + q` has `q` as its
/// second byte, so one `prmt` or `dp2a` makes it, where a conversion would run at a quarter of the rate.
///
/// Bits 0, 1 and 2 of a slot's number tell whether its child lies on the high side in x, y and z.
/// The signs of a ray's direction thus order the children, with no sorting.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct WideNode {
    /// The point from which planes are measured.
    pub origin: Vec3,
    /// The step in z.
    step_z: f32,
    /// As it stands, the step in x. Its low half is the high half of the step in y.
    step_xy: u32,
    /// What the slots hold.
    pub contents: Contents,
    /// For each axis and slot, the low plane's byte and then the high plane's.
    pub planes: [[u32; WIDTH / 2]; 3],
}

impl WideNode {
    /// The float that byte 0 unpacks to.
    pub const BYTE_BIAS: f32 = 32768.0;

    /// Encoding and testing each round three times at the size of the bias, by 1/512 of a step.
    const STEP_MARGIN: f32 = 1.0 / 64.0;

    /// A node whose grid spans `all`. Its planes are still to be set.
    #[inline(always)]
    pub fn around(all: Aabb, contents: Contents) -> Self {
        let all = all.widened();
        // The grid begins a step early and ends a step late, however `origin` is rounded.
        let rounding = all.max_coordinate() * COORDINATE_MARGIN;
        let low = all.low - rounding;
        let least_step = ((all.high - low + rounding) * (1.0 / 253.0)).max(Vec3::splat(1e-30));
        let high_half = |step: f32| step.to_bits().div_ceil(1 << 16);
        let mut node = Self {
            origin: Vec3::ZERO,
            step_z: least_step.z,
            step_xy: high_half(least_step.x) << 16 | high_half(least_step.y),
            contents,
            planes: [[0; WIDTH / 2]; 3],
        };
        node.origin = low - node.step() * (Self::BYTE_BIAS + 1.0);
        node
    }

    /// For each axis, the bytes of the low and the high plane that enclose a child's box.
    #[inline(always)]
    pub fn quantize(&self, bounds: Aabb) -> [u32; 3] {
        let (bounds, per_step) = (bounds.widened(), 1.0 / self.step());
        let (low, high) = (bounds.low - self.origin, bounds.high - self.origin);
        let planes = |axis: usize| {
            let byte = |offset: f32, nudge: f32| {
                let steps = fma(offset, per_step[axis], nudge - Self::BYTE_BIAS);
                floor_to_i32(steps).clamp(0, 255) as u32
            };
            byte(low[axis], -Self::STEP_MARGIN) | byte(high[axis], 1.0 + Self::STEP_MARGIN) << 8
        };
        [planes(0), planes(1), planes(2)]
    }

    /// The distance between neighbouring planes, along each axis.
    #[inline(always)]
    pub fn step(&self) -> Vec3 {
        Vec3::new(f32::from_bits(self.step_xy), f32::from_bits(self.step_xy << 16), self.step_z)
    }
}
