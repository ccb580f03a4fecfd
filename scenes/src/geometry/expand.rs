//! Copies every instance into world space, for code that must see flat arrays.

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_shading::Vertex;
use lanepipe_shading::tables::{Span, Transform};

use super::Table;
use super::instances::{Instancing, span};
use super::shape::{Arrays, Shape};
use crate::Result;
use crate::memory::{self, Grow};

/// `stored` lies on the host.
pub(super) fn arrays(stored: &Shape, instancing: &Instancing) -> Result<Arrays<'static>> {
    let (it, expander) = (&stored.arrays, Expander { stored, instancing });
    let triangles = expander.by_triangle(&it.triangles, |span, triangle| {
        span.wound(triangle).map(|index| index.wrapping_add(span.vertex_shift))
    })?;
    let twins = expander.twins()?;
    let (view, [first_uvs, second_uvs]) = (stored.view(), [&it.first_uvs, &it.second_uvs]);
    let turned = |transform: &_, index| -> Vertex { view.placed(view.vertex(index), transform) };
    Ok(Arrays {
        positions: expander
            .by_vertex(&it.positions, |transform, _, position| transform.point(position))?,
        normals: expander
            .by_vertex(&it.normals, |transform, index, _| turned(transform, index).normal)?,
        tangents: expander.by_vertex(&it.tangents, |transform, index, _| {
            let Vertex { tangent, handedness, .. } = turned(transform, index);
            [tangent.x, tangent.y, tangent.z, handedness]
        })?,
        first_uvs: expander.by_vertex(first_uvs, |_, _, uv| uv)?,
        second_uvs: expander.by_vertex(second_uvs, |_, _, uv| uv)?,
        colors: expander.by_vertex(&it.colors, |_, _, color| color)?,
        material_ids: expander.by_triangle(&it.material_ids, |_, id| id)?,
        triangles,
        twins,
        ..Arrays::default()
    })
}

struct Expander<'a> {
    stored: &'a Shape<'a>,
    instancing: &'a Instancing,
}

impl Expander<'_> {
    fn by_vertex<T: bytemuck::Pod>(
        &self,
        table: &Table<T>,
        copy: impl Fn(&Transform, u32, T) -> T,
    ) -> Result<Table<'static, T>> {
        let mut all = Vec::new();
        if !table.is_empty() {
            all.make_room(self.stored.vertex_count())?;
            for (instance, transform) in self.instancing.transforms.iter().enumerate() {
                let vertices = self.instancing.mesh(instance).vertices.clone();
                all.extend(
                    vertices.map(|index| copy(transform, index, table.on_host()[index as usize])),
                );
            }
        }
        Ok(all.into())
    }

    fn by_triangle<T: bytemuck::Pod>(
        &self,
        table: &Table<T>,
        copy: impl Fn(&Span, T) -> T,
    ) -> Result<Table<'static, T>> {
        let mut all = Vec::new();
        if !table.is_empty() {
            all.make_room(self.stored.triangle_count())?;
            for (instance, ids) in self.instancing.spans.iter().enumerate() {
                let values = &table.on_host()[span(&self.instancing.mesh(instance).triangles)];
                all.extend(values.iter().map(|&value| copy(ids, value)));
            }
        }
        Ok(all.into())
    }

    fn twins(&self) -> Result<Table<'static, u32>> {
        let stored: Vec<u32> = members(self.stored.twins().on_host()).collect();
        let ids = self.instancing.spans.iter().enumerate().flat_map(|(instance, span)| {
            let within = within(&stored, &self.instancing.mesh(instance).triangles);
            within.iter().map(|twin| twin - span.first_stored + span.first_id)
        });
        bit_set(ids, self.stored.triangle_count())
    }
}

/// Those of the ascending `ids` that lie in `range`.
pub(crate) fn within<'a>(ids: &'a [u32], range: &std::ops::Range<u32>) -> &'a [u32] {
    &ids[ids.partition_point(|&id| id < range.start)..ids.partition_point(|&id| id < range.end)]
}

/// A bit for each of `len` triangles that is set for those in `ids`, or nothing if there are none.
pub(crate) fn bit_set(ids: impl Iterator<Item = u32>, len: usize) -> Result<Table<'static, u32>> {
    let mut ids = ids.peekable();
    let mut words = memory::zeros::<u32>(if ids.peek().is_some() { len.div_ceil(32) } else { 0 })?;
    ids.for_each(|id| words[id as usize / 32] |= 1 << (id % 32));
    Ok(words.into())
}

/// The ids that a [`bit_set`] holds.
pub(crate) fn members(words: &[u32]) -> impl Iterator<Item = u32> {
    (0..).zip(words).flat_map(|(index, &word)| set_bits(word).map(move |bit| 32 * index + bit))
}
