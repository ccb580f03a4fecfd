//! The first operation: what each pixel sees.

use glam::{UVec2, Vec4};
use lanepipe_device::{Array, ArrayMut, Result, profile};
use lanepipe_gradients_kernels::mesh::Indexer;
use lanepipe_gradients_kernels::rasterize::{
    Backward, Forward, rasterize_forward, rasterize_positions,
};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_intrinsics::memory::View;
use lanepipe_raster::clip_space::ClipView;

use crate::call::{Call, require};
use crate::context::Engine;
use crate::{Context, Images, cpu, none};

/// The rasterizer's limit.
const MAX_SIDE: u32 = 16384;

/// Triangles in OpenGL's clip space: `x / w`, `y / w` and `z / w` are visible from -1 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Mesh<'a> {
    /// The vertices, once for all images or once for each.
    pub positions: Array<'a, Vec4>,
    /// How many vertices one image has.
    pub vertices: u32,
    /// A triangle that names a missing vertex is not drawn.
    pub triangles: Array<'a, [u32; 3]>,
}

impl<'a> Mesh<'a> {
    pub(crate) fn views(
        &self,
        call: &mut Call<'a>,
        images: Images,
    ) -> Result<(ReadOnly<'a, Vec4>, Indexer<'a>)> {
        call.per_vertex(("positions", self.positions, 1), (self.vertices, self.triangles), images)
    }
}

/// Finds the nearest triangle at each pixel's centre. Of equal depths the later one is visible.
#[derive(Clone, Copy, Debug)]
pub struct Rasterize<'a> {
    /// Their sides are at most 16384.
    pub images: Images,
    /// What is drawn.
    pub mesh: Mesh<'a>,
    /// Each image's first triangle and their number. With none, every image shows all triangles.
    pub ranges: &'a [[u32; 2]],
}

impl<'a> Rasterize<'a> {
    /// `rast` gets `(u, v, z / w, id)`: the weights of the first and second corner, and the triangle's
    /// place plus one. `rast_db` gets the changes of `u`, and then of `v`, to the next column and to
    /// the next row. Both are zero at an empty pixel.
    pub fn forward(
        &self,
        context: &mut Context,
        rast: ArrayMut<'a, Vec4>,
        rast_db: ArrayMut<'a, Vec4>,
    ) -> Result<()> {
        self.peel(context, none(), none(), rast, rast_db)
    }

    /// Depth peeling: like [`forward`](Self::forward), for what lies strictly behind the layer that
    /// gave `last` as its `depths`. The first layer has no `last`. Depths have one number for each pixel.
    pub fn peel(
        &self,
        context: &mut Context,
        last: Array<'a, f32>,
        depths: ArrayMut<'a, f32>,
        rast: ArrayMut<'a, Vec4>,
        rast_db: ArrayMut<'a, Vec4>,
    ) -> Result<()> {
        let (images, pixels) = (self.images, self.images.pixels());
        self.check()?;
        let mut call = Call::new(context, images)?;
        let (positions, indexer) = self.mesh.views(&mut call, images)?;
        let (last, depths) =
            (call.optional("last", last, pixels)?, call.wanted("depths", depths, pixels)?);
        let (rast, rast_db) =
            (call.wanted("rast", rast, pixels)?, call.wanted("rast_db", rast_db, pixels)?);
        let ids = match &mut context.engine {
            Engine::Cpu(engine) => cpu::grow(&mut engine.ids, pixels)
                .map(|()| View::from_mut_slice(&mut engine.ids))?,
            Engine::Gpu(engine) => engine.ids.resize(pixels).map(|()| engine.ids.view_mut())?,
        };
        // SAFETY: nothing below touches the engine.
        let ids = unsafe { ids.unbound() };

        let (all, each) = ([0, indexer.triangles.len()], images.width * images.height);
        let range = |image: u32| self.ranges.get(image as usize).copied().unwrap_or(all);
        let view = |image: u32| ClipView {
            size: UVec2::new(images.width, images.height),
            positions: positions.slice(image * indexer.stride, indexer.vertices),
            triangles: indexer.triangles.slice(range(image)[0], range(image)[1]),
            last: part(last, image * each, each),
            ids: part(ids, image * each, each),
            distances: part(depths, image * each, each),
        };
        context.rasterizer.draw(&Vec::from_iter((0..images.count).map(view)))?;

        profile::stage("barycentrics");
        // Images that show the same triangles share a launch.
        let together = if self.ranges.is_empty() { images.count.max(1) } else { 1 };
        for image in (0..images.count).step_by(together as usize) {
            let ([first_row, rows], first, len) = (range(image), image * each, together * each);
            let job = Forward {
                images: Images { count: together, ..images },
                indexer,
                positions: positions
                    .slice(image * indexer.stride, positions.len() - image * indexer.stride),
                // SAFETY: the rasterizer has written them, and this pass does not.
                ids: unsafe { part(ids, first, len).assume_read_only() },
                last_row: (first_row + rows).saturating_sub(1),
                rast: part(rast, first, len),
                rast_db: part(rast_db, first, len),
            };
            context.gather_by(rasterize_forward(), job, cpu::passes::rasterize)?;
        }
        call.finish()
    }

    /// The gradient of the positions, from those of `u`, `v` and `rast_db`. Their `z` gets zero: depth,
    /// ids and coverage pass no gradient.
    pub fn backward(
        &self,
        context: &mut Context,
        rast: Array<'a, Vec4>,
        [d_rast, d_rast_db]: [Array<'a, Vec4>; 2],
        d_positions: ArrayMut<'a, Vec4>,
    ) -> Result<()> {
        let (images, pixels) = (self.images, self.images.pixels());
        let mut call = Call::new(context, images)?;
        let (positions, indexer) = self.mesh.views(&mut call, images)?;
        let job = Backward {
            images,
            indexer,
            positions,
            rast: call.input("rast", rast, pixels)?,
            d_rast: call.optional("d_rast", d_rast, pixels)?,
            d_rast_db: call.optional("d_rast_db", d_rast_db, pixels)?,
        };
        let d_positions =
            call.wanted("d_positions", d_positions, positions.len() as usize)?.parts();
        profile::stage("rasterize backward");
        context.scatter(
            rasterize_positions(),
            job,
            cpu::passes::rasterize_backward,
            &[d_positions],
        )?;
        call.finish()
    }

    fn check(&self) -> Result<()> {
        let (Images { count, height, width }, triangles) = (self.images, self.mesh.triangles.len());
        require([height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)), || {
            format!("an image's sides are from 1 to {MAX_SIDE}, not {height} and {width}")
        })?;
        require(self.ranges.is_empty() || self.ranges.len() == count as usize, || {
            format!("`ranges` has {} rows, but there are {count} images", self.ranges.len())
        })?;
        self.ranges.iter().try_for_each(|&[first, rows]| {
            require(first as usize + rows as usize <= triangles, || {
                format!(
                    "`ranges` asks for {rows} triangles from {first} on, but there are {triangles}"
                )
            })
        })
    }
}

fn part<T: bytemuck::Pod, P>(view: View<T, P>, first: u32, len: u32) -> View<T, P> {
    if view.is_empty() { view } else { view.slice(first, len) }
}
