//! The kernels of `lanepipe-gradients`, after Laine and others, "Modular Primitives for
//! High-Performance Differentiable Rendering" (2020).
//!
//! Every pass has one of two shapes. A [`Gather`](pixels::Gather) gives each thread a pixel, which it
//! alone writes. In a [`Scatter`](sum::Scatter), pixels add terms to vertices or texels that they
//! share, and [`sum`] makes the result independent of their order. An output whose view is empty is
//! not wanted, and an input whose view is empty is zero.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![allow(missing_docs, reason = "only `lanepipe-gradients` uses it")]

pub mod antialias;
pub mod interpolate;
pub mod mesh;
pub mod pixels;
pub mod rasterize;
pub mod sum;
pub mod texture;
pub mod topology;

lanepipe_intrinsics::module!(lanepipe_intrinsics, lanepipe_shading);
