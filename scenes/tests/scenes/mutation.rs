//! Damaged files load or are refused in one line. They never panic, and never ask for much memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use lanepipe_scenes::output::{Outputs, read_npy_rows};
use lanepipe_scenes::{Camera, CameraFile, Scene};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::{camera, gltf, obj, ply, stl};

/// More than any test in this program needs at once.
const MOST_BYTES: usize = 64 << 20;
const CASES_PER_FILE: u32 = 400;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

struct Watched;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promises about `layout` are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `alloc` above, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn check(
    path: &Path,
    read: impl Fn(&Path) -> lanepipe_scenes::Result<()>,
) -> Result<(), TestCaseError> {
    if let Err(error) = read(path) {
        let message = error.to_string();
        prop_assert!(
            message.starts_with(path.to_str().unwrap()) && !message.contains('\n'),
            "{message}"
        );
    }
    let largest = LARGEST.swap(0, Ordering::Relaxed);
    prop_assert!(largest <= MOST_BYTES, "{largest} bytes at once");
    Ok(())
}

fn use_scene(path: &Path) -> lanepipe_scenes::Result<()> {
    let scene = Scene::load(path)?;
    assert!(scene.area().is_finite() && Camera::framing(&scene, 1.0).eye().is_finite());
    Ok(())
}

/// Damages `content` in up to three places, saves it as `name`, and reads `entry`.
fn damage(
    files: &Files,
    name: &str,
    content: &[u8],
    entry: &str,
    read: impl Fn(&Path) -> lanepipe_scenes::Result<()>,
) {
    const INSERTS: [&[u8]; 10] = [
        b"-",
        b"0",
        b"4294967295",
        b"9999999999999999999999",
        b"e38",
        b" nan ",
        b"\n",
        b"\\\n",
        b"/",
        b"\xff\xff\xff\x7f",
    ];
    proptest!(seeded(CASES_PER_FILE), |(edits in prop::collection::vec((any::<Index>(), 0..8, any::<u8>()), 1..4))| {
        let mut bytes = content.to_vec();
        for (at, kind, byte) in edits {
            let at = at.index(bytes.len());
            let insert = INSERTS[usize::from(byte) % INSERTS.len()];
            match kind {
                0 => bytes.truncate(at + 1),
                1 => drop(bytes.drain(at + 1..bytes.len().min(at + 2 + usize::from(byte % 16)))),
                2 | 3 => drop(bytes.splice(at..at, insert.iter().copied())),
                4 => bytes[at..].iter_mut().zip(insert).for_each(|(old, new)| *old = *new),
                5 => bytes[at] ^= 1 << (byte % 8),
                _ => bytes[at] = byte,
            }
        }
        files.write(name, bytes);
        check(&files.path(entry), &read)?;
    });
    files.write(name, content);
}

#[test]
fn damaged_scene_files() {
    let files = Files::new();
    files.write("a.obj", obj::SQUARE);
    files.write("a.png", png(&[[7; 4]; 3]));
    damage(&files, "a.mtl", obj::SQUARE_MTL.as_bytes(), "a.obj", use_scene);
    damage(&files, "a.png", &png(&[[7; 4]; 3]), "a.obj", use_scene);
    for (name, content) in [
        ("a.obj", obj::SQUARE.into()),
        ("a.ply", ply::ascii().into()),
        ("a.ply", ply::binary(true)),
        ("a.ply", ply::strips().into()),
        ("a.ply", ply::painted_faces().into()),
        ("a.stl", stl::TWO_SOLIDS.into()),
        ("a.stl", stl::binary(2)),
        ("a.glb", gltf::sparse_quantized().glb()),
    ] {
        damage(&files, name, &content, name, use_scene);
    }
}

#[test]
fn damaged_cameras_and_arrays() {
    let files = Files::new();
    damage(&files, "a.json", camera::FILE.as_bytes(), "a.json", |path| {
        CameraFile::load(path).map(drop)
    });
    let mut outputs = Outputs::new();
    outputs.npy(files.path("a.npy"), &[2, 8], &[1.0_f32; 16]).unwrap();
    outputs.commit().unwrap();
    damage(&files, "a.npy", &std::fs::read(files.path("a.npy")).unwrap(), "a.npy", |path| {
        read_npy_rows::<8>(path).map(drop)
    });
}

fn gltf_samples() -> [Gltf; 7] {
    [
        gltf::nested_and_mirrored(),
        gltf::sparse_quantized(),
        gltf::instanced(),
        gltf::morphed_and_skinned(),
        gltf::dressed(),
        Gltf::draco_octahedron(),
        Gltf::meshopt_rectangle("KHR_meshopt_compression", 1),
    ]
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(i, item)| pointers(item, format!("{pointer}/{i}"), all)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, item)| pointers(item, format!("{pointer}/{key}"), all))
        }
        _ => all.push(pointer),
    }
}

/// Random bytes would seldom get past the JSON parser, so each value is replaced in turn.
#[test]
fn every_gltf_value_replaced() {
    let files = Files::new();
    let values =
        json!([0, 1, 2, 255, 5125, u32::MAX, u64::MAX, -1, 1e39, null, "MAT4", "SCALAR", "a\nb"]);
    for sample in gltf_samples() {
        let mut all = Vec::new();
        pointers(&sample.json, String::new(), &mut all);
        for (pointer, value) in all.iter().flat_map(|pointer| {
            values.as_array().unwrap().iter().map(move |value| (pointer, value))
        }) {
            let mut gltf = sample.clone();
            *gltf.json.pointer_mut(pointer).unwrap() = value.clone();
            check(&files.write("a.glb", gltf.glb()), use_scene)
                .unwrap_or_else(|failure| panic!("{pointer} = {value}: {failure}"));
        }
    }
}

#[test]
fn damaged_gltf_buffers() {
    let files = Files::new();
    for sample in gltf_samples() {
        proptest!(seeded(CASES_PER_FILE), |(edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4))| {
            let mut gltf = sample.clone();
            edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut gltf.buffer) = byte);
            check(&files.write("a.glb", gltf.glb()), use_scene)?;
        });
    }
}
