//! The ready-made walkers.

use std::{cell::RefCell, ptr};

use rustc_hash::FxHashMap;

use super::{Access, Clobber, ClobberQuery, MemorySsa, Walker};
use crate::{analysis::AliasBatch, ffi::*};

impl<'a, 'ir> MemorySsa<'a, 'ir> {
    /// LLVM's walker, which asks alias analysis and keeps its answers in MemorySSA.
    pub fn walker(self) -> LlvmWalker<'a, 'ir> {
        LlvmWalker { memory: self, skip_self: false }
    }

    /// LLVM's walker for which a def in a loop is not clobbered by its own earlier iterations.
    pub fn skip_self_walker(self) -> LlvmWalker<'a, 'ir> {
        LlvmWalker { memory: self, skip_self: true }
    }

    /// The walker that takes no step.
    pub fn do_nothing_walker(self) -> DoNothingWalker<'a, 'ir> {
        DoNothingWalker(self)
    }
}

/// One of LLVM's walkers, from [`MemorySsa::walker`] or [`MemorySsa::skip_self_walker`].
#[derive(Clone, Copy)]
pub struct LlvmWalker<'a, 'ir> {
    memory: MemorySsa<'a, 'ir>,
    skip_self: bool,
}

impl<'a, 'ir> Walker<'a, 'ir> for LlvmWalker<'a, 'ir> {
    #[inline]
    fn memory(&self) -> MemorySsa<'a, 'ir> {
        self.memory
    }

    #[inline]
    #[track_caller]
    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        batch: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir> {
        let handle = self.memory.0;
        let (access, location) = match query {
            ClobberQuery::Access(access) => (access.raw(), None),
            ClobberQuery::Location(start, location) => match start.access() {
                Some(access) => (access.raw(), Some(location.to_raw(handle))),
                None => return Clobber::Entry,
            },
        };
        let location = location.as_ref().map_or(ptr::null(), ptr::from_ref);
        let batch = batch.map_or(ptr::null_mut(), |batch| batch.raw_for(handle));
        // SAFETY: all are current. The types rule out the entry, and a use with a location.
        let found = unsafe { pw_walk(handle.raw, self.skip_self, access, location, batch) };
        assert!(found.kind != PW_ACCESS_NONE, "the access is another function's");
        // SAFETY: a walker answers with a current state.
        unsafe { Clobber::from_known(found) }
    }

    fn invalidate(&self, access: Access<'a, 'ir>) {
        // SAFETY: the result and the access are current.
        unsafe { pw_walker_invalidate(self.memory.0.raw, self.skip_self, self.memory.own(access)) }
    }
}

/// Answers each query with its [`start`](ClobberQuery::start).
///
/// LLVM's `DoNothingMemorySSAWalker` has no constructor, so this one is written in Rust.
#[derive(Clone, Copy)]
pub struct DoNothingWalker<'a, 'ir>(MemorySsa<'a, 'ir>);

impl<'a, 'ir> Walker<'a, 'ir> for DoNothingWalker<'a, 'ir> {
    fn memory(&self) -> MemorySsa<'a, 'ir> {
        self.0
    }

    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        _: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir> {
        query.start()
    }
}

/// Remembers another walker's answers.
///
/// They borrow the context, so the compiler has them dropped before any edit.
pub struct CachedWalker<'a, 'ir, W> {
    inner: W,
    answers: RefCell<FxHashMap<ClobberQuery<'a, 'ir>, Clobber<'a, 'ir>>>,
}

impl<'a, 'ir, W: Walker<'a, 'ir>> CachedWalker<'a, 'ir, W> {
    /// Wraps `inner`.
    pub fn new(inner: W) -> Self {
        Self { inner, answers: RefCell::default() }
    }
}

impl<'a, 'ir, W: Walker<'a, 'ir>> Walker<'a, 'ir> for CachedWalker<'a, 'ir, W> {
    fn memory(&self) -> MemorySsa<'a, 'ir> {
        self.inner.memory()
    }

    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        batch: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir> {
        if let Some(&answer) = self.answers.borrow().get(&query) {
            return answer;
        }
        let answer = self.inner.walk(query, batch);
        self.answers.borrow_mut().insert(query, answer);
        answer
    }

    fn invalidate(&self, access: Access<'a, 'ir>) {
        self.answers.borrow_mut().remove(&ClobberQuery::Access(access));
        self.inner.invalidate(access);
    }
}
