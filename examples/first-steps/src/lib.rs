//! The first week of the course in `docs/lessons`. Each lesson has its check in `lessons/`, a kernel
//! for you to finish in `exercises/`, and one way to do that in `solutions/`.
//!
//! The later weeks share its [`Lab`], which runs an answer, and its score [`sheet`].

#![allow(missing_docs)]

mod exercises;
mod lab;
mod lessons;
mod picture;
pub mod sheet;
mod solutions;

pub use lab::{Lab, Task};
pub use lessons::TASKS;
pub use picture::{Color, Picture};

/// The function at this path in `exercises`, or in `solutions` if the lab asks for those.
#[macro_export]
macro_rules! answer {
    ($lab:expr, $($path:ident)::+) => {
        if $lab.is_solved { solutions::$($path)::+ } else { exercises::$($path)::+ }
    };
}
