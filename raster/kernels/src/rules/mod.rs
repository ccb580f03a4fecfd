//! The scalar functions that define a picture. Every device calls them, so all get the same bits.
//!
//! | space | unit | origin |
//! | --- | --- | --- |
//! | clip | subpixels times `w` | the view axis |
//! | subpixel | 1/256 pixel | the image's centre |
//! | pixel, tile, bin | 1, 8 and 64 pixels | the top left corner of a [`Strip`] |

pub mod clip;
mod clip_space;
mod edges;
mod paint;
mod project;
mod select;
mod strip;
mod triangle;

pub use clip::MAX_PIECES;
pub use clip_space::ClipMesh;
pub use edges::Edges;
pub use lanepipe_shading::Cull;
pub use paint::{Painter, Premultiplied};
pub use project::{ClipVertex, Projection, ScreenVertex};
pub use select::{Classes, Selection};
pub use strip::{PixelBox, SamplePattern, Strip};
pub use triangle::{DepthPlane, Key, KeyPlane, NO_TRIANGLE, Triangle};

/// Vertices snap to 1/256 pixel.
pub const SUBPIXEL_BITS: u32 = 8;
/// Subpixels along a pixel.
pub const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;
/// Pixels along a tile. A tile's coverage is one 64-bit mask.
pub const TILE: u32 = 8;
/// Pixels in a tile.
pub const TILE_PIXELS: u32 = TILE * TILE;
/// Tiles along a bin. The tiles that a triangle touches in a bin are one 64-bit mask too.
pub const BIN_TILES: u32 = 8;
/// Pixels along a bin.
pub const BIN: u32 = BIN_TILES * TILE;
/// Bins in a strip: the bin stage keeps a counter for each in shared memory. 4K is one strip.
pub const MAX_BINS: u32 = 2048;
/// How far from the image's centre, in subpixels, a vertex may lie unclipped. It is twice as far as the
/// largest image's edge, and small enough for 32-bit edge functions within a bin.
pub const GUARD_BAND: i32 = 1 << 22;
