//! What is known about a value at one place.

use std::ptr::null_mut;

use super::{
    DominatorTree, IntRange,
    handle::{Handle, predicate_number, truth},
};
use crate::{
    ffi::*,
    ir::{Block, Constant, Inst, IntPredicate, Value},
};

/// What branches and assumptions say about integers and pointers.
///
/// Each answer is `None` for a value of another type, or one whose block does not dominate the place.
#[derive(Clone, Copy)]
pub struct LazyValueInfo<'a, 'ir>(pub(super) Handle<'a, 'ir>, pub(super) DominatorTree<'a, 'ir>);

/// What a value's definition and `llvm.assume` say about its bits.
#[derive(Clone, Copy)]
pub struct ValueTracking<'a, 'ir>(pub(super) Handle<'a, 'ir>, pub(super) DominatorTree<'a, 'ir>);

/// The bits of an integer or pointer that are certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KnownBits {
    /// The width.
    pub bits: u32,
    /// Set where the value has a 0.
    pub zeros: u128,
    /// Set where the value has a 1.
    pub ones: u128,
}

fn is_scalar(value: Value<'_>) -> bool {
    value.ty().is_int() || value.ty().is_pointer()
}

/// An instruction, or else an edge.
type Place = (LLVMValueRef, (LLVMBasicBlockRef, LLVMBasicBlockRef));

impl<'ir> LazyValueInfo<'_, 'ir> {
    /// The values that an integer of up to 128 bits may have at `at`.
    #[track_caller]
    pub fn range(self, value: impl Into<Value<'ir>>, at: impl Into<Inst<'ir>>) -> Option<IntRange> {
        let (value, at) = (value.into(), at.into());
        self.range_in(
            self.known_in(value, at.block())?,
            (self.0.value(at), (null_mut(), null_mut())),
        )
    }

    /// The values that it may have when `from` goes to `to`, which must be an edge.
    #[track_caller]
    pub fn range_on_edge(
        self,
        value: impl Into<Value<'ir>>,
        from: Block<'ir>,
        to: Block<'ir>,
    ) -> Option<IntRange> {
        self.range_in(self.known_in(value.into(), from)?, (null_mut(), self.0.edge(from, to)))
    }

    /// The constant that the value equals at `at`.
    #[track_caller]
    pub fn constant(
        self,
        value: impl Into<Value<'ir>>,
        at: impl Into<Inst<'ir>>,
    ) -> Option<Constant<'ir>> {
        let (value, at) = (value.into(), at.into());
        self.constant_in(
            self.known_in(value, at.block())?,
            (self.0.value(at), (null_mut(), null_mut())),
        )
    }

    /// The constant that it equals when `from` goes to `to`, which must be an edge.
    #[track_caller]
    pub fn constant_on_edge(
        self,
        value: impl Into<Value<'ir>>,
        from: Block<'ir>,
        to: Block<'ir>,
    ) -> Option<Constant<'ir>> {
        self.constant_in(self.known_in(value.into(), from)?, (null_mut(), self.0.edge(from, to)))
    }

    /// Whether the comparison of two values of one type always holds at `at`, or never.
    #[track_caller]
    pub fn compare(
        self,
        left: impl Into<Value<'ir>>,
        predicate: IntPredicate,
        right: impl Into<Value<'ir>>,
        at: impl Into<Inst<'ir>>,
    ) -> Option<bool> {
        let at = at.into();
        let left = self.known_in(left.into(), at.block())?;
        let right = self.known_in(right.into(), at.block())?;
        if left.ty() != right.ty() || !is_scalar(left) {
            return None;
        }
        let (left, right, at) = (self.0.value(left), self.0.value(right), self.0.value(at));
        // SAFETY: all are usable in this function, and `icmp` takes the two.
        truth(unsafe { pw_lazy_compare(self.0.raw, predicate_number(predicate), left, right, at) })
    }

    /// LLVM searches back from the block, and takes what reaches the entry for an argument.
    #[track_caller]
    fn known_in(self, value: Value<'ir>, block: Block<'ir>) -> Option<Value<'ir>> {
        let exists = match value.as_inst() {
            Some(inst) => self.1.dominates(inst.block(), block),
            None => value.as_argument().is_some() || value.as_constant().is_some(),
        };
        (exists && !value.is_reserved()).then_some(value)
    }

    #[track_caller]
    fn range_in(self, value: Value<'ir>, (at, (from, to)): Place) -> Option<IntRange> {
        let raw = value.ty().is_int().then_some(self.0.value(value))?;
        // SAFETY: it is an integer, and the place is this function's.
        IntRange::new(unsafe { pw_lazy_range(self.0.raw, raw, at, from, to) })
    }

    #[track_caller]
    fn constant_in(self, value: Value<'ir>, (at, (from, to)): Place) -> Option<Constant<'ir>> {
        let raw = is_scalar(value).then_some(self.0.value(value))?;
        // SAFETY: the value and the place are this function's.
        unsafe { Constant::from_nullable(pw_lazy_constant(self.0.raw, raw, at, from, to)) }
    }
}

impl<'ir> ValueTracking<'_, 'ir> {
    #[track_caller]
    fn query(self, value: Value<'ir>, at: Inst<'ir>) -> PwValueQuery {
        let (value, at) = (self.0.value(value), self.0.value(at));
        PwValueQuery { assumptions: self.0.raw, dominators: self.1.0.raw, value, at }
    }

    /// The certain bits, at `at`, of a pointer or an integer of up to 128 bits.
    #[track_caller]
    pub fn known_bits(
        self,
        value: impl Into<Value<'ir>>,
        at: impl Into<Inst<'ir>>,
    ) -> Option<KnownBits> {
        let value = Some(value.into()).filter(|&value| is_scalar(value))?;
        // SAFETY: it is an integer or pointer that this function can use.
        let raw = unsafe { pw_known_bits(self.query(value, at.into())) };
        (raw.bits != 0).then(|| KnownBits {
            bits: raw.bits,
            zeros: raw.zeros.get(),
            ones: raw.ones.get(),
        })
    }

    /// How many of an integer's top bits are sure to equal its sign bit; at least 1.
    #[track_caller]
    pub fn sign_bits(self, value: impl Into<Value<'ir>>, at: impl Into<Inst<'ir>>) -> Option<u32> {
        let value = Some(value.into()).filter(|value| value.ty().is_int())?;
        // SAFETY: it is an integer that this function can use.
        Some(unsafe { pw_sign_bits(self.query(value, at.into())) })
    }

    /// Whether it is an integer that is never 0, or a pointer that is never null.
    #[track_caller]
    pub fn is_non_zero(self, value: impl Into<Value<'ir>>, at: impl Into<Inst<'ir>>) -> bool {
        let value = value.into();
        // SAFETY: it is an integer or pointer that this function can use.
        is_scalar(value) && unsafe { pw_is_non_zero(self.query(value, at.into())) }
    }

    /// Whether it is never `undef` or poison.
    #[track_caller]
    pub fn is_well_defined(self, value: impl Into<Value<'ir>>, at: impl Into<Inst<'ir>>) -> bool {
        let value = value.into();
        // SAFETY: it has data, and this function can use it.
        value.ty().is_sized() && unsafe { pw_is_well_defined(self.query(value, at.into())) }
    }
}
