//! Single-entry, single-exit regions.

use std::{marker::PhantomData, ptr::NonNull};

use super::handle::{Borrow, Handle};
use crate::{
    ffi::{self, *},
    ir::Block,
};

/// The tree of the function's [`Region`]s.
#[derive(Clone, Copy)]
pub struct RegionInfo<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// Blocks that are entered only through one of them, and left only to one other block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region<'a, 'ir>(NonNull<PwRegion>, Borrow<'a, 'ir>);

impl<'a, 'ir> RegionInfo<'a, 'ir> {
    /// The region of the whole function.
    pub fn top_level(self) -> Region<'a, 'ir> {
        // SAFETY: the result is current, and null names the top level.
        let raw = unsafe { pw_region_for(self.0.raw, std::ptr::null_mut()) };
        Region::new(raw).expect("every function has a top-level region")
    }

    /// The smallest region that holds the block; `None` if it is unreachable.
    #[track_caller]
    pub fn region_for(self, block: Block<'ir>) -> Option<Region<'a, 'ir>> {
        // SAFETY: the result is current, and the block is its function's.
        Region::new(unsafe { pw_region_for(self.0.raw, self.0.block(block)) })
    }
}

impl<'ir> Region<'_, 'ir> {
    fn new(raw: *mut PwRegion) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    fn node(self) -> PwRegionNode {
        // SAFETY: the region lives while the context is borrowed.
        unsafe { pw_region_node(self.0.as_ptr()) }
    }

    /// The block through which it is entered.
    pub fn entry(self) -> Block<'ir> {
        // SAFETY: a current region's blocks are live.
        unsafe { Block::from_block(self.node().entry) }
    }

    /// The first block after it; `None` at the top level.
    pub fn exit(self) -> Option<Block<'ir>> {
        // SAFETY: a current region's blocks are live.
        unsafe { Block::from_nullable_block(self.node().exit) }
    }

    /// The region directly around it.
    pub fn parent(self) -> Option<Self> {
        Self::new(self.node().parent)
    }

    /// The regions directly inside it.
    pub fn children(self) -> Vec<Self> {
        // SAFETY: the region lives while the context is borrowed.
        let children = ffi::list(|out| unsafe { pw_region_children(self.0.as_ptr(), out) });
        children.into_iter().filter_map(Self::new).collect()
    }

    /// Its blocks and those of the regions inside it, depth first.
    pub fn blocks(self) -> Vec<Block<'ir>> {
        // SAFETY: a current region's blocks are live.
        unsafe { Block::collect(|out| pw_region_blocks(self.0.as_ptr(), out)) }
    }

    /// Whether the block is one of its [`blocks`](Self::blocks).
    #[track_caller]
    pub fn contains(self, block: Block<'ir>) -> bool {
        // SAFETY: the block is live and of the region's function.
        block.function() == self.entry().function()
            && unsafe { pw_region_contains(self.0.as_ptr(), block.live_block()) }
    }

    /// Whether one edge enters it and one edge leaves it.
    pub fn is_simple(self) -> bool {
        // SAFETY: the region lives while the context is borrowed.
        unsafe { pw_region_is_simple(self.0.as_ptr()) }
    }
}
