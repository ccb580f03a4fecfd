//! The program, run as its users run it.

mod animation;
mod bench;
mod datasets;
mod explain;
mod fixtures;
mod general;
mod harm;
mod info;
mod raster;
mod sandbox;
mod survey;
mod trace;
mod voxelize;
