//! What a pass runs on.

use crate::{ffi::*, ir::*};

/// A module, SCC, function or loop that is alive.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    size: PwUnit,
    ir: *mut std::ffi::c_void,
}

impl Unit {
    /// # Safety
    /// `ir` must be null, or be of this size and stay alive while the unit is used.
    pub unsafe fn new(size: PwUnit, ir: *mut std::ffi::c_void) -> Option<Self> {
        (!ir.is_null()).then_some(Self { size, ir })
    }

    pub fn of(module: Module<'static>) -> Self {
        Self { size: PW_UNIT_MODULE, ir: module.raw().cast() }
    }

    pub fn is_module(self) -> bool {
        self.size == PW_UNIT_MODULE
    }

    pub fn module(self) -> Module<'static> {
        match self.size {
            // SAFETY: the promise of `new`.
            PW_UNIT_MODULE => unsafe { Module::from_raw(self.ir.cast()) },
            _ => self.functions()[0].module(),
        }
    }

    /// The header, if it is a loop.
    pub fn header(self) -> Option<Block<'static>> {
        // SAFETY: the promise of `new`.
        (self.size == PW_UNIT_LOOP)
            .then(|| unsafe { Block::from_block(pw_loop_header(self.ir.cast())) })
    }

    /// The function that it is, or is part of.
    #[inline]
    pub fn function(self) -> Option<Function<'static>> {
        match self.size {
            // SAFETY: the promise of `new`.
            PW_UNIT_FUNCTION => Some(unsafe { Function::from_raw(self.ir.cast()) }),
            _ => self.header().map(Block::function),
        }
    }

    pub fn functions(self) -> Vec<Function<'static>> {
        let mut functions = match self.size {
            PW_UNIT_MODULE => self.module().functions(),
            // SAFETY: the promise of `new`.
            PW_UNIT_CGSCC => unsafe { Function::collect(|out| pw_scc_functions(self.ir, out)) },
            _ => self.function().into_iter().collect(),
        };
        functions.retain(|function| !self.is_module() || !function.is_declaration());
        functions
    }
}

/// The functions that a pass has run on.
///
/// # Safety
/// LLVM must be delivering the event, and the handles must end with that.
pub(crate) unsafe fn functions_of(event: &PwPassEvent) -> Vec<Function<'static>> {
    // SAFETY: the caller promises this.
    unsafe { Unit::new(event.unit, event.ir) }.map(Unit::functions).unwrap_or_default()
}
