//! Holds the function results that survive everything while LLVM's manager does not.
//!
//! After a module pass such as `globalopt`, LLVM clears the function manager without asking any
//! result. A lasting one waits here, and goes back when it is next asked for.

use std::{
    any::Any,
    cell::{RefCell, UnsafeCell},
};

use rustc_hash::FxHashMap;

use super::{Key, PreservedAnalyses, Target};
use crate::{
    ffi::*,
    ir::{FunctionId, Module},
};

pub(super) struct Parked {
    pub key: Key,
    /// Empties with the function, whose address another may then get.
    pub function: FunctionId,
    /// The module analyses that it has read.
    pub outer: Vec<Key>,
    pub value: Box<UnsafeCell<dyn Any>>,
}

#[derive(Default)]
pub(crate) struct Parking(RefCell<FxHashMap<LLVMValueRef, Vec<Parked>>>);

impl Parking {
    pub(super) fn park(&self, function: LLVMValueRef, result: Parked) {
        self.0.borrow_mut().entry(function).or_default().push(result);
    }

    pub(super) fn has(&self, module: Module<'_>, target: Target, key: Key) -> bool {
        let Target::Function(function) = target else { return false };
        (self.0.borrow().get(&function))
            .is_some_and(|results| results.iter().any(|result| result.is(module, key)))
    }

    pub(super) fn take(&self, module: Module<'_>, target: Target, key: Key) -> Option<Parked> {
        let Target::Function(function) = target else { return None };
        self.0.borrow_mut().get_mut(&function)?.extract_if(.., |each| each.is(module, key)).next()
    }

    /// Drops the results of a function, or of all in the module, that `preserved` abandons.
    pub fn abandon(&self, target: Target, preserved: &PreservedAnalyses) {
        self.discard(target, |result| {
            preserved.abandons(result.key)
                || (target.unit() == PW_UNIT_MODULE
                    && result.outer.iter().any(|&key| preserved.abandons(key)))
        });
    }

    pub fn release(&self, function: LLVMValueRef) {
        self.discard(Target::Function(function), |_| true);
    }

    pub fn drop_orphans(&self, module: Module<'_>) {
        self.discard(Target::Module(module.raw()), |result| result.function.get(module).is_none());
    }

    fn discard(&self, target: Target, goes: impl Fn(&Parked) -> bool) {
        let sift = |results: &mut Vec<Parked>| results.retain(|result| !goes(result));
        match target {
            Target::Module(_) => self.0.borrow_mut().values_mut().for_each(sift),
            Target::Function(function) => _ = self.0.borrow_mut().get_mut(&function).map(sift),
            Target::Loop(_) => {}
        }
    }
}

impl Parked {
    fn is(&self, module: Module<'_>, key: Key) -> bool {
        self.key == key && self.function.get(module).is_some()
    }
}
