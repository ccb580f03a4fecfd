//! The loops around the widened passes, for one width. Each first lists the pixels of a chunk that have
//! work, so that those fill the lanes.

use lanepipe_gradients_kernels::antialias::{Analyse, Scene};
use lanepipe_gradients_kernels::mesh::decode;

use lanepipe_gradients_kernels::rasterize::{Backward, Forward};
use lanepipe_gradients_kernels::sum::Sink;
use lanepipe_intrinsics::bits::set_bits;

use super::lanes::prelude::*;
use super::lanes::{LANES, Split, canonical, chunks, compiled};
use super::widened;
use crate::cpu::ahead::{Lookahead, fetch_lists};
use crate::cpu::{CHUNK, covered, own_part, select};

pub fn rasterize(job: &Forward, chunk: usize) {
    let ids = job.ids.on_host();
    let pixels = select(job.images, chunk, |pixel| ids[pixel.index as usize] <= job.last_row);
    // SAFETY: no other thread has this chunk.
    let mut outputs = unsafe { [own_part(job.rast, 1, chunk), own_part(job.rast_db, 1, chunk)] };
    outputs.iter_mut().for_each(|output| output.fill(glam::Vec4::ZERO));
    compiled(
        #[inline(always)]
        move || {
            let row = |index: u32| job.last_row.wrapping_sub(ids[index as usize]);
            let lookahead =
                Lookahead { indexer: job.indexer, values: (job.positions.as_ptr(), 1), row };
            let job = widened::rasterize::Forward::from(*job);
            for (number, (rows, _)) in chunks(&pixels).enumerate() {
                lookahead.fetch(&pixels[number * LANES..], LANES);
                let values = job.values(Words::from_rows(&rows));
                for (output, values) in outputs.iter_mut().zip(values) {
                    if !output.is_empty() {
                        for (pixel, values) in rows.iter().zip(values.map_each(canonical).to_rows())
                        {
                            output[pixel.index as usize % CHUNK] = values.into();
                        }
                    }
                }
            }
        },
    )
}

pub fn rasterize_backward(job: &Backward, chunk: usize, sink: &mut impl Sink) {
    let pixels = covered(job.images, job.rast, chunk);
    compiled(
        #[inline(always)]
        move || {
            let row = |index| decode(job.rast.load(index).w);
            let lookahead =
                Lookahead { indexer: job.indexer, values: (job.positions.as_ptr(), 1), row };
            let job = widened::rasterize::Backward::from(*job);
            for (number, (rows, len)) in chunks(&pixels).enumerate() {
                lookahead.fetch(&pixels[number * LANES..], LANES);
                let (has_terms, Some([a, b, c])) = job.terms(Words::from_rows(&rows)).split()
                else {
                    continue;
                };
                let lanes = (has_terms & Uint::LANE.below(len as u32)).ballot();
                let (corners, terms) =
                    ([a.0, b.0, c.0], [a.1.to_rows(), b.1.to_rows(), c.1.to_rows()]);
                for lane in set_bits(lanes).map(|lane| lane as usize % LANES) {
                    for corner in 0..3 {
                        sink.add(4 * corners[corner].lane(lane), terms[corner][lane]);
                    }
                }
            }
        },
    )
}

pub fn analyse(job: &Analyse, chunk: usize) {
    let (images, rast) = (job.scene.images, job.scene.rast.on_host());
    // SAFETY: no other thread has this chunk.
    let blends = unsafe { own_part(job.blends, 1, chunk) };
    blends.fill([0; 2]);
    for (side, step) in [1, images.width as usize].into_iter().enumerate() {
        let id = |index: usize| rast.get(index).map_or(0.0, |it| it.w);
        let mut pairs =
            select(images, chunk, |it| id(it.index as usize) != id(it.index as usize + step));
        let (blends, is_vertical) = (&mut *blends, side == 1);
        compiled(
            #[inline(always)]
            move || {
                // About half of the pairs are crossed, so those are listed again before the costlier search.
                let Scene { indexer, positions, rast, .. } = job.scene;
                let lookahead = Lookahead {
                    indexer,
                    values: (positions.as_ptr(), 1),
                    row: |index| decode(rast.load(index).w),
                };
                let (table, job, mut crossed) =
                    (job.topology.on_host(), widened::Analyse::from(*job), 0);
                let mut edges = vec![[0; 2]; pairs.len()];
                for first in (0..pairs.len()).step_by(LANES) {
                    if !is_vertical {
                        lookahead.fetch(&pairs[first..], LANES);
                    }
                    let (rows, len) = chunks(&pairs[first..]).next().expect("a pair is left");
                    let rows = rows.into_owned();
                    let pixel = widened::Pixel::from_rows(&rows);
                    let (is_crossed, Some(crossing)) =
                        job.scene.crossing(pixel, is_vertical).split()
                    else {
                        continue;
                    };
                    let [from, to] = [
                        crossing.ends[0] - pixel.image * indexer.stride,
                        crossing.ends[1] - pixel.image * indexer.stride,
                    ];
                    for (lane, &pair) in rows[..len].iter().enumerate() {
                        (pairs[crossed], edges[crossed]) = (pair, [from.lane(lane), to.lane(lane)]);
                        crossed += (is_crossed.ballot() >> lane & 1) as usize;
                    }
                }
                fetch_lists(&indexer, table, &mut edges[..crossed]);
                for (rows, _) in chunks(&pairs[..crossed]) {
                    for (pixel, blend) in
                        rows.iter().zip(job.blend(Words::from_rows(&rows), is_vertical).lanes())
                    {
                        blends[pixel.index as usize % CHUNK][side] = blend;
                    }
                }
            },
        );
    }
}
