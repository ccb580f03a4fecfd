//! A GPU's operations and gradients against the CPU's.

use bytemuck::{Pod, cast_slice};
use glam::Vec4;
use lanepipe_device::conformance::{Annotate, Case, Effort, Failure, require, same};
use lanepipe_device::{Device, Gpu, Result};
use lanepipe_shading::sampling::{hash, unit_float};

use crate::*;

/// The checks of `lanepipe verify`.
pub const CASES: &[Case] = &[
    Case { name: "layers, attributes and silhouettes", run: meshes },
    Case { name: "textures", run: textures },
];

/// Named arrays.
type Results = Vec<(&'static str, Vec<f32>)>;

fn agree(gpu: &Gpu, run: impl Fn(&mut Context) -> Result<Results>) -> Result<(), Failure> {
    let (expected, found) =
        (run(&mut Context::new(&Device::Cpu)?)?, run(&mut Context::new(&gpu.clone().into())?)?);
    require(
        expected.iter().any(|(_, values)| values.iter().any(|it| it.is_normal())),
        "all results are trivial",
    )?;
    expected
        .iter()
        .zip(&found)
        .try_for_each(|((name, expected), (_, found))| same(name, expected, found))
}

/// Numbers from -1 to 1. If they are `wild`, a few are huge, tiny or not finite.
fn noise(seed: u32, len: usize, wild: bool) -> Vec<f32> {
    let odd = [0.0, 1e20, -1e-20, 1e-42, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let number = |index| match odd.get(hash(seed + 100, index) as usize % 400) {
        Some(&odd) if wild => odd,
        _ => 2.0 * unit_float(hash(seed, index)) - 1.0,
    };
    (0..len as u32).map(number).collect()
}

fn floats<T: Pod>(values: &[T]) -> Vec<f32> {
    cast_slice(values).to_vec()
}

fn meshes(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let (count, height, width) = effort.pick((2, 19, 27), (3, 70, 101));
    let (images, vertices) = (Images { count, height, width }, effort.pick(24, 1500));
    // A strip with a repeated triangle, one with no area, and one that names a missing vertex.
    let strip = (2..vertices).map(|last| [last - 2, last - 1, last]);
    let triangles = Vec::from_iter(strip.chain([[3, 4, 5], [1, 1, 2], [0, 1, u32::MAX]]));
    let ranges = [[2, vertices - 1], [5, 0], [0, 9]];
    for (wild, ranges) in
        [(false, &ranges[..0]), (true, &ranges[..0]), (false, &ranges[..count as usize])]
    {
        let copies = if ranges.is_empty() { count } else { 1 };
        // Some vertices lie behind the eye.
        let position = |it: &[f32]| Vec4::from_slice(it) + Vec4::W * 0.8;
        let mut positions = Vec::from_iter(
            noise(1, (4 * vertices * copies) as usize, wild).chunks(4).map(position),
        );
        positions[7] = Vec4::ZERO;
        let mesh =
            Mesh { positions: (&positions).into(), vertices, triangles: (&triangles).into() };
        agree(gpu, |context| layers(context, Rasterize { images, mesh, ranges }, wild))
            .within(format!("{} ranges, wild numbers: {wild}", ranges.len()))?;
    }
    Ok(())
}

fn layers(context: &mut Context, rasterize: Rasterize, wild: bool) -> Result<Results> {
    let (Rasterize { images, mesh, .. }, channels) = (rasterize, 3);
    let (pixels, len) = (images.pixels(), images.pixels() * channels as usize);
    let (attributes, d_out, d_out_da) = (
        noise(2, (mesh.vertices * channels) as usize, wild),
        noise(3, len, wild),
        noise(4, 2 * len, wild),
    );
    let mut topology = vec![0; topology_len(mesh.triangles.len())];
    build_topology(context, mesh.triangles, (&mut topology).into())?;
    let (mut results, mut last) = (Results::new(), Vec::new());
    for _ in 0..2 {
        let [mut rast, mut rast_db, mut d_rast, mut d_rast_db] =
            [(); 4].map(|()| vec![Vec4::ZERO; pixels]);
        let [mut color, mut out, mut d_color] = [(); 3].map(|()| vec![0.0; len]);
        let [mut by_edges, mut by_weights] =
            [(); 2].map(|()| vec![Vec4::ZERO; mesh.positions.len()]);
        let (mut depths, mut blends) = (vec![0.0; pixels], vec![[0; 2]; pixels]);
        let (mut color_da, mut d_attributes) = (vec![0.0; 2 * len], attributes.clone());

        rasterize.peel(
            context,
            (&last).into(),
            (&mut depths).into(),
            (&mut rast).into(),
            (&mut rast_db).into(),
        )?;
        let Mesh { vertices, triangles, .. } = mesh;
        let (attributes, seen) = ((&attributes).into(), (&rast).into());
        let interpolate = Interpolate {
            images,
            attributes,
            vertices,
            channels,
            triangles,
            rast: seen,
            rast_db: (&rast_db).into(),
        };
        interpolate.forward(context, (&mut color).into(), (&mut color_da).into())?;
        let antialias = Antialias { images, color: (&color).into(), channels, rast: seen, mesh };
        antialias.forward(context, (&topology).into(), (&mut out).into(), (&mut blends).into())?;

        antialias.backward(
            context,
            (&blends).into(),
            (&d_out).into(),
            (&mut d_color).into(),
            (&mut by_edges).into(),
        )?;
        let (incoming, outgoing) = (
            [(&d_color).into(), (&d_out_da).into()],
            [(&mut d_rast).into(), (&mut d_rast_db).into()],
        );
        interpolate.backward(context, incoming, (&mut d_attributes).into(), outgoing)?;
        rasterize.backward(
            context,
            seen,
            [(&d_rast).into(), (&d_rast_db).into()],
            (&mut by_weights).into(),
        )?;

        results.extend(without_derivatives(context, interpolate, wild)?);
        results.extend([
            ("rast", floats(&rast)),
            ("rast_db", floats(&rast_db)),
            ("interpolated", color),
            ("out_da", color_da),
            ("antialiased", out),
            ("d_color", d_color),
            ("d_positions of antialias", floats(&by_edges)),
            ("d_attributes", d_attributes),
            ("d_rast", floats(&d_rast)),
            ("d_rast_db", floats(&d_rast_db)),
            ("d_positions of rasterize", floats(&by_weights)),
        ]);
        last = depths;
    }
    Ok(results)
}

/// The cpu then takes four channels at a time.
fn without_derivatives(context: &mut Context, like: Interpolate, wild: bool) -> Result<Results> {
    let mut results = Results::new();
    for channels in [1, 4, 7] {
        let attributes = noise(5, (like.vertices * channels) as usize, wild);
        let d_out = noise(6, like.images.pixels() * channels as usize, wild);
        let interpolate =
            Interpolate { attributes: (&attributes).into(), channels, rast_db: none(), ..like };
        let (mut out, mut d_attributes) = (d_out.clone(), attributes.clone());
        let mut d_rast = vec![Vec4::ONE; like.images.pixels()];
        interpolate.forward(context, (&mut out).into(), none())?;
        interpolate.backward(
            context,
            [(&d_out).into(), none()],
            (&mut d_attributes).into(),
            [(&mut d_rast).into(), none()],
        )?;
        results.extend([
            ("plain out", out),
            ("plain d_attributes", d_attributes),
            ("plain d_rast", floats(&d_rast)),
        ]);
    }
    Ok(results)
}

fn textures(gpu: &Gpu, effort: Effort) -> Result<(), Failure> {
    let filters =
        [Filter::Nearest, Filter::Linear, Filter::LinearMipmapNearest, Filter::LinearMipmapLinear];
    for (number, boundary) in
        (0..).zip([Boundary::Wrap, Boundary::Clamp, Boundary::Zero, Boundary::Cube])
    {
        for filter in filters {
            let images =
                Images { count: 2, height: effort.pick(5, 90), width: effort.pick(29, 111) };
            agree(gpu, |context| lookups(context, images, (filter, boundary), 1 + number % 2))
                .within(format!("{filter:?}, {boundary:?}"))?;
        }
    }
    Ok(())
}

fn lookups(
    context: &mut Context,
    images: Images,
    (filter, boundary): (Filter, Boundary),
    count: u32,
) -> Result<Results> {
    let (shape, axes) = match boundary {
        Boundary::Cube => (Images { count: 6 * count, height: 8, width: 8 }, 3),
        _ => (Images { count, height: 4, width: if images.height > 5 { 552 } else { 24 } }, 2),
    };
    let (pixels, values) = (images.pixels(), noise(5, 2 * shape.pixels(), false));
    let levels = if matches!(filter, Filter::Nearest | Filter::Linear) { 0 } else { 3 };
    let texels = Texels { shape, channels: 2, values: (&values).into(), levels };
    let (mut mips, mut out) = (vec![0.0; texels.mips_len()?], vec![0.0; 2 * pixels]);
    texels.build_mips(context, (&mut mips).into())?;
    let scaled =
        |seed, len, by: f32| Vec::from_iter(noise(seed, len, count == 1).iter().map(|it| it * by));
    let (uv, uv_da, bias) =
        (scaled(6, axes * pixels, 1.5), scaled(7, 2 * axes * pixels, 0.2), scaled(8, pixels, 2.0));
    let texture = Texture {
        images,
        texels,
        mips: (&mips).into(),
        mips_are_built: true,
        uv: (&uv).into(),
        uv_da: (&uv_da).into(),
        bias: (&bias).into(),
        filter,
        boundary,
    };
    texture.forward(context, (&mut out).into())?;
    let (mut of_texels, mut of_pixels) =
        ([values.clone(), mips.clone()], [uv.clone(), uv_da.clone(), bias.clone()]);
    let d_out = noise(9, 2 * pixels, false);
    texture.backward(
        context,
        (&d_out).into(),
        of_texels.each_mut().map(Into::into),
        of_pixels.each_mut().map(Into::into),
    )?;
    let gradients = ["d_values", "d_mips", "d_uv", "d_uv_da", "d_bias"]
        .into_iter()
        .zip(of_texels.into_iter().chain(of_pixels));
    Ok([("mips", mips), ("out", out)].into_iter().chain(gradients).collect())
}
