//! The unit of IR that an analysis is asked about.

use std::ffi::c_void;

use crate::{
    ffi::*,
    ir::{Block, Function, Loop},
};

/// The IR that an analysis is asked about.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Module(LLVMModuleRef),
    Function(LLVMValueRef),
    Loop(*mut PwLoop),
}

impl Target {
    pub(crate) fn new(unit: PwUnit, ir: *mut c_void) -> Self {
        match unit {
            PW_UNIT_MODULE => Self::Module(ir.cast()),
            PW_UNIT_FUNCTION => Self::Function(ir.cast()),
            _ => Self::Loop(ir.cast()),
        }
    }

    pub(crate) fn unit(self) -> PwUnit {
        match self {
            Self::Module(_) => PW_UNIT_MODULE,
            Self::Function(_) => PW_UNIT_FUNCTION,
            Self::Loop(_) => PW_UNIT_LOOP,
        }
    }

    pub(crate) fn ir(self) -> *mut c_void {
        match self {
            Self::Module(module) => module.cast(),
            Self::Function(function) => function.cast(),
            Self::Loop(of) => of.cast(),
        }
    }

    /// The loop, or the function around it.
    ///
    /// # Safety
    /// The target must be alive, and part of the module of `'ir`.
    pub(crate) unsafe fn resolve<'ir>(self) -> (Option<Function<'ir>>, Option<Loop<'ir>>) {
        // SAFETY: the caller promises this.
        unsafe {
            match self {
                Self::Module(_) => (None, None),
                Self::Function(function) => (Some(Function::from_raw(function)), None),
                Self::Loop(of) => {
                    let header = Block::from_block(pw_loop_header(of));
                    (Some(header.function()), Some(Loop(header)))
                }
            }
        }
    }
}
