//! Interpolation, for the covered pixels of one chunk. With no derivatives, four channels go at once.

use glam::{Vec2, Vec4};
use lanepipe_gradients_kernels::interpolate::{Backward, Forward, Inputs};
use lanepipe_gradients_kernels::mesh::decode;
use lanepipe_gradients_kernels::pixels::{Gather, Pixel};
use lanepipe_gradients_kernels::sum::{Scatter, Sink};
use lanepipe_intrinsics::float::canonical;
use lanepipe_lanes::dispatch;

use super::ahead::Lookahead;
use super::{CHUNK, Lists, covered, own_part};

pub fn forward(job: &Forward, chunk: usize) {
    let (channels, attributes) = (job.inputs.channels, job.inputs.attributes.on_host());
    // SAFETY: no other thread has this chunk, and the job stores to it only if the slices are done with.
    let (out, out_da) =
        unsafe { (own_part(job.out, channels, chunk), own_part(job.out_da, 2 * channels, chunk)) };
    out.fill(0.0);
    out_da.fill(0.0);
    if out.is_empty() || !out_da.is_empty() {
        return each_covered(
            &job.inputs,
            chunk,
            #[inline(always)]
            |pixel| job.gather(pixel),
        );
    }
    each_group(
        &job.inputs,
        chunk,
        #[inline(always)]
        move |group| {
            let [a, b, c] = group.at_corners(attributes);
            let values = (group.weights[0] * a + group.weights[1] * b + group.weights[2] * c)
                .to_array()
                .map(canonical);
            let out = &mut out[group.place - chunk * CHUNK * channels as usize..][..group.len];
            for channel in (0..4).filter(|&channel| channel < group.len) {
                out[channel] = values[channel];
            }
        },
    );
}

/// The gradients of `rast` and `rast_db`, and the terms of the attributes' if there are `lists` for those.
pub fn backward(job: &Backward, chunk: usize, mut lists: Option<&mut Lists>) {
    let (attributes, d_out) = (job.inputs.attributes.on_host(), job.d_out.on_host());
    // SAFETY: as in `forward`.
    let (d_rast, d_rast_db) =
        unsafe { (own_part(job.d_rast, 1, chunk), own_part(job.d_rast_db, 1, chunk)) };
    d_rast.fill(Vec4::ZERO);
    d_rast_db.fill(Vec4::ZERO);
    if d_out.is_empty()
        || !(job.d_out_da.is_empty() && job.inputs.rast_db.is_empty() && d_rast_db.is_empty())
    {
        return each_covered(
            &job.inputs,
            chunk,
            #[inline(always)]
            |pixel| {
                if !(job.d_rast.is_empty() && job.d_rast_db.is_empty()) {
                    job.gather(pixel);
                }
                if let Some(lists) = &mut lists {
                    job.scatter(pixel, *lists);
                }
            },
        );
    }
    each_group(
        &job.inputs,
        chunk,
        #[inline(always)]
        move |group| {
            let incoming = group.load(d_out, group.place);
            if let Some(sum) = d_rast.get_mut(group.pixel % CHUNK) {
                let [a, b, c] = group.at_corners(attributes);
                let (by_u, by_v) = (incoming * (a - c), incoming * (b - c));
                let d_uv = (0..4).fold(Vec2::new(sum.x, sum.y), |sum, channel| {
                    sum + Vec2::new(by_u[channel], by_v[channel])
                });
                *sum = Vec4::new(canonical(d_uv.x), canonical(d_uv.y), 0.0, 0.0);
            }
            if let Some(lists) = &mut lists {
                for (first, weight) in group.firsts.into_iter().zip(group.weights) {
                    lists.add(first as u32, group.masked(incoming * weight).into());
                }
            }
        },
    );
}

/// Up to four channels of a pixel.
struct Group {
    pixel: usize,
    /// The place of the first, in an image and at each corner.
    place: usize,
    firsts: [usize; 3],
    len: usize,
    weights: [f32; 3],
}

impl Group {
    /// With zeros after its last channel.
    #[inline(always)]
    fn masked(&self, values: Vec4) -> Vec4 {
        let is_real = Vec4::new(0.0, 1.0, 2.0, 3.0).cmplt(Vec4::splat(self.len as u8 as f32));
        Vec4::select(is_real, values, Vec4::ZERO)
    }

    #[inline(always)]
    fn load(&self, values: &[f32], first: usize) -> Vec4 {
        #[cold]
        fn padded(rest: &[f32]) -> [f32; 4] {
            std::array::from_fn(|it| rest.get(it).copied().unwrap_or(0.0))
        }
        let rest = &values[first..];
        self.masked(
            rest.first_chunk().map_or_else(|| Vec4::from(padded(rest)), |&four| four.into()),
        )
    }

    #[inline(always)]
    fn at_corners(&self, attributes: &[f32]) -> [Vec4; 3] {
        let [a, b, c] = self.firsts;
        [self.load(attributes, a), self.load(attributes, b), self.load(attributes, c)]
    }
}

#[inline(always)]
fn each_group(inputs: &Inputs, chunk: usize, mut visit: impl FnMut(&Group)) {
    let (Inputs { indexer, rast, .. }, channels) = (*inputs, inputs.channels as usize);
    each_covered(
        inputs,
        chunk,
        #[inline(always)]
        move |pixel| {
            let [u, v, _, id] = rast.load(pixel.index).into();
            let (Some(corners), pixel) =
                (indexer.corners(pixel.image, decode(id)), pixel.index as usize)
            else {
                return;
            };
            for first in (0..channels.div_ceil(4)).map(|group| 4 * group) {
                visit(&Group {
                    pixel,
                    place: pixel * channels + first,
                    firsts: corners.map(|corner| corner as usize * channels + first),
                    len: (channels - first).min(4),
                    weights: [u, v, 1.0 - u - v],
                });
            }
        },
    );
}

#[inline(always)]
fn each_covered(inputs: &Inputs, chunk: usize, mut visit: impl FnMut(Pixel)) {
    let Inputs { images, indexer, attributes, channels, rast, .. } = *inputs;
    let pixels = covered(images, rast, chunk);
    let lookahead = Lookahead {
        indexer,
        values: (attributes.as_ptr(), channels),
        row: move |index| decode(rast.load(index).w),
    };
    dispatch(
        #[inline(always)]
        move || {
            for place in 0..pixels.len() {
                lookahead.fetch(&pixels[place..], 1);
                visit(pixels[place]);
            }
        },
    )
}
