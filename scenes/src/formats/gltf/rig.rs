//! The file's cameras and lights. Both point along their node's -Z.

use glam::{DAffine3, DVec3, Vec3};
use gltf_json::Node;
use gltf_json::extensions::scene::khr_lights_punctual::Type;
use gltf_json::validation::Checked;

use super::document::Document;

use crate::error::{ensure, invalid};
use crate::formats::Warnings;
use crate::{Bounds, Camera, Light, LightKind, Projection, Result};

fn forward(to_world: &DAffine3) -> DVec3 {
    -to_world.matrix3.z_axis.normalize_or(DVec3::Z)
}

/// Each light with its node, in that node's space.
pub(super) fn lights(document: &Document, nodes: &[(usize, &Node)]) -> Result<Vec<(usize, Light)>> {
    let defined = document
        .root
        .extensions
        .as_ref()
        .and_then(|extensions| extensions.khr_lights_punctual.as_ref());
    let mut lights = Vec::new();
    for &(number, node) in nodes {
        let Some(used) =
            node.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref())
        else {
            continue;
        };
        let index = used.light;
        let light = defined.and_then(|defined| defined.lights.get(index.value()));
        let light =
            light.ok_or_else(|| invalid!("index out of range: there is no light {index}"))?;
        let (position, direction) = (Vec3::ZERO, Vec3::NEG_Z);
        let kind = match light.type_ {
            Checked::Valid(Type::Directional) => LightKind::Directional { direction },
            Checked::Valid(Type::Point) => LightKind::Point { position },
            Checked::Valid(Type::Spot) => {
                let cone =
                    light.spot.as_ref().map(|spot| (spot.inner_cone_angle, spot.outer_cone_angle));
                let (inner, outer) = cone.unwrap_or((0.0, std::f32::consts::FRAC_PI_4));
                let outer_angle = outer.clamp(0.0, std::f32::consts::FRAC_PI_2);
                LightKind::Spot {
                    position,
                    direction,
                    inner_angle: inner.clamp(0.0, outer_angle),
                    outer_angle,
                }
            }
            Checked::Invalid => return Err(invalid!("the type of light {index} is not valid")),
        };
        let (color, intensity) =
            (Vec3::from(light.color).max(Vec3::ZERO), light.intensity.max(0.0));
        ensure!((color * intensity).is_finite(), "light {index} is not finite");
        let range = light.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY);
        lights.push((number, Light { range, ..Light::new(kind, color, intensity) }));
    }
    Ok(lights)
}

pub(super) fn place_light(light: Light, to_world: &DAffine3) -> Result<Light> {
    let (position, direction) = (to_world.translation.as_vec3(), forward(to_world).as_vec3());
    ensure!(position.is_finite(), "a light is not finite");
    let kind = match light.kind {
        LightKind::Directional { .. } => LightKind::Directional { direction },
        LightKind::Point { .. } => LightKind::Point { position },
        LightKind::Spot { inner_angle, outer_angle, .. } => {
            LightKind::Spot { position, direction, inner_angle, outer_angle }
        }
    };
    Ok(Light { kind, ..light })
}

/// The first camera in the scene that is usable, with its node.
pub(super) fn first_camera(
    document: &Document,
    nodes: &[(usize, &Node)],
    to_world: &[DAffine3],
    bounds: Bounds,
    warnings: &mut Warnings,
) -> Option<(usize, gltf_json::Camera)> {
    nodes.iter().find_map(|&(number, node)| {
        let index = node.camera?;
        let usable = document
            .get(index, "camera")
            .and_then(|it| camera(it, &to_world[number], bounds).map(|_| (number, it.clone())));
        usable.map_err(|cause| warnings.add(format!("camera {index} is ignored: {cause}"))).ok()
    })
}

pub(super) fn camera(
    declared: &gltf_json::Camera,
    to_world: &DAffine3,
    bounds: Bounds,
) -> Result<Camera> {
    let (projection, near, far) = match (&declared.perspective, &declared.orthographic) {
        (Some(lens), _) => (
            Projection::Perspective { yfov_deg: f64::from(lens.yfov).to_degrees() as f32 },
            lens.znear,
            lens.zfar,
        ),
        (None, Some(lens)) => (
            Projection::Orthographic { height: 2.0 * lens.ymag.abs() },
            lens.znear,
            Some(lens.zfar),
        ),
        (None, None) => return Err(invalid!("it is neither perspective nor orthographic")),
    };
    // glTF has no target. One as deep as the middle of the scene is a good point to orbit.
    let (eye, forward) = (to_world.translation, forward(to_world));
    let depth = (bounds.center().as_dvec3() - eye)
        .dot(forward)
        .max(f64::from(bounds.diagonal()) / 10.0)
        .max(eye.length() / 100.0);
    let up = to_world.matrix3.y_axis.normalize_or_zero().as_vec3();
    let (eye, target) = (eye.as_vec3(), (eye + forward * depth).as_vec3());
    let far = match far {
        Some(far) => far,
        None => Camera::seeing(bounds, eye, target, up, projection)?.far().max(2.0 * near),
    };
    Camera::new(eye, target, up, projection, near, far)
}
