//! MemorySSA and its walkers.

mod access;
mod walker;
mod walkers;

pub use access::{Access, Clobber, MemoryDef, MemoryPhi, MemoryUse};
pub use walker::{ClobberQuery, Walker};
pub use walkers::{CachedWalker, DoNothingWalker, LlvmWalker};

use super::handle::Handle;
use crate::{
    ffi::{self, *},
    ir::{Block, Inst},
};

/// The function's memory as one variable in SSA form.
///
/// Each instruction that may write is a [`MemoryDef`], each that only reads is a [`MemoryUse`], and
/// a [`MemoryPhi`] joins states. A [`Walker`] finds the state that matters to one access.
#[derive(Clone, Copy)]
pub struct MemorySsa<'a, 'ir>(pub(super) Handle<'a, 'ir>);

impl<'a, 'ir> MemorySsa<'a, 'ir> {
    /// The use or def of an instruction, if it touches memory.
    #[inline]
    #[track_caller]
    pub fn access(self, inst: impl Into<Inst<'ir>>) -> Option<Access<'a, 'ir>> {
        // SAFETY: the result is current, and the instruction is its function's.
        unsafe { Access::from_known(pw_access_of(self.0.raw, self.0.value(inst.into()))) }
    }

    /// The state of all memory just before any instruction. A use's [`defining`](MemoryUse::defining)
    /// state may be an earlier one, which is right only for that use's own location.
    #[track_caller]
    pub fn state_before(self, inst: impl Into<Inst<'ir>>) -> Clobber<'a, 'ir> {
        // SAFETY: the result is current, and the instruction is its function's.
        unsafe { Clobber::from_known(pw_access_before(self.0.raw, self.0.value(inst.into()))) }
    }

    /// The phi at the top of a block.
    #[track_caller]
    pub fn phi(self, block: Block<'ir>) -> Option<MemoryPhi<'a, 'ir>> {
        // SAFETY: the result is current, and the block is its function's.
        match unsafe { Access::from_known(pw_access_of(self.0.raw, self.0.value(block))) } {
            Some(Access::Phi(phi)) => Some(phi),
            _ => None,
        }
    }

    /// The accesses of a block in order, its phi first.
    #[track_caller]
    pub fn accesses(self, block: Block<'ir>) -> Vec<Access<'a, 'ir>> {
        let block = self.0.block(block);
        // SAFETY: the result is current, and the block is its function's.
        unsafe { Access::from_list(ffi::list(|out| pw_accesses_in(self.0.raw, block, out))) }
    }

    /// The accesses that have `state` as their defining or incoming state, once for each time.
    ///
    /// The list is a copy: a walker's queries move uses to their clobbers.
    #[track_caller]
    pub fn users(self, state: impl Into<Clobber<'a, 'ir>>) -> Vec<Access<'a, 'ir>> {
        let state = self.raw_state(state.into());
        // SAFETY: the access is current, and so are its users.
        unsafe { Access::from_list(ffi::list(|out| pw_access_users(state, out))) }
    }

    /// Whether `state` is `access`, or comes before it on every path.
    #[track_caller]
    pub fn dominates(
        self,
        state: impl Into<Clobber<'a, 'ir>>,
        access: impl Into<Access<'a, 'ir>>,
    ) -> bool {
        // SAFETY: both are current accesses of this function.
        unsafe {
            pw_access_dominates(self.0.raw, self.raw_state(state.into()), self.own(access.into()))
        }
    }

    /// Makes each use's defining state its clobber, as LLVM's printer does first.
    pub fn optimize_uses(self) {
        // SAFETY: it relinks uses, and frees no access.
        unsafe { pw_access_optimize_uses(self.0.raw) }
    }

    /// A module pass can hold the results of two functions, and must not mix them.
    #[track_caller]
    fn own(self, access: Access<'a, 'ir>) -> *mut PwAccess {
        self.0.block(access.block());
        access.raw()
    }

    fn raw_state(self, state: Clobber<'a, 'ir>) -> *mut PwAccess {
        // SAFETY: the result is current.
        state.access().map_or_else(
            || unsafe { pw_access_entry(self.0.raw).access },
            |access| self.own(access),
        )
    }
}
