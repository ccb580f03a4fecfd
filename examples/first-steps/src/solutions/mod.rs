//! One answer to each exercise.

pub mod blocks;
pub mod coalescing;
pub mod divergence;
pub mod races;
pub mod shared;
pub mod threads;
