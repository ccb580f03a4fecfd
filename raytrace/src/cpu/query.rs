//! Chooses each ray's way through a flat tree: in a packet, in a stream, or alone.

use std::cmp::Reverse;
use std::ops::Range;

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_lanes::at_width;
use lanepipe_lanes::x8::Isa;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::triangle::Search;

use super::batch::{Batch, Errand, RAYS, Renumbered};
use super::simd::{Simd, Slabs, limit_of};
use super::tree::WideTree;
#[cfg(target_arch = "x86_64")]
use super::x16;
use super::{turns, x8};
use crate::{Answer, Hit, HitFilter, Ray};

/// Fewer rays than this do better in the tree than with its list.
const LEAST_FOR_LIST: usize = 32;

/// The tree is not empty, and steps are not counted.
pub(super) fn together<A: Answer>(
    isa: Isa,
    tree: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    for ((rays, answers), first) in
        rays.chunks(RAYS).zip(answers.chunks_mut(RAYS)).zip((0_usize..).step_by(RAYS))
    {
        let of_chunk = &Renumbered(filter, |ray| first as u32 + ray);
        let left =
            at_width!(packet::trace(isa, tree, rays, answers, of_chunk), else unreachable!());
        if left.is_empty() {
            continue;
        }
        Batch::with(|batch| match tree.list.as_ref().filter(|_| rays.len() >= LEAST_FOR_LIST) {
            Some(list) => {
                at_width!(few::trace(list, batch, (rays, &left), answers, of_chunk), else unreachable!())
            }
            None => descend(isa, tree, batch, (rays, &left), answers, of_chunk),
        });
    }
}

/// Tries streams, the largest first. Once one has given up, the smaller ones would too.
fn descend<A: Answer>(
    isa: Isa,
    tree: &WideTree,
    batch: &mut Batch,
    (rays, runs): (&[Ray], &[Range<usize>]),
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let [mut octants @ .., unfit] = batch.by_octant(rays, runs);
    unfit.iter().for_each(|&place| answers[place as usize] = A::new(Hit::MISS, Default::default()));
    octants.sort_by_key(|places| Reverse(places.len()));
    let (places, streams) = (octants.concat(), octants.map(|places| places.len() as u32));
    batch.begin(rays, &places, tree.max_coordinate);

    let filter = &Renumbered(filter, |ray| places[ray as usize]);
    let (mut errands, mut done) = (Vec::new(), 0);
    for stream in streams {
        if !at_width!(stream::trace::<A>(tree, batch, done..done + stream, &mut errands, filter), else unreachable!())
        {
            break;
        }
        done += stream;
    }
    errands.extend((done..places.len() as u32).map(|ray| Errand { ray, link: 0 }));
    turns::run::<A>(isa, tree, batch, &errands, filter);
    for (&place, seeker) in places.iter().zip(&batch.seekers) {
        answers[place as usize] = A::new(seeker.hit(), Default::default());
    }
}

/// The plain traversal: one ray after another, nearest child first. It counts their steps.
#[inline(always)]
pub(super) fn one_by_one<A: Answer>(
    simd: impl Simd,
    tree: &WideTree,
    rays: &[Ray],
    answers: &mut [A],
    filter: &impl HitFilter,
) {
    let mut stack = Vec::new();
    for ((index, ray), answer) in (0..).zip(rays).zip(answers) {
        let (mut search, slabs) = (Search::new(ray, index), Slabs::new(ray, tree.max_coordinate));
        stack.extend(Search::can_hit(ray).then_some((0, 0)));
        while let Some((link, distance)) = stack.pop() {
            if distance > limit_of(search.best.t) {
                continue;
            }
            if link & LEAF == 0 {
                search.steps.nodes += 1;
                let entered = simd.intersect(
                    &tree.nodes[link as usize],
                    [&slabs],
                    search.tmin,
                    search.best.t,
                    true,
                );
                stack.extend(
                    entered.links.into_iter().zip(entered.distances).take(entered.count as usize),
                );
                continue;
            }
            let pack = &tree.packs[(link - LEAF) as usize];
            search.steps.triangles += pack.len() as u32;
            for triangle in set_bits(simd.candidates(pack, &search.ray)).map(|it| it as usize) {
                let rows = search.ray.axes.map(|axis| pack.row(axis as usize, triangle));
                if search.offer(pack.ids[triangle], rows, filter) && A::ANY_HIT {
                    stack.clear();
                }
            }
        }
        *answer = search.answer();
    }
}
