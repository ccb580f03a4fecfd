//! Yours to finish. Each starts as an answer that is wrong, or right but slow.

pub mod blocks;
pub mod coalescing;
pub mod divergence;
pub mod races;
pub mod shared;
pub mod threads;
