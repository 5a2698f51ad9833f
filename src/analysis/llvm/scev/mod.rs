//! ScalarEvolution: how integers and pointers change in loops.

mod build;
mod expression;

use std::ptr::null_mut;

pub use expression::{NoWrap, Scev, ScevKind};

use super::{
    DominatorTree, IntRange, LoopInfo,
    handle::{Handle, predicate_number, truth},
};
use crate::{
    ffi::*,
    ir::{Block, Inst, IntPredicate, Loop, Value},
};

/// Closed forms for the function's integers and pointers, and for how often its loops run.
///
/// Where LLVM says "could not compute", these methods return `None`.
#[derive(Clone, Copy)]
pub struct ScalarEvolution<'a, 'ir> {
    pub(super) handle: Handle<'a, 'ir>,
    pub(super) loops: LoopInfo<'a, 'ir>,
    pub(super) dominators: DominatorTree<'a, 'ir>,
}

/// Which count of a loop's back edges to ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Count {
    /// The count itself.
    Exact = PW_COUNT_EXACT,
    /// A constant that it never exceeds.
    ConstantMax = PW_COUNT_CONSTANT_MAX,
    /// An expression that it never exceeds.
    SymbolicMax = PW_COUNT_SYMBOLIC_MAX,
}

impl<'a, 'ir> ScalarEvolution<'a, 'ir> {
    /// # Safety
    /// `raw` must be null or come from this result.
    unsafe fn wrap(self, raw: *const PwScev) -> Option<Scev<'a, 'ir>> {
        // SAFETY: the result stays current for `'a`.
        unsafe { Scev::from_nullable(self.handle.function, raw) }
    }

    /// A module pass can hold the results of two functions, and must not mix them.
    #[track_caller]
    pub(crate) fn own(self, scev: Scev<'a, 'ir>) -> *const PwScev {
        let function = self.handle.function;
        assert!(
            scev.1 == function,
            "an analysis of {function:?} was asked about {scev} of {:?}",
            scev.1
        );
        scev.raw()
    }

    /// LLVM's result, which stays valid until the next fetch after an edit.
    pub(crate) fn raw(self) -> *mut std::ffi::c_void {
        self.handle.raw
    }

    /// The expression for a value. It is `None` for an intrinsic, and for anything that is neither
    /// an integer nor a pointer.
    #[track_caller]
    pub fn of(self, value: impl Into<Value<'ir>>) -> Option<Scev<'a, 'ir>> {
        let value = Some(value.into()).filter(|value| !value.is_reserved())?;
        // SAFETY: the value is usable in this function, and the shim checks its type.
        unsafe { self.wrap(pw_scev_of(self.handle.raw, self.handle.value(value))) }
    }

    /// The width at which the expression wraps. For a pointer, it is that of an index.
    pub fn bits(self, scev: Scev<'a, 'ir>) -> u32 {
        // SAFETY: an expression's type is an integer or a pointer.
        unsafe { pw_scev_bits(self.handle.raw, scev.ty().raw()) as u32 }
    }

    /// How many times the loop goes back to its header for each entry, as an unsigned number.
    #[track_caller]
    pub fn backedge_count(self, of: Loop<'ir>, count: Count) -> Option<Scev<'a, 'ir>> {
        let of = self.loops.raw_loop(of);
        // SAFETY: the loop is current.
        unsafe { self.wrap(pw_scev_count(self.handle.raw, of, null_mut(), count as u32)) }
    }

    /// How many back edges are taken before `exiting` leaves the loop, if no other block does.
    #[track_caller]
    pub fn exit_count(
        self,
        of: Loop<'ir>,
        exiting: Block<'ir>,
        count: Count,
    ) -> Option<Scev<'a, 'ir>> {
        let (of, exiting) = (self.loops.raw_loop(of), self.handle.block(exiting));
        // SAFETY: the loop is current, and LLVM only looks the block up among its exits.
        unsafe { self.wrap(pw_scev_count(self.handle.raw, of, exiting, count as u32)) }
    }

    /// How many times the header runs for each entry, if that is a constant that fits.
    #[track_caller]
    pub fn trip_count(self, of: Loop<'ir>) -> Option<u32> {
        // SAFETY: the loop is current.
        Some(unsafe { pw_scev_trip_count(self.handle.raw, self.loops.raw_loop(of)) })
            .filter(|&n| n != 0)
    }

    /// The most times that the header runs for each entry, if that is known and fits.
    #[track_caller]
    pub fn max_trip_count(self, of: Loop<'ir>) -> Option<u32> {
        // SAFETY: the loop is current.
        Some(unsafe { pw_scev_max_trip_count(self.handle.raw, self.loops.raw_loop(of)) })
            .filter(|&n| n != 0)
    }

    /// The greatest number known to divide the trip count; at least 1.
    #[track_caller]
    pub fn trip_multiple(self, of: Loop<'ir>) -> u32 {
        // SAFETY: the loop is current.
        unsafe { pw_scev_trip_multiple(self.handle.raw, self.loops.raw_loop(of)) }
    }

    /// The possible values, as tight as can be for unsigned bounds; `None` beyond 128 bits.
    #[track_caller]
    pub fn unsigned_range(self, scev: Scev<'a, 'ir>) -> Option<IntRange> {
        // SAFETY: the expression is current.
        IntRange::new(unsafe { pw_scev_range(self.handle.raw, self.own(scev), false) })
    }

    /// The possible values, as tight as can be for signed bounds; `None` beyond 128 bits.
    #[track_caller]
    pub fn signed_range(self, scev: Scev<'a, 'ir>) -> Option<IntRange> {
        // SAFETY: the expression is current.
        IntRange::new(unsafe { pw_scev_range(self.handle.raw, self.own(scev), true) })
    }

    /// Whether the comparison always holds, or never. `None` if it is unknown, or if the two differ
    /// in type or never exist together.
    #[track_caller]
    pub fn compare(
        self,
        left: Scev<'a, 'ir>,
        predicate: IntPredicate,
        right: Scev<'a, 'ir>,
    ) -> Option<bool> {
        self.compare_raw(left, predicate, right, null_mut())
    }

    /// As [`compare`](Self::compare), knowing the conditions that lead to `at`.
    #[track_caller]
    pub fn compare_at(
        self,
        left: Scev<'a, 'ir>,
        predicate: IntPredicate,
        right: Scev<'a, 'ir>,
        at: impl Into<Inst<'ir>>,
    ) -> Option<bool> {
        let at = at.into();
        if !self.dominates(left, at.block()) || !self.dominates(right, at.block()) {
            return self.compare(left, predicate, right);
        }
        self.compare_raw(left, predicate, right, self.handle.value(at))
    }

    #[track_caller]
    fn compare_raw(
        self,
        left: Scev<'a, 'ir>,
        predicate: IntPredicate,
        right: Scev<'a, 'ir>,
        at: LLVMValueRef,
    ) -> Option<bool> {
        if left.ty() != right.ty() || !self.exist_together(left, right) {
            return None;
        }
        let predicate = predicate_number(predicate);
        // SAFETY: both are current and of one type, and `at` is null or this function's.
        truth(unsafe {
            pw_scev_compare(self.handle.raw, predicate, self.own(left), self.own(right), at)
        })
    }

    /// Whether it has one value throughout each run of the loop.
    #[track_caller]
    pub fn is_invariant(self, scev: Scev<'a, 'ir>, of: Loop<'ir>) -> bool {
        // SAFETY: both are current.
        unsafe { pw_scev_is_invariant(self.handle.raw, self.own(scev), self.loops.raw_loop(of)) }
    }

    /// Whether all that it names is defined in `block` or in blocks that dominate it.
    #[track_caller]
    pub fn dominates(self, scev: Scev<'a, 'ir>, block: Block<'ir>) -> bool {
        // SAFETY: the expression is current, and the block is this function's.
        unsafe {
            pw_scev_dominates(self.handle.raw, self.own(scev), self.handle.block(block), false)
        }
    }

    /// The expression as seen from the loop `scope`, or from outside all loops: the recurrences of
    /// other loops give way to their last values, where those are known.
    #[track_caller]
    pub fn at_scope(self, scev: Scev<'a, 'ir>, scope: Option<Loop<'ir>>) -> Scev<'a, 'ir> {
        let scope = scope.map_or(null_mut(), |of| self.loops.raw_loop(of));
        // SAFETY: both are current.
        unsafe { self.wrap(pw_scev_at_scope(self.handle.raw, self.own(scev), scope)) }
            .unwrap_or(scev)
    }

    /// An expression that is equal inside the loop, and shows the conditions that guard it.
    #[track_caller]
    pub fn with_loop_guards(self, scev: Scev<'a, 'ir>, of: Loop<'ir>) -> Scev<'a, 'ir> {
        let of = self.loops.raw_loop(of);
        // SAFETY: both are current.
        unsafe { self.wrap(pw_scev_with_guards(self.handle.raw, self.own(scev), of)) }
            .unwrap_or(scev)
    }

    /// The pointer to which the rest of a pointer expression adds an offset.
    #[track_caller]
    pub fn pointer_base(self, scev: Scev<'a, 'ir>) -> Scev<'a, 'ir> {
        // SAFETY: the expression is current, and LLVM returns an integer unchanged.
        unsafe { self.wrap(pw_scev_pointer_base(self.handle.raw, self.own(scev))) }.unwrap_or(scev)
    }
}
