//! MagicaVoxel's `.vox`: Z up, 255 colours, and models of at most 256 voxels each way.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

use color_quant::NeuQuant;
use glam::{IVec3, UVec3};
use lanepipe_scenes::Result;
use lanepipe_scenes::output::Outputs;
use lanepipe_voxel_kernels::picture::PLAIN;

use super::check_colors;
use crate::{Occupancy, Rgba8, ValueView, Values, refuse};

const VERSION: u32 = 150;
const MODEL_SIDE: u32 = 256;
/// Index 0 is an empty voxel, and index 1 is for voxels without a colour.
const FREE_COLORS: usize = 254;
/// Chunks state their sizes in 31 bits, and a voxel takes four bytes.
const MAX_VOXELS: u64 = 500_000_000;

/// Stages a `.vox` file. The grid's `(x, y, z)` becomes `(x, size.z - 1 - z, y)`, which turns it
/// upright without mirroring it.
pub fn vox(
    outputs: &mut Outputs,
    path: impl AsRef<Path>,
    voxels: &Occupancy,
    colors: Option<&Values<Rgba8>>,
) -> Result<()> {
    check_colors(voxels, colors)?;
    let count = voxels.count();
    if count > MAX_VOXELS {
        return refuse(format!(
            "{count} voxels are set, and a .vox file holds {MAX_VOXELS} at most"
        ));
    }
    let size = voxels.grid().size();
    let upright_size = UVec3::new(size.x, size.z, size.y);
    let palette = Palette::new(colors.map_or(&[], Values::values));
    let colors = colors.map(Values::view);
    let mut models: BTreeMap<[u32; 3], Vec<[u8; 4]>> = BTreeMap::new();
    for voxel in voxels.iter() {
        let upright = UVec3::new(voxel.x, size.z - 1 - voxel.z, voxel.y);
        let [x, y, z] = (upright % MODEL_SIDE).to_array().map(|at| at as u8);
        let index = palette.index(colors.and_then(|colors| color_near(&colors, voxel)));
        models.entry((upright / MODEL_SIDE).to_array()).or_default().push([x, y, z, index]);
    }
    if models.is_empty() {
        models.insert([0; 3], Vec::new());
    }

    let mut chunks = Vec::new();
    let mut centres = Vec::new();
    for (place, voxels) in models {
        let corner = UVec3::from(place) * MODEL_SIDE;
        let size = (upright_size - corner).min(UVec3::splat(MODEL_SIDE));
        centres.push(corner + size / 2);
        chunks.push(Chunk::new(b"SIZE").numbers(&size.as_ivec3().to_array()));
        chunks
            .push(Chunk::new(b"XYZI").numbers(&[voxels.len() as i32]).bytes(voxels.as_flattened()));
    }
    chunks.extend(scene_graph(&centres));
    chunks.push(Chunk::new(b"RGBA").bytes(palette.colors.as_flattened()));
    outputs.file(path, |file| {
        let children: usize = chunks.iter().map(|chunk| 12 + chunk.content.len()).sum();
        file.write_all(b"VOX ")?;
        file.write_all(&VERSION.to_le_bytes())?;
        Chunk::new(b"MAIN").write(file, children)?;
        chunks.iter().try_for_each(|chunk| chunk.write(file, 0))
    })
}

/// A voxel's colour or, since a solid's surface may pass beside it, a neighbour's.
fn color_near(colors: &ValueView<Rgba8>, voxel: UVec3) -> Option<Rgba8> {
    let steps =
        [IVec3::ZERO, IVec3::Y, IVec3::X, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Z, IVec3::NEG_Y];
    steps.into_iter().find_map(|step| colors.get(voxel.wrapping_add_signed(step)))
}

/// A root, a group, and for each model a shape under a transform that places its centre.
fn scene_graph(centres: &[UVec3]) -> Vec<Chunk> {
    let node = |kind: &[u8; 4], id: i32| Chunk::new(kind).numbers(&[id]).attributes(&[]);
    let transform = |id: i32, layer: i32, frame: &[(&str, &str)]| {
        node(b"nTRN", id).numbers(&[id + 1, -1, layer, 1]).attributes(frame)
    };
    let children: Vec<i32> = (0..centres.len() as i32).map(|model| 2 + 2 * model).collect();
    let group = node(b"nGRP", 1).numbers(&[children.len() as i32]).numbers(&children);
    let mut chunks = vec![transform(0, -1, &[]), group];
    for (model, (centre, &id)) in (0..).zip(centres.iter().zip(&children)) {
        chunks.push(transform(
            id,
            0,
            &[("_t", &format!("{} {} {}", centre.x, centre.y, centre.z))],
        ));
        chunks.push(node(b"nSHP", id + 1).numbers(&[1, model]).attributes(&[]));
    }
    chunks.push(node(b"LAYR", 0).numbers(&[-1]));
    chunks
}

struct Chunk {
    kind: [u8; 4],
    content: Vec<u8>,
}

impl Chunk {
    fn new(kind: &[u8; 4]) -> Self {
        Self { kind: *kind, content: Vec::new() }
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.content.extend_from_slice(bytes);
        self
    }

    fn numbers(self, numbers: &[i32]) -> Self {
        self.bytes(bytemuck::cast_slice(numbers))
    }

    fn attributes(self, pairs: &[(&str, &str)]) -> Self {
        let texts = pairs.iter().flat_map(|&(key, value)| [key, value]);
        texts.fold(self.numbers(&[pairs.len() as i32]), |chunk, text| {
            chunk.numbers(&[text.len() as i32]).bytes(text.as_bytes())
        })
    }

    fn write(&self, file: &mut impl Write, children: usize) -> std::io::Result<()> {
        file.write_all(&self.kind)?;
        file.write_all(bytemuck::bytes_of(&[self.content.len() as u32, children as u32]))?;
        file.write_all(&self.content)
    }
}

/// The colours themselves if they are few, and otherwise those that stand for them best.
struct Palette {
    /// Entry `i` is the colour of index `i + 1`.
    colors: [[u8; 4]; 256],
    indices: HashMap<[u8; 4], u8>,
}

impl Palette {
    fn new(values: &[Rgba8]) -> Self {
        let distinct: BTreeSet<[u8; 4]> = values.iter().copied().map(opaque).collect();
        let mut colors = [PLAIN.channels(); 256];
        let indices = if distinct.len() <= FREE_COLORS {
            colors[1..].iter_mut().zip(&distinct).for_each(|(entry, color)| *entry = *color);
            distinct.into_iter().zip(2..=u8::MAX).collect()
        } else {
            // The quantizer learns from a fixed number of samples, however many voxels there are.
            const SAMPLES: usize = 200_000;
            let samples: Vec<_> =
                (0..SAMPLES).map(|i| opaque(values[i * values.len() / SAMPLES])).collect();
            let quantizer = NeuQuant::new(1, FREE_COLORS, samples.as_flattened());
            for (entry, color) in colors[1..].iter_mut().zip(quantizer.color_map_rgb().chunks(3)) {
                entry[..3].copy_from_slice(color);
            }
            distinct
                .into_iter()
                .map(|color| (color, 2 + quantizer.index_of(&color) as u8))
                .collect()
        };
        Self { colors, indices }
    }

    fn index(&self, color: Option<Rgba8>) -> u8 {
        color.map_or(1, |color| self.indices[&opaque(color)])
    }
}

fn opaque(color: Rgba8) -> [u8; 4] {
    Rgba8(color.0 | 0xff00_0000).channels()
}
