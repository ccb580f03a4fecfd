//! Typed, strided, quantized and sparse arrays.

use std::borrow::Cow;

use gltf_json::Index;
use gltf_json::accessor::{ComponentType, sparse};
use gltf_json::validation::Checked;

use super::document::Document;
use crate::Result;
use crate::error::{ensure, invalid};

/// An accessor with no buffer view is zeros but for its sparse values, so no bytes bound its count.
/// A file may use this many such elements in all.
const MAX_UNBACKED: u64 = 1 << 22;

/// An array whose extent has been checked against its bytes. Elements are read on demand, in any order.
pub(super) struct Accessor<'a> {
    count: usize,
    width: usize,
    /// The stored value that stands for 1, if values are normalized.
    one: Option<f64>,
    dense: Option<Elements<'a>>,
    /// Ascending indices, and the elements that replace those.
    sparse: Option<(Elements<'a>, Elements<'a>)>,
}

impl<'a> Accessor<'a> {
    /// An accessor with data of its own.
    pub fn new(document: &'a Document, index: Index<gltf_json::Accessor>) -> Result<Self> {
        let accessor = Self::alongside(document, index)?;
        let backed = accessor.dense.is_some()
            || accessor.sparse.as_ref().is_some_and(|(indices, _)| indices.count >= accessor.count);
        if !backed {
            document.unbacked.update(|sum| sum + accessor.count as u64);
            ensure!(
                document.unbacked.get() <= MAX_UNBACKED,
                "accessor {index} declares {} elements, but has no buffer view: a file may use 2^22 such elements in all",
                accessor.count
            );
        }
        Ok(accessor)
    }

    /// An accessor that is only read where another, made by [`Accessor::new`], has elements.
    pub fn alongside(document: &'a Document, index: Index<gltf_json::Accessor>) -> Result<Self> {
        let declared = document.get(index, "accessor")?;
        let read = || {
            let (component, mut accessor) = Self::empty(declared)?;
            if let Some(view) = declared.buffer_view {
                let stride = document.get(view, "buffer view")?.byte_stride.map(|stride| stride.0);
                let offset = declared.byte_offset.map_or(0, |offset| offset.0);
                accessor.dense = Some(Elements::new(
                    document.view(view)?,
                    offset,
                    stride,
                    component,
                    accessor.width,
                    declared.count.0,
                )?);
            }
            if let Some(sparse) = &declared.sparse {
                let (indices, values) = replacements(document, sparse, component, accessor.width)?;
                let ascends = &document.ascends[index.value()];
                ascends.set(
                    ascends.get()
                        || (1..indices.count)
                            .all(|i| indices.number(i - 1, 0) < indices.number(i, 0)),
                );
                ensure!(ascends.get(), "its sparse indices do not ascend");
                accessor.sparse = Some((indices, values));
            }
            Ok(accessor)
        };
        read().map_err(|cause: crate::Error| cause.at(format_args!("accessor {index}")))
    }

    /// An accessor over values that `decode` gives, for elements of the width that it is told.
    pub fn decoded(
        declared: &gltf_json::Accessor,
        is_float: bool,
        decode: impl FnOnce(usize) -> Vec<f32>,
    ) -> Result<Self> {
        let (_, Self { width, one, .. }) = Self::empty(declared)?;
        let values = decode(width);
        let count = values.len() / width;
        let dense = Elements {
            bytes: bytemuck::cast_slice(&values).to_vec().into(),
            stride: 4 * width,
            component: ComponentType::F32,
            count,
        };
        Ok(Self { count, width, one: one.filter(|_| !is_float), dense: Some(dense), sparse: None })
    }

    fn empty(declared: &gltf_json::Accessor) -> Result<(ComponentType, Self)> {
        let (Checked::Valid(component), Checked::Valid(shape)) =
            (declared.component_type, declared.type_)
        else {
            return Err(invalid!("its type or componentType is not valid"));
        };
        let one = match component.0 {
            ComponentType::I8 => i8::MAX.into(),
            ComponentType::U8 => u8::MAX.into(),
            ComponentType::I16 => i16::MAX.into(),
            ComponentType::U16 => u16::MAX.into(),
            ComponentType::U32 => u32::MAX.into(),
            ComponentType::F32 => 1.0,
        };
        let count = u32::try_from(declared.count.0).map_err(|_| {
            invalid!("its count of {} is past the limit of 2^32 - 1", declared.count.0)
        })?;
        let one = Some(one).filter(|&one| declared.normalized && one > 1.0);
        Ok((
            component.0,
            Self {
                count: count as usize,
                width: shape.multiplicity(),
                one,
                dense: None,
                sparse: None,
            },
        ))
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Checks that this has an element, of at least `width` numbers, for each of `count` things.
    pub fn covering(self, count: usize, width: usize, what: &str) -> Result<Self> {
        ensure!(
            self.width >= width,
            "{what} needs {width} numbers in each element, but has {}",
            self.width
        );
        ensure!(self.count >= count, "{what} has {} elements, but needs {count}", self.count);
        Ok(self)
    }

    /// An element, at an index below the count. Numbers that it lacks are 1, as a colour's alpha is.
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let replaced =
            self.sparse.as_ref().and_then(|(indices, values)| Some((values, indices.find(index)?)));
        let source = replaced.or(self.dense.as_ref().map(|dense| (dense, index)));
        std::array::from_fn(|column| {
            let stored = match source {
                _ if column >= self.width => return 1.0,
                Some((elements, index)) => elements.number(index, column),
                None => 0.0,
            };
            self.one.map_or(stored, |one| (stored / one).max(-1.0))
        })
    }

    /// The indices of the only elements that may not be zero, if it is sparse and has no others.
    pub fn sparse_indices(&self) -> Option<impl Iterator<Item = usize>> {
        let indices = self
            .sparse
            .iter()
            .flat_map(|(indices, _)| (0..indices.count).map(|i| indices.number(i, 0) as usize));
        self.dense.is_none().then_some(indices)
    }

    pub fn get_f32<const N: usize>(&self, index: usize) -> [f32; N] {
        self.get(index).map(|value| value as f32)
    }
}

fn replacements<'a>(
    document: &'a Document,
    sparse: &sparse::Sparse,
    component: ComponentType,
    width: usize,
) -> Result<(Elements<'a>, Elements<'a>)> {
    let sparse::Sparse { count, indices, values, .. } = sparse;
    let Checked::Valid(index_type) = indices.component_type else {
        return Err(invalid!("the componentType of its sparse indices is not valid"));
    };
    let indices = Elements::new(
        document.view(indices.buffer_view)?,
        indices.byte_offset.0,
        None,
        index_type.0,
        1,
        count.0,
    )?;
    Ok((
        indices,
        Elements::new(
            document.view(values.buffer_view)?,
            values.byte_offset.0,
            None,
            component,
            width,
            count.0,
        )?,
    ))
}

struct Elements<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: ComponentType,
    count: usize,
}

impl<'a> Elements<'a> {
    fn new(
        view: &'a [u8],
        offset: u64,
        stride: Option<usize>,
        component: ComponentType,
        width: usize,
        count: u64,
    ) -> Result<Self> {
        let size = component.size() * width;
        let stride = stride.filter(|&stride| stride > 0).unwrap_or(size);
        ensure!(stride >= size, "its elements of {size} bytes overlap at a stride of {stride}");
        let span = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride as u64).saturating_add(size as u64));
        let end = offset.saturating_add(span);
        ensure!(
            end <= view.len() as u64,
            "its {count} elements end at byte {end} of a buffer view that has {}",
            view.len()
        );
        Ok(Self { bytes: view[offset as usize..].into(), stride, component, count: count as usize })
    }

    fn number(&self, index: usize, column: usize) -> f64 {
        fn read<T: bytemuck::Pod + Into<f64>>(element: &[u8], column: usize) -> f64 {
            bytemuck::pod_read_unaligned::<T>(&element[column * size_of::<T>()..][..size_of::<T>()])
                .into()
        }
        let element = &self.bytes[index * self.stride..];
        match self.component {
            ComponentType::I8 => read::<i8>(element, column),
            ComponentType::U8 => read::<u8>(element, column),
            ComponentType::I16 => read::<i16>(element, column),
            ComponentType::U16 => read::<u16>(element, column),
            ComponentType::U32 => read::<u32>(element, column),
            ComponentType::F32 => read::<f32>(element, column),
        }
    }

    /// Where `wanted` is among ascending scalars.
    fn find(&self, wanted: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            match (self.number(middle, 0) as usize).cmp(&wanted) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}
