//! Questions about points: the closest point of a surface, and its winding number.
//!
//! A thread takes one point through a 4-wide [`tree`]. The CPU runs the same code, with the four
//! children or triangles in the lanes of a SIMD register, so the bits agree by construction.

mod closest;
pub mod tree;
mod walk;
pub mod winding;

use bytemuck::Pod;
use glam::Vec3;
use lanepipe_intrinsics::{Global, ReadOnly, kernel, thread};

pub use self::closest::Nearest;
use self::tree::Tree;
pub use self::walk::Stack;

/// What is asked of each point.
pub trait Question: Copy + Sync {
    /// What it gives for one.
    type Answer: Pod + Send + Sync;

    /// Answers it. `INSTANCED` says whether the tree has two levels.
    fn ask<const INSTANCED: bool>(
        self,
        tree: &Tree,
        point: Vec3,
        stack: &mut Stack,
    ) -> Self::Answer;
}

/// The closest point that is no further away than this.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Closest(pub f32);

/// The generalized winding number.
#[derive(Clone, Copy, Debug)]
pub struct Winding;

/// 1 if the winding number is over a half in magnitude, else 0.
#[derive(Clone, Copy, Debug)]
pub struct Contains;

/// The distance to the closest point, negative where the surface [`Contains`] the point.
#[derive(Clone, Copy, Debug)]
pub struct SignedDistance;

impl Question for Closest {
    type Answer = Nearest;

    #[inline(always)]
    fn ask<const INSTANCED: bool>(self, tree: &Tree, point: Vec3, stack: &mut Stack) -> Nearest {
        closest::find::<INSTANCED>(tree, point, self.0, stack)
    }
}

impl Question for Winding {
    type Answer = f32;

    #[inline(always)]
    fn ask<const INSTANCED: bool>(self, tree: &Tree, point: Vec3, stack: &mut Stack) -> f32 {
        winding::sum::<INSTANCED>(tree, point, winding::FINE, stack)
    }
}

impl Question for Contains {
    type Answer = u8;

    #[inline(always)]
    fn ask<const INSTANCED: bool>(self, tree: &Tree, point: Vec3, stack: &mut Stack) -> u8 {
        winding::is_inside::<INSTANCED>(tree, point, stack).into()
    }
}

impl Question for SignedDistance {
    type Answer = f32;

    #[inline(always)]
    fn ask<const INSTANCED: bool>(self, tree: &Tree, point: Vec3, stack: &mut Stack) -> f32 {
        let distance = Closest(f32::INFINITY).ask::<INSTANCED>(tree, point, stack).distance;
        // Subtracting keeps a distance of zero positive.
        if Contains.ask::<INSTANCED>(tree, point, stack) == 1 { 0.0 - distance } else { distance }
    }
}

/// The parameters of the kernels. Launch a thread for each point.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Batch<'a, Q: Question> {
    /// The surface.
    pub tree: Tree<'a>,
    /// The points.
    pub points: ReadOnly<'a, Vec3>,
    /// One for each.
    pub answers: Global<'a, Q::Answer>,
    /// What is asked.
    pub question: Q,
}

#[inline(always)]
fn answer<Q: Question, const INSTANCED: bool>(batch: &Batch<Q>) {
    let index = thread::global_index();
    if index < batch.points.len() {
        let point = batch.points.load(index);
        batch
            .answers
            .store(index, batch.question.ask::<INSTANCED>(&batch.tree, point, &mut Stack::unset()));
    }
}

macro_rules! kernels {
    ($($question:ident: $flat:ident, $instanced:ident;)*) => {$(
        kernel! {
            /// Answers a batch in a flat scene.
            pub fn $flat(Batch<'a, $question>) = answer::<$question, false>, threads = 64
        }
        kernel! {
            /// Answers a batch among instances.
            pub fn $instanced(Batch<'a, $question>) = answer::<$question, true>, threads = 64
        }
    )*};
}

kernels! {
    Closest: points_closest, points_closest_instanced;
    Winding: points_winding, points_winding_instanced;
    Contains: points_contained, points_contained_instanced;
    SignedDistance: points_signed, points_signed_instanced;
}
