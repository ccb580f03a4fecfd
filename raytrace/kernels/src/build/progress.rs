//! What the warps of a collapse or a refit tell each other, and the host.
//!
//! Each is one launch, though a node must wait for its parent or its children. Warps take nodes by
//! ticket, in an order in which each needs only earlier ones. So a warp waits only for warps that
//! are running, and none can deadlock.

use lanepipe_intrinsics::{Atomic, LaneMask, queue};

use super::octet;
use crate::bounds::Aabb;

/// Words that are zero before the launch. The busy ones lie in cache lines of their own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Progress<'a>(pub Atomic<'a, u32>);

impl<'a> Progress<'a> {
    const TICKETS: u32 = 0;
    /// Counts the triangles that have a place.
    pub(super) const TRIANGLES: u32 = 32;
    /// Counts the nodes that have a place, without the root.
    pub(super) const NODES: u32 = 64;
    /// Is set when no more nodes will come.
    pub(super) const FINISHED: u32 = 96;
    const ROOT_BOUNDS: u32 = 97;
    /// The words that the host reads. One for each node follows.
    pub const HEAD: u32 = 128;

    /// The number of wide nodes, from the head that a collapse left.
    pub fn nodes(head: &[u32]) -> u32 {
        1 + head[Self::NODES as usize]
    }

    /// The box of all triangles, from the head that a collapse or a refit left.
    pub fn bounds(head: &[u32]) -> Aabb {
        *bytemuck::from_bytes(bytemuck::cast_slice(&head[Self::ROOT_BOUNDS as usize..][..6]))
    }

    /// The next ticket for each octet of the warp.
    #[inline(always)]
    pub(super) fn take_tickets(self) -> u32 {
        queue::reserve(LaneMask::ALL, self.0.slice(Self::TICKETS, 1), octet::PER_WARP)
            + octet::index()
    }

    /// A word for each node.
    #[inline(always)]
    pub(super) fn of_nodes(self) -> Atomic<'a, u32> {
        self.0.slice(Self::HEAD, self.0.len() - Self::HEAD)
    }

    #[inline(always)]
    pub(super) fn store_bounds(self, Aabb { low, high }: Aabb) {
        for axis in 0..3 {
            self.0.store(Self::ROOT_BOUNDS + axis, low[axis as usize].to_bits());
            self.0.store(Self::ROOT_BOUNDS + 3 + axis, high[axis as usize].to_bits());
        }
    }
}
