//! Where the triangles come from.

use lanepipe_scenes::{DeviceScene, Geometry, Tables};

/// A scene to voxelize.
///
/// [`Tables`], or a [`Geometry`] of the cpu, suit every device, but a GPU gets a new copy for each
/// call. A [`DeviceScene`], or a [`Geometry`] of that GPU, is already there.
pub trait Source {
    #[doc(hidden)]
    fn as_geometry(&self) -> &Geometry<'_>;
}

impl Source for Geometry<'_> {
    fn as_geometry(&self) -> &Geometry<'_> {
        self
    }
}

impl Source for Tables<'_> {
    fn as_geometry(&self) -> &Geometry<'_> {
        self.geometry()
    }
}

impl Source for DeviceScene {
    fn as_geometry(&self) -> &Geometry<'_> {
        self.geometry()
    }
}
