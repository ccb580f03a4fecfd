//! Improves a finished tree by reinsertion (Bittner, Hapala and Havran, 2013).
//!
//! A top-down builder must choose its highest splits before it knows what lies below them. So each
//! large subtree is taken out in turn, and put back where it adds the least area to the tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lanepipe_raytrace_kernels::bounds::Aabb;
use lanepipe_raytrace_kernels::build::tree::{InnerNode, LEAF, Subtree};
use lanepipe_raytrace_kernels::layout::MAX_DEPTH;

/// Only this many inner nodes, those of the greatest area, are opened so that their children can move. Most
/// rays pass through those.
const MOST_INNER_NODES: usize = 1 << 15;
/// A subtree can find a better place after others have moved.
const ROUNDS: usize = 3;
/// A subtree moves only if the area that it adds falls below this share of what it was, so that rounding
/// alone moves none.
const WORTH_MOVING: f32 = 0.999;
const NONE: usize = usize::MAX;

/// Rearranges `inner_nodes`, whose first is the root. Each leaf counts as `leaf_size` triangles.
pub(super) fn improve(inner_nodes: &mut [InnerNode], leaf_size: u32) {
    let mut top = Top::of(inner_nodes, leaf_size);
    for _ in 0..ROUNDS {
        // They were opened in order of area.
        (0..top.nodes.len()).for_each(|node| top.reinsert(node));
    }
    if top.nodes[top.root].height <= MAX_DEPTH {
        top.write(top.root, inner_nodes, &mut top.places.clone());
    }
}

struct Node {
    bounds: Aabb,
    height: u32,
    parent: usize,
    kind: Kind,
}

enum Kind {
    Open([usize; 2]),
    Closed(Subtree),
}

/// The top of the tree, with links to parents.
struct Top {
    nodes: Vec<Node>,
    root: usize,
    /// The indices of the inner nodes that were opened.
    places: Vec<u32>,
}

impl Top {
    fn of(inner_nodes: &[InnerNode], leaf_size: u32) -> Self {
        let mut links = vec![(inner_nodes[0].boxes[0].union(inner_nodes[0].boxes[1]), 0, NONE)];
        let (mut children, mut places) = (vec![None], Vec::new());
        let mut largest = BinaryHeap::from([(0, 0)]);
        while places.len() < MOST_INNER_NODES
            && let Some((_, node)) = largest.pop()
        {
            places.push(links[node].1);
            let inner = &inner_nodes[links[node].1 as usize];
            children[node] = Some([links.len(), links.len() + 1]);
            for (bounds, link) in inner.boxes.into_iter().zip(inner.links) {
                if link & LEAF == 0 {
                    largest.push((bounds.half_area().to_bits(), links.len()));
                }
                links.push((bounds, link, node));
                children.push(None);
            }
        }
        let node = |((bounds, link, parent), children): ((Aabb, u32, usize), Option<_>)| {
            let (kind, height) = match children {
                Some(children) => (Kind::Open(children), 0),
                None => {
                    let (subtree, height) = summarise(inner_nodes, bounds, link, leaf_size);
                    (Kind::Closed(subtree), height)
                }
            };
            Node { bounds, height, parent, kind }
        };
        let mut top =
            Self { nodes: links.into_iter().zip(children).map(node).collect(), root: 0, places };
        (0..top.nodes.len()).rev().for_each(|node| top.fit(node));
        top
    }

    /// Takes `node` and its parent out of the tree, and reuses the parent to join `node` to its best sibling.
    fn reinsert(&mut self, node: usize) {
        let parent = self.nodes[node].parent;
        if parent == NONE {
            return;
        }
        let Kind::Open([left, right]) = self.nodes[parent].kind else { unreachable!() };
        let sibling = if left == node { right } else { left };
        self.replace(parent, sibling);
        let partner = self.best_partner(self.nodes[node].bounds, sibling);
        self.nodes[parent].kind = Kind::Open([partner, node]);
        self.fit(parent);
        self.replace(partner, parent);
        self.nodes[partner].parent = parent;
    }

    /// Hangs `new` where `old` hung, and fits the nodes above.
    fn replace(&mut self, old: usize, new: usize) {
        let mut above = self.nodes[old].parent;
        self.nodes[new].parent = above;
        match self.nodes.get_mut(above) {
            Some(Node { kind: Kind::Open(children), .. }) => {
                children[usize::from(children[1] == old)] = new
            }
            _ => self.root = new,
        }
        while above != NONE {
            self.fit(above);
            above = self.nodes[above].parent;
        }
    }

    fn fit(&mut self, node: usize) {
        if let Kind::Open(children) = self.nodes[node].kind {
            let [left, right] = children.map(|child| &self.nodes[child]);
            let fitted = (left.bounds.union(right.bounds), left.height.max(right.height) + 1);
            (self.nodes[node].bounds, self.nodes[node].height) = fitted;
        }
    }

    /// The node beside which a box adds the least area, by branch and bound. Ties go to `former`.
    fn best_partner(&self, bounds: Aabb, former: usize) -> usize {
        let joint = |node: usize| self.nodes[node].bounds.union(bounds).half_area();
        let growth = |node: usize| joint(node) - self.nodes[node].bounds.half_area();
        let ancestors = std::iter::successors(Some(former), |&node| {
            Some(self.nodes[node].parent).filter(|&up| up != NONE)
        });
        let mut best =
            (former, WORTH_MOVING * (joint(former) + ancestors.skip(1).map(growth).sum::<f32>()));
        let mut open = BinaryHeap::from([(Reverse(0), self.root)]);
        while let Some((Reverse(above), node)) = open.pop() {
            let above = f32::from_bits(above);
            if above + bounds.half_area() >= best.1 {
                break;
            }
            if above + joint(node) < best.1 {
                best = (node, above + joint(node));
            }
            if let Kind::Open(children) = self.nodes[node].kind {
                open.extend(
                    children.map(|child| (Reverse((above + growth(node)).to_bits()), child)),
                );
            }
        }
        best.0
    }

    /// Takes `places` from the end. The root is written last, and so gets the first.
    fn write(&self, node: usize, inner_nodes: &mut [InnerNode], places: &mut Vec<u32>) -> Subtree {
        match self.nodes[node].kind {
            Kind::Closed(subtree) => subtree,
            Kind::Open(children) => {
                let [left, right] = children.map(|child| self.write(child, inner_nodes, places));
                let place = places.pop().expect("as many inner nodes are written as were opened");
                let subtree;
                (subtree, inner_nodes[place as usize]) = Subtree::join(&left, &right, place);
                subtree
            }
        }
    }
}

/// What the builder knew of a subtree, and its height.
fn summarise(inner_nodes: &[InnerNode], bounds: Aabb, link: u32, leaf_size: u32) -> (Subtree, u32) {
    if link & LEAF != 0 {
        return (Subtree::leaf(bounds, link, leaf_size), 0);
    }
    let InnerNode { boxes, links, .. } = inner_nodes[link as usize];
    let [left, right] =
        [0, 1].map(|side| summarise(inner_nodes, boxes[side], links[side], leaf_size));
    (Subtree::join(&left.0, &right.0, link).0, left.1.max(right.1) + 1)
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn leaves_that_were_paired_across_the_scene_find_their_neighbours() {
        let leaf = |id: u32| {
            let low = Vec3::X * [0.0, 100.0, 2.0, 102.0][id as usize];
            Subtree::leaf(Aabb { low, high: low + 1.0 }, LEAF | id, 1)
        };
        let (left, right) =
            (Subtree::join(&leaf(0), &leaf(1), 1), Subtree::join(&leaf(2), &leaf(3), 2));
        let mut inner_nodes = [Subtree::join(&left.0, &right.0, 0).1, left.1, right.1];
        improve(&mut inner_nodes, 1);

        let mut pairs =
            inner_nodes[0].links.map(|link| inner_nodes[link as usize].links.map(|it| it & !LEAF));
        pairs.iter_mut().for_each(|pair| pair.sort_unstable());
        pairs.sort_unstable();
        assert_eq!(pairs, [[0, 2], [1, 3]]);
    }
}
