//! A card's texture units against their host model, within the model's stated tolerance.

use lanepipe_device::Gpu;
use lanepipe_device::conformance::{Effort, Failure, same};
use lanepipe_intrinsics::texture::{Edge, Filter};
use lanepipe_operations_kernels::images::{Sampling, Writing, sample_textures, write_surfaces};
use lanepipe_shading::sampling::{hash, unit_float};

const SIZE: [u32; 3] = [8, 4, 2];
/// Texels lie in `[0, 1]`, and each of three axes may be off by 1/256 of a difference.
const TOLERANCE: f32 = 3.0 / 256.0;

pub fn check(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    // In and around the images, at odd multiples of 1/64, which is never on a texel's border.
    let coordinate = |index: u32| (2 * (hash(1, index) % 96) + 1) as f32 / 64.0 - 1.0;
    let point = |index: u32| [0, 1, 2].map(|axis| coordinate(3 * index + axis));
    let points: Vec<_> = (0..effort.pick(200, 20_000)).map(point).collect();
    for filter in [Filter::Nearest, Filter::Linear] {
        for edge in [Edge::Repeat, Edge::Clamp, Edge::Mirror, Edge::Zero] {
            let expected = sample(&Gpu::emu(), filter, edge, &points)?;
            let found = sample(gpu, filter, edge, &points)?;
            for ((expected, found), point) in expected.iter().zip(&found).zip(&points) {
                if !expected.iter().zip(found).all(|(a, b)| (a - b).abs() <= TOLERANCE) {
                    let what = format!("{filter:?}, {edge:?} at {point:?}");
                    return Err(format!("{what}: expected {expected:?}, found {found:?}").into());
                }
            }
        }
    }
    Ok(())
}

fn sample(
    gpu: &Gpu,
    filter: Filter,
    edge: Edge,
    points: &[[f32; 3]],
) -> Result<Vec<[f32; 9]>, Failure> {
    let texel = |index: u32| [0, 1, 2, 3].map(|channel| unit_float(hash(2, 4 * index + channel)));
    let texels: Vec<_> = (0..SIZE.iter().product()).map(texel).collect();
    let mut picture = gpu.image([SIZE[0], SIZE[1]], filter, edge)?;
    picture
        .write(&Vec::from_iter((0..SIZE[0] * SIZE[1]).map(|index| hash(3, index).to_le_bytes())))?;

    let (mut densities, mut colors) =
        (gpu.image(SIZE, filter, edge)?, gpu.image(SIZE, filter, edge)?);
    let source = gpu.upload(&texels)?;
    let job =
        Writing { densities: densities.surface(), colors: colors.surface(), texels: source.view() };
    gpu.launch(write_surfaces(), 1, &job)?;
    same("the texels written through a surface", &texels, &colors.read()?)?;

    let (points, mut samples) = (gpu.upload(points)?, gpu.alloc(points.len())?);
    let job = Sampling {
        picture: picture.texture(),
        densities: densities.texture(),
        colors: colors.texture(),
        points: points.view(),
        samples: samples.view_mut(),
    };
    gpu.launch(sample_textures(), 4, &job)?;
    Ok(samples.read()?)
}
