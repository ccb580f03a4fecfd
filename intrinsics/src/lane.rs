//! A thread's place in its warp, and sets of lanes.
//!
//! ```
//! # use {lanepipe_device::Gpu, lanepipe_intrinsics::lane::*};
//! let masks = || [mask_eq(), mask_lt(), mask_le(), mask_gt(), mask_ge()].map(|mask| mask.0);
//! let lanes = Gpu::emu().sketch(1, 32, |()| (id(), masks())).unwrap();
//! assert_eq!(lanes[2], (2, [0b100, 0b011, 0b111, !0b111, !0b011]));
//! ```

use core::ops::{BitAnd, BitOr, Not};

use crate::bits;

/// The threads in a warp.
pub const WARP_SIZE: u32 = 32;

/// A set of a warp's lanes: bit `i` stands for lane `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct LaneMask(pub u32);

impl LaneMask {
    /// The whole warp.
    pub const ALL: Self = Self(u32::MAX);

    /// How many lanes are in the set.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether no lane is in the set.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `lane` is in the set.
    #[inline(always)]
    pub fn contains(self, lane: u32) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The lowest lane, or `u32::MAX` of an empty set.
    #[inline(always)]
    pub fn first(self) -> u32 {
        bits::lowest_set(self.0)
    }

    /// The highest lane, or `u32::MAX` of an empty set.
    #[inline(always)]
    pub fn last(self) -> u32 {
        bits::highest_set(self.0)
    }

    /// How many lanes of the set lie below the calling one: `popc(mask & %lanemask_lt)`.
    ///
    /// This hands out queue slots without atomics.
    ///
    /// ```
    /// # use lanepipe_device::Gpu;
    /// # use lanepipe_intrinsics::LaneMask;
    /// let got = Gpu::emu().sketch(1, 32, |()| LaneMask(0b10110).rank());
    /// assert_eq!(got.unwrap()[..6], [0, 0, 1, 2, 2, 3]);
    /// ```
    #[inline(always)]
    pub fn rank(self) -> u32 {
        (self & mask_lt()).count()
    }

    /// The lanes of the set, from the lowest up.
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = u32> {
        bits::set_bits(self.0)
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// `%laneid`: this thread's lane, 0 to 31.
#[inline(always)]
pub fn id() -> u32 {
    either! { gpu: pure!("mov.u32 {}, %laneid;"), host: crate::thread::index() % WARP_SIZE }
}

/// `%lanemask_eq`: this lane alone. In lane 2 it is `0b100`.
#[inline(always)]
pub fn mask_eq() -> LaneMask {
    read_mask(either! { gpu: pure!("mov.u32 {}, %lanemask_eq;"), host: 1 << id() })
}

/// `%lanemask_lt`: the lanes below this one. In lane 2 it is `0b011`.
#[inline(always)]
pub fn mask_lt() -> LaneMask {
    read_mask(either! { gpu: pure!("mov.u32 {}, %lanemask_lt;"), host: (1 << id()) - 1 })
}

/// `%lanemask_le`: this lane and those below. In lane 2 it is `0b111`.
#[inline(always)]
pub fn mask_le() -> LaneMask {
    read_mask(either! { gpu: pure!("mov.u32 {}, %lanemask_le;"), host: u32::MAX >> (31 - id()) })
}

/// `%lanemask_gt`: the lanes above this one. In lane 2 it is `!0b111`.
#[inline(always)]
pub fn mask_gt() -> LaneMask {
    read_mask(either! { gpu: pure!("mov.u32 {}, %lanemask_gt;"), host: (u32::MAX - 1) << id() })
}

/// `%lanemask_ge`: this lane and those above. In lane 2 it is `!0b011`.
#[inline(always)]
pub fn mask_ge() -> LaneMask {
    read_mask(either! { gpu: pure!("mov.u32 {}, %lanemask_ge;"), host: u32::MAX << id() })
}

#[inline(always)]
fn read_mask(register: u32) -> LaneMask {
    crate::probe::count("lanemask:lanes", 1);
    LaneMask(register)
}
