//! The second operation: vertex attributes at each pixel.

use glam::Vec4;
use lanepipe_device::{Array, ArrayMut, Result, profile};
use lanepipe_gradients_kernels::interpolate::{
    Backward, Forward, Inputs, interpolate_attributes, interpolate_backward, interpolate_forward,
};

use crate::call::{Call, require, require_fit};
use crate::cpu::interpolate as on_cpu;
use crate::{Context, Images};

/// Weighs the attributes of each pixel's three corners. It gives zeros where there is no triangle.
#[derive(Clone, Copy, Debug)]
pub struct Interpolate<'a> {
    /// The shape of `rast`.
    pub images: Images,
    /// The channels of each vertex, once for all images or once for each.
    pub attributes: Array<'a, f32>,
    /// How many vertices one image has.
    pub vertices: u32,
    /// How many numbers a vertex has.
    pub channels: u32,
    /// Row for row those that were rasterized. They may name other vertices.
    pub triangles: Array<'a, [u32; 3]>,
    /// From [`Rasterize`](crate::Rasterize).
    pub rast: Array<'a, Vec4>,
    /// From there too. Only `out_da` needs it.
    pub rast_db: Array<'a, Vec4>,
}

impl<'a> Interpolate<'a> {
    /// `out` gets each pixel's channels. `out_da` gets two numbers for each of those: its change to the
    /// next column, and to the next row.
    pub fn forward(
        &self,
        context: &mut Context,
        out: ArrayMut<'a, f32>,
        out_da: ArrayMut<'a, f32>,
    ) -> Result<()> {
        let (mut call, inputs, len) = self.begin(context)?;
        let (out, out_da) =
            (call.wanted("out", out, len)?, call.wanted("out_da", out_da, 2 * len)?);
        require(out_da.is_empty() || !inputs.rast_db.is_empty(), || {
            "`out_da` needs `rast_db`".into()
        })?;
        profile::stage("interpolate");
        context.gather_by(
            interpolate_forward(),
            Forward { inputs, out, out_da },
            on_cpu::forward,
        )?;
        call.finish()
    }

    /// The gradients of the attributes, of `u` and `v`, and of `rast_db`.
    pub fn backward(
        &self,
        context: &mut Context,
        [d_out, d_out_da]: [Array<'a, f32>; 2],
        d_attributes: ArrayMut<'a, f32>,
        [d_rast, d_rast_db]: [ArrayMut<'a, Vec4>; 2],
    ) -> Result<()> {
        let (mut call, inputs, len) = self.begin(context)?;
        let job = Backward {
            inputs,
            d_out: call.optional("d_out", d_out, len)?,
            d_out_da: call.optional("d_out_da", d_out_da, 2 * len)?,
            d_rast: call.wanted("d_rast", d_rast, self.images.pixels())?,
            d_rast_db: call.wanted("d_rast_db", d_rast_db, self.images.pixels())?,
        };
        let d_attributes = call.wanted("d_attributes", d_attributes, self.attributes.len())?;
        profile::stage("interpolate backward");
        // The cpu's scatter does the gather's work too, while it has each triangle at hand.
        let is_fused = context.device().gpu().is_none() && !d_attributes.is_empty();
        if !(is_fused || job.d_rast.is_empty() && job.d_rast_db.is_empty()) {
            context.gather_by(interpolate_backward(), job, |job, chunk| {
                on_cpu::backward(job, chunk, None)
            })?;
        }
        context.scatter(
            interpolate_attributes(),
            job,
            |job, chunk, lists| on_cpu::backward(job, chunk, Some(lists)),
            &[d_attributes],
        )?;
        call.finish()
    }

    /// Also gives the length of `out`.
    fn begin(&self, context: &Context) -> Result<(Call<'a>, Inputs<'a>, usize)> {
        let Self { images, channels, .. } = *self;
        let mut call = Call::new(context, images)?;
        let (attributes, indexer) = call.per_vertex(
            ("attributes", self.attributes, channels),
            (self.vertices, self.triangles),
            images,
        )?;
        let rast = call.input("rast", self.rast, images.pixels())?;
        let rast_db = call.optional("rast_db", self.rast_db, images.pixels())?;
        let len = images.pixels() * channels as usize;
        require_fit("out", len)?;
        Ok((call, Inputs { images, channels, indexer, attributes, rast, rast_db }, len))
    }
}
