//! The files that show a mismatch: a picture of where it is, and the scene to explain it with.

use std::io::{self, Write};

use anyhow::Result;
use lanepipe_device::conformance::{Mismatch, Replay};
use lanepipe_scenes::Size;
use lanepipe_scenes::output::Outputs;

const PICTURE: &str = "lanepipe-mismatch.png";
const SCENE: &str = "lanepipe-mismatch.ply";
const CAMERA: &str = "lanepipe-mismatch.json";
/// A list of rays is folded into rows of this length.
const LIST_WIDTH: usize = 256;

/// Returns the lines that tell of the files.
pub fn write(mismatch: &Mismatch) -> Result<Vec<String>> {
    let mut files = Outputs::new();
    let (size, pixels) = difference_image(mismatch)?;
    files.png(PICTURE, size, &pixels)?;
    let mut lines = vec![format!("the differences are red in {PICTURE}")];
    if let Some(replay @ Replay { camera, options, .. }) = &mismatch.replay {
        files.file(SCENE, |file| write_ply(file, replay))?;
        let mut command = format!("lanepipe explain {SCENE} {options}");
        if let Some(json) = camera {
            files.file(CAMERA, |file| file.write_all(json.as_bytes()))?;
            command += &format!(" --camera {CAMERA}");
        }
        lines.push(format!("to follow the first: {command}"));
    }
    files.commit()?;
    Ok(lines)
}

/// A volume is seen along z.
fn difference_image(Mismatch { shape, differing, .. }: &Mismatch) -> Result<(Size, Vec<u32>)> {
    let [width, height] = match *shape {
        [len, 1, 1] => [len.min(LIST_WIDTH), len.div_ceil(LIST_WIDTH)],
        [width, height, _] => [width, height],
    };
    let size = Size::new(width as u32, height as u32)?;
    let mut pixels = vec![0xff20_2020; size.pixels()];
    differing.iter().for_each(|index| pixels[index % size.pixels()] = 0xff20_20ff);
    Ok((size, pixels))
}

/// Binary, so that every bit of every vertex is kept.
fn write_ply(
    file: &mut impl Write,
    Replay { positions, triangles, .. }: &Replay,
) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {}", positions.len())?;
    writeln!(file, "property float x\nproperty float y\nproperty float z")?;
    writeln!(
        file,
        "element face {}\nproperty list uchar uint vertex_indices\nend_header",
        triangles.len()
    )?;
    file.write_all(bytemuck::cast_slice(positions))?;
    triangles
        .iter()
        .try_for_each(|corners| file.write_all(&[&[3], bytemuck::bytes_of(corners)].concat()))
}
