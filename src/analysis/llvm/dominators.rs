//! Dominators and post-dominators.

use std::ptr::null_mut;

use super::handle::Handle;
use crate::{
    ffi::*,
    ir::{Block, Inst, Value},
};

/// Which code every path from the entry passes first. Everything dominates unreachable code.
#[derive(Clone, Copy)]
pub struct DominatorTree<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// Which code every path to an exit passes later.
#[derive(Clone, Copy)]
pub struct PostDominatorTree<'a, 'ir>(pub(super) Handle<'a, 'ir>);

macro_rules! tree {
    ($tree:ident, $post:literal) => {
        impl<'ir> $tree<'_, 'ir> {
            /// Whether `a` is `b` or above it in the tree.
            #[track_caller]
            pub fn dominates(self, a: Block<'ir>, b: Block<'ir>) -> bool {
                // SAFETY: the tree is current, and the blocks are its function's.
                unsafe { pw_tree_dominates(self.0.raw, $post, self.0.block(a), self.0.block(b)) }
            }

            /// Whether `a` is above `b` in the tree.
            #[track_caller]
            pub fn strictly_dominates(self, a: Block<'ir>, b: Block<'ir>) -> bool {
                a != b && self.dominates(a, b)
            }

            /// The block's immediate dominator; `None` for a root.
            #[track_caller]
            pub fn parent(self, block: Block<'ir>) -> Option<Block<'ir>> {
                let block = self.0.block(block);
                // SAFETY: the tree is current, and the block is its function's.
                unsafe { Block::from_nullable_block(pw_tree_parent(self.0.raw, $post, block)) }
            }

            /// The blocks whose [`parent`](Self::parent) this is.
            #[track_caller]
            pub fn children(self, block: Block<'ir>) -> Vec<Block<'ir>> {
                let block = self.0.block(block);
                // SAFETY: the tree is current, and the block is its function's.
                unsafe { Block::collect(|out| pw_tree_children(self.0.raw, $post, block, out)) }
            }

            /// The lowest block that dominates both, if there is one.
            #[track_caller]
            pub fn nearest_common(self, a: Block<'ir>, b: Block<'ir>) -> Option<Block<'ir>> {
                let (a, b) = (self.0.block(a), self.0.block(b));
                // SAFETY: the tree is current, and the shim checks that it has both blocks.
                unsafe { Block::from_nullable_block(pw_tree_common(self.0.raw, $post, a, b)) }
            }
        }
    };
}

tree!(DominatorTree, false);
tree!(PostDominatorTree, true);

impl<'ir> DominatorTree<'_, 'ir> {
    /// Whether some path leads from the entry to the block.
    #[track_caller]
    pub fn is_reachable(self, block: Block<'ir>) -> bool {
        // SAFETY: the tree is current, and the block is its function's.
        unsafe { pw_tree_has(self.0.raw, false, self.0.block(block)) }
    }

    /// Whether `value` has been computed whenever `inst` starts. Arguments and constants always have.
    #[inline]
    #[track_caller]
    pub fn dominates_inst(self, value: impl Into<Value<'ir>>, inst: impl Into<Inst<'ir>>) -> bool {
        // SAFETY: both are live in this function, and LLVM takes any value.
        unsafe { pw_dominates_inst(self.0.raw, self.0.value(value), self.0.value(inst.into())) }
    }

    /// Whether exactly one edge leads from `from` to `to`, and every path to `block` takes it.
    #[track_caller]
    pub fn edge_dominates(self, from: Block<'ir>, to: Block<'ir>, block: Block<'ir>) -> bool {
        let [from, to, block] = [from, to, block].map(|block| self.0.block(block));
        // SAFETY: the blocks are this function's, and the shim checks that the edge exists.
        unsafe { pw_edge_dominates(self.0.raw, from, to, block) }
    }
}

impl<'ir> PostDominatorTree<'_, 'ir> {
    /// The blocks that leave the function, and one for each endless loop.
    pub fn roots(self) -> Vec<Block<'ir>> {
        // SAFETY: the tree is current, and null names its virtual root.
        unsafe { Block::collect(|out| pw_tree_children(self.0.raw, true, null_mut(), out)) }
    }

    /// Whether `a` is `b`, or lies on every path from `b` to an exit.
    #[track_caller]
    pub fn dominates_inst(self, a: impl Into<Inst<'ir>>, b: impl Into<Inst<'ir>>) -> bool {
        // SAFETY: both are live instructions of this function.
        unsafe {
            pw_post_dominates_inst(self.0.raw, self.0.value(a.into()), self.0.value(b.into()))
        }
    }
}
