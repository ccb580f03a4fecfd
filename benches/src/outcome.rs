//! What a piece of work produced (a hash, a few counts and a small picture), and from what.

use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::cast_slice;
use image::{ImageFormat, Rgb, RgbImage};
use lanepipe_raster::{Images, NO_TRIANGLE};
use lanepipe_raytrace::Hit;
use lanepipe_raytrace::sets::RaySet;
use lanepipe_scenes::{CameraFile, Scene, Size};
use lanepipe_shading::{Rgba, heat, id_color};
use lanepipe_voxel::Occupancy;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The longest side of a thumbnail. Smaller pictures are kept pixel for pixel.
const THUMBNAIL_SIDE: u32 = 160;
/// The pixels that `RaySet::Primary` takes together.
const RAY_TILE: [u32; 2] = [8, 4];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Of every bit of the result. It is the same on every device.
    pub hash: String,
    pub counts: BTreeMap<String, u64>,
    pub thumbnail: Thumbnail,
}

/// A PNG file in Base64, or nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail(String);

/// The hash of each input, by its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs(pub BTreeMap<String, String>);

impl Inputs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn add<'a>(&mut self, name: &str, parts: impl IntoIterator<Item = &'a [u8]>) {
        let mut hasher = Xxh3::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        self.0.insert(name.to_owned(), format!("{:016x}", hasher.digest()));
    }

    /// It hashes what was loaded, so that saving a file in another way changes nothing.
    pub(crate) fn add_scene(&mut self, scene: &Scene) {
        let instances = scene.mesh().instances;
        let place = |i| (instances.spans.load(i), instances.transforms.load(i));
        let (spans, transforms): (Vec<_>, Vec<_>) = (0..instances.spans.len()).map(place).unzip();
        let scene = &if spans.is_empty() {
            scene.clone()
        } else {
            self.add("instances", [cast_slice(&spans), cast_slice(&transforms)]);
            scene.stored()
        };
        let geometry = [
            cast_slice(scene.positions()),
            cast_slice(scene.triangles()),
            cast_slice(scene.normals()),
            cast_slice(scene.tangents()),
            cast_slice(scene.uvs(0)),
            cast_slice(scene.uvs(1)),
        ];
        self.add("geometry", geometry);
        let settings = format!("{:?}", (scene.materials(), scene.textures(), scene.lights()));
        let arrays =
            [settings.as_bytes(), cast_slice(scene.material_ids()), cast_slice(scene.colors())];
        let texels = scene.textures().iter().map(|texture| cast_slice(texture.pixels()));
        self.add("materials or lights", arrays.into_iter().chain(texels));
        if let Some(camera) = scene.camera() {
            self.add(
                "the scene's own camera",
                [CameraFile::new(camera, None).to_json().as_bytes()],
            );
        }
    }
}

impl Outcome {
    fn new<const N: usize>(hash: u64, counts: [(&str, u64); N], thumbnail: Thumbnail) -> Self {
        let counts = counts.map(|(name, count)| (name.to_owned(), count)).into();
        Self { hash: format!("{hash:016x}"), counts, thumbnail }
    }

    pub fn of_frame(Images { size, color, ids, depth, .. }: &Images) -> Self {
        let mut hasher = Xxh3::new();
        for words in [ids, cast_slice(depth), color] {
            hasher.update(cast_slice::<u32, u8>(words));
        }
        let covered = || ids.iter().filter(|&&id| id != NO_TRIANGLE);
        let counts = [
            ("covered_pixels", covered().count() as u64),
            ("visible_triangles", covered().collect::<HashSet<_>>().len() as u64),
        ];
        let pixel =
            |index: usize| color.get(index).copied().unwrap_or_else(|| color_of(ids[index]));
        Self::new(hasher.digest(), counts, Thumbnail::of_rows(*size, pixel))
    }

    /// `words` are the rays' answers.
    pub fn of_rays(set: RaySet, size: Size, words: &[u32]) -> Self {
        let ids: Vec<u32> = if set.is_any_hit() {
            words.iter().map(|&hit| if hit != 0 { 0 } else { NO_TRIANGLE }).collect()
        } else {
            cast_slice::<_, Hit>(words).iter().map(|hit| hit.id).collect()
        };
        let hits = ids.iter().filter(|&&id| id != NO_TRIANGLE).count();
        let (width, height) = (size.width(), size.height());
        // Bounces have no pixel each, so they are spread over the picture in their order.
        let ray_at = |x: u32, y: u32| match set {
            RaySet::Primary => {
                let (left, top) = (x - x % RAY_TILE[0], y - y % RAY_TILE[1]);
                let (columns, rows) =
                    (RAY_TILE[0].min(width - left), RAY_TILE[1].min(height - top));
                (top * width + left * rows + (y - top) * columns + x - left) as usize
            }
            _ => (y * width + x) as usize * ids.len() / size.pixels(),
        };
        let pixel = |x, y| color_of(ids.get(ray_at(x, y)).copied().unwrap_or(NO_TRIANGLE));
        let counts = [("rays", ids.len() as u64), ("hits", hits as u64)];
        Self::new(xxh3_64(cast_slice(words)), counts, Thumbnail::new(width, height, pixel))
    }

    pub fn of_picture(size: Size, linear: &[Rgba], srgba8: &[u32]) -> Self {
        let thumbnail = Thumbnail::of_rows(size, |index| srgba8[index]);
        Self::new(xxh3_64(cast_slice(linear)), [], thumbnail)
    }

    pub fn of_bytes((name, count): (&'static str, usize), results: &[u8]) -> Self {
        Self::new(xxh3_64(results), [(name, count as u64)], Thumbnail::default())
    }

    /// The hash is a sum over the voxels, so that it does not depend on their order in memory. The
    /// picture shows how many lie behind one another along z.
    pub fn of_voxels(voxels: &Occupancy) -> Self {
        let size = voxels.grid().size();
        let (mut hash, mut columns) = (0u64, vec![0u32; (size.x * size.y) as usize]);
        voxels.iter().for_each(|voxel| {
            hash = hash.wrapping_add(xxh3_64(bytemuck::bytes_of(&voxel)));
            columns[((size.y - 1 - voxel.y) * size.x + voxel.x) as usize] += 1;
        });
        let pixel = |x, y| {
            let share = columns[(y * size.x + x) as usize] as f32 / size.z as f32;
            Rgba::opaque(heat(share.sqrt())).to_srgba8()
        };
        Self::new(hash, [("voxels", voxels.count())], Thumbnail::new(size.x, size.y, pixel))
    }
}

fn color_of(id: u32) -> u32 {
    if id == NO_TRIANGLE { 0 } else { Rgba::opaque(id_color(id)).to_srgba8() }
}

impl Thumbnail {
    pub(crate) fn of_rows(size: Size, pixel: impl Fn(usize) -> u32) -> Self {
        Self::new(size.width(), size.height(), |x, y| pixel((y * size.width() + x) as usize))
    }

    fn new(width: u32, height: u32, pixel: impl Fn(u32, u32) -> u32) -> Self {
        let step = width.max(height).div_ceil(THUMBNAIL_SIDE);
        Self::encode(&RgbImage::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
            let [red, green, blue, _] = pixel(x * step, y * step).to_le_bytes();
            Rgb([red, green, blue])
        }))
    }

    pub fn encode(image: &RgbImage) -> Self {
        let mut png = Cursor::new(Vec::new());
        image.write_to(&mut png, ImageFormat::Png).expect("a small image encodes into memory");
        Self(BASE64_STANDARD.encode(png.into_inner()))
    }

    /// There is none if the file that it came from is damaged.
    pub fn decode(&self) -> Option<RgbImage> {
        let png = BASE64_STANDARD.decode(&self.0).ok()?;
        Some(image::load_from_memory_with_format(&png, ImageFormat::Png).ok()?.into_rgb8())
    }

    pub fn url(&self) -> String {
        format!("data:image/png;base64,{}", self.0)
    }
}
