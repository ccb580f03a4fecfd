//! Which faces a picture leaves out.

use crate::material::Material;

/// The faces that are not drawn. A front face's corners run anticlockwise on the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum Cull {
    /// The back faces of single-sided materials, which only glTF files have, and of twins.
    #[default]
    Material,
    /// Only the back faces of twins: of faces that a file lists once for each side.
    None,
    /// All back faces.
    Back,
    /// All front faces.
    Front,
}

impl Cull {
    /// What it means for a triangle whose material has these flags.
    #[doc(hidden)]
    #[inline(always)]
    pub fn with_flags(self, flags: u32) -> Self {
        let hides_back = match self {
            Self::Material => Material::SINGLE_SIDED,
            Self::None => Material::TWIN,
            Self::Back | Self::Front => 0,
        };
        if flags & hides_back != 0 { Self::Back } else { self }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn removes(self, is_front: bool) -> bool {
        self == if is_front { Self::Front } else { Self::Back }
    }
}
