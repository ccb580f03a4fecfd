//! The stages of the ray tracer.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{BVec3, UVec3, Vec3, vec2, vec3};
use lanepipe_device::Device;
use lanepipe_first_steps::{Lab, Picture, answer};
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::thread;
use lanepipe_raytrace::{Builder, Bvh, Hit, Opaque, Ray};
pub use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::triangle::{Search, rows};
use lanepipe_shading::heat;
use lanepipe_shading::sampling::{cosine_hemisphere, hash, unit_float};

use super::rings::{self, TRIANGLES};
use crate::{exercises, solutions};

/// The tree has a leaf for each triangle.
pub const LEAVES: u32 = 1024;
/// The pixels along a picture, the paths of each, and the rays of a path.
const SIDE: u32 = 64;
const SAMPLES: u32 = 8;
const BOUNCES: u32 = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Leaf {
    corners: [Vec3; 3],
    id: u32,
}

/// `best`, or the ray's hit on the leaf if that is closer. This is the real tracer's test.
pub fn closer(ray: &Ray, best: Hit, leaf: Leaf) -> Hit {
    let mut search = Search { best, ..Search::new(ray, 0) };
    search.offer(leaf.id, search.ray.axes.map(|axis| rows(leaf.corners)[axis as usize]), &Opaque);
    search.best
}

/// A path from the camera, on its way to the sky.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    pub ray: Ray,
    /// The share of the light along `ray` that reaches the camera.
    pub weight: Vec3,
    /// Its place in the film.
    pub sample: u32,
}

pub fn sky(direction: Vec3) -> Vec3 {
    Vec3::splat(0.9)
        + vec3(0.9, 0.7, 0.3) * direction.normalize().dot(vec3(0.6, 0.8, 0.0)).max(-0.5)
}

/// The path after a diffuse bounce.
pub fn scatter(path: Path, hit: Hit) -> Path {
    let random = |dimension| unit_float(hash(hash(path.sample, hit.t.to_bits()), dimension));
    let (normal, local) = (rings::normal(hit.id), cosine_hemisphere(vec2(random(0), random(1))));
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let origin = path.ray.origin + path.ray.direction * hit.t + normal * 1e-3;
    let ray = Ray::new(origin, tangent * local.x + bitangent * local.y + normal * local.z);
    Path { ray, weight: path.weight * rings::albedo(hit.id), ..path }
}

fn real_tree() -> Result<Bvh> {
    Ok(Bvh::build(&Device::Cpu, &rings::scene(&TRIANGLES)?, Builder::Sah)?)
}

/// A ray through each pixel's centre, and what the real tracer finds for it.
fn camera_rays(side: u32) -> Result<(Vec<Ray>, Vec<Hit>)> {
    let view = rings::view(side)?;
    let ray = |pixel: u32| view.ray((pixel % side) as f32 + 0.5, (pixel / side) as f32 + 0.5);
    let rays = Vec::from_iter(
        (0..side * side).map(ray).map(|(origin, direction)| Ray::new(origin, direction)),
    );
    real_tree()?.closest(&rays).map(|hits| Ok((rays, hits)))?
}

fn ids(hits: &[Hit]) -> Vec<u32> {
    hits.iter().map(|hit| hit.id).collect()
}

pub fn intersect(lab: &mut Lab) -> Result<()> {
    let (test, (rays, hits)) = (answer!(lab, tracer::intersect), camera_rays(SIDE)?);
    lab.compare(
        "the id of pixel",
        &ids(&hits),
        |ids| rings::shaded(ids, rings::albedo),
        |gpu| {
            gpu.sketch(SIDE, SIDE, |()| {
                let ray = &rays[thread::global_index() as usize];
                let all = (0..)
                    .zip(TRIANGLES.iter())
                    .filter_map(|(id, &corners)| Some((test(ray, corners)?, id)));
                all.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Hit::MISS.id, |(_, id)| id)
            })
        },
    )
}

fn cell(id: u32) -> UVec3 {
    ((Aabb::of_triangle(TRIANGLES[id as usize]).centre() + 2.0) * 256.0).as_uvec3()
}

fn real_codes() -> Vec<u32> {
    let bit = |cell: UVec3, place: u32| (cell[2 - place as usize % 3] >> (place / 3) & 1) << place;
    (0..LEAVES).map(|id| (0..30).map(|place| bit(cell(id), place)).sum()).collect()
}

pub fn morton(lab: &mut Lab) -> Result<()> {
    let (code, seen) = (answer!(lab, tracer::morton), ids(&camera_rays(128)?.1));
    // Each run of 64 sorted triangles, which is a subtree, has one colour.
    let subtrees = |codes: &[u32]| {
        let subtree =
            |id: u32| codes.iter().filter(|&&other| other < codes[id as usize]).count() as u32 / 64;
        rings::shaded(&seen, |id| {
            Vec3::from([0, 1, 2].map(|channel| unit_float(hash(subtree(id), channel))))
        })
    };
    lab.compare("code", &real_codes(), subtrees, |gpu| {
        gpu.sketch(8, 128, |()| code(cell(thread::global_index())))
    })
}

/// The leaves in Morton order, and the boxes of all nodes.
fn tree() -> (Vec<Leaf>, Vec<Aabb>) {
    let (mut leaves, codes) = (
        Vec::from_iter((0..).zip(TRIANGLES.iter()).map(|(id, &corners)| Leaf { corners, id })),
        real_codes(),
    );
    leaves.sort_by_key(|leaf| codes[leaf.id as usize]);
    // Padded, so that no rounding in a box test loses a hit.
    let padded = |Aabb { low, high }| Aabb { low: low - 1e-4, high: high + 1e-4 };
    let mut boxes = vec![Aabb::zeroed(); LEAVES as usize];
    boxes.extend(leaves.iter().map(|leaf| padded(Aabb::of_triangle(leaf.corners))));
    (1..LEAVES as usize)
        .rev()
        .for_each(|node| boxes[node] = boxes[2 * node].union(boxes[2 * node + 1]));
    (leaves, boxes)
}

pub fn fit(lab: &mut Lab) -> Result<()> {
    let (kernel, (_, boxes), view, seen) =
        (answer!(lab, tracer::fit), tree(), rings::view(256)?, ids(&camera_rays(256)?.1));
    let corners = |boxes: &[Aabb]| Vec::from_iter(boxes.iter().map(|it| [it.low, it.high]));
    let fifth_level = |boxes: &[[Vec3; 2]]| {
        let mut picture = rings::shaded(&seen, |_| Vec3::splat(0.8))?;
        for (node, &[low, high]) in (0_u8..).zip(&boxes[16..32]) {
            let corner = |bits: u32| {
                rings::project(
                    &view,
                    Vec3::select(BVec3::from([1, 2, 4].map(|it| bits & it != 0)), high, low),
                )
                .into()
            };
            for (from, axis) in (0..8).flat_map(|from| [(from, 1), (from, 2), (from, 4)]) {
                picture.line(
                    corner(from),
                    corner(from | axis),
                    rings::to_color(heat(f32::from(node) / 20.0)),
                );
            }
        }
        Some(picture)
    };
    lab.compare("the box of node", &corners(&boxes), fifth_level, |gpu| {
        let (mut fitted, mut arrivals) = (gpu.zeroed(boxes.len())?, gpu.zeroed(LEAVES as usize)?);
        fitted.write_at(LEAVES as usize, &boxes[LEAVES as usize..])?;
        let views = (fitted.view_mut(), arrivals.view_mut());
        gpu.sketch(8, 128, |()| kernel(views.0, views.1))?;
        Ok(corners(&fitted.read()?))
    })?;
    lab.budget(
        "atomics, which keep all threads in use",
        "atom.global:lanes",
        u64::from(LEAVES)..=2 * u64::from(LEAVES),
    );
    Ok(())
}

pub fn traverse(lab: &mut Lab) -> Result<()> {
    let (kernel, (leaves, boxes), (rays, hits)) =
        (answer!(lab, tracer::traverse), tree(), camera_rays(32)?);
    lab.compare(
        "the hit of pixel",
        &hits,
        |hits| rings::shaded(&ids(hits), rings::albedo),
        |gpu| {
            let (leaves, boxes) = (gpu.upload(&leaves)?, gpu.upload(&boxes)?);
            gpu.sketch(8, 128, |()| {
                kernel(&rays[thread::global_index() as usize], boxes.view(), leaves.view())
            })
        },
    )?;
    lab.budget("words of boxes and triangles loaded", "ld.global.nc:lanes", 0..=420_000);
    Ok(())
}

pub fn wavefront(lab: &mut Lab) -> Result<()> {
    let (kernel, tree, view) = (answer!(lab, tracer::shade), real_tree()?, rings::view(SIDE)?);
    let first = Vec::from_iter((0..SIDE * SIDE * SAMPLES).map(|sample| {
        let (pixel, jitter) = (sample / SAMPLES, |axis| unit_float(hash(sample, axis)));
        let (origin, direction) =
            view.ray((pixel % SIDE) as f32 + jitter(0), (pixel / SIDE) as f32 + jitter(1));
        Path { ray: Ray::new(origin, direction), weight: Vec3::ONE, sample }
    }));
    let trace = |paths: &[Path]| tree.closest(&Vec::from_iter(paths.iter().map(|path| path.ray)));

    let (mut expected, mut paths, mut warps) = (vec![Vec3::ZERO; first.len()], first.clone(), 0);
    for _ in 0..BOUNCES {
        warps += paths.len().div_ceil(32) as u64;
        let (going, ended): (Vec<_>, Vec<_>) =
            trace(&paths)?.into_iter().zip(paths).partition(|(hit, _)| hit.is_hit());
        ended.iter().for_each(|(_, path)| {
            expected[path.sample as usize] = path.weight * sky(path.ray.direction)
        });
        paths = going.into_iter().map(|(hit, path)| scatter(path, hit)).collect();
    }
    let develop = |samples: &[Vec3]| {
        let mean = |pixel: usize| {
            samples[pixel * SAMPLES as usize..][..SAMPLES as usize].iter().sum::<Vec3>()
                / SAMPLES as f32
        };
        Some(Picture::new(SIDE, SIDE, |pixel| rings::to_color(mean(pixel))))
    };
    lab.compare("sample", &expected, develop, |gpu| {
        let (mut film, mut paths) = (gpu.zeroed(first.len())?, first.clone());
        for _ in 0..BOUNCES {
            let (queue, hits) = (gpu.upload(&paths)?, gpu.upload(&trace(&paths)?)?);
            let (mut next, mut len) = (gpu.zeroed(paths.len())?, gpu.zeroed(1)?);
            let (samples, pushed) =
                (film.view_mut(), AppendQueue::new(next.view_mut(), len.view_mut()));
            gpu.sketch(paths.len() as u32 / 128 + 1, 128, |()| {
                kernel(queue.view(), hits.view(), samples, pushed)
            })?;
            paths = next.read()?;
            paths.truncate(len.get(0)? as usize);
        }
        film.read()
    })?;
    lab.budget("atomics", "atom.global:lanes", 0..=warps);
    Ok(())
}
