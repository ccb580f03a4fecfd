//! Drawings of geometry for a slide: a picture of the scene, with outlines over it.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{Vec2, Vec3, vec2};
use lanepipe_device::Device;
use lanepipe_raster::{Cull, Options, Rasterizer, Samples, StandardShader};
use lanepipe_scenes::{Bounds, Camera, Error, Projection, Result, Size, Tables};
use lanepipe_shading::{Rgba, ShadeMode, View};

/// In the slide's units.
pub const WIDTH: f32 = 468.0;
pub const HEIGHT: f32 = 320.0;

#[derive(Clone, Copy)]
pub enum Stroke {
    /// What was looked at and passed over.
    Faint,
    Plain,
    /// What the story is about.
    Marked,
}

#[derive(Default)]
pub struct Figure {
    pub size: Vec2,
    /// A data URI.
    pub backdrop: Option<String>,
    /// Closed polygons, of which a line has two corners.
    pub outlines: Vec<(Stroke, Vec<Vec2>)>,
    pub labels: Vec<(Vec2, String)>,
}

impl Figure {
    /// The scene as `view` sees it.
    pub fn of(tables: &Tables, view: &View, cull: Cull) -> Result<Self> {
        let extent = vec2(view.width as f32, view.height as f32);
        let size = (extent * (vec2(WIDTH, HEIGHT) / extent).min_element()).round().max(Vec2::ONE);
        let view = View { width: size.x as u32, height: size.y as u32, ..*view };
        let shader = StandardShader::new(ShadeMode::Lit, Rgba::opaque(Vec3::ONE));
        let mut rasterizer = Rasterizer::new(&Device::Cpu, tables)?;
        let colors = &rasterizer
            .draw_with(&shader, &view, &Options::default().samples(Samples::Four).cull(cull))?
            .color;
        // Paler, so that the outlines stand out.
        let pale = Vec::from_iter(
            colors.iter().flat_map(|it| [0, 8, 16].map(|shift| 127 + (it >> shift) as u8 / 2)),
        );
        let mut png = Cursor::new(Vec::new());
        image::write_buffer_with_format(
            &mut png,
            &pale,
            view.width,
            view.height,
            image::ColorType::Rgb8,
            image::ImageFormat::Png,
        )
        .map_err(|cause| Error::Invalid(cause.to_string()))?;
        let backdrop =
            Some(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.into_inner())));
        Ok(Self { size, backdrop, ..Self::default() })
    }

    pub fn outline(&mut self, stroke: Stroke, corners: impl IntoIterator<Item = Vec2>) {
        let corners = Vec::from_iter(corners);
        if corners.iter().all(|it| it.is_finite()) {
            self.outlines.push((stroke, corners));
        }
    }

    pub fn rectangle(&mut self, stroke: Stroke, [a, b]: [Vec2; 2]) {
        self.outline(stroke, [a, vec2(b.x, a.y), b, vec2(a.x, b.y)]);
    }

    pub fn mark(&mut self, at: Vec2) {
        self.rectangle(Stroke::Marked, [at - 4.0, at + 4.0]);
    }
}

/// A view of a whole box along one axis, in which every box is a rectangle.
pub struct SideView(pub View);

impl SideView {
    pub fn new(Bounds { min, max }: Bounds, axis: usize) -> Result<Self> {
        let (centre, extent) = (
            (min + max) / 2.0,
            (max - min).max(Vec3::splat(1e-3 * min.abs().max(max.abs()).max_element().max(1e-9))),
        );
        let (towards_eye, up) =
            [(Vec3::NEG_X, Vec3::Y), (Vec3::Y, Vec3::NEG_Z), (Vec3::Z, Vec3::Y)][axis];
        let (across, high) = (extent.dot(up.cross(towards_eye).abs()), extent.dot(up.abs()));
        let (projection, distance) = (
            Projection::Orthographic { height: 1.1 * high.max(across * HEIGHT / WIDTH) },
            extent.max_element(),
        );
        let camera = Camera::new(
            centre + towards_eye * distance,
            centre,
            up,
            projection,
            0.0,
            2.0 * distance,
        )?;
        Ok(Self(camera.view(Size::new(WIDTH as u32, HEIGHT as u32)?)))
    }

    pub fn project(&self, point: Vec3) -> Vec2 {
        let (View { eye, right, up, scale, .. }, half) = (self.0, vec2(WIDTH, HEIGHT) / 2.0);
        (vec2((point - eye).dot(right), (eye - point).dot(up)) * scale + 1.0) * half
    }
}
