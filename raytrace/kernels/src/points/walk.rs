//! The depth-first walk that all point queries share, through one level or two.

use core::mem::MaybeUninit;

use super::tree::{Instance, NONE, Pack, Tree};
use crate::build::tree::LEAF;
use crate::layout::MAX_DEPTH;

/// A node is two levels of a binary tree, and leaves three children waiting. There are two trees.
const ENTRIES: usize = (2 * (3 * MAX_DEPTH as usize / 2 + 2)).next_power_of_two();

/// The links that wait, each with a key. It is never cleared, which would cost more than a query.
pub struct Stack([MaybeUninit<u64>; ENTRIES]);

impl Stack {
    /// One for any number of queries.
    #[inline(always)]
    pub fn unset() -> Self {
        Self([const { MaybeUninit::uninit() }; ENTRIES])
    }
}

/// A stack in use. Its length lies apart from the entries, and so stays in a register.
pub(super) struct Pending<'a> {
    stack: &'a mut Stack,
    len: u32,
}

impl Pending<'_> {
    /// It has no branch, since no processor can guess which children pass.
    #[inline(always)]
    pub fn push_if(&mut self, passes: bool, link: u32, key: u32) {
        self.stack.0[self.len as usize % ENTRIES].write(u64::from(key) << 32 | u64::from(link));
        self.len += u32::from(passes & (link != NONE));
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<(u32, u32)> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: every entry below the length has been written.
        let entry = unsafe { self.stack.0[self.len as usize % ENTRIES].assume_init() };
        Some((entry as u32, (entry >> 32) as u32))
    }
}

/// What a query does on its way.
pub(super) trait Visitor {
    /// Whether a link that was pushed with `key` is still worth a visit.
    fn wants(&self, key: u32) -> bool;

    /// Pushes those children of a node that it must look into. Inside an instance, the node is in
    /// the mesh's space.
    fn node(&mut self, tree: &Tree, node: u32, within: Option<&Instance>, pending: &mut Pending);

    /// Takes in triangles, in world space.
    fn pack(&mut self, pack: &Pack);
}

#[inline(always)]
pub(super) fn walk<const INSTANCED: bool>(
    tree: &Tree,
    visitor: &mut impl Visitor,
    stack: &mut Stack,
) {
    let mut pending = Pending { stack, len: 0 };
    pending.push_if(true, tree.root.link, 0);
    // The entries from `floor` up are those of `instance`.
    let (mut instance, mut floor) = (0, NONE);
    while let Some((mut link, key)) = pending.pop() {
        if !visitor.wants(key) {
            continue;
        }
        if INSTANCED && pending.len < floor {
            floor = NONE;
            if link & LEAF != 0 {
                (instance, floor) = (link & !LEAF, pending.len);
                link = tree.instances.load(instance).placement.tree;
            }
        }
        if link & LEAF != 0 {
            let pack = tree.packs.load(link & !LEAF);
            visitor.pack(&if INSTANCED {
                pack.placed(&tree.instances.load(instance))
            } else {
                pack
            });
        } else if floor == NONE {
            visitor.node(tree, link, None, &mut pending);
        } else {
            visitor.node(tree, link, Some(&tree.instances.load(instance)), &mut pending);
        }
    }
}
