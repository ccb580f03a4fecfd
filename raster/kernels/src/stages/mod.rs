//! The pipeline of Laine and Karras (2011), one file for each stage.
//!
//! | stage | each | makes |
//! | --- | --- | --- |
//! | [`vertex`] | thread moves a vertex | positions |
//! | [`setup`] | thread projects, culls and snaps a triangle | the triangle queue |
//! | [`clip`] | warp cuts a triangle that leaves the view | its pieces, in its place in that queue |
//! | [`bin`] | warp sorts a slice of that queue | a queue for each bin of 64 x 64 pixels |
//! | [`coarse`] | thread finds a triangle's tiles in a bin | a queue for each tile of 8 x 8 pixels |
//! | [`fine`], [`blend`], [`overdraw`] | warp [`walk`]s a tile's queue | its samples |
//! | [`resolve`] | thread finishes a pixel | the images |
//!
//! All those queues keep the order of submission. Opaque triangles need no order, and the hybrid
//! pipeline draws them in two stages, with `clip` between them:
//!
//! | stage | each | makes |
//! | --- | --- | --- |
//! | [`hybrid`] | warp sets up 32 triangles | the small ones' samples, and lists of the others |
//! | [`large`] | warp draws those lists into 16 x 8 pixels | their samples |
//!
//! To blend by depth, [`peel`] takes the place of `blend`.
//!
//! Where a display limits the time of a launch, [`watchdog`] runs before the tiles are drawn.

pub mod bin;
pub mod blend;
pub mod clip;
pub mod coarse;
pub mod fine;
pub mod hybrid;
pub mod instances;
pub mod large;
pub mod overdraw;
pub mod peel;
pub mod queues;
pub mod resolve;
pub mod setup;
pub mod spans;
pub mod target;
pub mod vertex;
pub mod walk;
pub mod watchdog;
