use std::fs;

use glam::vec3;
use lanepipe_scenes::output::{Outputs, read_npy_rows};
use lanepipe_scenes::{Environment, Size, Texture};

use crate::fixtures::*;

fn write(stage: impl FnOnce(&mut Outputs) -> lanepipe_scenes::Result<()>) {
    let mut outputs = Outputs::new();
    stage(&mut outputs).unwrap();
    outputs.commit().unwrap();
}

fn npy(dictionary: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{dictionary:117}\n").as_bytes(), data].concat()
}

#[test]
fn pictures_read_back_exactly() {
    let (files, size) = (Files::new(), Size::new(1, 2).unwrap());
    write(|outputs| {
        outputs.png(files.path("a.png"), size, &[0x0403_0201, 0xff00_00ff])?;
        outputs.exr(files.path("a.exr"), size, &[0.1, 2.0, 3e9, -1.0, f32::NAN, 6.0])
    });
    assert_eq!(
        Texture::load(files.path("a.png")).unwrap().pixels(),
        [[1, 2, 3, 4], [255, 0, 0, 255]]
    );
    assert_eq!(
        Environment::load(files.path("a.exr")).unwrap().pixels(),
        [vec3(0.1, 2.0, 3e9), vec3(0.0, 0.0, 6.0)]
    );
    let hdr = files
        .write("sky.HDR", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x00\x83");
    assert_eq!(Environment::load(hdr).unwrap().pixels(), [vec3(4.0, 2.0, 0.0)]);
}

#[test]
fn arrays_have_numpys_bytes() {
    let files = Files::new();
    write(|outputs| {
        outputs.npy(files.path("ids.npy"), &[1], &[258_u32])?;
        outputs.npy_streamed(files.path("grid.npy"), &[2, 1, 2], |array| {
            (0..2).try_for_each(|_| array.write(&[true, false]))
        })
    });
    let read = |name| fs::read(files.path(name)).unwrap();
    assert_eq!(
        read("ids.npy"),
        npy("{'descr': '<u4', 'fortran_order': False, 'shape': (1,), }", &[2, 1, 0, 0])
    );
    assert_eq!(
        read("grid.npy"),
        npy("{'descr': '|b1', 'fortran_order': False, 'shape': (2, 1, 2), }", &[1, 0, 1, 0])
    );
}

#[test]
fn rows_are_read_in_any_order_or_refused() {
    let read = |descr: &str, order: &str, shape: &str, data: &[u8]| {
        let dictionary =
            format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
        read_npy_rows::<2>(Files::new().write("rays.npy", npy(&dictionary, data)))
    };
    let values = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let (little, big) =
        (values.map(f32::to_le_bytes).concat(), values.map(f32::to_be_bytes).concat());
    assert_eq!(
        read("<f4", "False", "(3, 2)", &little).unwrap(),
        [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
    );
    assert_eq!(read(">f4", "True", "(3, 2)", &big).unwrap(), [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert!(read("<f4", "False", "(0, 2)", &[]).unwrap().is_empty());
    assert_says(read("<f8", "False", "(1, 2)", &little), &["rays.npy", "float64", "astype"]);
    assert_says(read("<f4", "False", "(6,)", &little), &["[6], not [n, 2]"]);
    assert_says(read("<f4", "False", "(9000000000000000000, 2)", &little), &["truncated"]);
}

#[test]
fn a_failure_leaves_existing_files_untouched_and_no_litter() {
    let files = Files::new();
    let kept = files.write("kept.npy", "old");
    let mut outputs = Outputs::new();
    outputs.npy(&kept, &[1], &[1_u32]).unwrap();
    assert_says(outputs.npy(files.path("short.npy"), &[2], &[1_u32]), &["short.npy", "1 values"]);
    assert_says(outputs.npy(files.path("./kept.npy"), &[1], &[1_u32]), &["two outputs"]);
    drop(outputs);
    assert_says(Outputs::check([files.path("none/a.png")]), &["a.png", "does not exist"]);
    assert_says(Outputs::check([files.path("")]), &["folder"]);
    Outputs::check([&kept, &files.path("new.png")]).unwrap();
    assert_eq!(
        (fs::read_to_string(kept).unwrap().as_str(), fs::read_dir(files.path("")).unwrap().count()),
        ("old", 1)
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let files = Files::new();
    let (ordinary, private) = (files.write("ordinary", ""), files.write("private", ""));
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&private, files.path("link")).unwrap();
    write(|outputs| {
        ["link", "new"]
            .into_iter()
            .try_for_each(|name| outputs.npy(files.path(name), &[0], &[0_u8; 0]))
    });
    let [ordinary, private, new] =
        [ordinary, private, files.path("new")].map(|path| fs::metadata(path).unwrap());
    assert!(files.path("link").is_symlink());
    assert_eq!(
        (private.len(), private.permissions().mode() & 0o777, new.permissions()),
        (128, 0o600, ordinary.permissions())
    );
}
