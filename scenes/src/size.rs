//! The size of an image.

use std::fmt;
use std::str::FromStr;

use crate::error::{ensure, invalid};
use crate::{Error, Result};

/// An image size in pixels, from 1x1 to 16384x16384. It parses from and prints as `WxH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    width: u32,
    height: u32,
}

impl Size {
    /// The longest side that an image may have.
    pub const MAX_SIDE: u32 = 16384;

    /// 1920x1080.
    pub const FULL_HD: Self = Self { width: 1920, height: 1080 };

    /// Checks both sides against the limits.
    pub fn new(width: u32, height: u32) -> Result<Self> {
        Self::from_wide(width.into(), height.into())
    }

    pub(crate) fn from_wide(width: u64, height: u64) -> Result<Self> {
        let limit = u64::from(Self::MAX_SIDE);
        ensure!(
            (1..=limit).contains(&width) && (1..=limit).contains(&height),
            "image size {width}x{height} is outside the limits, 1x1 to {limit}x{limit}"
        );
        Ok(Self { width: width as u32, height: height as u32 })
    }

    /// The number of columns.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(self) -> u32 {
        self.height
    }

    /// The number of pixels.
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Width over height.
    pub fn aspect(self) -> f32 {
        self.width as f32 / self.height as f32
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let side = |digits: &str| digits.trim().parse::<u64>().ok();
        let (width, height) = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| side(width).zip(side(height)))
            .ok_or_else(|| invalid!("{text:?} is not a size: write WxH, such as 1920x1080"))?;
        Self::from_wide(width, height)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
