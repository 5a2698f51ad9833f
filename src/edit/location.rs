//! Giving an instruction a place in the source.

use inkwell::llvm_sys::debuginfo::{
    LLVMDIBuilderCreateDebugLocation, LLVMDILocationGetInlinedAt, LLVMInstructionSetDebugLoc,
};

use super::FunctionCx;
use crate::{Error, Result, analysis::changes::Level, error::require, ir::*};

impl<'ir> FunctionCx<'ir> {
    /// Gives an instruction a line and column in a scope of this function, or of the inlined function
    /// that it is in already. Line 0 says that it has no line. The function must have debug info.
    ///
    /// With `None`, the scope is the one that the instruction has, or else the function's.
    #[track_caller]
    pub fn set_location(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        line: u32,
        column: u32,
        scope: Option<DebugScope<'ir>>,
    ) -> Result<()> {
        let inst = inst.into();
        self.check(inst)?;
        let Some(own) = self.function().debug_scope() else {
            return Err(Error::edit(format!("function `{}` has no debug info", self.name())));
        };
        require!(!inst.is_debug_intrinsic(), "the location of a debug intrinsic is fixed");
        let current = inst.frames().first().map(|frame| frame.scope);
        let scope = scope.or(current).unwrap_or(own);
        let stays_in_frame = current.is_some_and(|current| current.function() == scope.function());
        require!(
            matches!(scope.kind(), DebugScopeKind::Function | DebugScopeKind::Block)
                && (stays_in_frame || scope.function() == Some(own)),
            "that scope is not in function `{}`",
            self.name()
        );
        self.note_local(Level::Code);
        // SAFETY: the instruction is live, and the scope is a local one of the frame that it gets.
        unsafe {
            let caller = match stays_in_frame {
                true => LLVMDILocationGetInlinedAt(inst.raw_location()),
                false => std::ptr::null_mut(),
            };
            let (context, scope) = (self.types().raw(), scope.as_metadata().raw());
            let location = LLVMDIBuilderCreateDebugLocation(context, line, column, scope, caller);
            LLVMInstructionSetDebugLoc(inst.raw(), location);
        }
        Ok(())
    }
}
