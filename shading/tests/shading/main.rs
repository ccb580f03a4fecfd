//! The crate as its users see it.

mod bsdf;
mod math;
mod sampling;
mod view;
