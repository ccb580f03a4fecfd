//! From a camera to the plain data that kernels take.

use glam::DVec2;
use lanepipe_shading::View;

use crate::{Camera, Projection, Size};

impl Camera {
    /// This camera, drawing an image of `size`, as shading code and kernels see it.
    pub fn view(&self, size: Size) -> View {
        let [right, up, forward] = self.axes().map(|axis| axis.as_vec3());
        let (half_height, orthographic) = match self.projection() {
            Projection::Perspective { yfov_deg } => {
                (libm::tan(f64::from(yfov_deg).to_radians() / 2.0), 0)
            }
            Projection::Orthographic { height } => (f64::from(height) / 2.0, 1),
        };
        let (width, height) = (size.width(), size.height());
        let aspect = f64::from(width) / f64::from(height);
        let scale = (1.0 / (DVec2::new(aspect, 1.0) * half_height)).as_vec2();
        let (eye, near, far) = (self.eye(), self.near(), self.far());
        View { eye, right, up, forward, scale, near, far, width, height, orthographic }
    }
}
