//! The choices that only a card can make. They change the speed, and never a result.
//!
//! The defaults come from lower bounds on an H100's time. `lanepipe bench sweep` times the others.

/// One field of [`Tuning`], for a sweep.
#[derive(Clone, Copy, Debug)]
pub struct Knob {
    pub name: &'static str,
    /// The work whose speed it changes.
    pub affects: Workload,
    /// What is worth trying besides the default.
    pub others: &'static [u32],
    pub field: fn(&mut Tuning) -> &mut u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    Hybrid,
    Binned,
    Voxels,
    CameraRays,
    BounceRays,
}

impl Workload {
    pub const ALL: [Self; 5] =
        [Self::Hybrid, Self::Binned, Self::Voxels, Self::CameraRays, Self::BounceRays];
}

macro_rules! knobs {
    ($($(#[$doc:meta])* $name:ident = $default:literal, $affects:ident, $others:tt;)*) => {
        /// The value of each [`Knob`].
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: u32,)*
        }

        impl Default for Tuning {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        pub const KNOBS: &[Knob] = &[$(Knob {
            name: stringify!($name),
            affects: Workload::$affects,
            others: &$others,
            field: |tuning| &mut tuning.$name,
        },)*];
    };
}

knobs! {
    /// A triangle is drawn with atomics if its rows and its pixels of area add up to less.
    small_triangle_cost = 40, Hybrid, [28, 64];
    /// If no box of a warp's triangles has more pixels, each lane draws its own.
    tiny_box_pixels = 12, Hybrid, [4, 32];
    /// If fewer of a warp's triangles than this survive culling, they wait for a full warp.
    gather_below_lanes = 16, Hybrid, [0, 24];
    /// 1 to read a sample's depth before its atomic. That saves atomics, but waits for the L2.
    early_depth_test = 0, Hybrid, [1];
    /// The vertices of instances that are taken to world space at a time. These 25 MB stay in the L2.
    group_vertices = 2_097_152, Hybrid, [262_144];
    /// The bin stage's warps, as a percentage of those that the card holds.
    bin_warps_percent = 100, Binned, [25, 50];
    /// The longest side of a triangle that one thread draws straight into the grid, in voxels.
    voxel_small_side = 4, Voxels, [3, 6, 10];
    /// The most triangles in a job, so that a crowded tile busies many blocks.
    voxel_job_pairs = 128, Voxels, [64, 256];
    /// The children of a node in the tree that coherent rays take: 2 or 8.
    coherent_tree_width = 2, CameraRays, [8];
    /// Of 32 busy lanes, those at leaves that end a descent of the binary tree.
    leaf_lanes = 20, CameraRays, [8, 32];
    /// The children of a node in the tree that incoherent rays take: 2 or 8.
    incoherent_tree_width = 8, BounceRays, [2];
    /// The idle lanes that take new rays together in the wide traversal.
    refill_lanes = 9, BounceRays, [4, 14];
    /// The lanes with triangles that start a round of tests in the wide traversal.
    triangle_lanes = 11, BounceRays, [8, 16];
}
