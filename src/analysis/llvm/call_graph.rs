//! Which functions call which.

use std::ffi::c_void;

use super::handle::Borrow;
use crate::{
    ffi::{self, *},
    ir::Function,
};

/// The calls between the module's functions.
#[derive(Clone, Copy)]
pub struct CallGraph<'a, 'ir>(pub(super) *mut c_void, pub(super) Borrow<'a, 'ir>);

/// Functions that all reach each other through direct calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallComponent<'ir> {
    /// The members, of which there is at least one.
    pub functions: Vec<Function<'ir>>,
    /// This is false only for a single function that does not call itself.
    pub is_recursive: bool,
}

impl<'ir> CallGraph<'_, 'ir> {
    fn callees_of(self, caller: LLVMValueRef) -> Vec<Option<Function<'ir>>> {
        // SAFETY: the graph is current, and holds live functions or null.
        unsafe {
            let callees = ffi::list(|out| pw_call_graph_callees(self.0, caller, out));
            callees.into_iter().map(|callee| Function::from_nullable(callee)).collect()
        }
    }

    /// What the function calls, once for each call. `None` stands for unknown code: that of an
    /// indirect call, or what a declaration may call.
    pub fn callees(self, caller: Function<'ir>) -> Vec<Option<Function<'ir>>> {
        self.callees_of(caller.raw())
    }

    /// The functions that unknown code may call: those visible outside, or whose address is taken.
    pub fn entry_points(self) -> Vec<Function<'ir>> {
        self.callees_of(std::ptr::null_mut()).into_iter().flatten().collect()
    }

    /// The strongly connected components of all functions, each after those that it calls.
    pub fn components(self) -> Vec<CallComponent<'ir>> {
        // SAFETY: the graph is current.
        let flat: Vec<LLVMValueRef> =
            ffi::list(|out| unsafe { pw_call_graph_components(self.0, out) });
        let mut flat = flat.into_iter();
        std::iter::from_fn(|| {
            // SAFETY: up to the null, these are live functions.
            let functions = flat.by_ref().map_while(|raw| unsafe { Function::from_nullable(raw) });
            Some(CallComponent {
                functions: functions.collect(),
                is_recursive: !flat.next()?.is_null(),
            })
        })
        .collect()
    }
}
