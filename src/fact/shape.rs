//! A function's dominators and loops, apart from the analysis managers.

use std::marker::PhantomData;

use crate::{
    ffi::{self, *},
    ir::{Block, Brand, Function, Inst, Loop},
};

/// True only until the function's blocks or edges change; its owner drops it then.
pub(crate) struct Shape<'ir>(*mut PwShape, Brand<'ir>);

impl<'ir> Shape<'ir> {
    /// `None` for a declaration, or while a block lacks its terminator.
    pub fn of(function: Function<'ir>) -> Option<Self> {
        // SAFETY: the shim checks that the function is finished.
        let raw = unsafe { pw_shape_new(function.raw()) };
        (!raw.is_null()).then(|| Self(raw, PhantomData))
    }

    /// Each reachable block with its immediate dominator; dominators come first.
    pub fn dominators(&self) -> Vec<(Block<'ir>, Option<Block<'ir>>)> {
        // SAFETY: the shim pushes a block and a block or null in turn.
        unsafe {
            let flat: Vec<LLVMValueRef> = ffi::list(|out| pw_shape_dominators(self.0, out));
            flat.chunks(2).map(|p| (Block::from_raw(p[0]), Block::from_nullable(p[1]))).collect()
        }
    }

    /// Whether every path to `to` first takes the edge from `from`, which must exist.
    pub fn edge_dominates(&self, from: Block<'ir>, to: Block<'ir>) -> bool {
        // SAFETY: both blocks are live.
        unsafe { pw_shape_edge_dominates(self.0, from.live_block(), to.live_block()) }
    }

    /// Outer loops first.
    pub fn loops(&self) -> Vec<Loop<'ir>> {
        // SAFETY: the shim pushes blocks.
        unsafe { Block::collect(|out| pw_shape_loops(self.0, out)) }.into_iter().map(Loop).collect()
    }

    pub fn innermost(&self, block: Block<'ir>) -> Option<Loop<'ir>> {
        // SAFETY: the block is live, and the shim returns a block or null.
        unsafe { Block::from_nullable_block(pw_shape_loop_of(self.0, block.live_block())) }
            .map(Loop)
    }

    pub fn parent(&self, of: Loop<'ir>) -> Option<Loop<'ir>> {
        // SAFETY: the header is live, and the shim returns a block or null.
        unsafe {
            Block::from_nullable_block(pw_shape_loop_parent(self.0, of.header().live_block()))
        }
        .map(Loop)
    }

    /// What ScalarEvolution can prove. The function must be valid IR.
    pub fn most_back_edges(&self, of: Loop<'ir>) -> Option<u64> {
        // SAFETY: the header is live.
        Some(unsafe { pw_shape_most_back_edges(self.0, of.header().live_block()) })
            .filter(|&most| most != u64::MAX)
    }

    pub fn contains(&self, of: Loop<'ir>, block: Block<'ir>) -> bool {
        // SAFETY: both blocks are live.
        unsafe { pw_shape_loop_contains(self.0, of.header().live_block(), block.live_block()) }
    }

    /// The header first. Empty if the header no longer heads a loop.
    pub fn blocks(&self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        let header = of.header().live_block();
        // SAFETY: the shim pushes blocks.
        unsafe { Block::collect(|out| pw_shape_loop_blocks(self.0, header, out)) }
    }

    /// The terminators that hold the loop's facts. One that closes an inner loop too is that loop's.
    pub fn latches(&self, of: Loop<'ir>) -> Vec<Inst<'ir>> {
        let mut latches = of.header().predecessors();
        latches.dedup();
        latches.retain(|&latch| {
            let around = std::iter::successors(self.innermost(latch), |&inner| self.parent(inner));
            let targets = latch.successors();
            self.contains(of, latch)
                && around
                    .take_while(|&inner| inner != of)
                    .all(|inner| !targets.contains(&inner.header()))
        });
        latches.into_iter().filter_map(Block::terminator).collect()
    }
}

impl Drop for Shape<'_> {
    fn drop(&mut self) {
        // SAFETY: the shape is ours, and freeing it reads no block.
        unsafe { pw_shape_free(self.0) }
    }
}
