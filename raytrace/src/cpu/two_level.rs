//! Rays through instances on the CPU, one at a time. A mesh's nodes and packs are taken to world
//! space as the ray comes to them, eight boxes or four triangles at once.

use std::sync::Arc;

use glam::Vec3;
use lanepipe_device::Result;
use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::float::fma;
use lanepipe_raytrace_kernels::build::tree::LEAF;
use lanepipe_raytrace_kernels::layout::WIDTH;
use lanepipe_raytrace_kernels::placement::Placement;
use lanepipe_raytrace_kernels::triangle::{Search, is_usable};
use lanepipe_scenes::{Geometry, Instancing};
use lanepipe_shading::tables::{Span, Transform};

use super::WideTree;
use super::layout::{NO_CHILD, Node, Pack};
use super::simd::{Simd, Slabs, limit_of};
use crate::build::instances::{for_each_mesh, have_same_meshes, top_level};
use crate::build::{NO_ID, PACK};
use crate::{Answer, Builder, HitFilter, Ray};

#[derive(Debug)]
pub(super) struct Forest {
    instancing: Arc<Instancing>,
    /// Its leaves are instances.
    top: WideTree,
    placements: Vec<Placement>,
    meshes: Arc<[WideTree]>,
}

/// Links, each with the bits of the `t` at which the ray enters it.
type Stack = Vec<(u32, u32)>;

impl Forest {
    /// It takes over the meshes' trees of `old`, if they still hold.
    pub(super) fn new(
        geometry: &Geometry,
        instancing: &Arc<Instancing>,
        builder: Builder,
        old: Option<&Self>,
    ) -> Result<Self> {
        let meshes = match old.filter(|old| have_same_meshes(&old.instancing, instancing)) {
            Some(old) => old.meshes.clone(),
            None => {
                for_each_mesh(geometry, instancing, |mesh| WideTree::build(mesh, builder))?.into()
            }
        };
        let (top, placements) = top_level(instancing, |mesh| mesh)?;
        Ok(Self {
            instancing: instancing.clone(),
            top: WideTree::collapsed(Some(&top))?,
            placements,
            meshes,
        })
    }
}

impl Forest {
    #[inline(always)]
    pub(super) fn trace<A: Answer>(
        &self,
        simd: impl Simd,
        rays: &[Ray],
        answers: &mut [A],
        filter: &impl HitFilter,
    ) {
        let (mut outer, mut inner) = (Stack::new(), Stack::new());
        for ((index, ray), answer) in (0..).zip(rays).zip(answers) {
            let (mut search, slabs) =
                (Search::new(ray, index), Slabs::new(ray, self.top.max_coordinate));
            if Search::can_hit(ray) {
                let walker = Walker { simd, slabs: &slabs, is_any_hit: A::ANY_HIT };
                walker.walk(
                    &self.top,
                    None,
                    &mut search,
                    &mut outer,
                    #[inline(always)]
                    |search, instance| {
                        let (placement, instancing) =
                            (&self.placements[instance], &self.instancing);
                        let tree = &self.meshes[placement.tree as usize];
                        walker.walk(
                            tree,
                            Some(placement),
                            search,
                            &mut inner,
                            #[inline(always)]
                            |search, pack| {
                                let pack = placed_pack(
                                    &tree.packs[pack],
                                    &instancing.spans[instance],
                                    &instancing.transforms[instance],
                                );
                                test_pack(simd, &pack, search, filter);
                            },
                        );
                    },
                );
            }
            *answer = search.answer();
        }
    }
}

#[derive(Clone, Copy)]
struct Walker<'a, S> {
    simd: S,
    slabs: &'a Slabs,
    is_any_hit: bool,
}

impl<S: Simd> Walker<'_, S> {
    /// Calls `at_leaf` for each leaf of `tree` that may hold a better hit, the nearest first.
    #[inline(always)]
    fn walk(
        self,
        tree: &WideTree,
        placement: Option<&Placement>,
        search: &mut Search,
        stack: &mut Stack,
        mut at_leaf: impl FnMut(&mut Search, usize),
    ) {
        stack.clear();
        let mut link = 0;
        loop {
            if link & LEAF == 0 {
                search.steps.nodes += 1;
                let (stored, placed);
                stored = &tree.nodes[link as usize];
                let node = match placement {
                    Some(placement) => {
                        placed = placed_node(stored, placement);
                        &placed
                    }
                    None => stored,
                };
                let entered =
                    self.simd.intersect(node, [self.slabs], search.tmin, search.best.t, true);
                stack.extend(
                    entered.links.into_iter().zip(entered.distances).take(entered.count as usize),
                );
            } else {
                at_leaf(search, (link - LEAF) as usize);
                if self.is_any_hit && search.best.is_hit() {
                    return;
                }
            }
            // A flattening transform can give an empty slot a box.
            let limit = limit_of(search.best.t);
            let mut waiting = std::iter::from_fn(|| stack.pop());
            match waiting.find(|&(link, distance)| link != NO_CHILD && distance <= limit) {
                Some((next, _)) => link = next,
                None => return,
            }
        }
    }
}

/// What [`Placement::around`] does, for planes.
#[inline(always)]
fn placed_node(node: &Node, placement: &Placement) -> Node {
    let mut placed = *node;
    for axis in 0..3 {
        for (side, sign) in [-1.0, 1.0].into_iter().enumerate() {
            let mut planes = [placement.shift[axis] + sign * placement.margin[axis]; WIDTH];
            for from in 0..3 {
                let factor = placement.rows[axis][from];
                let stored = &node.planes[from][side ^ usize::from(factor < 0.0)];
                planes = std::array::from_fn(
                    #[inline(always)]
                    |slot| fma(factor, stored[slot], planes[slot]),
                );
            }
            placed.planes[axis][side] = planes;
        }
    }
    placed
}

#[inline(always)]
fn placed_pack(pack: &Pack, span: &Span, transform: &Transform) -> Pack {
    let mut placed = *pack;
    for (vertex, stored) in span.wound([0, 1, 2]).into_iter().enumerate() {
        for lane in 0..PACK {
            let world = transform.point(pack.corner(stored, lane));
            (0..3).for_each(|axis| placed.coordinates[axis][vertex][lane] = world[axis]);
        }
    }
    placed.ids = pack.ids.map(|id| if id == NO_ID { id } else { span.first_id + id });
    placed
}

#[inline(always)]
fn test_pack(simd: impl Simd, pack: &Pack, search: &mut Search, filter: &impl HitFilter) {
    search.steps.triangles += pack.len() as u32;
    for lane in set_bits(simd.candidates(pack, &search.ray)) {
        let (lane, [x, y, z]) = (lane as usize % PACK, search.ray.axes);
        let row = |axis: u32| -> Vec3 { pack.row(axis as usize, lane) };
        if is_usable([pack.corner(0, lane), pack.corner(1, lane), pack.corner(2, lane)]) {
            search.offer(pack.ids[lane], [row(x), row(y), row(z)], filter);
        }
    }
}
