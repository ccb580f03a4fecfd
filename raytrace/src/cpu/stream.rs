//! Ray streams (Gribble and Ramani, 2008): many rays of one octant go down the tree together.
//!
//! A node is loaded once, and sorts its stream into one for each child. A pack's triangles are tested with
//! a ray in each SIMD lane. Rays that start near one another, as those from neighbouring pixels do, stay
//! together for most of the way. Where a stream runs thin, its rays are left as errands.

use std::ops::Range;

use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;

use super::lanes::prelude::*;
use super::lanes::{LANES, compiled};
use super::seekers::test_triangles;
use crate::build::PACK;
use crate::cpu::batch::{Batch, Errand, RAYS};
use crate::cpu::layout::{Node, Pack};
use crate::cpu::simd::Planes;
use crate::cpu::tree::{Addresses, WideTree};
use crate::{Answer, HitFilter};

/// The fewest rays that are worth a stream: into a node, and into a pack.
const THINNEST: [usize; 2] = [12, 5];

/// With fewer steps in a stream than this for each errand, the rays have too little in common. They do better
/// alone from the root, where each takes its own nearest child first.
const STEPS_PER_ERRAND: usize = 3;

/// The rays that have met a node or a pack: a part of [`Walk::rays`].
#[derive(Clone, Copy)]
struct Stream {
    link: u32,
    start: usize,
    len: usize,
}

/// Takes the rays of one octant through the tree, and adds to the `errands`. If it gives up, it adds none.
#[inline(never)]
pub(in crate::cpu) fn trace<A: Answer>(
    bvh: &WideTree,
    batch: &mut Batch,
    rays: Range<u32>,
    errands: &mut Vec<Errand>,
    filter: &impl HitFilter,
) -> bool {
    if rays.len() < THINNEST[0] {
        return false;
    }
    let earlier = errands.len();
    let mut walk = Walk {
        addresses: bvh.addresses(),
        max_coordinate: bvh.max_coordinate,
        stack: vec![Stream { link: 0, start: 0, len: rays.len() }],
        rays: rays.clone().collect(),
        misses: vec![0; rays.len() + LANES],
    };
    compiled(
        #[inline(always)]
        move || {
            let mut steps = 0;
            while let Some(stream) = walk.stack.pop() {
                steps += stream.len;
                if stream.link & LEAF == 0 {
                    walk.split::<A>(stream, &bvh.nodes[stream.link as usize], batch, errands);
                } else {
                    walk.test::<A>(
                        stream,
                        &bvh.packs[(stream.link - LEAF) as usize],
                        batch,
                        filter,
                    );
                }
                if (errands.len() - earlier) * STEPS_PER_ERRAND > steps {
                    errands.truncate(earlier);
                    return false;
                }
            }
            true
        },
    )
}

struct Walk {
    addresses: Addresses,
    max_coordinate: f32,
    stack: Vec<Stream>,
    /// The rays of the streams on the stack, in its order.
    rays: Vec<u32>,
    /// For each ray of the stream in hand, a bit for each child that it misses.
    misses: Vec<u32>,
}

impl Walk {
    #[inline(always)]
    fn split<A: Answer>(
        &mut self,
        Stream { start, len, .. }: Stream,
        node: &Node,
        batch: &Batch,
        errands: &mut Vec<Errand>,
    ) {
        // Each child may get every ray, and whole registers are read and written.
        let free = start + len + LANES;
        self.rays.resize(self.rays.len().max(free + WIDTH * len + 2 * LANES), 0);
        let (rays, sorted) = self.rays[start..].split_at_mut(len + LANES);
        let (misses, mut all_miss) = (&mut self.misses[..len + LANES], u32::MAX);

        let lead = &batch.slabs[rays[0] as usize % RAYS];
        let planes = Planes::of(node, lead);
        for (&ray, missed) in rays[..len].iter().zip(&mut *misses) {
            let (slabs, span) =
                (&batch.slabs[ray as usize % RAYS], &batch.spans[ray as usize % RAYS]);
            *missed = planes.cross([slabs], span.tmin, span.tmax).1.ballot();
            all_miss &= *missed;
        }
        misses[len..].fill(u32::MAX);

        let (slots, count) = planes.order(lead, self.max_coordinate, all_miss, !A::ANY_HIT);
        let mut end = 0;
        for &slot in &slots[..count] {
            let (first, link) = (end, node.links[slot as usize % WIDTH]);
            self.addresses.fetch(link);
            let groups =
                rays.as_chunks().0.iter().zip(misses.as_chunks().0).take(len.div_ceil(LANES));
            for (&rays, &misses) in groups {
                let (kept, count) =
                    Uint::new(rays).without((Uint::new(misses) << (31 - slot)).signs());
                sorted[end..][..LANES].copy_from_slice(&kept);
                end += count;
            }
            if end - first < THINNEST[usize::from(link & LEAF != 0)] {
                // Adding too many and dropping the rest takes no unpredictable loop.
                let total = errands.len() + end - first;
                errands
                    .extend(sorted[first..][..THINNEST[0]].iter().map(|&ray| Errand { ray, link }));
                errands.truncate(total);
                end = first;
            } else {
                self.stack.push(Stream { link, start: free + first, len: end - first });
            }
        }
    }

    #[inline(always)]
    fn test<A: Answer>(
        &mut self,
        Stream { start, mut len, .. }: Stream,
        pack: &Pack,
        batch: &mut Batch,
        filter: &impl HitFilter,
    ) {
        let rays = &mut self.rays[start..][..len + LANES];
        if A::ANY_HIT {
            for place in 0..std::mem::take(&mut len) {
                rays[len] = rays[place];
                len += usize::from(!batch.spans[rays[place] as usize % RAYS].is_empty());
            }
        }

        let triangle = |index: usize| {
            (pack.ids[index % PACK], [0, 1, 2].map(|axis| pack.row(axis, index % PACK)))
        };
        test_triangles::<A>(batch, rays, len, 0..pack.len(), triangle, filter);
    }
}
