//! A lit picture of a grid, by marching a ray for each pixel.
//!
//! A ray steps from cell to cell (Amanatides and Woo, 1987): over a whole tile where that is empty,
//! and voxel by voxel elsewhere. A warp takes 8 x 4 pixels, so that its rays stay together.

#![allow(missing_docs)]

use glam::{BVec3, IVec3, Vec3};
use lanepipe_intrinsics::float::floor_to_i32;
use lanepipe_intrinsics::{ReadOnly, Streaming, WARP_SIZE, kernel, lane, thread};
use lanepipe_shading::math::{length, max, mix, normalize, saturate};
use lanepipe_shading::{Rgba, View, tone_map};

use crate::Rgba8;
use crate::layout::{BitView, Region, Slab, TILE, TILE_SHIFT, ValueView};
use crate::rules::crossing::Axis;
use crate::rules::lattice::Lattice;

const PATCH_WIDTH: u32 = 8;
const PATCH_HEIGHT: u32 = WARP_SIZE / PATCH_WIDTH;

/// The colour of a voxel that has none.
pub const PLAIN: Rgba8 = Rgba8(0xffc8_c8c8);

/// Lights that move with the camera: a direction as (right, up, backward), and a colour.
const KEY: (Vec3, Vec3) = (Vec3::new(-0.45, 0.75, 0.5), Vec3::new(0.85, 0.8, 0.72));
const FILL: (Vec3, Vec3) = (Vec3::new(0.85, 0.1, 0.5), Vec3::new(0.17, 0.19, 0.24));
const AMBIENT: f32 = 0.27;
/// The light that each set voxel beside a face's corner takes from it.
const SHADE_PER_NEIGHBOUR: f32 = 0.2;
/// The light at the near and at the far side of the grid, which tells a wall from the one behind.
const DEPTH_CUE: (f32, f32) = (1.25, 0.6);

/// Everything that a picture shows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sight<'a> {
    pub shape: BitView<'a>,
    /// The wrapping number of set voxels before each slice of `shape`, and after the last.
    pub starts: ReadOnly<'a, u32>,
    pub colors: ValueView<'a, Rgba8>,
    pub lattice: Lattice,
    pub view: View,
    pub backdrop: u32,
}

#[repr(C)]
pub struct Picture<'a> {
    pub sight: Sight<'a>,
    pub pixels: Streaming<'a, u32>,
}

impl Picture<'_> {
    pub fn threads(view: &View) -> u32 {
        view.width.div_ceil(PATCH_WIDTH) * view.height.div_ceil(PATCH_HEIGHT) * WARP_SIZE
    }
}

kernel! {
    pub fn voxel_picture(Picture<'a>) = draw, threads = 128
}

#[inline(always)]
fn draw(Picture { sight, pixels }: &Picture) {
    let View { width, height, .. } = sight.view;
    let (patch, across) = (thread::global_index() / WARP_SIZE, width.div_ceil(PATCH_WIDTH));
    let x = patch % across * PATCH_WIDTH + lane::id() % PATCH_WIDTH;
    let y = patch / across * PATCH_HEIGHT + lane::id() / PATCH_WIDTH;
    if x < width && y < height {
        pixels.store(y * width + x, sight.pixel(x, y));
    }
}

/// A ray in voxel coordinates, whose `t` is depth along the view axis.
struct Ray {
    origin: Vec3,
    direction: Vec3,
    /// No component is 0, so that the ray crosses every plane somewhere.
    inverse: Vec3,
    rises: BVec3,
}

impl Ray {
    #[inline(always)]
    fn new(origin: Vec3, direction: Vec3) -> Self {
        let direction = direction.map(|x| if x.abs() < 1e-20 { 1e-20 } else { x });
        Self { origin, direction, inverse: 1.0 / direction, rises: direction.cmpgt(Vec3::ZERO) }
    }

    /// The `t` at which it crosses each of the three planes through `corner`.
    #[inline(always)]
    fn meets(&self, corner: IVec3) -> Vec3 {
        (corner.as_vec3() - self.origin) * self.inverse
    }

    /// Its voxel at `t`, clamped to `region`.
    #[inline(always)]
    fn voxel_at(&self, t: f32, region: Region) -> IVec3 {
        let at = self.origin + self.direction * t;
        let voxel = IVec3::new(floor_to_i32(at.x), floor_to_i32(at.y), floor_to_i32(at.z));
        voxel.max(region.first).min(region.last)
    }

    #[inline(always)]
    fn enters(&self, region: Region) -> (f32, Axis) {
        let (t, axis) =
            least(-self.meets(IVec3::select(self.rises, region.first, region.last + 1)));
        (-t, axis)
    }

    #[inline(always)]
    fn leaves(&self, region: Region) -> (f32, Axis) {
        least(self.meets(IVec3::select(self.rises, region.last + 1, region.first)))
    }

    /// One voxel onward along `axis`.
    #[inline(always)]
    fn step(&self, axis: Axis) -> IVec3 {
        let unit = axis.turn_back([0, 0, 1]);
        IVec3::select(self.rises, unit, -unit)
    }
}

#[inline(always)]
fn least(t: Vec3) -> (f32, Axis) {
    let (t_yz, y_or_z) = if t.y <= t.z { (t.y, 1) } else { (t.z, 2) };
    if t.x <= t_yz { (t.x, Axis(0)) } else { (t_yz, Axis(y_or_z)) }
}

struct Hit {
    voxel: IVec3,
    /// The axis of the face through which the ray entered.
    axis: Axis,
    t: f32,
}

impl Sight<'_> {
    /// The sRGB colour of a pixel.
    #[inline(always)]
    pub fn pixel(&self, x: u32, y: u32) -> u32 {
        let Lattice { anchor, offset, scale, .. } = self.lattice;
        let (origin, direction) = self.view.ray(x as f32 + 0.5, y as f32 + 0.5);
        let ray = Ray::new((origin - anchor) * scale + offset, direction * scale);
        match self.march(&ray) {
            Some(hit) => Rgba::opaque(tone_map(self.light(&ray, &hit))).to_srgba8(),
            None => self.backdrop,
        }
    }

    #[inline(always)]
    fn march(&self, ray: &Ray) -> Option<Hit> {
        let (grid, slab) = (self.lattice.voxels(), Slab::whole(self.shape.size()));
        let (entry, axis) = ray.enters(grid);
        let t = max(entry, 0.0);
        let mut hit = Hit { voxel: ray.voxel_at(t, grid), axis, t };
        let mut is_in_grid = t < ray.leaves(grid).0;
        while is_in_grid {
            let tile = hit.voxel >> TILE_SHIFT;
            let first_slice = slab.tile_index(tile) * TILE;
            let voxels = Region::of_tile(tile).within(grid);
            if self.starts.load(first_slice) == self.starts.load(first_slice + TILE) {
                (hit.t, hit.axis) = ray.leaves(voxels);
                // The step onward is exact whatever the rounding, so every march ends.
                let side = IVec3::select(ray.rises, voxels.last, voxels.first);
                let is_along = ray.step(hit.axis).cmpne(IVec3::ZERO);
                hit.voxel = IVec3::select(is_along, side, ray.voxel_at(hit.t, voxels));
                hit.voxel += ray.step(hit.axis);
            } else {
                while hit.voxel.cmpge(voxels.first).all() & hit.voxel.cmple(voxels.last).all() {
                    if self.shape.has(hit.voxel) {
                        return Some(hit);
                    }
                    (hit.t, hit.axis) = ray.leaves(Region { first: hit.voxel, last: hit.voxel });
                    hit.voxel += ray.step(hit.axis);
                }
            }
            is_in_grid = hit.voxel.as_uvec3().cmplt(self.shape.size()).all();
        }
        None
    }

    #[inline(always)]
    fn light(&self, ray: &Ray, hit: &Hit) -> Vec3 {
        let (view, lattice) = (&self.view, &self.lattice);
        let outward = -ray.step(hit.axis);
        let color = face_color(&self.colors, hit.voxel, outward);
        let lamp = |(from, color): (Vec3, Vec3)| {
            let from = normalize(view.right * from.x + view.up * from.y - view.forward * from.z);
            color * max(from.dot(outward.as_vec3()), 0.0)
        };
        let radius = 0.5 * length(lattice.size.as_vec3() / lattice.scale);
        let nearest = max(view.depth(lattice.anchor) - radius, 0.0);
        let cue = mix(DEPTH_CUE.0, DEPTH_CUE.1, saturate((hit.t - nearest) / (2.0 * radius)));
        let light = (lamp(KEY) + lamp(FILL) + AMBIENT) * (cue * self.openness(ray, hit, outward));
        Rgba::from_srgba8(color.0).rgb * light
    }

    /// Ambient occlusion from the eight voxels around the one before the face, blended between the
    /// face's corners.
    #[inline(always)]
    fn openness(&self, ray: &Ray, hit: &Hit, outward: IVec3) -> f32 {
        let is_set = |u: i32, v: i32| {
            f32::from(self.shape.has(hit.voxel + outward + hit.axis.turn_back([u, v, 0])))
        };
        let corner = |u: i32, v: i32| {
            let (beside, ahead) = (is_set(u, 0), is_set(0, v));
            beside + ahead + max(is_set(u, v), beside * ahead)
        };
        let within = ray.origin + ray.direction * hit.t - hit.voxel.as_vec3();
        let [u, v, _] = hit.axis.turn(within.map(saturate).to_array());
        let edge = |v: i32| mix(corner(-1, v), corner(1, v), u);
        1.0 - SHADE_PER_NEIGHBOUR * mix(edge(-1), edge(1), v)
    }
}

/// The colour of a voxel's face. A solid's surface may pass through the neighbour instead.
#[inline(always)]
pub fn face_color(colors: &ValueView<Rgba8>, voxel: IVec3, outward: IVec3) -> Rgba8 {
    let has_own = colors.bits().has(voxel);
    colors.get((if has_own { voxel } else { voxel + outward }).as_uvec3()).unwrap_or(PLAIN)
}
