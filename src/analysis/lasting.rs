//! Holds the function results that survive everything while LLVM's manager does not.
//!
//! After a module pass such as `globalopt`, LLVM clears the function manager without asking any
//! result. A lasting result is held here, and returns to the manager when it is next asked for.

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

/// The result of a Rust analysis of any type.
pub(super) type AnyResult = Guarded<Box<UnsafeCell<dyn Any>>>;

pub(super) struct Lasting {
    pub key: Key,
    /// This empties when the function is deleted, since another function may then get its address.
    pub function: FunctionId,
    /// The module analyses that it has read.
    pub outer: Vec<Key>,
    pub value: AnyResult,
}

#[derive(Default)]
pub(crate) struct LastingResults(RefCell<FxHashMap<LLVMValueRef, Vec<Lasting>>>);

impl LastingResults {
    pub(super) fn hold(&self, function: LLVMValueRef, result: Lasting) {
        self.0.borrow_mut().entry(function).or_default().push(result);
    }

    pub(super) fn has(&self, module: Module<'_>, target: Target, key: Key) -> bool {
        let Target::Function(function) = target else { return false };
        (self.0.borrow().get(&function))
            .is_some_and(|results| results.iter().any(|result| result.is(module, key)))
    }

    pub(super) fn take(&self, module: Module<'_>, target: Target, key: Key) -> Option<Lasting> {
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

    pub fn drop_those_of_deleted_functions(&self, module: Module<'_>) {
        self.discard(Target::Module(module.raw()), |result| result.function.get(module).is_none());
    }

    fn discard(&self, target: Target, goes: impl Fn(&Lasting) -> bool) {
        let sift = |results: &mut Vec<Lasting>| results.retain(|result| !goes(result));
        match target {
            Target::Module(_) => self.0.borrow_mut().values_mut().for_each(sift),
            Target::Function(function) => _ = self.0.borrow_mut().get_mut(&function).map(sift),
            Target::Loop(_) => {}
        }
    }
}

impl Lasting {
    fn is(&self, module: Module<'_>, key: Key) -> bool {
        self.key == key && self.function.get(module).is_some()
    }
}
