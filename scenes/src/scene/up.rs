//! Turning a model that was made with another axis upwards.

use std::str::FromStr;

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::error::invalid;
use crate::{Bounds, Error, LightKind, Result, Scene};

/// The axis that points up in a model's own coordinates. It parses from `y` or `z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpAxis {
    /// As in glTF, and in lanepipe's world space.
    #[default]
    Y,
    /// As in most CAD programs, scanners and Blender.
    Z,
}

impl UpAxis {
    /// Turns a point or direction from the model's coordinates to world space, exactly.
    pub fn to_world(self, v: Vec3) -> Vec3 {
        match self {
            Self::Y => v,
            Self::Z => Vec3::new(v.x, v.z, 0.0 - v.y),
        }
    }
}

impl FromStr for UpAxis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err(invalid!("the up axis is y or z, not {text:?}")),
        }
    }
}

impl Scene {
    /// Turns a scene that was modelled with `up` upwards, lights and camera too, so that +Y is up.
    pub fn upright(mut self, up: UpAxis) -> Self {
        if up == UpAxis::Y {
            return self;
        }
        self.quarter_turns += 1;
        let turn = |v: &mut Vec3| *v = up.to_world(*v);
        if let Some(instancing) = self.shape.instancing.clone() {
            let by = DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y));
            let turned =
                self.shape.with_transforms(instancing.transforms.iter().map(|it| by * it.0));
            self.shape = turned.expect("only memory can be short");
        } else {
            let (arrays, Bounds { min, max }) = (&mut self.shape.arrays, self.shape.bounds);
            arrays.positions.change(turn);
            arrays.normals.change(turn);
            arrays.tangents.change(|[x, y, z, _]| {
                [*x, *y, *z] = up.to_world(Vec3::new(*x, *y, *z)).to_array()
            });
            let (a, b) = (up.to_world(min), up.to_world(max));
            self.shape.bounds = Bounds { min: a.min(b), max: a.max(b) };
        }
        for light in &mut self.lights {
            match &mut light.kind {
                LightKind::Directional { direction: v } | LightKind::Point { position: v } => {
                    turn(v)
                }
                LightKind::Spot { position, direction, .. } => {
                    [position, direction].into_iter().for_each(turn)
                }
            }
        }
        self.origin = DVec3::new(self.origin.x, self.origin.z, 0.0 - self.origin.y);
        self.camera = self.camera.map(|camera| camera.upright(up));
        self
    }
}
