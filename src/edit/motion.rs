//! Edits after which an instruction runs on more paths, and so may promise less.

use super::FunctionCx;
use crate::{Result, error::require, ffi::*, ir::*, keeper::Event};

impl<'ir> FunctionCx<'ir> {
    /// As [`move_before`](Self::move_before), to a place where the instruction may run when it did
    /// not before. It loses its source line, and metadata such as `!noundef`; its facts stay.
    #[track_caller]
    pub fn hoist_before(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        next: impl Into<Inst<'ir>>,
    ) -> Result<()> {
        let inst = inst.into();
        self.move_before(inst, next)?;
        // SAFETY: `move_before` has checked that it is live.
        unsafe { pw_inst_hoisted(inst.raw()) };
        self.changed(inst);
        Ok(())
    }

    /// Lets `inst` stand for `twin` as well, which does the same operation. It keeps the flags,
    /// metadata and source location that hold for both, and their labels merge.
    #[track_caller]
    pub fn combine(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        twin: impl Into<Inst<'ir>>,
    ) -> Result<()> {
        let (inst, twin) = (inst.into(), twin.into());
        self.check(inst)?;
        self.check(twin)?;
        require!(inst.is_same_operation_as(twin), "{inst:?} and {twin:?} do different operations");
        // SAFETY: both are live, and of one kind.
        unsafe { pw_inst_combine(inst.raw(), twin.raw()) };
        self.changed(inst);
        self.scope.facts().flush()?;
        self.scope.report(self.function(), &[Event::Became(*twin, *inst)]);
        Ok(())
    }
}
