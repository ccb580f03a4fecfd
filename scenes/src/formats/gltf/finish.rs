//! The material extensions that make a [`Finish`].

use glam::Vec3;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::extension;
use super::materials::texture_ref;
use crate::{Error, Finish, Result, TextureRef};

type Object = Map<String, Value>;

/// One extension's object. A key that it lacks leaves the default.
struct Keys(&'static str, Object);

impl Keys {
    fn get<T: for<'a> Deserialize<'a>>(&self, key: &str) -> Result<Option<T>> {
        extension(Some(&self.1), key).map_err(|cause: Error| cause.at(self.0))
    }

    fn number(&self, key: &str, default: f32) -> Result<f32> {
        Ok(self.get(key)?.unwrap_or(default))
    }

    fn color(&self, key: &str, default: Vec3) -> Result<Vec3> {
        Ok(self.get(key)?.map_or(default, Vec3::from_array))
    }

    fn texture(&self, key: &str) -> Result<Option<TextureRef>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Info {
            index: u32,
            #[serde(default)]
            tex_coord: u32,
            extensions: Option<Object>,
        }
        let read = |it: Info| {
            texture_ref(gltf_json::Index::new(it.index), it.tex_coord, it.extensions.as_ref())
        };
        self.get(key)?.map(read).transpose()
    }
}

pub(super) fn read(extensions: &Object) -> Result<Finish> {
    let keys =
        |name| extension(Some(extensions), name).map(|it| Keys(name, it.unwrap_or_default()));
    let (specular, volume) = (keys("KHR_materials_specular")?, keys("KHR_materials_volume")?);
    let (anisotropy, film) =
        (keys("KHR_materials_anisotropy")?, keys("KHR_materials_iridescence")?);
    let (sheen, clearcoat) = (keys("KHR_materials_sheen")?, keys("KHR_materials_clearcoat")?);
    let coat_normal = Keys(
        "clearcoatNormalTexture",
        clearcoat.get("clearcoatNormalTexture")?.unwrap_or_default(),
    );
    let none = Finish::default();
    Ok(Finish {
        specular: specular.number("specularFactor", none.specular)?,
        specular_texture: specular.texture("specularTexture")?,
        specular_color: specular.color("specularColorFactor", none.specular_color)?,
        specular_color_texture: specular.texture("specularColorTexture")?,
        glossiness_texture: None,
        attenuation_color: volume.color("attenuationColor", none.attenuation_color)?,
        attenuation_distance: volume.number("attenuationDistance", none.attenuation_distance)?,
        thickness: volume.number("thicknessFactor", 0.0)?,
        thickness_texture: volume.texture("thicknessTexture")?,
        anisotropy: anisotropy.number("anisotropyStrength", 0.0)?,
        anisotropy_rotation: anisotropy.number("anisotropyRotation", 0.0)?,
        anisotropy_texture: anisotropy.texture("anisotropyTexture")?,
        iridescence: film.number("iridescenceFactor", 0.0)?,
        iridescence_texture: film.texture("iridescenceTexture")?,
        iridescence_ior: film.number("iridescenceIor", none.iridescence_ior)?,
        iridescence_thickness: [
            film.number("iridescenceThicknessMinimum", none.iridescence_thickness[0])?,
            film.number("iridescenceThicknessMaximum", none.iridescence_thickness[1])?,
        ],
        iridescence_thickness_texture: film.texture("iridescenceThicknessTexture")?,
        sheen_color: sheen.color("sheenColorFactor", Vec3::ZERO)?,
        sheen_color_texture: sheen.texture("sheenColorTexture")?,
        sheen_roughness: sheen.number("sheenRoughnessFactor", 0.0)?,
        sheen_roughness_texture: sheen.texture("sheenRoughnessTexture")?,
        clearcoat: clearcoat.number("clearcoatFactor", 0.0)?,
        clearcoat_texture: clearcoat.texture("clearcoatTexture")?,
        clearcoat_roughness: clearcoat.number("clearcoatRoughnessFactor", 0.0)?,
        clearcoat_roughness_texture: clearcoat.texture("clearcoatRoughnessTexture")?,
        clearcoat_normal_texture: clearcoat.texture("clearcoatNormalTexture")?,
        clearcoat_normal_scale: coat_normal.number("scale", 1.0)?,
    })
}
