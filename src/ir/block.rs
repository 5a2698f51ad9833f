//! Basic blocks, and loops by their headers.

use super::{Block, Function, Inst, Phi, Value, walk::Insts};
use crate::ffi::*;

impl<'ir> Block<'ir> {
    /// # Safety
    /// `raw` must be a block that is not freed while `'ir` lasts.
    #[inline]
    pub(crate) unsafe fn from_block(raw: LLVMBasicBlockRef) -> Self {
        // SAFETY: `Value` is a block's first base class, so both have one address.
        unsafe { Self::from_raw(raw.cast()) }
    }

    /// # Safety
    /// As for `from_block`, unless `raw` is null.
    pub(crate) unsafe fn from_nullable_block(raw: LLVMBasicBlockRef) -> Option<Self> {
        // SAFETY: as in `from_block`.
        unsafe { Self::from_nullable(raw.cast()) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn live_block(self) -> LLVMBasicBlockRef {
        self.live().cast()
    }

    /// The function that holds it.
    #[inline]
    #[track_caller]
    pub fn function(self) -> Function<'ir> {
        self.owner().expect("this instruction or block was erased")
    }

    /// Its instructions as they are now. The pass may edit while it iterates: new instructions are
    /// not visited, and erased ones are skipped.
    #[inline]
    #[track_caller]
    pub fn insts(self) -> impl DoubleEndedIterator<Item = Inst<'ir>> + use<'ir> {
        Insts::from(self.first(), false)
    }

    /// The first instruction after the phis and the exception pad.
    #[track_caller]
    pub fn first_ordinary(self) -> Option<Inst<'ir>> {
        let first = std::iter::successors(self.first(), |inst| inst.next())
            .find(|i| i.as_phi().is_none())?;
        if first.is_eh_pad() { first.next() } else { Some(first) }
    }

    /// The phis that it starts with.
    #[track_caller]
    pub fn phis(self) -> Vec<Phi<'ir>> {
        std::iter::successors(self.first(), |inst| inst.next()).map_while(Inst::as_phi).collect()
    }

    /// The last instruction, unless the pass has yet to add it.
    #[inline]
    #[track_caller]
    pub fn terminator(self) -> Option<Inst<'ir>> {
        self.last().filter(|last| last.opcode().is_terminator())
    }

    /// The blocks that it may go to, once for each edge.
    #[track_caller]
    pub fn successors(self) -> Vec<Self> {
        self.terminator().map(Inst::successors).unwrap_or_default()
    }

    /// Its instructions, the last one first. No edit may come while it is iterated.
    #[inline]
    pub(crate) fn each_inst_backward(self) -> impl Iterator<Item = Inst<'ir>> {
        std::iter::successors(self.last(), |inst| inst.prefetch([-512, -576]).previous())
    }

    /// Its instructions. No edit may come while it is iterated.
    #[inline]
    pub(crate) fn each_inst(self) -> impl Iterator<Item = Inst<'ir>> {
        std::iter::successors(self.first(), |inst| inst.step())
    }

    /// As `successors`, without the copy. No edit may come while it is iterated.
    #[inline]
    pub(crate) fn each_successor(self) -> impl Iterator<Item = Self> {
        self.terminator().into_iter().flat_map(Inst::each_successor)
    }

    /// The blocks that may come before it, once for each edge.
    #[track_caller]
    pub fn predecessors(self) -> Vec<Self> {
        self.live();
        self.each_user().filter_map(Value::as_inst).map(Inst::block).collect()
    }

    /// Whether what follows its phis is an exception pad.
    pub(crate) fn is_pad(self) -> bool {
        self.each_inst().find(|inst| inst.as_phi().is_none()).is_some_and(Inst::is_eh_pad)
    }

    /// Whether it has its terminator, and each phi has one value for each edge into it.
    pub(crate) fn is_finished(self) -> bool {
        let sorted = |mut blocks: Vec<Self>| {
            blocks.sort_unstable_by_key(|block| block.raw());
            blocks
        };
        let predecessors = sorted(self.predecessors());
        let is_complete = |phi: Phi<'ir>| {
            sorted(phi.each_incoming().map(|edge| edge.1).collect()) == predecessors
        };
        self.terminator().is_some() && self.phis().into_iter().all(is_complete)
    }
}

/// A natural loop, named by its header. [`LoopInfo`](crate::analysis::LoopInfo) knows the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop<'ir>(pub(crate) Block<'ir>);

impl<'ir> Loop<'ir> {
    /// The block through which the loop is entered.
    pub fn header(self) -> Block<'ir> {
        self.0
    }
}
