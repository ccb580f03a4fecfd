//! A step of differentiable rendering as a piece of work: every operation forward, and then backward.

use anyhow::Result;
use bytemuck::{Pod, cast_slice};
use glam::{Vec3, Vec4};
use lanepipe_device::{Array, ArrayMut, Buffer, Device};
use lanepipe_gradients::{
    Antialias, Boundary, Context, Filter, Images, Interpolate, Mesh, Rasterize, Texels, Texture,
    build_topology, none, topology_len,
};
use lanepipe_scenes::Scene;
use lanepipe_shading::View;
use lanepipe_shading::sampling::{hash, unit_float};

use crate::outcome::Outcome;
use crate::work::Job;

const TEXTURE_LEVELS: u32 = 8;
const TEXTURE: Images =
    Images { count: 1, height: 1 << TEXTURE_LEVELS, width: 1 << TEXTURE_LEVELS };

/// An array on the job's device.
enum Held<T> {
    Host(Vec<T>),
    Device(Buffer<T>),
}

impl<T: Pod> Held<T> {
    fn new(device: &Device, values: Vec<T>) -> Result<Self> {
        Ok(match device.gpu() {
            None => Self::Host(values),
            Some(gpu) => Self::Device(gpu.upload(&values)?),
        })
    }

    fn zeros(device: &Device, len: usize) -> Result<Self> {
        Self::new(device, vec![T::zeroed(); len])
    }

    fn get(&self) -> Array<'_, T> {
        match self {
            Self::Host(values) => values.into(),
            Self::Device(buffer) => buffer.into(),
        }
    }

    fn set(&mut self) -> ArrayMut<'_, T> {
        match self {
            Self::Host(values) => values.into(),
            Self::Device(buffer) => buffer.into(),
        }
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Host(values) => cast_slice(values).to_vec(),
            Self::Device(buffer) => cast_slice(&buffer.read()?).to_vec(),
        })
    }
}

/// An array and its gradient.
struct Variable<T> {
    value: Held<T>,
    gradient: Held<T>,
}

impl<T: Pod> Variable<T> {
    fn new(device: &Device, values: Vec<T>) -> Result<Self> {
        Ok(Self { gradient: Held::zeros(device, values.len())?, value: Held::new(device, values)? })
    }

    fn zeros(device: &Device, len: usize) -> Result<Self> {
        Self::new(device, vec![T::zeroed(); len])
    }
}

struct Step {
    context: Context,
    images: Images,
    triangles: Held<[u32; 3]>,
    topology: Held<u32>,
    positions: Variable<Vec4>,
    by_silhouettes: Held<Vec4>,
    /// Colours, or texture coordinates if there are texels.
    attributes: Variable<f32>,
    rast: Variable<Vec4>,
    rast_db: Variable<Vec4>,
    uv: Variable<f32>,
    uv_da: Variable<f32>,
    texels: Variable<f32>,
    mips: Variable<f32>,
    color: Variable<f32>,
    blends: Held<[u32; 2]>,
    picture: Held<f32>,
}

fn texels(values: Array<f32>) -> Texels {
    Texels { shape: TEXTURE, channels: 3, values, levels: TEXTURE_LEVELS }
}

/// Attributes are a vertex's place in the scene's bounds. The loss is half the picture's sum of squares.
pub(crate) fn job(
    device: &Device,
    scene: &Scene,
    view: &View,
    is_textured: bool,
) -> Result<Box<dyn Job>> {
    let (scene, images) =
        (scene.clone().expanded()?, Images { count: 1, height: view.height, width: view.width });
    let (bounds, pixels, if_textured) =
        (scene.bounds(), images.pixels(), |len| usize::from(is_textured) * len);
    let to_clip_space = |&position: &Vec3| {
        let (offset, depth) = (position - view.eye, view.depth(position));
        let [x, y] = (glam::vec2(offset.dot(view.right), offset.dot(view.up)) * view.scale).into();
        if view.is_orthographic() {
            Vec4::new(x, y, 2.0 * (depth - view.near) / (view.far - view.near) - 1.0, 1.0)
        } else {
            Vec4::new(x, y, depth - 2.0 * view.near, depth)
        }
    };
    let place = |&position: &Vec3| {
        ((position - bounds.min) / (bounds.max - bounds.min).max_element()).to_array()
    };
    let attributes =
        scene.positions().iter().flat_map(|it| place(it).into_iter().take(3 - if_textured(1)));
    let noise =
        (0..if_textured(3 * TEXTURE.pixels()) as u32).map(|index| unit_float(hash(0, index)));
    let mut step = Step {
        context: Context::new(device)?,
        images,
        triangles: Held::new(device, scene.triangles().to_vec())?,
        topology: Held::zeros(device, topology_len(scene.triangle_count()))?,
        positions: Variable::new(device, scene.positions().iter().map(to_clip_space).collect())?,
        by_silhouettes: Held::zeros(device, scene.vertex_count())?,
        attributes: Variable::new(device, attributes.collect())?,
        rast: Variable::zeros(device, pixels)?,
        rast_db: Variable::zeros(device, if_textured(pixels))?,
        uv: Variable::zeros(device, if_textured(2 * pixels))?,
        uv_da: Variable::zeros(device, if_textured(4 * pixels))?,
        texels: Variable::new(device, noise.collect())?,
        mips: Variable::zeros(device, if_textured(texels(none()).mips_len()?))?,
        color: Variable::zeros(device, 3 * pixels)?,
        blends: Held::zeros(device, pixels)?,
        picture: Held::zeros(device, 3 * pixels)?,
    };
    build_topology(&mut step.context, step.triangles.get(), step.topology.set())?;
    Ok(Box::new(step))
}

impl Job for Step {
    fn run(&mut self) -> Result<()> {
        let Self { context, positions, attributes, rast, rast_db, uv, uv_da, mips, color, .. } =
            self;
        let (images, triangles, is_textured) =
            (self.images, self.triangles.get(), !uv.value.get().is_empty());
        let (vertices, channels) = (positions.value.get().len() as u32, 3 - u32::from(is_textured));
        let mesh = Mesh { positions: positions.value.get(), vertices, triangles };

        let rasterize = Rasterize { images, mesh, ranges: &[] };
        rasterize.forward(context, rast.value.set(), rast_db.value.set())?;
        let seen = rast.value.get();
        let interpolate = Interpolate {
            images,
            attributes: attributes.value.get(),
            vertices,
            channels,
            triangles,
            rast: seen,
            rast_db: rast_db.value.get(),
        };
        interpolate.forward(
            context,
            if is_textured { uv.value.set() } else { color.value.set() },
            uv_da.value.set(),
        )?;
        let texels = texels(self.texels.value.get());
        if is_textured {
            texels.build_mips(context, mips.value.set())?;
        }
        let texture = Texture {
            images,
            texels,
            mips: mips.value.get(),
            mips_are_built: true,
            uv: uv.value.get(),
            uv_da: uv_da.value.get(),
            bias: none(),
            filter: Filter::LinearMipmapLinear,
            boundary: Boundary::Wrap,
        };
        if is_textured {
            texture.forward(context, color.value.set())?;
        }
        let antialias =
            Antialias { images, color: color.value.get(), channels: 3, rast: seen, mesh };
        antialias.forward(context, self.topology.get(), self.picture.set(), self.blends.set())?;

        antialias.backward(
            context,
            self.blends.get(),
            self.picture.get(),
            color.gradient.set(),
            self.by_silhouettes.set(),
        )?;
        if is_textured {
            let (of_texels, of_pixels) = (
                [self.texels.gradient.set(), mips.gradient.set()],
                [uv.gradient.set(), uv_da.gradient.set(), none()],
            );
            texture.backward(context, color.gradient.get(), of_texels, of_pixels)?;
        }
        let incoming = [
            if is_textured { uv.gradient.get() } else { color.gradient.get() },
            uv_da.gradient.get(),
        ];
        interpolate.backward(
            context,
            incoming,
            attributes.gradient.set(),
            [rast.gradient.set(), rast_db.gradient.set()],
        )?;
        Ok(rasterize.backward(
            context,
            seen,
            [rast.gradient.get(), rast_db.gradient.get()],
            positions.gradient.set(),
        )?)
    }

    fn outcome(&mut self) -> Result<Outcome> {
        self.run()?;
        let results = [
            self.picture.bytes()?,
            self.positions.gradient.bytes()?,
            self.by_silhouettes.bytes()?,
            self.attributes.gradient.bytes()?,
            self.texels.gradient.bytes()?,
        ];
        let covered =
            self.rast.value.bytes()?.chunks(16).filter(|pixel| pixel[12..] != [0; 4]).count();
        Ok(Outcome::of_bytes(("covered", covered), &results.concat()))
    }
}
