//! The program, run as its users run it.

mod bench;
mod explain;
mod fixtures;
mod general;
mod info;
mod raster;
mod sandbox;
mod trace;
mod voxelize;
