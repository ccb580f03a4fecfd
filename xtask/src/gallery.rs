//! Draws the pictures of the docs.

use std::path::Path;

use anyhow::{Context, Result};

use crate::cargo_with;

const SIZE: &str = "--size 640x480";

/// `models` holds Khronos's sample models `FlightHelmet` and `AlphaBlendModeTest`, at any depth.
pub fn gallery(root: &Path, models: &Path) -> Result<()> {
    let find = |name: &str| {
        let mut files = walkdir::WalkDir::new(models).sort_by_file_name().into_iter().flatten();
        let is_model = |path: &Path| {
            ["gltf", "glb"].iter().any(|kind| path.ends_with(format!("{name}.{kind}")))
        };
        let found = files
            .find(|file| is_model(file.path()))
            .with_context(|| format!("{} has no {name}", models.display()))?;
        anyhow::Ok(std::path::absolute(found.path())?.into_os_string())
    };
    let (helmet, alpha) = (find("FlightHelmet")?, find("AlphaBlendModeTest")?);
    for (name, scene, command) in [
        (
            "showcase",
            "builtin:showcase".into(),
            "trace --mode path --spp 256 --clamp 8 --size 960x400".into(),
        ),
        ("helmet-raster", helmet.clone(), format!("raster --msaa 8 {SIZE}")),
        ("helmet-path", helmet.clone(), format!("trace --mode path --spp 128 {SIZE}")),
        ("helmet-voxels", helmet, format!("voxelize --grid 160 {SIZE}")),
        (
            "figure",
            "builtin:knot".into(),
            "trace --mode path --spp 256 --ground --background white --size 640x480".into(),
        ),
        ("cornell", "builtin:cornell".into(), "trace --mode path --spp 256 --size 480x480".into()),
        (
            "alpha",
            alpha,
            "raster --msaa 4 --size 960x320 --eye 0,1.6,9 --target 0,1,0 --fov 21".into(),
        ),
    ] {
        let arguments =
            format!("run --quiet --release --bin lanepipe -- {command} -o docs/images/{name}.png");
        cargo_with(root, &arguments, [scene])?;
    }
    Ok(())
}
