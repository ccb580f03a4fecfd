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
    /// Frames always come from these, so that sorting or dropping triangles turns nothing.
    triangles: Vec<[u32; 3]>,
    /// For each vertex, the other end of its frame's edge.
    neighbours: Vec<u32>,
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
        let mut neighbours = memory::zeros(positions.len())?;
        for ([a, b, c], _) in proper(positions, triangles) {
            (neighbours[a], neighbours[b], neighbours[c]) = (b as u32, c as u32, a as u32);
        }
        Ok(Self {
            frames: frames(positions, triangles, &neighbours)?,
            triangles: memory::collect(triangles.iter().copied())?,
            neighbours,
            normals: memory::collect(normals.iter().copied())?,
            tangents: memory::collect(tangents.iter().copied())?,
        })
    }

    /// The normals and the tangents for these vertices.
    pub fn follow(&self, positions: &[Vec3]) -> Result<(Vec<Vec3>, Vec<[f32; 4]>)> {
        let frames = frames(positions, &self.triangles, &self.neighbours)?;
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

/// The triangles that have a finite area, each with a normal of twice that length.
fn proper(positions: &[Vec3], triangles: &[[u32; 3]]) -> impl Iterator<Item = ([usize; 3], Vec3)> {
    triangles.iter().filter_map(|triangle| {
        let corners = triangle.map(|index| index as usize);
        let [a, b, c] = corners.map(|index| positions[index]);
        let normal = (b - a).cross(c - a);
        (normal.is_finite() && normal != Vec3::ZERO).then_some((corners, normal))
    })
}

/// For each vertex, the mean of its triangles' normals by area, one of its edges, and a third axis.
fn frames(positions: &[Vec3], triangles: &[[u32; 3]], neighbours: &[u32]) -> Result<Vec<Mat3>> {
    let mut frames = memory::zeros::<Mat3>(positions.len())?;
    for (corners, normal) in proper(positions, triangles) {
        corners.into_iter().for_each(|vertex| frames[vertex].x_axis += normal);
    }
    for ((frame, &position), &neighbour) in frames.iter_mut().zip(positions).zip(neighbours) {
        let normal = frame.x_axis.as_dvec3().normalize_or_zero().as_vec3();
        let across = unit_or_zero(normal.cross(positions[neighbour as usize] - position));
        *frame = Mat3::from_cols(normal, across.cross(normal), across);
    }
    Ok(frames)
}
