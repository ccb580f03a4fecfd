//! Lone rays through the CPU's tree, a warp's worth at a time on each thread.
//!
//! A lone ray makes a processor wait: for each node to arrive, and after each wrong guess at how
//! many children it meets. So the rays take turns. A round sorts them by what they need next, as a
//! ballot would, and does each kind of step for all that need it, with no branch that depends on the
//! ray. What a ray needs next is fetched while the others take their turns.
//!
//! A node's children or a pack's triangles fill the SIMD lanes. To finish the test of a triangle, eight
//! rays do.

use bytemuck::Zeroable;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_lanes::prefetch;
use lanepipe_lanes::x8::prelude::*;
use lanepipe_lanes::x8::{Isa, Vec3, compiled};
use lanepipe_raytrace_kernels::layout::WIDTH;

use super::batch::{Batch, Errand, RAYS, Span};
use super::layout::{NO_CHILD, Node, Pack};
use super::simd::{Simd, Slabs, limit_of};
use super::tree::{Addresses, WideTree};
use super::x8::seekers;
use crate::build::PACK;
use crate::{Answer, Hit, HitFilter};

/// The rays under way. Each has a *seat*, and a bit in a ballot.
const SEATS: usize = 32;

/// Runs the errands. Their links are the tree's own.
#[inline(never)]
pub(super) fn run<A: Answer>(
    isa: Isa,
    bvh: &WideTree,
    batch: &mut Batch,
    errands: &[Errand],
    filter: &impl HitFilter,
) {
    let count = SEATS.min(errands.len());
    // Each level leaves all its children but one behind, and a visit writes a whole row.
    let height = bvh.levels.len() * (WIDTH - 1) + 2 + WIDTH;
    let mut stacks = vec![NO_CHILD; 2 * height * count.max(1)];
    let stacks = stacks.as_mut_ptr();
    compiled(
        #[inline(always)]
        move || {
            let empty = Seat {
                slabs: Slabs::zeroed(),
                span: Span::zeroed(),
                top: stacks,
                at: std::ptr::null(),
                ray: 0,
                candidates: 0,
            };
            let mut warp = Warp {
                isa,
                addresses: bvh.addresses(),
                stacks,
                height,
                seats: [empty; SEATS + 1],
                next: [NO_CHILD; SEATS + 1],
                screened: [std::ptr::null(); SEATS],
            };
            let (mut waiting, all) = (errands, ((1_u64 << count) - 1) as u32);
            let (mut busy, mut close_calls) = (0_u32, 0_u32);
            while busy != 0 || !waiting.is_empty() {
                for seat in seats_in(all & !busy) {
                    let Some(&errand) = waiting.split_off_first() else { break };
                    if let Some(later) = waiting.get(WIDTH) {
                        prefetch(&raw const batch.slabs[later.ray as usize % RAYS]);
                    }
                    busy |= u32::from(warp.board::<A>(seat, errand, batch)) << seat;
                }
                let (at_packs, at_ends) = warp.ballots();
                let free = busy & !close_calls & !at_ends;
                // A seat looks at its new top two visits later, when the result is there.
                let mut visited = [SEATS; 2];
                for seat in seats_in(free & !at_packs) {
                    warp.visit::<A>(seat);
                    warp.look(visited[0]);
                    visited = [visited[1], seat];
                }
                warp.look(visited[0]);
                warp.look(visited[1]);
                for seat in seats_in(free & at_packs) {
                    close_calls |= u32::from(warp.screen(seat, batch)) << seat;
                }
                // Close calls wait until they fill the lanes, or until too few other rays have work.
                while close_calls.count_ones()
                    >= (WIDTH as u32).min((busy & !close_calls).count_ones()).max(1)
                {
                    close_calls = warp.test::<A>(close_calls, batch, filter);
                }
                busy &= close_calls | !warp.ballots().1;
            }
        },
    )
}

#[inline(always)]
fn seats_in(ballot: u32) -> impl Iterator<Item = usize> {
    set_bits(ballot).map(|seat| seat as usize % SEATS)
}

/// What a ray needs for a node, in one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Seat {
    slabs: Slabs,
    span: Span,
    /// The top of its stack, and the node or pack that the link there names.
    top: *mut u32,
    at: *const u8,
    ray: u32,
    /// A bit for each triangle that passed its screening and awaits the whole test.
    candidates: u32,
}

/// The rays under way. It uses pointers, since checking bounds would add a fifth to a visit. A stack cannot
/// outgrow its `height`, nor sink below its floor, where [`NO_CHILD`] ends the errand.
struct Warp {
    isa: Isa,
    addresses: Addresses,
    /// For each seat, the links of the children that it has yet to visit. Their
    /// [distances](super::simd::Entered::distances) lie `height` further on.
    stacks: *mut u32,
    height: usize,
    /// The last one is nobody's.
    seats: [Seat; SEATS + 1],
    /// The link on top of each stack.
    next: [u32; SEATS + 1],
    screened: [*const Pack; SEATS],
}

impl Warp {
    #[inline(always)]
    fn floor(&self, seat: usize) -> *mut u32 {
        self.stacks.wrapping_add(2 * self.height * seat)
    }

    /// Says whether the errand is still of use.
    #[inline(always)]
    fn board<A: Answer>(
        &mut self,
        seat: usize,
        Errand { ray, link }: Errand,
        batch: &Batch,
    ) -> bool {
        let (number, top) = (ray as usize % RAYS, self.floor(seat).wrapping_add(1));
        prefetch(&raw const batch.seekers[number]);
        let it = &mut self.seats[seat];
        (it.slabs, it.span, it.ray, it.top) = (batch.slabs[number], batch.spans[number], ray, top);
        // SAFETY: it is inside the stack.
        unsafe { top.write(link) };
        // The root's link would read as the end.
        if link == NO_CHILD {
            it.at = self.addresses.fetch(link);
            self.visit::<A>(seat);
        }
        self.look(seat);
        !batch.spans[number].is_empty()
    }

    /// The seats whose next link is a leaf, and those at the end of their errand.
    #[inline(always)]
    fn ballots(&self) -> (u32, u32) {
        let (mut leaves, mut ends) = (0, 0);
        for (row, &links) in self.next.as_chunks::<WIDTH>().0.iter().enumerate() {
            leaves |= Uint::new(links).signs() << (WIDTH * row);
            ends |= Uint::new(links).equals(NO_CHILD).ballot() << (WIDTH * row);
        }
        (leaves, ends)
    }

    /// Reads the top of a stack, and fetches what it names.
    #[inline(always)]
    fn look(&mut self, seat: usize) {
        // SAFETY: a top is inside the stacks.
        let link = unsafe { self.seats[seat].top.read() };
        (self.seats[seat].at, self.next[seat]) = (self.addresses.fetch(link), link);
    }

    /// Replaces the node on top of the stack by the children that the ray meets.
    #[inline(always)]
    fn visit<A: Answer>(&mut self, seat: usize) {
        let Seat { slabs, span, top, at, .. } = &mut self.seats[seat];
        // SAFETY: the seat is at a node, and has room for a row.
        unsafe {
            let entered =
                self.isa.intersect(&*at.cast::<Node>(), [slabs], span.tmin, span.tmax, !A::ANY_HIT);
            top.cast::<[u32; WIDTH]>().write(entered.links);
            if !A::ANY_HIT {
                top.add(self.height).cast::<[u32; WIDTH]>().write(entered.distances);
            }
            *top = top.add(entered.count as usize).sub(1);
        }
    }

    /// Pops a pack, and says whether the ray may hit any of its triangles.
    #[inline(always)]
    fn screen(&mut self, seat: usize, batch: &Batch) -> bool {
        let it = &mut self.seats[seat];
        // SAFETY: the seat is at a pack.
        let pack = unsafe { &*it.at.cast::<Pack>() };
        let candidates = self.isa.candidates(pack, &batch.seekers[it.ray as usize % RAYS].ray());
        (self.screened[seat], it.candidates, it.top) = (pack, candidates, it.top.wrapping_sub(1));
        self.look(seat);
        candidates != 0
    }

    /// Gives up to eight of the `close_calls` the whole test of a triangle, and returns those that remain.
    #[inline(always)]
    fn test<A: Answer>(
        &mut self,
        mut close_calls: u32,
        batch: &mut Batch,
        filter: &impl HitFilter,
    ) -> u32 {
        let (count, mut waiting) = (close_calls.count_ones(), close_calls);
        let ([mut seats, mut rays, mut ids], mut rows) = ([[0; WIDTH]; 3], [[[0.0; WIDTH]; 3]; 3]);
        for lane in 0..WIDTH.min(count as usize) {
            let seat = waiting.trailing_zeros() as usize % SEATS;
            waiting &= waiting - 1;
            let Seat { ray, candidates, .. } = &mut self.seats[seat];
            // SAFETY: a close call has screened a pack.
            let (pack, triangle) =
                (unsafe { &*self.screened[seat] }, candidates.trailing_zeros() as usize % PACK);
            *candidates &= *candidates - 1;
            close_calls ^= u32::from(*candidates == 0) << seat;
            (seats[lane], rays[lane], ids[lane]) = (seat as u32, *ray, pack.ids[triangle]);
            for (row, axis) in rows.iter_mut().zip(batch.seekers[*ray as usize % RAYS].axes) {
                [row[0][lane], row[1][lane], row[2][lane]] =
                    pack.row((axis as usize).min(2), triangle).into();
            }
        }
        let rows = rows.map_each(
            #[inline(always)]
            |[a, b, c]| Vec3::new(Float::new(a), Float::new(b), Float::new(c)),
        );
        let search = seekers::gather(&batch.seekers, &rays);
        let found = seekers::offer(
            &search,
            (Uint::new(ids), rows),
            Uint::LANE.below(count),
            filter,
            |lane| rays[lane],
        );
        let Some((winners, hits)) = found else { return close_calls };
        let hits = hits.to_rows();
        for lane in set_bits(winners).map(|lane| lane as usize % WIDTH) {
            let seat = seats[lane] as usize % SEATS;
            // A ray with two errands may have won twice.
            let rank = |hit: Hit| u64::from(hit.t.to_bits()) << 32 | u64::from(hit.id);
            if A::ANY_HIT || rank(hits[lane]) < rank(batch.seekers[rays[lane] as usize % RAYS].best)
            {
                batch.record::<A>(rays[lane], hits[lane]);
            }

            if A::ANY_HIT {
                (self.next[seat], close_calls) = (NO_CHILD, close_calls & !(1 << seat));
            } else {
                self.drop_beyond(seat, hits[lane].t);
            }
        }
        close_calls
    }

    #[inline(always)]
    fn drop_beyond(&mut self, seat: usize, t: f32) {
        let limit = limit_of(t);
        let row = |at: *mut u32| at.cast::<[u32; WIDTH]>();
        // SAFETY: a stack has a row to spare above its top.
        unsafe {
            let (mut read, end) = (self.floor(seat).add(1), self.seats[seat].top.add(1));
            let mut written = read;
            loop {
                let (links, distances) =
                    (Uint::new(*row(read)), Uint::new(*row(read.add(self.height))));
                let is_kept =
                    distances.at_most(limit) & Uint::LANE.below(end.offset_from(read) as u32);
                let ((links, count), (distances, _)) =
                    (links.compressed(is_kept), distances.compressed(is_kept));
                (*row(written), *row(written.add(self.height))) = (links, distances);
                (read, written) = (read.add(WIDTH), written.add(count));
                if read >= end {
                    break;
                }
            }
            (self.seats[seat].top, self.seats[seat].span.tmax) = (written.sub(1), t);
        }
        self.look(seat);
    }
}
