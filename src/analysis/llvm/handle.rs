//! What every wrapper holds: LLVM's result, and the function that it describes.

use std::{ffi::c_void, marker::PhantomData};

use crate::{
    ffi::*,
    ir::{Block, Function, IntPredicate, Value},
};

/// Keeps the context borrowed for `'a`, so that nothing edits the IR or drops a result.
pub(super) type Borrow<'a, 'ir> = PhantomData<(&'a (), Value<'ir>)>;

#[derive(Clone, Copy)]
pub(super) struct Handle<'a, 'ir> {
    pub raw: *mut c_void,
    pub function: Function<'ir>,
    pub borrow: Borrow<'a, 'ir>,
}

impl<'ir> Handle<'_, 'ir> {
    /// The pointer of a live value that this function can use. A global's users lead into other
    /// functions, about which LLVM would answer wrongly or crash.
    #[inline]
    #[track_caller]
    pub fn value(self, value: impl Into<Value<'ir>>) -> LLVMValueRef {
        let value = value.into();
        if value.parent_function() != Some(self.function) {
            self.check_outsider(value);
        }
        value.raw()
    }

    #[track_caller]
    fn check_outsider(self, value: Value<'ir>) {
        value.live();
        if let Some(other) = value.parent_function() {
            panic!("an analysis of {:?} was asked about {value:?} of {other:?}", self.function);
        }
    }

    #[inline]
    #[track_caller]
    pub fn block(self, block: Block<'ir>) -> LLVMBasicBlockRef {
        self.value(block).cast()
    }

    #[track_caller]
    pub fn edge(self, from: Block<'ir>, to: Block<'ir>) -> (LLVMBasicBlockRef, LLVMBasicBlockRef) {
        assert!(from.successors().contains(&to), "there is no edge from {from:?} to {to:?}");
        (self.block(from), self.block(to))
    }
}

pub(super) fn truth(answer: PwAnswer) -> Option<bool> {
    (answer != PW_ANSWER_UNKNOWN).then_some(answer == PW_ANSWER_YES)
}

pub(super) fn predicate_number(predicate: IntPredicate) -> u32 {
    use inkwell::llvm_sys::LLVMIntPredicate::*;
    (match predicate {
        IntPredicate::Eq => LLVMIntEQ,
        IntPredicate::Ne => LLVMIntNE,
        IntPredicate::Ugt => LLVMIntUGT,
        IntPredicate::Uge => LLVMIntUGE,
        IntPredicate::Ult => LLVMIntULT,
        IntPredicate::Ule => LLVMIntULE,
        IntPredicate::Sgt => LLVMIntSGT,
        IntPredicate::Sge => LLVMIntSGE,
        IntPredicate::Slt => LLVMIntSLT,
        IntPredicate::Sle => LLVMIntSLE,
    }) as u32
}
