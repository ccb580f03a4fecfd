//! The colours of a bin's pixels, sample by sample. Work for the shader is gathered into batches.

use glam::UVec2;
use lanepipe_raster_kernels::rules::{BIN, NO_TRIANGLE, Painter, Premultiplied};
use lanepipe_shading::Rgba;

use super::layer::Layer;
use super::shade::{self, Request};
use crate::Shader;

pub const BIN_PIXELS: usize = (BIN * BIN) as usize;
/// The blended fragments that are shaded in one call.
const BLENDED_TOGETHER: usize = 512;

pub struct Colors {
    /// The last opaque triangle that was shaded at each pixel, and its colour. Samples share those.
    shaded: Vec<u32>,
    solids: Vec<Premultiplied>,
    /// The sample in hand, once something is blended over its solid colours. Else it is empty.
    blended: Vec<Premultiplied>,
    sums: Vec<Premultiplied>,
    requests: Vec<Request>,
    misses: Vec<Request>,
    answers: Vec<Rgba>,
}

impl Colors {
    pub fn new() -> Self {
        let image = || vec![Premultiplied::default(); BIN_PIXELS];
        Self {
            shaded: vec![NO_TRIANGLE; BIN_PIXELS],
            solids: image(),
            blended: Vec::new(),
            sums: image(),
            requests: Vec::new(),
            misses: Vec::new(),
            answers: vec![Rgba::default(); BIN_PIXELS],
        }
    }

    /// Begins a sample with what `layer` shows. The bin has `size` pixels, from `corner` of the image on.
    pub fn shade_solids<S: Shader>(
        &mut self,
        painter: &Painter<S>,
        layer: &Layer,
        corner: UVec2,
        size: UVec2,
        is_first: bool,
    ) {
        let even = shade::even_background(painter);
        // A shader that panicked may have left some.
        self.requests.clear();
        self.misses.clear();
        self.blended.clear();
        for y in 0..size.y {
            let first = (y * BIN) as usize;
            let (ids, shaded) = (
                &layer.row(y).ids[..size.x as usize],
                &mut self.shaded[first..][..size.x as usize],
            );
            let solids = &mut self.solids[first..][..size.x as usize];
            let is_empty = ids.iter().fold(NO_TRIANGLE, |all, id| all & id) == NO_TRIANGLE;
            let request = |x: usize| Request {
                triangle: ids[x],
                pixel: corner + UVec2::new(x as u32, y),
                place: (first + x) as u32,
            };
            if let Some(color) = even.filter(|_| is_empty) {
                solids.fill(color);
            } else if is_first && ids.iter().fold(true, |all, &id| all & (id != NO_TRIANGLE)) {
                self.requests.extend((0..ids.len()).map(request));
            } else {
                for x in (0..ids.len()).filter(|&x| is_first || ids[x] != shaded[x]) {
                    match (ids[x], even) {
                        (NO_TRIANGLE, Some(color)) => solids[x] = color,
                        (NO_TRIANGLE, None) => self.misses.push(request(x)),
                        _ => self.requests.push(request(x)),
                    }
                }
            }
            shaded.copy_from_slice(ids);
        }

        let colors = &mut self.answers[..self.requests.len()];
        shade::colors(painter, &self.requests, colors);
        for (request, &color) in self.requests.drain(..).zip(&*colors) {
            self.solids[request.place as usize] = Premultiplied::opaque(color);
        }
        let colors = bytemuck::cast_slice_mut(&mut self.answers[..self.misses.len()]);
        shade::backgrounds(painter, &self.misses, colors);
        for (request, &color) in self.misses.drain(..).zip(&*colors) {
            self.solids[request.place as usize] = color;
        }
    }

    /// Lays a fragment over the sample, by the time that is finished.
    #[inline]
    pub fn blend<S: Shader>(&mut self, painter: &Painter<S>, request: Request) {
        self.requests.push(request);
        if self.requests.len() == BLENDED_TOGETHER {
            self.flush(painter);
        }
    }

    fn flush<S: Shader>(&mut self, painter: &Painter<S>) {
        if self.blended.is_empty() {
            self.blended.extend_from_slice(&self.solids);
        }
        let colors = &mut self.answers[..self.requests.len()];
        shade::colors(painter, &self.requests, colors);
        for (request, &color) in self.requests.drain(..).zip(&*colors) {
            let sample = &mut self.blended[request.place as usize];
            *sample = sample.under(color);
        }
    }

    /// Ends sample number `sample` of `samples`.
    pub fn finish_sample<S: Shader>(&mut self, painter: &Painter<S>, sample: u32, samples: u32) {
        if !self.requests.is_empty() {
            self.flush(painter);
        }
        let colors = if self.blended.is_empty() { &self.solids } else { &self.blended };
        if sample > 0 {
            self.sums.iter_mut().zip(colors).for_each(|(sum, &color)| sum.add(color));
        } else if samples > 1 {
            self.sums.copy_from_slice(colors);
        }
    }

    /// For each pixel, the sum of its `samples` samples.
    pub fn sums(&self, samples: u32) -> &[Premultiplied] {
        match (samples, self.blended.is_empty()) {
            (1, true) => &self.solids,
            (1, false) => &self.blended,
            _ => &self.sums,
        }
    }
}
