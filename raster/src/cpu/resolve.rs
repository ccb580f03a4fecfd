//! All that one thread does for one bin: visibility, shading, blending and writing the images.

use std::cell::RefCell;

use glam::UVec2;
use lanepipe_device::cpu::dispatch;
use lanepipe_lanes::prefetch;
use lanepipe_raster_kernels::rules::{BIN, BIN_TILES, Key, Painter, Strip, TILE};
use lanepipe_raster_kernels::stages::resolve::Mesh;

use super::binning::{Sorted, Window};
use super::canvas::{Canvas, Canvases};
use super::colors::{BIN_PIXELS, Colors};
use super::layer::{Layer, for_each_covered_tile, pixels_of, tile_index};
use super::shade::{self, Request};
use crate::plan::Plan;
use crate::{BlendOrder, Outputs, Shader};

/// How far ahead the images are fetched, as they are written.
const ROWS_AHEAD: usize = 6;

/// What all bins of a strip share.
pub struct Scenery<'a, S> {
    pub plan: &'a Plan,
    pub painter: &'a Painter<'a, S>,
    pub mesh: Mesh<'a>,
    pub strip: Strip,
    pub opaque: Option<Sorted<'a>>,
    pub tested: Option<Sorted<'a>>,
    pub blended: Option<Sorted<'a>>,
    pub canvases: &'a Canvases<'a>,
}

thread_local! {
    static SCRATCH: RefCell<(Box<Layer>, Colors)> = RefCell::new((Layer::new().into(), Colors::new()));
}

impl<S: Shader> Scenery<'_, S> {
    /// # Safety
    /// No other thread draws the same bin.
    pub unsafe fn draw_bin(&self, bin: UVec2) {
        let bin = OwnBin { scenery: self, centres: Window::new(&self.strip.centres(), bin, 0) };
        let wants = |outputs| self.plan.wants(outputs);
        SCRATCH.with_borrow_mut(|(layer, colors)| {
            let is_painted = wants(Outputs::PICTURES) && !bin.fill_if_blank();
            if is_painted {
                bin.paint(layer, colors);
            }
            if wants(Outputs::ARRAYS) {
                if !is_painted || self.strip.samples.count > 1 {
                    bin.draw_solids(layer, bin.centres);
                }
                bin.draw_tested(layer, self.blended, bin.centres);
                bin.write_arrays(layer);
            }
        });
        if wants(Outputs::COUNTS) {
            bin.count_overdraw();
        }
    }
}

/// A bin whose pixels only this thread writes.
struct OwnBin<'s, 'a, S> {
    scenery: &'s Scenery<'a, S>,
    centres: Window,
}

impl<S: Shader> OwnBin<'_, '_, S> {
    fn draw_solids(&self, layer: &mut Layer, window: Window) {
        layer.draw_opaque(self.scenery.opaque, &self.scenery.strip, window);
        self.draw_tested(layer, self.scenery.tested, window);
    }

    fn draw_tested(&self, layer: &mut Layer, triangles: Option<Sorted>, window: Window) {
        let (offset, samples) =
            (window.origin - self.centres.origin, self.scenery.strip.samples.count);
        let (Some(triangles), mut found) = (triangles, Vec::new()) else { return };
        let Scenery { painter, strip, .. } = self.scenery;
        triangles.for_each(strip, window.bin, |triangle| {
            layer.fragments(triangle, window, &mut found);
            if !found.is_empty() && !shade::is_always_drawn(painter, triangle.id) {
                found.retain(|&(pixel, _)| {
                    painter.is_drawn(triangle.id, self.in_image(pixel), offset, samples)
                });
            }
            found.iter().for_each(|&(pixel, key)| layer.set(pixel, key));
        });
    }

    /// Fills the pictures, if the bin has nothing but an even background.
    fn fill_if_blank(&self) -> bool {
        let Scenery { strip, canvases, painter, opaque, tested, blended, .. } = self.scenery;
        let is_blank = [opaque, tested, blended]
            .into_iter()
            .flatten()
            .all(|it| it.is_empty(strip, self.centres.bin));
        let Some(sample) = shade::even_background(painter).filter(|_| is_blank) else {
            return false;
        };
        let mut sum = sample;
        (1..strip.samples.count).for_each(|_| sum.add(sample));
        let mean = sum.mean(strip.samples.count);
        let bytes = mean.to_srgba8();
        self.write(&canvases.color, |_| bytes);
        self.write(&canvases.linear, |_| mean);
        true
    }

    fn paint(&self, layer: &mut Layer, colors: &mut Colors) {
        let Scenery { strip, canvases, painter, .. } = self.scenery;
        let samples = strip.samples.count;
        for sample in 0..samples {
            let window = Window::new(strip, self.centres.bin, sample);
            self.draw_solids(layer, window);
            colors.shade_solids(
                painter,
                layer,
                self.in_image(UVec2::ZERO),
                window.size,
                sample == 0,
            );
            self.request_blended(layer, window, colors);
            colors.finish_sample(painter, sample, samples);
        }

        for y in 0..self.centres.size.y {
            let sums =
                &colors.sums(samples)[index(UVec2::new(0, y))..][..self.centres.size.x as usize];
            // SAFETY: they are of two images, and only one row of each is held at a time.
            let (bytes, linear) =
                unsafe { (self.row(&canvases.color, y), self.row(&canvases.linear, y)) };
            shade::encode(sums, samples, bytes);
            linear.iter_mut().zip(sums).for_each(|(color, sum)| *color = sum.mean(samples));
        }
    }

    /// The fragments to blend, in their order.
    fn request_blended(&self, layer: &Layer, window: Window, colors: &mut Colors) {
        let Scenery { plan, painter, blended, strip, .. } = self.scenery;
        let mut blend = |pixel, key: Key| {
            let place = index(pixel) as u32;
            colors
                .blend(painter, Request { triangle: key.id(), pixel: self.in_image(pixel), place });
        };
        let (Some(triangles), mut found, mut to_sort) = (blended, Vec::new(), Vec::new()) else {
            return;
        };
        triangles.for_each(strip, window.bin, |triangle| {
            layer.fragments(triangle, window, &mut found);
            match plan.options.blend {
                BlendOrder::Submitted => found.iter().for_each(|&(pixel, key)| blend(pixel, key)),
                BlendOrder::Sorted => to_sort.extend_from_slice(&found),
            }
        });
        to_sort.sort_unstable_by_key(|&(_, key)| key);
        to_sort.into_iter().for_each(|(pixel, key)| blend(pixel, key));
    }

    fn write_arrays(&self, layer: &Layer) {
        let Scenery { plan, mesh, canvases, .. } = self.scenery;
        dispatch(
            #[inline(always)]
            || {
                // The loop is vectorized only with a copy, which no store can reach.
                let projection = plan.projection;
                for y in 0..self.centres.size.y {
                    // SAFETY: they are of two images, and only one row of each is held at a time.
                    let (ids, distances) =
                        unsafe { (self.row(&canvases.ids, y), self.row(&canvases.depth, y)) };
                    let row = layer.row(y);
                    // A bin's rows are too short and too far apart for the processor to foresee.
                    let ahead = ROWS_AHEAD * self.scenery.strip.size.x as usize;
                    for x in (ahead..=ahead + BIN as usize).step_by(16) {
                        prefetch(ids.as_ptr().wrapping_add(x));
                        prefetch(distances.as_ptr().wrapping_add(x));
                    }
                    ids.iter_mut().zip(&row.ids).for_each(|(id, visible)| *id = *visible);
                    for (distance, &depth) in distances.iter_mut().zip(&row.depths) {
                        *distance =
                            if depth < 0 { f32::INFINITY } else { projection.distance(depth) };
                    }
                }
            },
        );
        self.write(&canvases.barycentrics, |pixel| {
            mesh.barycentrics(layer.key(pixel).id(), self.in_image(pixel))
        });
    }

    fn count_overdraw(&self) {
        let Scenery { strip, opaque, tested, blended, canvases, .. } = self.scenery;
        let (mut overdraw, mut tile_load) =
            ([0; BIN_PIXELS], [0; (BIN_TILES * BIN_TILES) as usize]);
        for triangles in [opaque, tested, blended].into_iter().flatten() {
            triangles.for_each(strip, self.centres.bin, |triangle| {
                for_each_covered_tile(triangle, self.centres, |corner, mask| {
                    tile_load[tile_index(corner / TILE)] += 1;
                    pixels_of(corner, mask).for_each(|pixel| overdraw[index(pixel)] += 1);
                });
            });
        }
        self.write(&canvases.overdraw, |pixel| overdraw[index(pixel)]);
        self.write(&canvases.tile_load, |pixel| tile_load[tile_index(pixel / TILE)]);
    }

    #[inline(always)]
    fn write<T>(&self, canvas: &Canvas<T>, value: impl Fn(UVec2) -> T) {
        for y in 0..self.centres.size.y {
            // SAFETY: only one row is held at a time.
            for (x, pixel) in unsafe { self.row(canvas, y) }.iter_mut().enumerate() {
                *pixel = value(UVec2::new(x as u32, y));
            }
        }
    }

    /// # Safety
    /// This thread does not hold the row already.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    unsafe fn row<'c, T>(&self, canvas: &'c Canvas<T>, y: u32) -> &'c mut [T] {
        let first = self.scenery.strip.image_index(self.centres.bin * BIN + UVec2::new(0, y));
        // SAFETY: the span lies in this bin, which no other thread writes.
        unsafe { canvas.span(first, self.centres.size.x) }
    }

    #[inline(always)]
    fn in_image(&self, pixel: UVec2) -> UVec2 {
        self.scenery.strip.in_image(self.centres.bin * BIN + pixel)
    }
}

#[inline(always)]
fn index(pixel: UVec2) -> usize {
    (pixel.y * BIN + pixel.x) as usize
}
