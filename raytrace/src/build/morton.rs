//! What the `gpu` builder is on the CPU: the same Morton keys, split at their highest differing bit
//! (Lauterbach and others, 2009). It is the quickest build, and the weakest tree.

use lanepipe_device::Result;
use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::{Mesh, morton};
use rayon::prelude::*;

use super::{Group, Leaves, TASK, Tree};
use crate::pages::Pages;

pub(super) fn build(mesh: &Mesh, leaves: Leaves) -> Result<Tree> {
    let ids = (0..mesh.triangles.len()).into_par_iter().with_min_len(TASK);
    let centres =
        ids.clone().map(|id| morton::centre_of(mesh, id)).reduce(|| Aabb::EMPTY, Aabb::union);
    let mut keys = Pages::zeroed(ids.len())?;
    keys.par_iter_mut().zip(ids).for_each(|(key, id)| *key = morton::key(mesh, id, centres));
    keys.par_sort_unstable();
    Tree::grow(Keys { mesh, keys: &keys }, leaves, keys.len())
}

#[derive(Clone, Copy)]
struct Keys<'a> {
    mesh: &'a Mesh<'a>,
    keys: &'a [u64],
}

impl Keys<'_> {
    fn split_at(self, middle: usize) -> [Self; 2] {
        [&self.keys[..middle], &self.keys[middle..]].map(|keys| Self { keys, ..self })
    }
}

impl Group for Keys<'_> {
    fn len(&self) -> usize {
        self.keys.len()
    }

    fn ids(&self) -> impl Iterator<Item = u32> {
        self.keys.iter().map(|&key| morton::id_of(key, self.mesh.triangles.len()))
    }

    fn bounds(&self) -> Aabb {
        self.ids().fold(Aabb::EMPTY, |all, id| all.union(self.mesh.bounds(id)))
    }

    fn split(self, _: Leaves) -> [Self; 2] {
        let bit = (self.keys[0] ^ self.keys[self.len() - 1]).ilog2();
        self.split_at(self.keys.partition_point(|key| key >> bit & 1 == 0))
    }

    fn halve(self) -> [Self; 2] {
        self.split_at(self.len() / 2)
    }
}
