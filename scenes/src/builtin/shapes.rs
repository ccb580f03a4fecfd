//! Meshes that the built-in scenes are made of. Front faces are outside, and closed shapes share their vertices.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec3, Vec3, dvec3};

use crate::mesh::Mesh;

/// Scales, then turns about +Y, then moves.
pub(super) fn place(scale: DVec3, turn_deg: f64, position: DVec3) -> DAffine3 {
    let (sin, cos) = libm::sincos(turn_deg.to_radians());
    let turn = DMat3::from_cols(dvec3(cos, 0.0, -sin), DVec3::Y, dvec3(sin, 0.0, cos));
    DAffine3::from_mat3_translation(turn * DMat3::from_diagonal(scale), position)
}

/// The parallelogram `center ± u ± v`, facing along `u × v`.
pub(super) fn quad(center: Vec3, u: Vec3, v: Vec3) -> Mesh {
    Mesh {
        positions: vec![center - u - v, center + u - v, center + u + v, center - u + v],
        triangles: vec![[0, 1, 2], [0, 2, 3]],
        ..Mesh::default()
    }
}

/// The cube from -1 to 1. Bits 0, 1 and 2 of a vertex's index are its x, y and z.
pub(super) fn cube() -> Mesh {
    let corner = |i: u32| Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 }));
    let faces =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    Mesh {
        positions: (0..8).map(corner).collect(),
        triangles: faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        ..Mesh::default()
    }
}

/// The unit sphere, in `rings` bands of latitude: `4 * rings * (rings - 1)` triangles.
pub(super) fn sphere(rings: u32) -> Mesh {
    let around = 2 * rings;
    let mut positions = vec![Vec3::Y];
    for ring in 1..rings {
        let (radius, y) = libm::sincos(PI * f64::from(ring) / f64::from(rings));
        positions.extend((0..around).map(|step| {
            let (sin, cos) = libm::sincos(TAU * f64::from(step) / f64::from(around));
            dvec3(radius * sin, y, radius * cos).as_vec3()
        }));
    }
    positions.push(Vec3::NEG_Y);
    let triangles = between_poles(rings, around);
    Mesh { normals: positions.clone(), positions, triangles, ..Mesh::default() }
}

/// A disc of radius 1 and thickness 1, whose top lies at y = 0.
pub(super) fn disc(sides: u32) -> Mesh {
    let rim = (0..sides).map(|side| libm::sincos(TAU * f64::from(side) / f64::from(sides)));
    let ring = |y: f64| rim.clone().map(move |(sin, cos)| dvec3(sin, y, cos).as_vec3());
    let positions =
        [Vec3::ZERO].into_iter().chain(ring(0.0)).chain(ring(-1.0)).chain([Vec3::NEG_Y]).collect();
    Mesh { positions, triangles: between_poles(3, sides), ..Mesh::default() }
}

/// Closes a surface whose vertices are a pole, `bands - 1` rings of `around`, and the other pole.
fn between_poles(bands: u32, around: u32) -> Vec<[u32; 3]> {
    let vertex = |ring: u32, step: u32| match ring {
        0 => 0,
        _ => 1 + (ring - 1) * around + if ring == bands { 0 } else { step % around },
    };
    grid(bands, around, vertex).filter(|[a, b, c]| a != b && b != c && a != c).collect()
}

/// A tube round the knot that winds `p` times about the Z axis and `q` times through the hole of a torus of radius 1.
pub(super) fn torus_knot(p: f64, q: f64, thickness: f64, along: u32, around: u32) -> Mesh {
    const MINOR_RADIUS: f64 = 0.45;
    let mut mesh = Mesh::default();
    for segment in 0..along {
        let t = TAU * f64::from(segment) / f64::from(along);
        let ((sin_p, cos_p), (sin_q, cos_q)) = (libm::sincos(p * t), libm::sincos(q * t));
        let radial = dvec3(sin_p, cos_p, 0.0);
        // The torus's own normal is at right angles to any curve on it, and closes up after one lap.
        let outward = radial * cos_q + DVec3::Z * sin_q;
        let tangent = dvec3(cos_p, -sin_p, 0.0) * p * (1.0 + MINOR_RADIUS * cos_q)
            + (DVec3::Z * cos_q - radial * sin_q) * q * MINOR_RADIUS;
        let across = outward.cross(tangent).normalize();
        for step in 0..around {
            let (sin, cos) = libm::sincos(TAU * f64::from(step) / f64::from(around));
            let normal = outward * cos + across * sin;
            mesh.positions.push((radial + outward * MINOR_RADIUS + normal * thickness).as_vec3());
            mesh.normals.push(normal.as_vec3());
        }
    }
    mesh.triangles =
        grid(along, around, |segment, step| segment % along * around + step % around).collect();
    mesh
}

/// Two triangles for each cell. Seen from the front, rows run downwards and columns to the right.
fn grid(
    rows: u32,
    columns: u32,
    vertex: impl Fn(u32, u32) -> u32,
) -> impl Iterator<Item = [u32; 3]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column))).flat_map(
        move |(row, column)| {
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)]
                .map(|(down, right)| vertex(row + down, column + right));
            [[a, b, c], [a, c, d]]
        },
    )
}
