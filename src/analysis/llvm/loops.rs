//! Natural loops.

use super::handle::Handle;
use crate::{
    ffi::{self, *},
    ir::{Block, Loop},
};

/// The function's natural loops. A cycle with two entries is not one.
///
/// A query panics if edits have made its [`Loop`] a loop no more.
#[derive(Clone, Copy)]
pub struct LoopInfo<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// # Safety
/// `raw` must be null, or a current loop of a function of `'ir`.
pub(super) unsafe fn loop_from_raw<'ir>(raw: *mut PwLoop) -> Option<Loop<'ir>> {
    // SAFETY: the caller promises this.
    (!raw.is_null()).then(|| Loop(unsafe { Block::from_block(pw_loop_header(raw)) }))
}

impl<'ir> LoopInfo<'_, 'ir> {
    #[track_caller]
    pub(crate) fn raw_loop(self, of: Loop<'ir>) -> *mut PwLoop {
        // SAFETY: the result is current, and the block is its function's.
        let (raw, found) = unsafe {
            let raw = pw_loop_for(self.0.raw, self.0.block(of.header()));
            (raw, loop_from_raw(raw))
        };
        assert!(found == Some(of), "{:?} no longer heads a loop", of.header());
        raw
    }

    fn list(fill: impl FnOnce(PwListSink)) -> Vec<Loop<'ir>> {
        // SAFETY: both callers have the shim push current loops.
        ffi::list(fill).into_iter().filter_map(|raw| unsafe { loop_from_raw(raw) }).collect()
    }

    #[track_caller]
    fn blocks_of(self, of: Loop<'ir>, which: PwLoopBlocks) -> Vec<Block<'ir>> {
        let raw = self.raw_loop(of);
        // SAFETY: the loop is current, so its blocks are live.
        unsafe { Block::collect(|out| pw_loop_blocks(raw, which, out)) }
    }

    /// Every loop, each before those inside it.
    pub fn loops(self) -> Vec<Loop<'ir>> {
        // SAFETY: the result is current.
        Self::list(|out| unsafe { pw_loops(self.0.raw, out) })
    }

    /// The innermost loop that holds the block.
    #[track_caller]
    pub fn loop_for(self, block: Block<'ir>) -> Option<Loop<'ir>> {
        // SAFETY: the result is current, and the block is its function's.
        unsafe { loop_from_raw(pw_loop_for(self.0.raw, self.0.block(block))) }
    }

    /// The loop directly around it.
    #[track_caller]
    pub fn parent(self, of: Loop<'ir>) -> Option<Loop<'ir>> {
        // SAFETY: the loop is current.
        unsafe { loop_from_raw(pw_loop_parent(self.raw_loop(of))) }
    }

    /// The loops directly inside it.
    #[track_caller]
    pub fn children(self, of: Loop<'ir>) -> Vec<Loop<'ir>> {
        let raw = self.raw_loop(of);
        // SAFETY: the loop is current.
        Self::list(|out| unsafe { pw_loop_children(raw, out) })
    }

    /// The loop's nesting depth, which is 1 for an outermost loop.
    #[track_caller]
    pub fn depth(self, of: Loop<'ir>) -> u32 {
        let parent = |&inner: &*mut PwLoop| {
            // SAFETY: the loop is current, and so are those around it.
            Some(unsafe { pw_loop_parent(inner) }).filter(|outer| !outer.is_null())
        };
        std::iter::successors(Some(self.raw_loop(of)), parent).count() as u32
    }

    /// Whether the block is in the loop, or in one inside it.
    #[track_caller]
    pub fn contains(self, of: Loop<'ir>, block: Block<'ir>) -> bool {
        // SAFETY: the loop is current, and the block is its function's.
        unsafe { pw_loop_contains(self.raw_loop(of), self.0.block(block)) }
    }

    /// Its blocks and those of the loops inside it, the header first.
    #[track_caller]
    pub fn blocks(self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        self.blocks_of(of, PW_LOOP_BLOCKS)
    }

    /// The blocks that go back to the header, once for each edge.
    #[track_caller]
    pub fn latches(self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        self.blocks_of(of, PW_LOOP_LATCHES)
    }

    /// The latch, if there is just one back edge.
    #[track_caller]
    pub fn latch(self, of: Loop<'ir>) -> Option<Block<'ir>> {
        <[Block<'ir>; 1]>::try_from(self.latches(of)).ok().map(|[latch]| latch)
    }

    /// The blocks inside that may leave it.
    #[track_caller]
    pub fn exiting_blocks(self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        self.blocks_of(of, PW_LOOP_EXITING)
    }

    /// The blocks outside that it may go to.
    #[track_caller]
    pub fn exit_blocks(self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        self.blocks_of(of, PW_LOOP_EXITS)
    }

    /// The one block outside that leads to the header, if it leads nowhere else.
    #[track_caller]
    pub fn preheader(self, of: Loop<'ir>) -> Option<Block<'ir>> {
        // SAFETY: the loop is current.
        unsafe { Block::from_nullable_block(pw_loop_preheader(self.raw_loop(of))) }
    }

    /// Whether it has a preheader, one latch and exits of its own, as after `loop-simplify`.
    #[track_caller]
    pub fn is_simplified(self, of: Loop<'ir>) -> bool {
        // SAFETY: the loop is current.
        unsafe { pw_loop_is_simplified(self.raw_loop(of)) }
    }

    /// Whether its one latch may leave it, as after `loop-rotate`.
    #[track_caller]
    pub fn is_rotated(self, of: Loop<'ir>) -> bool {
        // SAFETY: the loop is current.
        unsafe { pw_loop_is_rotated(self.raw_loop(of)) }
    }
}
