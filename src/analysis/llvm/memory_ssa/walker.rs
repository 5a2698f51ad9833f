//! The question that walkers answer, and the trait that they share.

use super::{Access, Clobber, MemorySsa};
use crate::{
    analysis::{AliasBatch, MemoryLocation},
    ir::Inst,
};

/// Asks for the nearest state, at or above [`start`](Self::start), that may have written some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClobberQuery<'a, 'ir> {
    /// The memory that this access touches, from just before it.
    Access(Access<'a, 'ir>),
    /// A location, from a state that may itself be the answer.
    Location(Clobber<'a, 'ir>, MemoryLocation<'ir>),
}

impl<'a, 'ir> ClobberQuery<'a, 'ir> {
    /// The first state to look at. It is always a correct answer, and the least useful one.
    pub fn start(self) -> Clobber<'a, 'ir> {
        match self {
            Self::Access(access) => access.defining(),
            Self::Location(start, _) => start,
        }
    }

    /// The memory in question; `None` for a call, a fence or a phi.
    pub fn location(self) -> Option<MemoryLocation<'ir>> {
        match self {
            Self::Access(access) => MemoryLocation::of(access.inst()?),
            Self::Location(_, location) => Some(location),
        }
    }

    /// The instruction that asks, if one does.
    pub fn inst(self) -> Option<Inst<'ir>> {
        match self {
            Self::Access(access) => access.inst(),
            Self::Location(..) => None,
        }
    }
}

/// Finds clobbers in MemorySSA.
///
/// Write [`walk`](Self::walk), and say which MemorySSA it walks. The six forms of LLVM's
/// `getClobberingMemoryAccess` follow from that. Nothing stores a walker's answers in MemorySSA but
/// LLVM's own, so a wrong walker cannot mislead later passes.
pub trait Walker<'a, 'ir> {
    /// The MemorySSA that it walks.
    fn memory(&self) -> MemorySsa<'a, 'ir>;

    /// Answers a query, with the caller's batch if there is one.
    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        batch: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir>;

    /// Forgets what it has stored about an access: LLVM's `invalidateInfo`.
    fn invalidate(&self, _access: Access<'a, 'ir>) {}

    /// The clobber of an instruction; `None` if it touches no memory.
    #[inline]
    #[track_caller]
    fn clobber(&self, inst: impl Into<Inst<'ir>>) -> Option<Clobber<'a, 'ir>>
    where
        Self: Sized,
    {
        Some(self.clobber_of(self.memory().access(inst)?))
    }

    /// The clobber of an access. That of a phi is the phi.
    #[inline]
    #[track_caller]
    fn clobber_of(&self, access: Access<'a, 'ir>) -> Clobber<'a, 'ir> {
        self.walk(ClobberQuery::Access(access), None)
    }

    /// The clobber of a location in the state `start`, which may be `start` itself.
    #[track_caller]
    fn clobber_at(
        &self,
        start: Clobber<'a, 'ir>,
        location: MemoryLocation<'ir>,
    ) -> Clobber<'a, 'ir> {
        self.walk(ClobberQuery::Location(start, location), None)
    }

    /// [`clobber`](Self::clobber), with a batch.
    #[inline]
    #[track_caller]
    fn batch_clobber(
        &self,
        inst: impl Into<Inst<'ir>>,
        batch: &AliasBatch<'a, 'ir>,
    ) -> Option<Clobber<'a, 'ir>>
    where
        Self: Sized,
    {
        Some(self.batch_clobber_of(self.memory().access(inst)?, batch))
    }

    /// [`clobber_of`](Self::clobber_of), with a batch.
    #[inline]
    #[track_caller]
    fn batch_clobber_of(
        &self,
        access: Access<'a, 'ir>,
        batch: &AliasBatch<'a, 'ir>,
    ) -> Clobber<'a, 'ir> {
        self.walk(ClobberQuery::Access(access), Some(batch))
    }

    /// [`clobber_at`](Self::clobber_at), with a batch.
    #[track_caller]
    fn batch_clobber_at(
        &self,
        start: Clobber<'a, 'ir>,
        location: MemoryLocation<'ir>,
        batch: &AliasBatch<'a, 'ir>,
    ) -> Clobber<'a, 'ir> {
        self.walk(ClobberQuery::Location(start, location), Some(batch))
    }
}

macro_rules! forward_through {
    ($($pointer:ty),*) => {$(
        impl<'a, 'ir, W: Walker<'a, 'ir> + ?Sized> Walker<'a, 'ir> for $pointer {
            fn memory(&self) -> MemorySsa<'a, 'ir> {
                (**self).memory()
            }

            fn walk(&self, query: ClobberQuery<'a, 'ir>, batch: Option<&AliasBatch<'a, 'ir>>) -> Clobber<'a, 'ir> {
                (**self).walk(query, batch)
            }

            fn invalidate(&self, access: Access<'a, 'ir>) {
                (**self).invalidate(access);
            }
        }
    )*};
}

forward_through!(&W, Box<W>);
