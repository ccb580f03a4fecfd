//! Builds the binary tree in one launch, by hierarchical locally-ordered clustering (H-PLOC:
//! Benthin and others, 2024).
//!
//! In: the sorted keys of two or more triangles. Out: an inner node for each pair that was merged.
//!
//! A thread starts at each key and climbs the keys' radix tree. Of the two threads that come to a
//! node, an atomic swap stops the first and tells the second the node's range (Apetrei, 2014). The
//! radix tree is not the result, only the order of work: a range of keys holds at most 16 clusters, and
//! where two ranges join, a warp merges nearest neighbours until there are at most 16 again.

use bytemuck::{Pod, Zeroable};
use lanepipe_intrinsics::memory::fence;
use lanepipe_intrinsics::{
    Atomic, Coherent, Global, LaneMask, ReadOnly, Shared, WARP_SIZE, kernel, lane, shared, thread,
    warp,
};

use super::tree::{InnerNode, Subtree};
use super::{Mesh, morton};
use crate::layout::MAX_DEPTH;

const THREADS: u32 = 64;
const ALL: LaneMask = LaneMask::ALL;

/// The most clusters that a range keeps, so that two ranges fill a warp.
const KEPT: u32 = WARP_SIZE / 2;
/// How far along the curve, each way, a cluster looks for its nearest neighbour.
const RADIUS: u32 = 8;
/// No thread, or no cluster.
const NONE: u32 = u32::MAX;

/// A subtree that has no parent yet. At 80 bytes apart, a warp's clusters share no memory bank.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Cluster {
    subtree: Subtree,
    /// An unused index for an inner node. Each triangle brings one, and each merge uses
    /// one, so inner nodes are placed with no atomic.
    spare: u32,
    height: u32,
    padding: [u32; 3],
}

/// The parameters of [`cluster_triangles`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Clustering<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// Their sorted keys.
    pub keys: ReadOnly<'a, u64>,
    /// A word for each key, all ones at first. The first thread to reach a split stores its range's far end
    /// there.
    pub meetings: Atomic<'a, u32>,
    /// Room for a cluster for each key. A range of over 16 keys stores its clusters from its first key's
    /// index on.
    pub clusters: Coherent<'a, Cluster>,
    /// Room for an inner node for each key. The root will be the first.
    pub inner_nodes: Global<'a, InnerNode>,
}

shared! {
    /// The clusters that each warp is merging.
    pub struct Lists {
        clusters: [Cluster; THREADS],
    }
}

/// A node of the radix tree: its children have the keys `start..split` and `split..end`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Range {
    start: u32,
    split: u32,
    end: u32,
}

#[inline(always)]
fn cluster(job: &Clustering, lists: Lists) {
    let start = thread::global_index();
    let mut range = Range { start, split: start, end: start + 1 };
    let mut climbing = start < job.keys.len();
    while warp::any(ALL, climbing) {
        climbing = climbing && job.climb(&mut range);
        let is_root = job.is_root(range);
        let crowded = warp::ballot(ALL, climbing && (range.end - range.start > KEPT || is_root));
        if !crowded.is_empty() {
            // The fences make the swaps before and after them an acquire and a release.
            fence();
            warp::sync(ALL);
            for owner in crowded.lanes() {
                job.merge(warp::shuffle(ALL, range, owner), lists.clusters.of_warp(WARP_SIZE));
            }
            fence();
        }
        climbing &= !is_root;
    }
}

impl Clustering<'_> {
    #[inline(always)]
    fn is_root(&self, range: Range) -> bool {
        range.end - range.start == self.keys.len()
    }

    /// How much the keys on the two sides of a split differ.
    #[inline(always)]
    fn gap(&self, split: u32) -> u64 {
        self.keys.load(split - 1) ^ self.keys.load(split)
    }

    /// Moves to the parent, unless this thread is the first to come there.
    #[inline(always)]
    fn climb(&self, range: &mut Range) -> bool {
        let Range { start, end, .. } = *range;
        let is_left = start == 0 || (end < self.keys.len() && self.gap(end) < self.gap(start));
        let (split, own_end) = if is_left { (end, start) } else { (start, end) };
        let other_end = self.meetings.swap(split, own_end);
        if other_end != NONE {
            *range = Range { start: own_end.min(other_end), split, end: own_end.max(other_end) };
        }
        other_end != NONE
    }

    /// The warp reduces the clusters of a range's two children to those of the range.
    #[inline(always)]
    fn merge(&self, range: Range, list: Shared<Cluster>) {
        // Pairing off, which merges neighbouring lanes whatever the area, takes one round to leave 16
        // clusters and five to leave one, and each radix node above splits at a higher bit. So from this
        // height on, pairing off keeps the tree within `MAX_DEPTH`.
        let free_height = MAX_DEPTH - WARP_SIZE.ilog2() - self.gap(range.split).leading_zeros();
        let goal = if self.is_root(range) { 1 } else { KEPT };

        let mut len = replace(list, self.gather(range));
        while len > goal {
            let own = (lane::id() < len).then(|| list.load(lane::id()));
            let pair_off = warp::any(ALL, own.is_some_and(|own| own.height >= free_height));
            let partner = nearest(list, len, own, pair_off);
            let is_mutual = warp::shuffle(ALL, partner, partner) == lane::id();
            let next = match own {
                Some(own) if is_mutual && lane::id() < partner => {
                    Some(self.join(&own, &list.load(partner), len == 2 && goal == 1))
                }
                _ if is_mutual => None,
                _ => own,
            };
            len = replace(list, next);
        }

        if lane::id() < KEPT && goal == KEPT {
            let absent = Cluster { spare: NONE, ..Zeroable::zeroed() };
            let own = if lane::id() < len { list.load(lane::id()) } else { absent };
            self.clusters.store(range.start + lane::id(), own);
        }
        warp::sync(ALL);
    }

    /// This lane's cluster: the low half of the warp has the left child's.
    #[inline(always)]
    fn gather(&self, range: Range) -> Option<Cluster> {
        let (start, end) =
            if lane::id() < KEPT { (range.start, range.split) } else { (range.split, range.end) };
        let place = start + lane::id() % KEPT;
        if end - start > KEPT {
            Some(self.clusters.load(place)).filter(|cluster| cluster.spare != NONE)
        } else if place < end {
            let id = morton::id_of(self.keys.load(place), self.keys.len());
            let subtree = Subtree::leaf(self.mesh.bounds(id), id, 1);
            Some(Cluster { subtree, spare: place, height: 0, padding: [0; 3] })
        } else {
            None
        }
    }

    #[inline(always)]
    fn join(&self, left: &Cluster, right: &Cluster, is_root: bool) -> Cluster {
        let index = if is_root { 0 } else { right.spare };
        let (subtree, inner) = Subtree::join(&left.subtree, &right.subtree, index);
        self.inner_nodes.store(index, inner);
        Cluster { subtree, height: left.height.max(right.height) + 1, ..*left }
    }
}

/// The lane whose cluster makes the smallest box with this lane's.
///
/// A pair is ranked by its area and then by the XOR of its lanes, which both sides see alike. So the
/// best pair is always mutual, and among equals, lanes pair off with their neighbours.
#[inline(always)]
fn nearest(list: Shared<Cluster>, len: u32, own: Option<Cluster>, pair_off: bool) -> u32 {
    const LANE: u32 = WARP_SIZE - 1;
    let area_bits = if pair_off { 0 } else { !LANE };
    let mut best = NONE;
    for distance in 1..RADIUS + 1 {
        let other = lane::id() + distance;
        let rank = match own {
            Some(own) if other < len => {
                let both = own.subtree.bounds.union(list.load(other).subtree.bounds);
                both.half_area().to_bits() & area_bits | (lane::id() ^ other)
            }
            _ => NONE,
        };
        best = best.min(rank).min(warp::shuffle_up(ALL, rank, distance));
    }
    lane::id() ^ (best & LANE)
}

/// Compacts the lanes' clusters into `list`, and returns its new length.
#[inline(always)]
fn replace(list: Shared<Cluster>, own: Option<Cluster>) -> u32 {
    let holders = warp::ballot(ALL, own.is_some());
    warp::sync(ALL);
    if let Some(own) = own {
        list.store(holders.rank(), own);
    }
    warp::sync(ALL);
    holders.count()
}

kernel! {
    /// Builds the binary tree. Launch a thread for each key.
    pub fn cluster_triangles(Clustering<'a>) = cluster, threads = THREADS, shared = Lists
}
