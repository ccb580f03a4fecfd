//! All that one thread does for one bin: visibility, shading, blending and writing the images.

use std::cell::RefCell;

use glam::UVec2;
use lanepipe_device::cpu::dispatch;
use lanepipe_raster_kernels::rules::{BIN, BIN_TILES, Key, Painter, Premultiplied, Strip, TILE};
use lanepipe_raster_kernels::stages::resolve::Mesh;

use super::binning::{Sorted, Window};
use super::canvas::{Canvas, Canvases};
use super::layer::{Layer, for_each_covered_tile, for_each_fragment, pixels_of, tile_index};
use crate::plan::Plan;
use crate::{BlendOrder, Outputs, Shader};

const BIN_PIXELS: usize = (BIN * BIN) as usize;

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

#[derive(Clone, Copy, Default)]
struct Pixel {
    /// The last opaque triangle shaded here, and its colour.
    shaded: Option<u32>,
    solid: Premultiplied,
    sample: Premultiplied,
    sum: Premultiplied,
}

thread_local! {
    static SCRATCH: RefCell<(Box<Layer>, Vec<Pixel>)> = RefCell::new((Layer::new().into(), Vec::new()));
}

impl<S: Shader> Scenery<'_, S> {
    /// # Safety
    /// No other thread draws the same bin.
    pub unsafe fn draw_bin(&self, bin: UVec2) {
        let bin = OwnBin { scenery: self, centres: Window::new(&self.strip.centres(), bin, 0) };
        let wants = |outputs| self.plan.wants(outputs);
        SCRATCH.with_borrow_mut(|(layer, pixels)| {
            if wants(Outputs::PICTURES) {
                bin.paint(layer, pixels);
            }
            if wants(Outputs::ARRAYS) {
                if !wants(Outputs::PICTURES) || self.strip.samples.count > 1 {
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
        self.for_each_fragment(triangles, window, &mut |pixel, key| {
            if key > layer.key(pixel)
                && self.scenery.painter.is_drawn(key.id(), self.in_image(pixel), offset, samples)
            {
                layer.set(pixel, key);
            }
        });
    }

    fn paint(&self, layer: &mut Layer, pixels: &mut Vec<Pixel>) {
        let Scenery { strip, canvases, .. } = self.scenery;
        pixels.clear();
        pixels.resize(BIN_PIXELS, Pixel::default());
        for sample in 0..strip.samples.count {
            let window = Window::new(strip, self.centres.bin, sample);
            self.draw_solids(layer, window);
            self.shade(layer, pixels);
            self.blend(layer, window, pixels);
            pixels.iter_mut().for_each(|pixel| pixel.sum.add(pixel.sample));
        }
        let mean = |pixel| pixels[index(pixel)].sum.mean(strip.samples.count);
        dispatch(
            #[inline(always)]
            || {
                self.write(
                    &canvases.color,
                    #[inline(always)]
                    |pixel| mean(pixel).to_srgba8(),
                );
            },
        );
        self.write(&canvases.linear, mean);
    }

    fn blend(&self, layer: &Layer, window: Window, pixels: &mut [Pixel]) {
        let Scenery { plan, painter, blended, .. } = self.scenery;
        let mut blend = |pixel, key: Key| {
            let sample = &mut pixels[index(pixel)].sample;
            *sample = sample.under(painter.color(key.id(), self.in_image(pixel)));
        };
        let mut to_sort = Vec::new();
        self.for_each_fragment(*blended, window, &mut |pixel, key| match plan.options.blend {
            _ if key <= layer.key(pixel) => {}
            BlendOrder::Submitted => blend(pixel, key),
            BlendOrder::Sorted => to_sort.push((pixel, key)),
        });
        to_sort.sort_unstable_by_key(|&(_, key)| key);
        to_sort.into_iter().for_each(|(pixel, key)| blend(pixel, key));
    }

    #[inline(never)]
    fn shade(&self, layer: &Layer, pixels: &mut [Pixel]) {
        dispatch(
            #[inline(always)]
            || {
                for y in 0..self.centres.size.y {
                    for at in (0..self.centres.size.x).map(|x| UVec2::new(x, y)) {
                        let (pixel, triangle) = (&mut pixels[index(at)], layer.key(at).id());
                        if pixel.shaded != Some(triangle) {
                            pixel.shaded = Some(triangle);
                            pixel.solid =
                                self.scenery.painter.solid_color(triangle, self.in_image(at));
                        }
                        pixel.sample = pixel.solid;
                    }
                }
            },
        );
    }

    fn write_arrays(&self, layer: &Layer) {
        let Scenery { plan, mesh, canvases, .. } = self.scenery;
        let projection = plan.projection;
        dispatch(
            #[inline(always)]
            || {
                for y in 0..self.centres.size.y {
                    // SAFETY: they are of two images, and only one row of each is held at a time.
                    let (ids, distances) =
                        unsafe { (self.row(&canvases.ids, y), self.row(&canvases.depth, y)) };
                    let row = layer.row(y);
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

    fn for_each_fragment(
        &self,
        triangles: Option<Sorted>,
        window: Window,
        visit: &mut dyn FnMut(UVec2, Key),
    ) {
        let Some(triangles) = triangles else { return };
        for_each_fragment(triangles, &self.scenery.strip, window, visit);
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
