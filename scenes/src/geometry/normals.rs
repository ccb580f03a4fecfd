//! Normals and tangents that follow moved vertices.
//!
//! Normals made anew from the triangles would crease at texture seams, and lose what the artist set.
//! So each vertex has a frame, made from the triangles around it, and its normal and tangent turn as
//! that frame has turned since the rest pose.

use glam::{Mat3, Vec3};
use lanepipe_shading::tables::unit_or_zero;

use crate::{Result, memory};

/// A mesh's directions before its vertices first moved.
pub(crate) struct RestPose {
    frames: Vec<Mat3>,
    normals: Vec<Vec3>,
    tangents: Vec<[f32; 4]>,
}

impl RestPose {
    pub fn new(
        positions: &[Vec3],
        triangles: &[[u32; 3]],
        normals: &[Vec3],
        tangents: &[[f32; 4]],
    ) -> Result<Self> {
        Ok(Self {
            frames: frames(positions, triangles)?,
            normals: memory::collect(normals.iter().copied())?,
            tangents: memory::collect(tangents.iter().copied())?,
        })
    }

    /// The normals and the tangents for these vertices.
    pub fn follow(
        &self,
        positions: &[Vec3],
        triangles: &[[u32; 3]],
    ) -> Result<(Vec<Vec3>, Vec<[f32; 4]>)> {
        let frames = frames(positions, triangles)?;
        // With no frame the result is zero, for which shading takes the triangle's own.
        let turn = |vertex: usize, direction: Vec3| match (self.frames[vertex], frames[vertex]) {
            (rest, now) if rest == now => direction,
            (rest, now) => unit_or_zero(now * (rest.transpose() * direction)),
        };
        let normals = self.normals.iter().enumerate().map(|(vertex, &normal)| turn(vertex, normal));
        let tangents = self.tangents.iter().enumerate().map(|(vertex, &[x, y, z, handedness])| {
            let Vec3 { x, y, z } = turn(vertex, Vec3::new(x, y, z));
            [x, y, z, handedness]
        });
        Ok((memory::collect(normals)?, memory::collect(tangents)?))
    }
}

/// For each vertex, the mean of its triangles' normals by area, one of its edges, and a third axis.
fn frames(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<Vec<Mat3>> {
    let mut frames = memory::zeros::<Mat3>(positions.len())?;
    for &[a, b, c] in triangles {
        let at = |index: u32| positions[index as usize];
        let normal = (at(b) - at(a)).cross(at(c) - at(a));
        if normal.is_finite() && normal != Vec3::ZERO {
            for (vertex, next) in [(a, b), (b, c), (c, a)] {
                let frame = &mut frames[vertex as usize];
                (frame.x_axis, frame.y_axis) = (frame.x_axis + normal, at(next) - at(vertex));
            }
        }
    }
    for frame in &mut frames {
        let normal = frame.x_axis.as_dvec3().normalize_or_zero().as_vec3();
        let across = unit_or_zero(normal.cross(frame.y_axis));
        *frame = Mat3::from_cols(normal, across.cross(normal), across);
    }
    Ok(frames)
}
