//! Which triangles a pass draws, and which of their faces.

use lanepipe_intrinsics::ReadOnly;
use lanepipe_shading::Cull;
use lanepipe_shading::tables::{Material, Twins};

/// A set of alpha modes: opaque, masked (alpha-tested) and blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Classes(pub u32);

impl Classes {
    pub const OPAQUE: Self = Self(1);
    pub const MASKED: Self = Self(2);
    pub const BLENDED: Self = Self(4);
    pub const NOT_OPAQUE: Self = Self(Self::MASKED.0 | Self::BLENDED.0);
    pub const ALL: Self = Self(7);

    #[inline(always)]
    pub fn of(material: &Material) -> Self {
        if material.blends() {
            Self::BLENDED
        } else if material.has(Material::MASK) {
            Self::MASKED
        } else {
            Self::OPAQUE
        }
    }

    #[inline(always)]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Selection<'a> {
    /// Empty if all triangles have material 0.
    pub material_ids: ReadOnly<'a, u32>,
    /// Empty if materials make no difference, which saves two loads for each triangle.
    pub materials: ReadOnly<'a, Material>,
    pub twins: Twins<'a>,
    pub classes: Classes,
    pub cull: Cull,
}

impl Selection<'_> {
    /// Both faces of every triangle.
    pub const ALL: Self = Self {
        material_ids: ReadOnly::empty(),
        materials: ReadOnly::empty(),
        twins: Twins(ReadOnly::empty()),
        classes: Classes::ALL,
        cull: Cull::None,
    };

    /// How to cull a stored triangle, if this pass draws it.
    #[inline(always)]
    pub fn choose(&self, triangle: u32) -> Option<Cull> {
        self.by_material(triangle).map(|cull| cull.with_flags(self.twins.flags(triangle)))
    }

    /// Like [`choose`](Self::choose), from the material alone: it ignores whether the triangle is a twin.
    #[inline(always)]
    pub fn by_material(&self, triangle: u32) -> Option<Cull> {
        if self.materials.is_empty() {
            return Some(self.cull);
        }
        let id = if self.material_ids.is_empty() { 0 } else { self.material_ids.load(triangle) };
        let material = self.materials.load(id);
        let cull = self.cull.with_flags(material.flags);
        self.classes.overlaps(Classes::of(&material)).then_some(cull)
    }
}
