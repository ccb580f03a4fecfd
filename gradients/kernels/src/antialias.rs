//! Analytic antialiasing of silhouettes, which is what gives visibility a gradient.
//!
//! Two adjacent pixels whose triangles differ are a *pair*. If a silhouette edge of the nearer triangle
//! crosses between their centres, the pixel that it cuts takes some of the other's colour. The share is
//! linear in the crossing's place, so it has a gradient to the edge's ends.
//!
//! [`Analyse`] gives each pixel its two pairs, to the right and above. Then [`Mix`] has each pixel gather
//! from its four pairs in a fixed order, so the picture needs no atomics.

use glam::{Vec2, Vec3, Vec4};
use lanepipe_intrinsics::{Global, ReadOnly, kernel};
use lanepipe_shading::math::{Varying, saturate, varying};

use crate::mesh::{Indexer, around, around_backward, decode};
use crate::pixels::{Gather, Images, PerPixel, Pixel, THREADS, gather, put};
use crate::sum::{Scatter, Sink, scatter_kernels};
use crate::topology::{any_neighbour, from_corner};

/// How far snapping and clipping can move an edge along a pair, in pixels.
const SNAPPING: f32 = 1.0 / 128.0;

/// What a pair does: 0 for nothing, or the bits of a share of at most 1/2, with two flags.
#[derive(Clone, Copy)]
struct Mixing(u32);

impl Mixing {
    const IS_CROSSED: u32 = 1 << 30;
    const SECOND_GAINS: u32 = 1 << 31;

    #[inline(always)]
    fn share(self) -> f32 {
        f32::from_bits(self.0 & !(Self::IS_CROSSED | Self::SECOND_GAINS))
    }

    #[inline(always)]
    fn second_gains(self) -> bool {
        self.0 & Self::SECOND_GAINS != 0
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scene<'a> {
    pub images: Images,
    pub indexer: Indexer<'a>,
    pub positions: ReadOnly<'a, Vec4>,
    pub rast: ReadOnly<'a, Vec4>,
}

/// Coordinates in which the nearer pixel's centre is the origin, and the other's is `(1, 0)`.
struct Frame {
    centre: Vec2,
    /// Pixels for each unit of `x / w` and `y / w`, negative if the other pixel comes first.
    scale: Vec2,
    is_vertical: Varying<bool>,
}

impl Frame {
    #[inline(always)]
    fn turned(&self, it: Vec3) -> Vec3 {
        if self.is_vertical { Vec3::new(it.y, it.x, it.z) } else { it }
    }

    #[inline(always)]
    fn place(&self, vertex: Vec4) -> Vec3 {
        self.turned(around(self.centre, vertex) * self.scale.extend(1.0))
    }

    #[inline(always)]
    fn add_gradient(&self, sink: &mut impl Sink, vertex: u32, gradient: Vec3) {
        sink.add(
            4 * vertex,
            around_backward(self.centre, self.turned(gradient) * self.scale.extend(1.0)),
        );
    }
}

/// Where the way from the nearer pixel to the other leaves the nearer one's triangle.
struct Crossing {
    frame: Frame,
    second_is_nearer: Varying<bool>,
    row: Varying<u32>,
    ends: [Varying<u32>; 2],
    /// The edge's function, and whether the triangle is where that is positive.
    edge: Vec3,
    is_inside_positive: Varying<bool>,
    /// From 0 at the nearer pixel to 1 at the other.
    distance: f32,
}

impl Scene<'_> {
    #[inline(always)]
    fn second(&self, pixel: Pixel, is_vertical: bool) -> Varying<u32> {
        pixel.index + if is_vertical { self.images.width } else { 1 }
    }

    #[inline(always)]
    fn crossing(&self, pixel: Pixel, is_vertical: bool) -> Option<Crossing> {
        let (x, y) = (pixel.x + u32::from(!is_vertical), pixel.y + u32::from(is_vertical));
        if x >= self.images.width || y >= self.images.height {
            return None;
        }
        let (first, second) =
            (self.rast.load(pixel.index), self.rast.load(self.second(pixel, is_vertical)));
        if first.w == second.w {
            return None;
        }
        let second_is_nearer = (first.w == 0.0) | (second.w != 0.0) & (second.z <= first.z);
        let (id, x, y, way) = if second_is_nearer {
            (second.w, x, y, -0.5)
        } else {
            (first.w, pixel.x, pixel.y, 0.5)
        };
        let corners = self.indexer.corners(pixel.image, decode(id))?;
        let scale = Vec2::new(self.images.width as f32, self.images.height as f32) * way;
        let frame = Frame { centre: self.images.centre(x, y), scale, is_vertical };
        let a = frame.place(self.positions.load(corners[0]));
        let b = frame.place(self.positions.load(corners[1]));
        let c = frame.place(self.positions.load(corners[2]));

        let edges = [b.cross(c), c.cross(a), a.cross(b)];
        let inside = a.dot(edges[0]).signum();
        // A triangle is convex, so the way leaves it by the first edge whose function falls through 0.
        let exit =
            |edge: Vec3| if edge.x * inside < 0.0 { -edge.z / edge.x } else { f32::INFINITY };
        let exits = [exit(edges[0]), exit(edges[1]), exit(edges[2])];
        let later = if exits[1] <= exits[2] { varying(1) } else { varying(2) };
        let k = if (exits[0] <= exits[1]) & (exits[0] <= exits[2]) { varying(0) } else { later };
        let ([distance, ..], [edge, ..], [_, from, to]) =
            (from_corner(exits, k), from_corner(edges, k), from_corner(corners, k));
        let is_past_first = distance >= -SNAPPING;
        // A flatter edge belongs to the pairs of the other direction.
        let is_steep = edge.x.abs() >= edge.y.abs();
        (is_steep & is_past_first & (distance <= 1.0 + SNAPPING)).then_some(Crossing {
            frame,
            second_is_nearer,
            row: decode(id),
            ends: [from, to],
            edge,
            is_inside_positive: inside > 0.0,
            distance,
        })
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Analyse<'a> {
    pub scene: Scene<'a>,
    pub topology: ReadOnly<'a, u32>,
    pub blends: Global<'a, [u32; 2]>,
}

kernel! { pub fn antialias_analyse(Analyse<'a>) = gather, threads = THREADS }

impl Analyse<'_> {
    /// Whether no triangle carries the surface on beyond the edge.
    #[inline(always)]
    fn is_silhouette(&self, image: Varying<u32>, it: &Crossing) -> Varying<bool> {
        let Scene { indexer, positions, .. } = self.scene;
        let first = image * indexer.stride;
        let ends = [it.ends[0] - first, it.ends[1] - first];
        !any_neighbour(
            (indexer.triangles, self.topology),
            it.row,
            ends,
            #[inline(always)]
            |third| {
                third < indexer.vertices && {
                    let side = it.edge.dot(it.frame.place(positions.load(first + third)));
                    if it.is_inside_positive { side < 0.0 } else { side > 0.0 }
                }
            },
        )
    }

    #[inline(always)]
    fn blend(&self, pixel: Pixel, is_vertical: bool) -> Varying<u32> {
        self.scene
            .crossing(pixel, is_vertical)
            .map_or(varying(0), |it| self.blend_at(pixel.image, &it))
    }

    #[inline(always)]
    fn blend_at(&self, image: Varying<u32>, it: &Crossing) -> Varying<u32> {
        if !self.is_silhouette(image, it) {
            return varying(0);
        }
        let second_gains = (it.distance < 0.5) == it.second_is_nearer;
        let gainer = if second_gains { varying(Mixing::SECOND_GAINS) } else { varying(0) };
        (saturate(it.distance) - 0.5).abs().to_bits() | Mixing::IS_CROSSED | gainer
    }
}

impl PerPixel for Analyse<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.scene.images
    }
}

impl Gather for Analyse<'_> {
    #[inline(always)]
    fn gather(&self, pixel: Pixel) {
        self.blends.store(pixel.index, [self.blend(pixel, false), self.blend(pixel, true)]);
    }
}

/// Applies the blends. They are linear in the colours, so the backward pass is their transpose.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mix<'a, const TRANSPOSED: bool> {
    pub images: Images,
    pub channels: u32,
    pub blends: ReadOnly<'a, [u32; 2]>,
    pub from: ReadOnly<'a, f32>,
    pub to: Global<'a, f32>,
}

kernel! { pub fn antialias_forward(Mix<'a, false>) = gather, threads = THREADS }
kernel! { pub fn antialias_backward(Mix<'a, true>) = gather, threads = THREADS }

impl<const TRANSPOSED: bool> Mix<'_, TRANSPOSED> {
    /// What a pair adds to one channel of a pixel that is its second, or its first.
    #[inline(always)]
    fn change(&self, blend: Mixing, is_second: bool, own: f32, other: u32) -> f32 {
        match (blend.0 != 0, blend.second_gains() == is_second) {
            (true, true) if TRANSPOSED => -blend.share() * own,
            (true, false) if TRANSPOSED => blend.share() * self.from.load(other),
            (true, true) => blend.share() * (self.from.load(other) - own),
            _ => 0.0,
        }
    }
}

impl<const TRANSPOSED: bool> PerPixel for Mix<'_, TRANSPOSED> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.images
    }
}

impl<const TRANSPOSED: bool> Gather for Mix<'_, TRANSPOSED> {
    #[inline(always)]
    fn gather(&self, Pixel { index, x, y, .. }: Pixel) {
        let (Images { width, height, .. }, [right, above]) = (self.images, self.blends.load(index));
        let right = if x + 1 < width { right } else { 0 };
        let above = if y + 1 < height { above } else { 0 };
        let left = if x > 0 { self.blends.load(index - 1)[0] } else { 0 };
        let below = if y > 0 { self.blends.load(index - width)[1] } else { 0 };
        let (across, up) = (self.channels, self.channels * width);
        for place in index * across..(index + 1) * across {
            let own = self.from.load(place);
            let mut mixed = own;
            if left | right | below | above != 0 {
                mixed += self.change(Mixing(left), true, own, place.wrapping_sub(across))
                    + self.change(Mixing(right), false, own, place.wrapping_add(across))
                    + self.change(Mixing(below), true, own, place.wrapping_sub(up))
                    + self.change(Mixing(above), false, own, place.wrapping_add(up));
            }
            put(self.to, place, mixed);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MoveEdges<'a> {
    pub scene: Scene<'a>,
    pub channels: u32,
    pub blends: ReadOnly<'a, [u32; 2]>,
    pub color: ReadOnly<'a, f32>,
    pub d_out: ReadOnly<'a, f32>,
}

scatter_kernels! { pub fn antialias_positions(MoveEdges<'a>) }

impl MoveEdges<'_> {
    #[inline(always)]
    fn scatter_pair(&self, pixel: Pixel, is_vertical: bool, blend: Mixing, sink: &mut impl Sink) {
        let crossing = if blend.0 == 0 { None } else { self.scene.crossing(pixel, is_vertical) };
        let Some(it) = crossing.filter(|it| (0.0..=1.0).contains(&it.distance)) else { return };
        let (first, second) =
            (pixel.index * self.channels, self.scene.second(pixel, is_vertical) * self.channels);
        let (near, far) = if it.second_is_nearer { (second, first) } else { (first, second) };
        let gainer = if blend.second_gains() { second } else { first };
        let mut d_distance = 0.0;
        for channel in 0..self.channels {
            let contrast = self.color.load(near + channel) - self.color.load(far + channel);
            d_distance += contrast * self.d_out.load(gainer + channel);
        }
        let d_edge = Vec3::new(it.distance, 0.0, 1.0) * (-d_distance / it.edge.x);
        let [from, to] = it.ends;
        let (at_from, at_to) = (
            it.frame.place(self.scene.positions.load(from)),
            it.frame.place(self.scene.positions.load(to)),
        );
        it.frame.add_gradient(sink, from, at_to.cross(d_edge));
        it.frame.add_gradient(sink, to, d_edge.cross(at_from));
    }
}

impl PerPixel for MoveEdges<'_> {
    #[inline(always)]
    fn images(&self) -> Images {
        self.scene.images
    }
}

impl Scatter for MoveEdges<'_> {
    fn calls(&self) -> u32 {
        4
    }

    #[inline(always)]
    fn scatter(&self, pixel: Pixel, sink: &mut impl Sink) {
        let [right, above] = self.blends.load(pixel.index);
        if right | above != 0 {
            self.scatter_pair(pixel, false, Mixing(right), sink);
            self.scatter_pair(pixel, true, Mixing(above), sink);
        }
    }
}
