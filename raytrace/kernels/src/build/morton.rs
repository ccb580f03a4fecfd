//! Keys that sort triangles along a Morton curve.
//!
//! In: a mesh. Out: a key for each triangle, with the cell of its box's centre in the high bits and
//! its id in the low ones. So keys are distinct, and there is no second array to sort.
//! [`centre_bounds`] measures the grid, with one set of atomics per block; [`morton_keys`] gives a
//! thread to each triangle.

use glam::Vec3;
use lanepipe_intrinsics::float::{floor_to_i32, from_ordered, to_ordered};
use lanepipe_intrinsics::{Atomic, Global, ReadOnly, WARP_SIZE, block, kernel, shared, thread};

use super::Mesh;
use crate::bounds::{Aabb, greatest};

const THREADS: u32 = 256;
const BITS_PER_AXIS: u32 = 21;

/// The low bits of a key that hold the id, in a mesh of this many triangles.
#[inline(always)]
pub fn id_bits(triangles: u32) -> u32 {
    u32::BITS - triangles.leading_zeros()
}

/// The id in a key.
#[inline(always)]
pub fn id_of(key: u64, triangles: u32) -> u32 {
    (key & ((1 << id_bits(triangles)) - 1)) as u32
}

/// The box of a triangle's centre: empty if it cannot be hit.
#[inline(always)]
pub fn centre_of(mesh: &Mesh, id: u32) -> Aabb {
    mesh.corners(id)
        .map_or(Aabb::EMPTY, |corners| Aabb::of_point(Aabb::of_triangle(corners).centre()))
}

/// A triangle's key, in the cubic grid that just holds all `centres`.
#[inline(always)]
pub fn key(mesh: &Mesh, id: u32, centres: Aabb) -> u64 {
    let scale = (1 << BITS_PER_AXIS) as f32 / greatest(centres.high - centres.low);
    let cell = (mesh.bounds(id).centre() - centres.low) * scale;
    let code = spread(cell.x) << 3 | spread(cell.y) << 2 | spread(cell.z) << 1;
    code & u64::MAX << id_bits(mesh.triangles.len()) | u64::from(id)
}

/// A cell's coordinate with two zeros before each bit.
#[inline(always)]
pub fn spread(coordinate: f32) -> u64 {
    let mut bits = floor_to_i32(coordinate).clamp(0, (1 << BITS_PER_AXIS) - 1) as u64;
    bits = (bits | bits << 32) & 0x001f_0000_0000_ffff;
    bits = (bits | bits << 16) & 0x001f_0000_ff00_00ff;
    bits = (bits | bits << 8) & 0x100f_00f0_0f00_f00f;
    bits = (bits | bits << 4) & 0x10c3_0c30_c30c_30c3;
    (bits | bits << 2) & 0x1249_2492_4924_9249
}

/// The words of a box that atomic maxima can grow from zero: its negated low corner, then its high
/// corner, each as an integer that orders as the float does.
pub const BOX_WORDS: usize = 6;

/// The parameters of [`centre_bounds`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Measure<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// [`BOX_WORDS`] zeros, which become the box of the centres.
    pub centres: Atomic<'a, u32>,
}

shared! {
    struct Scratch {
        of_warps: [Aabb; THREADS / WARP_SIZE],
    }
}

#[inline(always)]
fn measure(&Measure { mesh, centres }: &Measure, scratch: Scratch) {
    let own = thread::grid_stride(mesh.triangles.len())
        .fold(Aabb::EMPTY, |all, id| all.union(centre_of(&mesh, id)));
    let all = block::reduce(scratch.of_warps, own, Aabb::union);
    if thread::index() == 0 {
        for axis in 0..3 {
            centres.fetch_max(axis, to_ordered(-all.low[axis as usize]));
            centres.fetch_max(3 + axis, to_ordered(all.high[axis as usize]));
        }
    }
}

/// The parameters of [`morton_keys`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Encode<'a> {
    /// The triangles.
    pub mesh: Mesh<'a>,
    /// What [`centre_bounds`] left.
    pub centres: ReadOnly<'a, u32>,
    /// A key for each triangle.
    pub keys: Global<'a, u64>,
}

#[inline(always)]
fn encode(&Encode { mesh, centres, keys }: &Encode) {
    let id = thread::global_index();
    if id < mesh.triangles.len() {
        let word = |index| from_ordered(centres.load(index));
        let corner = |first| Vec3::new(word(first), word(first + 1), word(first + 2));
        keys.store(id, key(&mesh, id, Aabb { low: -corner(0), high: corner(3) }));
    }
}

kernel! {
    /// Finds the box of the triangles' centres. A launch of any size covers them all.
    pub fn centre_bounds(Measure<'a>) = measure, threads = THREADS, shared = Scratch
}

kernel! {
    /// Makes the keys. Launch a thread for each triangle.
    pub fn morton_keys(Encode<'a>) = encode, threads = THREADS
}
