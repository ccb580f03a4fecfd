//! Rays through the CPU's tree, a warp's worth at a time on each thread.
//!
//! A lone ray makes a processor wait: for each node to arrive, and after each wrong guess at how
//! many children it meets. So the rays take turns. A round sorts them by what they need next, as a
//! ballot would, and does each kind of step for all that need it, with no branch that depends on the
//! ray. What a ray needs next is fetched while the others take their turns.
//!
//! A node's children or a pack's triangles fill the SIMD lanes. To begin a ray, and to finish the test of
//! a triangle, eight rays do.

use std::ops::Range;

use bytemuck::Zeroable;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_lanes::prefetch;
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{Isa, Vec3, chunks, compiled};
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::triangle::Search;

use super::layout::{NO_CHILD, Node, Pack, Seeker};
use super::simd::{MARGIN_ULPS, Plain, Simd, Slabs};
use super::x8::seekers;
use super::{WideTree, pieces};
use crate::build::{NO_ID, PACK};
use crate::widened::x8 as widened;
use crate::{Answer, HitFilter, Ray, Steps};

/// The rays under way. Each has a *seat*, and a bit in a ballot.
const SEATS: usize = 32;

/// Answers the rays in `runs`. The tree is not empty.
#[inline(never)]
pub(super) fn trace<A: Answer>(
    isa: Isa,
    bvh: &WideTree,
    rays: &[Ray],
    runs: &[Range<usize>],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let Some(first) = runs.first() else { return };
    let count = SEATS.min(runs.iter().map(Range::len).sum());
    // Each level leaves all its children but one behind, and a visit writes a whole row.
    let height = bvh.levels.len() * (WIDTH - 1) + 2 + WIDTH;
    let mut entries = vec![0; 2 * count * height];
    let (links, distances) = entries.split_at_mut(count * height);
    let (nodes, packs, slabs) = (&*bvh.nodes, &*bvh.packs, Slabs::new(&rays[first.start], 0.0));
    let mut arrivals = Arrivals {
        seekers: Zeroable::zeroed(),
        slabs: [slabs; WIDTH],
        can_hit: 0,
        left: 0..0,
        first: 0,
    };
    let mut waiting = pieces(runs, WIDTH);
    compiled(
        #[inline(always)]
        move || {
            let floors = std::array::from_fn(|seat| (seat % count * height) as u32);
            let mut warp = Warp {
                isa,
                nodes,
                packs,
                distances: &mut distances[..links.len()],
                links,
                seekers: Zeroable::zeroed(),
                slabs: [slabs; SEATS],
                floors,
                tops: floors,
                next: [NO_CHILD; SEATS],
                rays: [0; SEATS],
                screened: [(0, 0); SEATS],
                steps: [Steps::default(); SEATS],
            };
            let (mut busy, mut idle, mut close_calls) = (0_u32, u32::MAX >> (SEATS - count), 0_u32);
            loop {
                for seat in seats_in(idle) {
                    if arrivals.left.is_empty() {
                        let Some(group) = waiting.next() else { break };
                        arrivals.begin(rays, group, bvh.max_coordinate);
                    }
                    warp.board::<A>(seat, &mut arrivals);
                    busy |= 1 << seat;
                }
                if busy == 0 {
                    return;
                }
                let (at_packs, at_ends) = warp.ballots();
                let free = busy & !close_calls;
                idle = free & at_ends;
                busy ^= idle;
                for seat in seats_in(idle) {
                    answers[warp.rays[seat] as usize] =
                        A::new(warp.seekers[seat].hit(), warp.steps[seat]);
                }
                for seat in seats_in(free & !at_packs & !at_ends) {
                    warp.visit::<A>(seat, &nodes[warp.next[seat] as usize]);
                }
                for seat in seats_in(free & at_packs) {
                    close_calls |= u32::from(warp.screen::<A>(seat)) << seat;
                }
                // Close calls wait until they fill the lanes, or until too few other rays have work.
                while close_calls.count_ones()
                    >= (WIDTH as u32).min((busy & !close_calls).count_ones()).max(1)
                {
                    close_calls = warp.test::<A>(close_calls, filter);
                }
            }
        },
    )
}

#[inline(always)]
fn seats_in(ballot: u32) -> impl Iterator<Item = usize> {
    set_bits(ballot).map(|seat| seat as usize % SEATS)
}

/// Up to eight rays that are ready for a seat.
struct Arrivals {
    seekers: [Seeker; WIDTH],
    slabs: [Slabs; WIDTH],
    can_hit: u32,
    /// The lanes that have none yet, and the first lane's place in the batch.
    left: Range<usize>,
    first: usize,
}

impl Arrivals {
    #[inline(always)]
    fn begin(&mut self, rays: &[Ray], group: Range<usize>, max_coordinate: f32) {
        let (rows, len) = chunks(&rays[group.clone()]).next().expect("a group has a ray");
        let ray = widened::Ray::from_rows(&rows);
        self.seekers = seekers::to_rows(&widened::Search::new(&ray, 0));
        self.slabs = Slabs::of_lanes(&ray, max_coordinate);
        (self.can_hit, self.left, self.first) =
            (widened::Search::can_hit(&ray).ballot(), 0..len, group.start);
    }
}

/// The rays under way, seat by seat.
struct Warp<'a> {
    isa: Isa,
    nodes: &'a [Node],
    packs: &'a [Pack],
    /// The children that the rays have yet to visit, one stack after another. On each one's floor lies
    /// [`NO_CHILD`], which ends its search.
    links: &'a mut [u32],
    /// As [`Entered::distances`](super::simd::Entered::distances).
    distances: &'a mut [u32],
    seekers: [Seeker; SEATS],
    slabs: [Slabs; SEATS],
    floors: [u32; SEATS],
    tops: [u32; SEATS],
    /// The link on top of the stack.
    next: [u32; SEATS],
    /// Places in the batch.
    rays: [u32; SEATS],
    /// The last pack, with a bit for each triangle that passed its screening and awaits the whole test.
    screened: [(u32, u32); SEATS],
    steps: [Steps; SEATS],
}

impl Warp<'_> {
    /// Seats the next of the `arrivals`, and takes it through the root.
    #[inline(always)]
    fn board<A: Answer>(&mut self, seat: usize, arrivals: &mut Arrivals) {
        let lane = arrivals.left.start % WIDTH;
        arrivals.left.start += 1;
        (self.seekers[seat], self.slabs[seat]) = (arrivals.seekers[lane], arrivals.slabs[lane]);
        (self.rays[seat], self.steps[seat]) = ((arrivals.first + lane) as u32, Steps::default());
        if arrivals.can_hit >> lane & 1 != 0 {
            self.tops[seat] = self.floors[seat] + 1;
            self.visit::<A>(seat, &self.nodes[0]);
        }
    }

    /// The seats whose next link is a leaf, and those at the end of their search.
    #[inline(always)]
    fn ballots(&self) -> (u32, u32) {
        let (mut leaves, mut ends) = (0, 0);
        for (row, &links) in self.next.as_chunks::<WIDTH>().0.iter().enumerate() {
            leaves |= Uint::new(links).signs() << (WIDTH * row);
            ends |= Uint::new(links).equals(NO_CHILD).ballot() << (WIDTH * row);
        }
        (leaves, ends)
    }

    /// Moves the top of a stack, and fetches what it names.
    #[inline(always)]
    fn set_top(&mut self, seat: usize, top: u32) {
        let link = self.links[top as usize];
        (self.tops[seat], self.next[seat]) = (top, link);
        let pack = self.packs.as_ptr().wrapping_add((link & !LEAF) as usize).cast::<u8>();
        let node = self.nodes.as_ptr().wrapping_add(link as usize).cast::<u8>();
        let start = std::hint::select_unpredictable(link & LEAF != 0, pack, node);
        for offset in (0..size_of::<Node>()).step_by(64) {
            prefetch(start.wrapping_add(offset));
        }
    }

    /// Replaces the node on top of the stack by the children that the ray meets.
    #[inline(always)]
    fn visit<A: Answer>(&mut self, seat: usize, node: &Node) {
        self.steps[seat].nodes += u32::from(A::USES_STEPS);
        let (Seeker { tmin, best, .. }, top) = (self.seekers[seat], self.tops[seat]);
        let row = top as usize..top as usize + WIDTH;
        let entered = self.isa.intersect(node, [&self.slabs[seat]], tmin, best.t, !A::ANY_HIT);
        self.links[row.clone()].copy_from_slice(&entered.links);
        if !A::ANY_HIT {
            self.distances[row].copy_from_slice(&entered.distances);
        }
        self.set_top(seat, top + entered.count - 1);
    }

    /// Pops a pack, and says whether the ray may hit any of its triangles.
    #[inline(always)]
    fn screen<A: Answer>(&mut self, seat: usize) -> bool {
        let number = self.next[seat] - LEAF;
        let pack = &self.packs[number as usize];
        if A::USES_STEPS {
            self.steps[seat].triangles += pack.ids.iter().filter(|&&id| id != NO_ID).count() as u32;
        }
        self.screened[seat] = (number, self.isa.candidates(pack, &self.seekers[seat].ray()));
        self.set_top(seat, self.tops[seat] - 1);
        self.screened[seat].1 != 0
    }

    /// Gives up to eight of the `close_calls` the whole test of a triangle, and returns those that remain.
    #[inline(always)]
    fn test<A: Answer>(&mut self, mut close_calls: u32, filter: &impl HitFilter) -> u32 {
        let (count, mut waiting) = (close_calls.count_ones(), close_calls);
        let (mut seats, mut ids, mut rows) = ([0; WIDTH], [0; WIDTH], [[[0.0; WIDTH]; 3]; 3]);
        for lane in 0..WIDTH.min(count as usize) {
            let seat = waiting.trailing_zeros() as usize % SEATS;
            waiting &= waiting - 1;
            let (pack, candidates) = &mut self.screened[seat];
            let (pack, triangle) =
                (&self.packs[*pack as usize], candidates.trailing_zeros() as usize % PACK);
            *candidates &= *candidates - 1;
            close_calls ^= u32::from(*candidates == 0) << seat;
            (seats[lane], ids[lane]) = (seat as u32, pack.ids[triangle]);
            for (row, axis) in rows.iter_mut().zip(self.seekers[seat].axes) {
                [row[0][lane], row[1][lane], row[2][lane]] =
                    pack.row((axis as usize).min(2), triangle).into();
            }
        }
        let rows = rows.map_each(
            #[inline(always)]
            |[a, b, c]| Vec3::new(Float::new(a), Float::new(b), Float::new(c)),
        );
        let (search, seat_of) =
            (seekers::gather(&self.seekers, Uint::new(seats)), |lane: usize| {
                seats[lane % WIDTH] as usize % SEATS
            });
        let found = seekers::offer(
            &search,
            (Uint::new(ids), rows),
            Uint::LANE.below(count),
            filter,
            |lane| self.rays[seat_of(lane)],
        );
        let Some((winners, hits)) = found else { return close_calls };
        let hits = hits.to_rows();
        for lane in set_bits(winners).map(|lane| lane as usize % WIDTH) {
            let seat = seat_of(lane);
            self.seekers[seat].best = hits[lane];
            if A::ANY_HIT {
                (self.next[seat], close_calls) = (NO_CHILD, close_calls & !(1 << seat));
            } else {
                self.drop_beyond_hit(seat);
            }
        }
        close_calls
    }

    #[inline(always)]
    fn drop_beyond_hit(&mut self, seat: usize) {
        let limit = self.seekers[seat].best.t.to_bits() + MARGIN_ULPS as u32 + WIDTH as u32;
        let (mut read, end) = (self.floors[seat] as usize + 1, self.tops[seat] as usize + 1);
        let mut written = read;
        loop {
            let row = |stack: &[u32]| *stack[read..].first_chunk().expect("it has room to spare");
            let (links, distances) = (Uint::new(row(self.links)), Uint::new(row(self.distances)));
            let is_kept = distances.at_most(limit) & Uint::LANE.below((end - read) as u32);
            let ((links, count), (distances, _)) =
                (links.compressed(is_kept), distances.compressed(is_kept));
            self.links[written..][..WIDTH].copy_from_slice(&links);
            self.distances[written..][..WIDTH].copy_from_slice(&distances);
            (read, written) = (read + WIDTH, written + count);
            if read >= end {
                return self.set_top(seat, written as u32 - 1);
            }
        }
    }
}

/// The same with no SIMD and no turns.
pub(super) fn one_by_one<A: Answer>(
    bvh: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let mut stack = Vec::new();
    for ((index, ray), answer) in (0..).zip(rays).zip(answers) {
        let (mut search, slabs) = (Search::new(ray, index), Slabs::new(ray, bvh.max_coordinate));
        stack.extend(Search::can_hit(ray).then_some(0));
        while let Some(link) = stack.pop() {
            if link & LEAF == 0 {
                search.steps.nodes += 1;
                let entered = Plain.intersect(
                    &bvh.nodes[link as usize],
                    [&slabs],
                    search.tmin,
                    search.best.t,
                    true,
                );
                stack.extend(&entered.links[..entered.count as usize]);
                continue;
            }
            let pack = &bvh.packs[(link - LEAF) as usize];
            for triangle in set_bits(Plain.candidates(pack, &search.ray)).map(|it| it as usize) {
                search.steps.triangles += 1;
                let rows = search.ray.axes.map(|axis| pack.row(axis as usize, triangle));
                if search.offer(pack.ids[triangle], rows, filter) && A::ANY_HIT {
                    stack.clear();
                }
            }
        }
        *answer = search.answer();
    }
}
