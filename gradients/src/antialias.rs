//! The last operation: smooth silhouettes, and with them the gradients of visibility.

use glam::Vec4;
use lanepipe_device::{Array, ArrayMut, Result, profile};
use lanepipe_gradients_kernels::antialias::{
    Analyse, Mix, MoveEdges, Scene, antialias_analyse, antialias_backward, antialias_forward,
    antialias_positions,
};
use lanepipe_gradients_kernels::topology::{self, Build, END, from_corner, head, topology_build};

use crate::call::{Call, require_fit};
use crate::cpu::passes;
use crate::{Context, Images, Mesh, cpu};

/// The length of the table that [`build_topology`] fills for this many triangles.
pub fn topology_len(triangles: usize) -> usize {
    topology::table_len(triangles)
}

/// Records which triangles share an edge. The table holds for as long as the indices do. Its words may
/// differ from run to run, but no result does.
pub fn build_topology<'a>(
    context: &mut Context,
    triangles: Array<'a, [u32; 3]>,
    mut topology: ArrayMut<'a, u32>,
) -> Result<()> {
    let (mut call, count) =
        (Call::new(context, Images { count: 0, height: 0, width: 0 })?, triangles.len());
    let view = call.triangles(triangles)?;
    require_fit("topology", topology_len(count))?;
    topology.check("topology", context.device(), topology_len(count))?;
    profile::stage("topology");
    let Some(gpu) = context.device().gpu() else {
        // One thread with no atomics is faster than several with them.
        let table = topology.on_host();
        table[3 * count..].fill(END);
        for row in 0..view.len() {
            for k in 0..3 {
                let [_, a, b] = from_corner(view.load(row), k);
                let head = head(a, b, view.len()) as usize;
                table[(3 * row + k) as usize] = std::mem::replace(&mut table[head], 3 * row + k);
            }
        }
        return Ok(());
    };
    let mut spare = gpu.alloc(0)?;
    let table = topology.staged(&mut spare)?;
    table.fill_bytes(END as u8)?;
    context.gather(topology_build(), Build { triangles: view, table: table.view_mut() })?;
    topology.fetch(&spare)?;
    call.finish()
}

/// Blends each pair of adjacent pixels that a silhouette edge passes between.
#[derive(Clone, Copy, Debug)]
pub struct Antialias<'a> {
    /// The shape of `color` and `rast`.
    pub images: Images,
    /// The channels of each pixel.
    pub color: Array<'a, f32>,
    /// How many numbers a pixel has.
    pub channels: u32,
    /// From [`Rasterize`](crate::Rasterize).
    pub rast: Array<'a, Vec4>,
    /// What was rasterized.
    pub mesh: Mesh<'a>,
}

impl<'a> Antialias<'a> {
    /// `out` is like `color`. `blends` gets an entry for each pixel, which `backward` needs.
    pub fn forward(
        &self,
        context: &mut Context,
        topology: Array<'a, u32>,
        out: ArrayMut<'a, f32>,
        blends: ArrayMut<'a, [u32; 2]>,
    ) -> Result<()> {
        let (Self { images, channels, .. }, (mut call, scene, len)) = (*self, self.begin(context)?);
        let topology = call.input("topology", topology, topology_len(self.mesh.triangles.len()))?;
        let (from, to) = (call.input("color", self.color, len)?, call.output("out", out, len)?);
        let blends = call.output("blends", blends, images.pixels())?;
        profile::stage("antialias");
        context.gather_by(
            antialias_analyse(),
            Analyse { scene, topology, blends },
            passes::analyse,
        )?;
        // SAFETY: the pass above has written them, and this one does not.
        let blends = unsafe { blends.assume_read_only() };
        context.gather_by(
            antialias_forward(),
            Mix { images, channels, blends, from, to },
            passes::mix,
        )?;
        call.finish()
    }

    /// The gradients of the colours, and of the `x`, `y` and `w` of the silhouettes' vertices.
    pub fn backward(
        &self,
        context: &mut Context,
        blends: Array<'a, [u32; 2]>,
        d_out: Array<'a, f32>,
        d_color: ArrayMut<'a, f32>,
        d_positions: ArrayMut<'a, Vec4>,
    ) -> Result<()> {
        let (Self { images, channels, .. }, (mut call, scene, len)) = (*self, self.begin(context)?);
        let blends = call.input("blends", blends, images.pixels())?;
        let (color, d_out) =
            (call.input("color", self.color, len)?, call.input("d_out", d_out, len)?);
        let d_color = call.wanted("d_color", d_color, len)?;
        let d_positions =
            call.wanted("d_positions", d_positions, self.mesh.positions.len())?.parts();
        profile::stage("antialias backward");
        if !d_color.is_empty() {
            context.gather_by(
                antialias_backward(),
                Mix { images, channels, blends, from: d_out, to: d_color },
                passes::mix,
            )?;
        }
        context.scatter(
            antialias_positions(),
            MoveEdges { scene, channels, blends, color, d_out },
            cpu::scatter_each,
            &[d_positions],
        )?;
        call.finish()
    }

    /// Also gives the length of `color`.
    fn begin(&self, context: &Context) -> Result<(Call<'a>, Scene<'a>, usize)> {
        let (images, mut call) = (self.images, Call::new(context, self.images)?);
        let (positions, indexer) = self.mesh.views(&mut call, images)?;
        let rast = call.input("rast", self.rast, images.pixels())?;
        Ok((
            call,
            Scene { images, indexer, positions, rast },
            images.pixels() * self.channels as usize,
        ))
    }
}
