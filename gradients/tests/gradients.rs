//! The sums, and the devices against each other. The Python package's tests check the values.

use glam::{Vec4, vec4};
use lanepipe_device::conformance::{Effort, assert_clean_on_emu, assert_on};
use lanepipe_device::{Device, Gpu};
use lanepipe_gradients::conformance::CASES;
use lanepipe_gradients::{Context, Images, Interpolate, none};

#[test]
fn the_emulator_has_the_cpus_bits_and_no_race() {
    assert_clean_on_emu(CASES, Effort::Quick);
}

#[test]
fn a_watchdogs_short_batches_change_nothing() {
    assert_on(&Gpu::emu().with_launch_budget(1 << 12), &CASES[..1], Effort::Quick);
}

/// The sum of each list, as the gradient of a vertex that all of its pixels show.
fn sums(device: &Device, lists: &[Vec<f32>], vertices: u32) -> Vec<f32> {
    let triangles =
        Vec::from_iter((0..lists.len() as u32).map(|list| [list, vertices - 1, vertices - 1]));
    let pixels = (1..)
        .zip(lists)
        .flat_map(|(id, list)| list.iter().map(move |_| vec4(1.0, 0.0, 0.0, id as f32)));
    let (rast, terms): (Vec<Vec4>, _) = (pixels.collect(), lists.concat());
    let (attributes, mut sums) = (vec![0.0; vertices as usize], vec![0.0; vertices as usize]);
    let interpolate = Interpolate {
        images: Images { count: 1, height: 1, width: terms.len() as u32 },
        attributes: (&attributes).into(),
        vertices,
        channels: 1,
        triangles: (&triangles).into(),
        rast: (&rast).into(),
        rast_db: none(),
    };
    let context = &mut Context::new(device).unwrap();
    interpolate.backward(context, [(&terms).into(), none()], (&mut sums).into(), none()).unwrap();
    sums[..lists.len()].to_vec()
}

#[test]
fn each_element_has_its_own_scale_and_its_own_infinities() {
    let (inf, nan, least) = (f32::INFINITY, f32::NAN, f32::from_bits(1));
    let cases = [
        (vec![3e20, -1e20], 3e20 - 1e20),
        (vec![1e-20, 2e-20], 1e-20 + 2e-20),
        (vec![least; 3], 3.0 * least),
        (vec![f32::MAX, f32::MAX, -f32::MAX], f32::MAX),
        (vec![f32::MAX, f32::MAX], inf),
        (vec![16_777_216.0, 1.0, 1.0, -16_777_216.0], 2.0),
        (vec![inf, -5.0, inf], inf),
        (vec![-inf, 5.0], -inf),
        (vec![inf, -inf], nan),
        (vec![1.0, -nan, inf], nan),
        (vec![-0.0], 0.0),
    ];
    let (lists, expected): (Vec<_>, Vec<_>) =
        cases.into_iter().map(|(list, sum)| (list, sum.to_bits())).unzip();
    for device in [Device::Cpu, Gpu::emu().into()] {
        assert_eq!(
            Vec::from_iter(sums(&device, &lists, 20).iter().map(|it| it.to_bits())),
            expected
        );
    }
}

#[test]
fn a_sum_is_accurate_and_the_same_in_any_order_on_any_threads() {
    let terms = Vec::from_iter((0..30_000).map(|i| (i as f32).sin() * (i % 13) as f32));
    let exact: f64 = terms.iter().map(|&it| f64::from(it)).sum();
    let lists = [terms.clone(), terms.into_iter().rev().collect()];
    let first = sums(&Gpu::emu().into(), &lists, 3)[0];
    assert!((f64::from(first) - exact).abs() < 1e-5, "{first} {exact}");

    for (threads, vertices) in [(1, 3), (5, 3), (5, 100_000)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| sums(&Device::Cpu, &lists, vertices)), [first; 2]);
    }
}
