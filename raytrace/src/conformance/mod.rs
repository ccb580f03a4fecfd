//! Every builder and traversal against a test of each ray with each triangle.

pub mod trials;

use glam::Vec3;
use lanepipe_device::conformance::{Annotate, Case, Effort, Failure, same};
use lanepipe_device::{Device, Gpu, cpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace_kernels::triangle::{Search, rows};
use lanepipe_scenes::{Geometry, Scene, Tables, hostile_instances};
use rayon::prelude::*;

use self::trials::Trial;
use crate::build::mesh_of;
use crate::points::conformance as points;
pub use crate::points::conformance::{compare_points, points_around};
use crate::render::conformance as pictures;
pub use crate::render::conformance::compare_pictures;
use crate::{Builder, Bvh, Coherence, GpuBvh, Hit, HitFilter, Opaque, Query, Ray};

/// The checks of this crate.
pub const CASES: &[Case] = &[
    Case {
        name: "rays through a soup of triangles",
        run: |gpu, effort| on_gpu(gpu, [trials::soup(1, size(effort))]),
    },
    Case {
        name: "grazing rays",
        run: |gpu, effort| on_gpu(gpu, [trials::grazing(1, size(effort))]),
    },
    Case { name: "axis-parallel and invalid rays", run: |gpu, _| on_gpu(gpu, [trials::lattice()]) },
    Case {
        name: "tiny and hostile trees",
        run: |gpu, effort| on_gpu(gpu, trials::hostile(size(effort))),
    },
    Case {
        name: "watertight rays",
        run: |gpu, effort| watertight(&gpu.clone().into(), size(effort)),
    },
    Case { name: "BVH refit", run: |gpu, effort| refit(&gpu.clone().into(), size(effort)) },
    Case {
        name: "instances",
        run: |gpu, effort| instances(&gpu.clone().into(), effort.pick(24, 300), size(effort)),
    },
    Case { name: "pictures of instances", run: pictures::instances },
    Case { name: "point queries", run: points::flat },
    Case { name: "point queries among instances", run: points::instanced },
    Case { name: "ray queue", run: ray_queue },
    Case { name: "pictures from primary rays", run: pictures::primary },
    Case { name: "counts of steps", run: pictures::steps },
    Case { name: "ambient occlusion", run: pictures::occlusion },
    Case { name: "path tracing", run: pictures::paths },
    Case { name: "finishes, lenses and the ground", run: pictures::figures },
];

/// All the builders.
pub const BUILDERS: [Builder; 3] = [Builder::Sah, Builder::Sbvh, Builder::Gpu];
/// Both traversals.
pub const COHERENCES: [Coherence; 2] = [Coherence::Coherent, Coherence::Incoherent];

/// The triangles of a trial, and its rays.
fn size(effort: Effort) -> u32 {
    effort.pick(300, 5000)
}

fn on_gpu(gpu: &Gpu, trials: impl IntoIterator<Item = Trial>) -> Result<(), Failure> {
    trials.into_iter().try_for_each(|trial| check(&gpu.clone().into(), &trial))
}

/// Checks that each builder's tree gives the hits of [`brute_force`].
pub fn check(device: &Device, trial: &Trial) -> Result<(), Failure> {
    let expected = brute_force(&trial.scene, &trial.rays, &Opaque);
    BUILDERS.into_iter().try_for_each(|builder| {
        compare(&mut Bvh::build(device, &trial.scene, builder)?, builder, trial, &expected)
    })
}

/// Each ray's closest hit, with no tree.
pub fn brute_force(scene: &Scene, rays: &[Ray], filter: &(impl HitFilter + Sync)) -> Vec<Hit> {
    let mesh = mesh_of(scene.positions(), scene.triangles());
    let usable = |id| Some((id, rows(mesh.corners(id)?)));
    let triangles: Vec<_> = (0..mesh.triangles.len()).filter_map(usable).collect();
    let trace = |(index, ray): (usize, &Ray)| {
        cpu::dispatch(
            #[inline(always)]
            || {
                let mut search = Search::new(ray, index as u32);
                let [x, y, z] = search.ray.axes.map(|axis| axis as usize);
                for (id, rows) in triangles.iter().filter(|_| Search::can_hit(ray)) {
                    search.offer(*id, [rows[x], rows[y], rows[z]], filter);
                }
                search.answer()
            },
        )
    };
    rays.par_iter().enumerate().map(trace).collect()
}

/// The answers of one of a GPU's traversals.
pub fn launch<A: Query>(
    bvh: &GpuBvh,
    coherence: Coherence,
    rays: &[Ray],
) -> Result<Vec<A>, Failure> {
    let (rays, mut answers) = (bvh.gpu().upload(rays)?, bvh.gpu().alloc(rays.len())?);
    bvh.launch(coherence, rays.view(), ReadOnly::empty(), answers.view_mut())?;
    Ok(answers.read()?)
}

/// Puts both questions to each traversal that the tree's device has.
fn compare(
    bvh: &mut Bvh,
    builder: Builder,
    trial: &Trial,
    expected: &[Hit],
) -> Result<(), Failure> {
    let judge = |traversal: &str, mut hits: Vec<Hit>, any: Vec<u32>| {
        if builder == Builder::Sbvh {
            for ((found, &expected), ray) in hits.iter_mut().zip(expected).zip(&trial.rays) {
                if is_near_tie(&trial.scene, ray, *found, expected) {
                    *found = expected;
                }
            }
        }
        let what = format!("{}, {builder}, {traversal}", trial.name);
        let tables = Tables::new(&trial.scene)?;
        let replay = |[index, ..]: [usize; 3]| {
            let numbers =
                bytemuck::cast::<Ray, [f32; 8]>(trial.rays[index]).map(|it| it.to_string());
            tables.replay(None, format!("--bvh {builder} --ray={}", numbers.join(",")))
        };
        same(&format!("closest hits of {what}"), expected, &hits).replayed_by(replay)?;
        let expected: Vec<u32> = expected.iter().map(|hit| hit.is_hit().into()).collect();
        same(&format!("any hits of {what}"), &expected, &any).replayed_by(replay)
    };
    match bvh {
        Bvh::Gpu(bvh) => COHERENCES.into_iter().try_for_each(|coherence| {
            let (hits, any) =
                (launch(bvh, coherence, &trial.rays)?, launch(bvh, coherence, &trial.rays)?);
            judge(&format!("{coherence:?}"), hits, any)
        }),
        Bvh::Cpu(bvh) => [true, false].into_iter().try_for_each(|plain| {
            bvh.use_plain_instructions(plain);
            let (mut hits, mut any) = (vec![Hit::MISS; expected.len()], vec![0; expected.len()]);
            bvh.answer(&trial.rays, &mut hits);
            bvh.answer(&trial.rays, &mut any);
            judge(if plain { "plain" } else { "SIMD" }, hits, any)
        }),
    }
}

/// Whether the found hit is another triangle's, but within rounding of the expected one's plane.
fn is_near_tie(scene: &Scene, ray: &Ray, found: Hit, expected: Hit) -> bool {
    if !found.is_hit() || !expected.is_hit() || found.id == expected.id {
        return false;
    }
    let corners = scene.triangles()[expected.id as usize];
    let [a, b, c] = corners.map(|index| scene.positions()[index as usize].as_dvec3());
    let point = ray.origin.as_dvec3() + ray.direction.as_dvec3() * f64::from(found.t);
    let scale =
        [a, b, c, point].map(|v| v.distance(ray.origin.as_dvec3())).into_iter().fold(0.0, f64::max);
    (point - a).dot((b - a).cross(c - a).normalize()).abs() <= 1e-5 * scale
}

/// Checks that no ray gets out of a closed mesh, at scales from 1e-4 to 1e4.
pub fn watertight(device: &Device, rays: u32) -> Result<(), Failure> {
    for (seed, scale) in (0..).zip([1e-4, 1.0, 1e4]) {
        let trial = trials::closed(seed, scale, rays);
        let expected = brute_force(&trial.scene, &trial.rays, &Opaque);
        if let Some(ray) = expected.iter().position(|hit| !hit.is_hit()) {
            return Err(format!("{}: {:?} escapes", trial.name, trial.rays[ray]).into());
        }
        check(device, &trial)?;
    }
    Ok(())
}

/// Checks trees whose triangles have all been replaced, the unusable ones too.
pub fn refit(device: &Device, size: u32) -> Result<(), Failure> {
    let (before, after) = (trials::soup(2, size), trials::soup(3, size));
    let expected = brute_force(&after.scene, &after.rays, &Opaque);
    for builder in BUILDERS {
        let mut bvh = Bvh::build(device, &before.scene, builder)?;
        bvh.refit(&after.scene)?;
        // A refit gives each reference its whole triangle's box, so near-ties are exact again.
        compare(&mut bvh, Builder::Sah, &after, &expected)?;
        if let (Bvh::Gpu(on_gpu), Builder::Sah) = (&mut bvh, builder) {
            on_gpu.rebuild()?;
            on_gpu.rebuild()?;
            compare(&mut bvh, Builder::Gpu, &after, &expected)?;
        }
    }
    Ok(())
}

/// Checks two-level trees against the expanded triangles, also after the instances have moved.
pub fn instances(device: &Device, copies: u32, rays: u32) -> Result<(), Failure> {
    let trial = |seed| -> Result<_, Failure> {
        let (scene, mut random) = (hostile_instances(seed, copies)?, trials::Random::new(seed));
        // Half are aimed at corners, where a box that is too small would lose the hit.
        let ray = |number: u32| {
            let (origin, corners) = (random.point() * 4.0, scene.positions());
            let corner = corners[number as usize * 7919 % corners.len()];
            Ray::new(
                origin,
                if number.is_multiple_of(2) { corner - origin } else { random.point() - origin },
            )
        };
        let rays: Vec<_> = (0..rays).map(ray).collect();
        let expected = brute_force(&scene, &rays, &Opaque);
        Ok((Trial { name: format!("instances {seed}"), scene, rays }, expected))
    };
    let ((before, expected), (after, expected_after)) = (trial(1)?, trial(2)?);
    let transforms: Vec<_> = after.scene.instances().map(|it| it.transform).collect();
    for builder in BUILDERS {
        let mut geometry = Geometry::bare(&before.scene).on(device)?;
        let mut bvh = Bvh::new(&geometry, builder)?;
        compare(&mut bvh, builder, &before, &expected)?;
        geometry.set_transforms(&transforms)?;
        bvh.fit(&geometry)?;
        compare(&mut bvh, builder, &after, &expected_after)?;
    }
    Ok(())
}

/// A count on the device limits a launch, and each launch leaves the queue ready for the next.
fn ray_queue(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let scene = trials::soup(4, 100).scene;
    let mut random = trials::Random::new(4);
    let len = effort.pick(1500, 400_000);
    let rays: Vec<_> =
        (0..len).map(|_| Ray::new(random.point() + Vec3::Z, random.point())).collect();
    let hits = brute_force(&scene, &rays, &Opaque);
    let bvh = GpuBvh::new(gpu, &Geometry::bare(&scene), Builder::Sah)?;
    let (rays, mut answers) = (gpu.upload(&rays)?, gpu.alloc::<Hit>(hits.len())?);
    for coherence in COHERENCES {
        for count in [len + 7, 0, 1, 33, len / 3] {
            answers.clear()?;
            let counter = gpu.upload(&[count])?;
            bvh.launch(coherence, rays.view(), counter.view(), answers.view_mut())?;
            let mut expected = hits.clone();
            expected[count.min(len) as usize..].fill(bytemuck::Zeroable::zeroed());
            same(&format!("{count} {coherence:?} rays"), &expected, &answers.read()?)?;
        }
    }
    Ok(())
}
