//! Describes a memory access to the emulator, which counts and checks it.

/// What an access does to its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads them.
    Read,
    /// Reads them, trusting that the launch never writes them.
    ReadConstant,
    /// Writes them.
    Write,
    /// Reads them atomically.
    AtomicRead,
    /// Writes them atomically.
    AtomicWrite,
    /// Reads and writes them in one step.
    Update,
    /// Reads them atomically, and sees what preceded their release.
    Acquire,
    /// Writes them atomically, and publishes what the thread has seen.
    Release,
}

#[cfg(not(target_arch = "nvptx64"))]
#[allow(missing_docs)]
impl Effect {
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite | Self::Release)
    }

    pub fn writes(self) -> bool {
        !self.reads() || self == Self::Update
    }

    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::ReadConstant | Self::Write)
    }
}

/// One kind of access to elements of one type.
#[cfg_attr(target_arch = "nvptx64", allow(dead_code))]
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The PTX instruction.
    pub instruction: &'static str,
    /// What it does.
    pub effect: Effect,
    /// The element's size.
    pub bytes: u32,
    /// The bytes that one instruction moves.
    pub width: u32,
    /// The element's name.
    pub element: fn() -> &'static str,
}

impl Access {
    pub(super) const fn of<T>(instruction: &'static str, effect: Effect) -> Self {
        let width = if align_of::<T>() < 16 { align_of::<T>() as u32 } else { 16 };
        let element = core::any::type_name::<T>;
        Self { instruction, effect, bytes: size_of::<T>() as u32, width, element }
    }
}

/// A static [`Access`] to a `$element`.
macro_rules! access {
    ($element:ty, $instruction:expr, $effect:expr) => {
        const {
            use $crate::memory::access::Access;
            #[allow(unused_imports)]
            use $crate::memory::access::Effect::*;
            &Access::of::<$element>($instruction, $effect)
        }
    };
}

pub(super) use access;
