//! The steps that lanes take in another way than one pixel does: mostly those that read tables.

use bytemuck::Zeroable;

use super::lanes::prelude::*;
use super::lanes::{LANES, Vec2, Vec3, array, fma};
pub use super::lanes::{Places as VertexIndex, max, min, varying};
use super::math::mix;
use super::tables::{Material, Textures};
use super::widened::bsdf::sheen::ALBEDOS;
use super::widened::texture::{Level, Wrapped};
use super::{Rgba, SceneView, Vertex};
use crate::scalar;

impl SceneView<'_> {
    /// Instances are placed in `f64`, one triangle at a time. Neighbouring lanes often share theirs.
    #[inline(always)]
    pub fn indexed_vertices(&self, triangle: Uint) -> ([Uint; 3], [Vertex; 3]) {
        if !self.has_instances() {
            let indices = self.triangles.load(triangle);
            let [a, b, c] = &indices.map_each(Uint::lanes);
            return (indices, [self.vertex(a), self.vertex(b), self.vertex(c)]);
        }
        let rows = placed_vertices(&self.scalar, self.valid(triangle));
        let [a, b, c] = [unpack(&rows[0]), unpack(&rows[1]), unpack(&rows[2])];
        ([a.0, b.0, c.0], [a.1, b.1, c.1])
    }

    #[inline(always)]
    pub fn corners(&self, triangle: Uint) -> [Vec3; 3] {
        if !self.has_instances() {
            let [a, b, c] = &self.triangles.load(triangle).map_each(Uint::lanes);
            return [self.positions.load(a), self.positions.load(b), self.positions.load(c)];
        }
        let [a, b, c, _] = Words::from_rows(&placed_corners(&self.scalar, self.valid(triangle)));
        [a, b, c]
    }

    /// Lanes that have the same material go together, so its flags and textures are uniform.
    #[inline(always)]
    pub fn with_material<T: Blend>(&self, triangle: Uint, work: impl Fn(&Material) -> T) -> T {
        let stored = self.stored(triangle);
        let ids =
            if self.material_ids.is_empty() { 0.into() } else { self.material_ids.load(stored) };
        let twin = self.twin_bit(stored);
        let keys = ids << 1 | twin;
        // The first material is found by itself, since the work then need not wait for the gather.
        let id = self.material_ids.0.get(stored.first() as usize).or(self.material_ids.0.last());
        let first = id.unwrap_or(&0) << 1 | twin.first();
        let mut result = work(&self.material_of(first));
        let mut waiting = (!keys.equals(first)).ballot();
        while waiting != 0 {
            let key = keys.lane(waiting.trailing_zeros() as usize);
            result = keys.equals(key).choose(work(&self.material_of(key)), result);
            waiting &= !keys.equals(key).ballot();
        }
        result
    }

    /// A key is a material's index, and then a bit for twins.
    #[inline(always)]
    fn material_of(&self, key: u32) -> Material {
        let material = self.materials.load(key >> 1);
        Material {
            flags: material.flags | ((key & 1) * (Material::TWIN | Material::SINGLE_SIDED)),
            ..material
        }
    }

    #[inline(always)]
    pub fn is_twin(&self, triangle: Uint) -> Mask {
        if self.textures.twins.0.is_empty() {
            return false.into();
        }
        self.twin_bit(self.stored(triangle)).equals(1)
    }

    #[inline(always)]
    fn twin_bit(&self, stored: Uint) -> Uint {
        let twins = self.textures.twins.0;
        if twins.is_empty() {
            return 0.into();
        }
        let (words, places) = (twins.load(stored >> 5).lanes(), stored.lanes());
        Uint::from_fn(|lane| words[lane] >> (places[lane] % 32) & 1)
    }

    #[inline(always)]
    fn stored(&self, triangle: Uint) -> Uint {
        if !self.has_instances() {
            return triangle;
        }
        Uint::new(each_lane(self.valid(triangle), |it| self.textures.instances.stored(it)))
    }

    /// A lane that a branch has left out may name any triangle.
    #[inline(always)]
    fn valid(&self, triangle: Uint) -> [u32; LANES] {
        triangle.min(self.textures.instances.triangle_count - 1).lanes()
    }
}

/// A vertex and its index, in two rows that lanes can read.
type Packed = ([[f32; 16]; LANES], [[f32; 4]; LANES]);

#[inline(never)]
fn placed_vertices(scene: &scalar::SceneView, triangles: [u32; LANES]) -> [Packed; 3] {
    let mut packed: [Packed; 3] = [Zeroable::zeroed(); 3];
    for (lane, (indices, vertices)) in
        each_lane(triangles, |it| scene.indexed_vertices(it)).iter().enumerate()
    {
        for ((rows, colors), (it, index)) in packed.iter_mut().zip(vertices.iter().zip(indices)) {
            let rest = glam::vec3(it.handedness, f32::from_bits(*index), 0.0);
            rows[lane][..12].copy_from_slice(bytemuck::cast_slice(&[
                it.position,
                it.normal,
                it.tangent,
                rest,
            ]));
            rows[lane][12..].copy_from_slice(bytemuck::cast_slice(&it.uv));
            colors[lane] = bytemuck::cast(it.color);
        }
    }
    packed
}

#[inline(always)]
fn unpack((first, colors): &Packed) -> (Uint, Vertex) {
    let it: [Float; 16] = Words::from_rows(first);
    let vertex = Vertex {
        position: Vec3::new(it[0], it[1], it[2]),
        normal: Vec3::new(it[3], it[4], it[5]),
        tangent: Vec3::new(it[6], it[7], it[8]),
        handedness: it[9],
        uv: [Vec2::new(it[12], it[13]), Vec2::new(it[14], it[15])],
        color: <[Float; 4]>::from_rows(colors).into(),
    };
    (it[10].to_bits(), vertex)
}

#[inline(never)]
fn placed_corners(scene: &scalar::SceneView, triangles: [u32; LANES]) -> [[glam::Vec3; 4]; LANES] {
    each_lane(triangles, |triangle| scene.corners(triangle)).map(|[a, b, c]| [a, b, c, c])
}

/// Scalar work for each lane, but once for a run of equal keys.
#[inline(always)]
fn each_lane<T: Copy>(keys: [u32; LANES], work: impl Fn(u32) -> T) -> [T; LANES] {
    let mut last = None;
    array(|lane| match last {
        Some((key, value)) if key == keys[lane] => value,
        _ => last.insert((keys[lane], work(keys[lane]))).1,
    })
}

impl Textures<'_> {
    #[inline(always)]
    pub fn texel(&self, index: Uint, values: u32) -> Rgba {
        self.texels([index], values)[0]
    }

    /// All four texels are read before any is used, so that their waits overlap.
    #[inline(always)]
    pub fn bilinear(
        &self,
        level: &Level,
        (u, v): (Wrapped, Wrapped),
        values: u32,
        weighted: impl Fn(Rgba) -> Rgba,
    ) -> Rgba {
        let ((left, right, across), (top, bottom, down)) =
            (u.neighbours(level.width), v.neighbours(level.height));
        let (top, bottom) = (level.start + top * level.width, level.start + bottom * level.width);
        let [a, b, c, d] =
            self.texels([top + left, top + right, bottom + left, bottom + right], values);
        mix(mix(weighted(a), weighted(b), across), mix(weighted(c), weighted(d), across), down)
    }

    /// Linear values are computed, which costs less than reading `byte_values`.
    #[inline(always)]
    fn texels<const N: usize>(&self, indices: [Uint; N], values: u32) -> [Rgba; N] {
        let places = indices.map_each(Uint::lanes);
        let texels: [Uint; N] = array(
            #[inline(always)]
            |it| self.texels.load(&places[it]),
        );
        if values == 0 {
            return texels.map_each(
                #[inline(always)]
                |it| {
                    [
                        linear(it & 0xFF),
                        linear(it >> 8 & 0xFF),
                        linear(it >> 16 & 0xFF),
                        linear(it >> 24),
                    ]
                    .into()
                },
            );
        }
        let table = self.byte_values.0[values as usize..].first_chunk().expect("it has two halves");
        array(
            #[inline(always)]
            |it| {
                let texel = &texels[it];
                [
                    look_up(table, texel, 0),
                    look_up(table, texel, 1),
                    look_up(table, texel, 2),
                    linear(*texel >> 24),
                ]
                .into()
            },
        )
    }
}

#[inline(always)]
fn look_up(table: &[f32; 256], texel: &Uint, channel: usize) -> Float {
    Float::new(texel.spilled_bytes(channel).map_each(|byte| table[usize::from(byte)]))
}

/// `byte / 255`, correctly rounded. It multiplies by the reciprocal in two parts.
#[inline(always)]
pub fn linear(byte: Uint) -> Float {
    const HIGH: f32 = 1.0 / 255.0;
    const LOW: f32 = (1.0 / 255.0 - HIGH as f64) as f32;
    let byte = Cast::<f32>::cast(Cast::<i32>::cast(byte));
    fma(byte, HIGH.into(), byte * LOW)
}

/// Every lane searches for as long as any does.
#[inline(always)]
pub fn first_where(end: impl Into<Uint>, reached: impl Fn(Uint) -> Mask) -> Uint {
    let (mut low, mut high) = (Uint::from(0), end.into());
    while low.below(high).any() {
        let middle = low + ((high - low) >> 1);
        let goes_down = reached(middle) | low.equals(high);
        (low, high) = goes_down.choose((low, middle), (middle + 1, high));
    }
    low
}

/// The scalar one's iterators are not always inlined.
#[inline(always)]
pub fn polynomial<const N: usize>(x: Float, coefficients: [Float; N]) -> Float {
    let mut sum = coefficients[N - 1];
    for power in 1..N {
        sum = sum * x + coefficients[N - 1 - power];
    }
    sum
}

#[inline(always)]
pub fn pack_bytes([a, b, c, d]: [Uint; 4]) -> Uint {
    a | b << 8 | c << 16 | d << 24
}

#[inline(always)]
pub fn albedo_at(row: Uint, column: Uint) -> Float {
    let (all, place) = (ALBEDOS.as_flattened(), (row * ALBEDOS[0].len() as u32 + column).lanes());
    Float::from_fn(|lane| all[(place[lane] as usize).min(all.len() - 1)].into())
}
