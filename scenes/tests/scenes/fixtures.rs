//! Small files made on the spot.

use std::io::Cursor;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use glam::Vec3;
use lanepipe_scenes::{Result, Scene};
use meshoptimizer_rs::{Workspace, codec};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub struct Files(pub tempfile::TempDir);

impl Files {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn load(&self, name: &str, content: impl AsRef<[u8]>) -> Result<Scene> {
        Scene::load(self.write(name, content))
    }
}

#[track_caller]
pub fn load(name: &str, content: impl AsRef<[u8]>) -> Scene {
    Files::new().load(name, content).unwrap()
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)) && !message.contains('\n'),
        "{message:?} should say {parts:?}"
    );
}

#[track_caller]
pub fn assert_refused(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    assert_says(Files::new().load(name, content), &[name, cause]);
}

pub fn corners(scene: &Scene) -> Vec<[Vec3; 3]> {
    scene
        .triangles()
        .iter()
        .map(|triangle| triangle.map(|index| scene.positions()[index as usize]))
        .collect()
}

/// Twice each triangle's area, along its normal.
pub fn face_normals(scene: &Scene) -> Vec<Vec3> {
    corners(scene).into_iter().map(|[a, b, c]| (b - a).cross(c - a)).collect()
}

/// The text as different editors would save it. `comment` starts a comment line, which goes in after the first line.
pub fn resavings(text: &str, comment: Option<&str>) -> Vec<Vec<u8>> {
    let mut all: Vec<Vec<u8>> = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\t"),
        text.replace('\n', " \n\n  "),
        text.trim_end().to_owned(),
    ]
    .map(String::into_bytes)
    .into();
    if let Some(comment) = comment {
        let (first, rest) = text.split_once('\n').unwrap();
        all.push(
            [
                first.as_bytes(),
                b"\n",
                comment.as_bytes(),
                b" caf\xe9 C:\\models\\\n",
                rest.as_bytes(),
            ]
            .concat(),
        );
    }
    all
}

/// A PNG of one row.
pub fn png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

pub const TRIANGLE: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];

/// A glTF file in the making.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    pub const I16: u32 = 5122;
    pub const U8: u32 = 5121;
    pub const U16: u32 = 5123;
    pub const F32: u32 = 5126;

    /// One node, with one mesh, whose one primitive has these positions.
    pub fn new(positions: &[Vec3]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "accessors": [], "bufferViews": [],
        });
        let mut gltf = Self { json, buffer: Vec::new() };
        gltf.accessor(positions, Self::F32, "VEC3");
        gltf
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        elements: &[T],
        component: u32,
        shape: &str,
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(elements));
        self.push("accessors", json!({"bufferView": view, "count": elements.len(), "componentType": component, "type": shape}))
    }

    pub fn text_with_buffer(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        format!("{json:#}")
    }

    pub fn text(&self) -> String {
        self.text_with_buffer(&data_uri(&self.buffer))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len()}, {"byteLength": 1000}]);
        let json = json.to_string();
        let json = format!("{json}{}", " ".repeat(json.len().wrapping_neg() % 4));
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = 28 + json.len() + self.buffer.len();
        [
            b"glTF",
            &word(2),
            &word(total),
            &word(json.len()),
            b"JSON",
            json.as_bytes(),
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ]
        .concat()
    }

    #[track_caller]
    pub fn load(&self) -> Scene {
        load("model.glb", self.glb())
    }

    /// The unit octahedron, coloured by the positive part of each position, as Google's encoder (DracoPy) packs it.
    pub fn draco_octahedron() -> Self {
        const STREAM: &str = "RFJBQ08CAgEBAAAABggCBwAAAm8VAQEQ/wLMQP8CzEADAAAAAQAA/wABAQICAwEAAQEBCQMAAQABAAkDAAICAQEBAAMDrSpVFQMh2osAGBoAAAAA\
            /wAAAAAAAAAAAAAAAACAvwAAAAAAAIC/AAAAAAAAgL8AAAAAAAAAAAAAAAAAAAAAAACAPwAAgD8AAAAAAAAAAAAAAAAAAIA/AAAAAAEBAQAPNwFAAQD///8PAAAA\
            /////////wDA////AwD/PwDQ/wMA/f//DwAAAAD/PwAAAACAvwAAgL8AAIC/AAAAQA4=";
        let mut gltf = Self::new(&[]);
        let view = gltf.view(&BASE64_STANDARD.decode(STREAM).unwrap());
        gltf.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
        gltf.json["accessors"] = json!([
            {"count": 6, "componentType": Self::F32, "type": "VEC3"},
            {"count": 6, "componentType": Self::U8, "type": "VEC3", "normalized": true},
        ]);
        *gltf.primitive() = json!({
            "attributes": {"POSITION": 0, "COLOR_0": 1},
            "extensions": {"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 2, "COLOR_0": 0}}},
        });
        gltf
    }

    /// A 2 x 3 rectangle whose views lie in a fallback buffer that has no data. Save it as GLB.
    pub fn meshopt_rectangle(extension: &str, vertex_codec: u8) -> Self {
        let positions = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 2.0, 3.0, 0.0, 0.0, 3.0, 0.0];
        let workspace = &mut Workspace::default();
        let filtered =
            codec::encode_filter_exp(4, 12, 12, &positions, codec::ExpMode::Separate, workspace)
                .unwrap();
        let encoding = codec::VertexEncoding::new(vertex_codec, 2).unwrap();
        let vertices = codec::encode_vertex_buffer(&filtered, 4, 12, encoding, workspace).unwrap();
        let indices =
            codec::encode_index_buffer(&[0, 1, 2, 0, 2, 3], Default::default(), workspace).unwrap();

        let mut gltf = Self::new(&[]);
        for (bytes, count, stride, mode, filter) in
            [(vertices, 4, 12, "ATTRIBUTES", "EXPONENTIAL"), (indices, 6, 2, "TRIANGLES", "NONE")]
        {
            let view = gltf.view(&bytes);
            let mut compression = gltf.json["bufferViews"][view].take();
            for (key, value) in [
                ("count", json!(count)),
                ("byteStride", json!(stride)),
                ("mode", json!(mode)),
                ("filter", json!(filter)),
            ] {
                compression[key] = value;
            }
            gltf.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": count * stride, "extensions": {extension: compression}});
        }
        gltf.json["extensionsRequired"] = json!([extension]);
        gltf.json["accessors"] = json!([
            {"bufferView": 1, "count": 4, "componentType": Self::F32, "type": "VEC3"},
            {"bufferView": 2, "count": 6, "componentType": Self::U16, "type": "SCALAR"},
        ]);
        gltf.primitive()["indices"] = 1.into();
        gltf
    }
}
