//! Iterates over instructions as they were when the iterator was made.
//!
//! Listing them first would cost as much as the walk itself. So an iterator follows LLVM's links,
//! and lists what it has left only when an edit is about to change them.

use std::{
    cell::{Cell, RefCell},
    iter::successors,
    marker::PhantomData,
    ptr::null_mut,
    rc::Rc,
    vec::IntoIter,
};

use super::{Block, Inst, handles::Brand};
use crate::ffi::*;

/// Most functions have fewer instructions.
const USUAL_LENGTH: usize = 120;

struct Cursor {
    /// This is null at the end, and once the rest is listed.
    next: Cell<LLVMValueRef>,
    across_blocks: bool,
    listed: RefCell<IntoIter<LLVMValueRef>>,
}

thread_local! {
    /// The cursors that still follow links.
    static FOLLOWING: RefCell<Vec<Rc<Cursor>>> = const { RefCell::new(Vec::new()) };
}

/// Call before instructions are linked, unlinked or moved.
#[inline]
pub(crate) fn list_the_rest() {
    FOLLOWING.with_borrow_mut(|cursors| {
        while let Some(cursor) = cursors.pop() {
            cursor.list_the_rest();
        }
    });
}

impl Cursor {
    #[inline(always)]
    fn follow(&self) -> Option<LLVMValueRef> {
        // SAFETY: no edit has come since the cursor was made, or `next` would be null.
        let current = unsafe { Inst::from_nullable(self.next.get()) }?;
        let mut next = current.step();
        if next.is_none() && self.across_blocks {
            next = successors(current.block().next(), |block| block.next()).find_map(Block::first);
        }
        self.next.set(next.map_or(null_mut(), |next| next.raw()));
        Some(current.raw())
    }

    fn list_the_rest(&self) {
        if !self.next.get().is_null() {
            let mut rest: Vec<LLVMValueRef> = Vec::with_capacity(USUAL_LENGTH);
            rest.extend(std::iter::from_fn(|| self.follow()));
            self.listed.replace(rest.into_iter());
        }
    }
}

pub(super) struct Insts<'ir>(Rc<Cursor>, Brand<'ir>);

impl<'ir> Insts<'ir> {
    #[inline]
    pub fn from(first: Option<Inst<'ir>>, across_blocks: bool) -> Self {
        let next = Cell::new(first.map_or(null_mut(), |first| first.raw()));
        let cursor = Rc::new(Cursor { next, across_blocks, listed: RefCell::default() });
        FOLLOWING.with_borrow_mut(|cursors| cursors.push(cursor.clone()));
        Self(cursor, PhantomData)
    }

    fn take_listed(
        &self,
        take: impl Fn(&mut IntoIter<LLVMValueRef>) -> Option<LLVMValueRef>,
    ) -> Option<Inst<'ir>> {
        let mut listed = self.0.listed.borrow_mut();
        // SAFETY: each is an instruction, and none is freed while `'ir` lasts.
        std::iter::from_fn(|| take(&mut listed).map(|raw| unsafe { Inst::from_raw(raw) }))
            .find(|inst| !inst.is_erased())
    }
}

impl<'ir> Iterator for Insts<'ir> {
    type Item = Inst<'ir>;

    #[inline(always)]
    fn next(&mut self) -> Option<Inst<'ir>> {
        match self.0.follow() {
            // SAFETY: it is a linked instruction of `'ir`.
            Some(raw) => Some(unsafe { Inst::from_raw(raw) }),
            None => self.take_listed(IntoIter::next),
        }
    }
}

impl DoubleEndedIterator for Insts<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.list_the_rest();
        self.take_listed(IntoIter::next_back)
    }
}

impl Drop for Insts<'_> {
    fn drop(&mut self) {
        FOLLOWING.with_borrow_mut(|cursors| {
            if let Some(position) = cursors.iter().rposition(|each| Rc::ptr_eq(each, &self.0)) {
                cursors.remove(position);
            }
        });
    }
}
