//! The kernels of lanepipe's ray tracer, and the rules that its cpu path shares with them.
//!
//! | module | what it holds |
//! | --- | --- |
//! | [`triangle`] | the ray-triangle test, which alone defines a hit |
//! | [`bounds`] | boxes, and the margins that keep every box test from losing a hit |
//! | [`layout`] | the trees as they lie in a GPU's memory |
//! | [`placement`] | the boxes of instances, in world space |
//! | [`traverse`] | the binary, the 8-wide and the two-level traversal |
//! | [`build`] | from triangles to a binary tree, and from any binary tree to the layouts |
//! | [`points`] | closest points and winding numbers |
//! | [`render`] | the integrators, and the wavefront that runs them |
//!
//! Programs use it through `lanepipe-raytrace`. Its own items may change in any release.

#![cfg_attr(target_arch = "nvptx64", no_std)]

pub mod bounds;
pub mod build;
pub mod events;
pub mod layout;
pub mod placement;
pub mod points;
mod ray;
pub mod render;
pub mod traverse;
pub mod triangle;

pub use ray::{Answer, Hit, HitFilter, Opaque, Ray, Steps};

lanepipe_intrinsics::module!(lanepipe_intrinsics, lanepipe_shading);
